package partition_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A caller makes up functions whose expressions call helpers, closures and methods that change slices, captured
// variables and globals. Every vector has n elements, at least 4, and every integer is an index below that.
type caller struct {
	writer
	helpers  []string
	inHelper bool
	visible
}

// visible is the names that code can use, by their kinds.
type visible struct {
	scalars, integers, counters, vectors, matrices, points, closures, getters []string
}

func (c *caller) fresh(prefix string) string {
	c.names++
	return fmt.Sprint(prefix, c.names)
}

func (c *caller) index() string {
	switch {
	case c.wild():
		return c.pick(append([]string{"counter%4", "tick()", "3"}, c.integers...)...)
	case len(c.counters) > 0 && c.IntN(10) > 0:
		i := c.counters[len(c.counters)-1]
		if c.IntN(8) == 0 {
			i = fmt.Sprintf(c.pick("%s", "n-1-%s", "%s/2", "max(%s-1, 0)"), c.pick(c.counters...))
		}
		return i
	}
	return c.pick(append([]string{"0", "1"}, c.integers...)...)
}

func (c *caller) vector() string {
	switch {
	case len(c.matrices) > 0 && c.IntN(5) == 0:
		return c.pick(c.matrices...) + "[" + c.index() + "]"
	case len(c.getters) > 0 && c.IntN(3) == 0:
		return c.pick(c.getters...) + "()"
	case c.IntN(12) == 0:
		return c.pick(c.vectors...) + "[:n]"
	}
	return c.pick(c.vectors...)
}

func (c *caller) cell() string {
	if c.IntN(12) == 0 {
		return c.vector() + "[1:][(" + c.index() + ")/2]"
	}
	return c.vector() + "[" + c.index() + "]"
}

func (c *caller) target() string {
	switch {
	case c.wild():
		return c.pick("level", "Table[1]", "Weights[2]", "settings.Gain", c.pick(c.scalars...))
	case len(c.counters) == 0 && c.IntN(2) == 0:
		return c.pick(c.scalars...)
	}
	return c.cell()
}

func (c *caller) call(depth int) string {
	switch {
	case len(c.closures) > 0 && c.IntN(2) == 0:
		return fmt.Sprintf("%s(%s, %s)", c.pick(c.closures...), c.operand(depth), c.index())
	case c.wild() && len(c.points) > 0:
		return fmt.Sprintf("%s.%s(%s)", c.pick(c.points...), c.pick("plus", "plus", "moved"), c.operand(depth))
	case c.wild():
		return fmt.Sprintf(c.pick("settings.times(%s)", "series("+c.vector()+").lifted(%s)"), c.operand(depth))
	case len(c.helpers) > 0 && c.IntN(4) > 0:
		return fmt.Sprintf("%s(n, %s, %s, %s, %s)", c.pick(c.helpers...), c.vector(), c.vector(), c.operand(depth), c.index())
	}
	return c.pick("scaled("+c.operand(depth)+")", "at("+c.vector()+", "+c.index()+")", "max("+c.operand(depth)+", 1.2)")
}

func (c *caller) operand(depth int) string {
	switch k := c.IntN(10); {
	case k < 4 && depth > 0:
		return c.call(depth - 1)
	case k < 7:
		return c.cell()
	case c.wild():
		return c.pick("level", "Table[1]", "Weights[2]", "settings.Gain", "float64("+c.index()+")")
	}
	return c.pick(c.scalars...)
}

func (c *caller) expression() string {
	terms := make([]string, 1+c.IntN(3))
	for i := range terms {
		terms[i] = fmt.Sprintf("0.%d*%s", 2+i, c.operand(1+c.IntN(3)/2))
	}
	return strings.Join(terms, c.pick(" + ", " - "))
}

func (c *caller) define(list *[]string, prefix, value string) {
	name := c.fresh(prefix)
	c.line("%s := %s", name, value)
	switch prefix {
	case "f", "g": // using a closure as a value would keep it from being inlined
		c.line("%s(%s)", name, map[string]string{"f": "1, 0"}[prefix])
	case "v":
		c.line("%s[0]++", name)
	default:
		c.line("_ = %s", name)
	}
	*list = append(slices.Clip(*list), name)
}

func (c *caller) loop(depth int) {
	outer, i := c.visible, c.fresh("i")
	switch c.IntN(4) {
	case 0:
		e := c.fresh("e")
		c.line("for %s, %s := range %s {\n_, _ = %[1]s, %[2]s", i, e, c.vector())
		c.scalars = append(slices.Clip(c.scalars), e)
	case 1:
		c.line("for %s := n - 1; %[1]s > 0; %[1]s-- {", i)
	default:
		c.line("for %s := 0; %[1]s < n; %[1]s++ {", i)
	}
	c.counters = append(slices.Clip(c.counters), i)
	c.statements(depth-1, 2)
	c.line("}")
	c.visible = outer
}

// closure returns the text of one with two parameters.
func (c *caller) closure(depth int) string {
	inner := &caller{writer: writer{Rand: c.Rand, names: c.names, wildness: c.wildness}, helpers: c.helpers, inHelper: true, visible: c.visible}
	d, k := inner.fresh("d"), inner.fresh("k")
	inner.scalars, inner.integers = append(slices.Clip(c.scalars), d), append(slices.Clip(c.integers), k)
	inner.line("func(%s float64, %s int) float64 {", d, k)
	inner.body(depth)
	c.names = inner.names
	return inner.String() + "}"
}

func (c *caller) body(depth int) {
	if c.IntN(4) > 0 {
		c.statements(depth, 2)
	}
	c.line("return %s", c.pick(c.expression(), c.pick(c.scalars...)))
}

func (c *caller) unusual() {
	v, w := c.pick(c.vectors...), c.pick(c.vectors...)
	switch k := c.IntN(9); {
	case k == 0 && v != w:
		c.line("%s, %s = %[2]s, %[1]s", v, w)
	case k == 1 && len(c.matrices) > 0:
		c.line("%s[0], %[1]s[2] = %[1]s[2], %[1]s[0]", c.pick(c.matrices...))
	case k == 2 && c.inHelper:
		c.line("if %s > 1 {\nreturn %s\n}", c.operand(1), c.operand(1))
	case k == 3 && len(c.integers) > 0:
		c.line("%s = (%s + 1) %% 4", c.pick(c.integers...), c.index())
	case k == 4:
		c.define(&c.points, "p", "point{"+c.operand(1)+", "+c.operand(1)+"}")
	case k == 5:
		c.define(&c.getters, "g", "func() []float64 { return "+v+" }")
	case k == 6:
		next := c.fresh("v")
		c.line("{\n%s := make([]float64, n)\ncopy(%[1]s, %[2]s)\n%[1]s[1] += %[3]s\n%[4]s = %[1]s\n}", next, c.vector(), c.operand(1), v)
	default:
		c.line("copy(%s%s, %s)", c.vector(), c.pick("", "[1:]"), c.vector())
	}
}

func (c *caller) statements(depth, most int) {
	for range 1 + c.IntN(most) {
		switch k := c.IntN(16); {
		case c.wild():
			c.unusual()
		case k < 6 && depth > 0:
			c.loop(depth)
		case k == 6 && len(c.counters) == 0 && depth > 0:
			c.define(&c.closures, "f", c.closure(depth-1))
		case k == 7:
			outer := c.visible
			c.line("if %s > 0.5%s {", c.expression(), c.pick("", " && "+c.operand(1)+" < 2", " || "+c.index()+" == 1"))
			c.statements(depth-1, 1)
			c.line("}")
			c.visible = outer
		case k == 8:
			c.define(&c.scalars, "t", c.expression())
		case k == 9:
			c.define(&c.vectors, "v", c.pick("make([]float64, n)", c.vector()))
		case k == 10:
			c.line("%s, %s = %s, %s", c.target(), c.target(), c.operand(1), c.operand(1))
		case k == 11:
			c.define(&c.integers, "k", c.index())
		default:
			c.line("%s %s %s", c.target(), c.pick("=", "=", "+="), c.expression())
		}
	}
}

func randomCalls(seed int) string {
	c := &caller{writer: writer{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), wildness: []int{0, 4, 10, 20}[seed%4]}, inHelper: true}
	c.line("package main")
	for range c.IntN(4) {
		name := fmt.Sprintf("helper%dx%d", seed, len(c.helpers))
		c.visible = visible{scalars: []string{"d", "r"}, integers: []string{"k"}, vectors: []string{"v", "w"}}
		c.line("func %s(n int, v, w []float64, d float64, k int) (r float64) {", name)
		c.body(1)
		c.line("}")
		c.helpers = append(c.helpers, name)
	}
	c.visible, c.inHelper = visible{scalars: []string{"s", "t"}, vectors: []string{"x", "y"}, matrices: []string{"a"}}, false
	c.line("\n// Try: n%%7+4, vector(n%%7+4), vector(n%%7+4), matrix(n%%7+4, n%%7+4)")
	c.line("func Calls%d(n int, x, y []float64, a [][]float64) (s, t float64) {", seed)
	if c.IntN(2) == 0 {
		c.define(&c.closures, "f", c.closure(1))
	}
	c.statements(2, 3)
	c.wildness = 0
	c.line("for i := range n {\n%s[i] += %s\n}", c.pick("x", "y", "a[i]"), c.pick(c.scalars...))
	c.loop(1)
	c.line("return %s, %s\n}", c.pick("s", c.operand(1)), c.pick("t", c.operand(1)))
	return c.String()
}

const commonCallees = `package main

type series []float64

func tick() int                           { counter++; return counter % 4 }
func scaled(e float64) float64            { return e * level }
func at(v []float64, i int) float64       { return v[i] }
func (p point) plus(d float64) float64    { return p.X + d }
func (p *point) moved(d float64) float64  { p.X += d; return p.Y }
func (c *config) times(d float64) float64 { c.Gain += 0.25; return c.Gain * d }
func (s series) lifted(d float64) float64 { s[1] += d; return s[0] }
`

func TestRandomCallsAgreeWithTheirOriginals(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	state, err := os.ReadFile("testdata/tricky/state.go")
	require.NoError(t, err)
	p.Write("state.go", string(state))
	p.Write("callees.go", commonCallees)
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		p.Write(fmt.Sprintf("calls%d.go", seed), randomCalls(seed))
	}
	p.translate().build().check(3)
	divided, inlined := 0, 0
	for _, k := range p.kernels {
		report := k.result.Report.String()
		divided += min(1, strings.Count(report, "is divided among"))
		inlined += min(1, strings.Count(report, "is inlined"))
	}
	t.Logf("of %d, %d have a divided loop and %d an inlined call", len(p.kernels), divided, inlined)
	assert.Greater(t, min(divided, inlined), *programs/5, "serial code alone would prove little")
}
