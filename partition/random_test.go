package partition_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	firstSeed = flag.Int("seed", 1, "the seed of the first random program")
	programs  = flag.Int("programs", 24, "how many random programs to try")
)

// A writer makes up a function of affine loops. Iterators lie in [0,n], and subscripts in [0,2n+5).
type writer struct {
	*rand.Rand
	strings.Builder
	iterators   []string
	temporaries []string
	names       int
	wildness    int // how often in a hundred it departs from a stencil
}

func (w *writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }
func (w *writer) wild() bool                    { return w.IntN(100) < w.wildness }
func (w *writer) iterator() string              { return w.pick(w.iterators...) }
func (w *writer) line(format string, args ...any) {
	fmt.Fprintf(&w.Builder, format+"\n", args...)
}

func (w *writer) subscript(usual string, offset bool) string {
	shift := "+2"
	if offset && w.IntN(3) == 0 {
		shift = w.pick("", "+1", "+3", "+4")
	}
	if w.wild() {
		i, j := w.iterator(), w.iterator()
		usual = w.pick(i, i, "n-"+i, i+"+"+j, "n+"+i+"-"+j, "2*"+i, i+"/2", "("+i+"+1)/3", i+"%3", "0", "n")
	}
	return usual + shift
}

func (w *writer) element(offset bool) string {
	i, j := w.iterators[max(0, len(w.iterators)-2)], w.iterators[len(w.iterators)-1]
	if w.wild() {
		i, j = j, i
	}
	if w.IntN(6) == 0 || i == j && w.IntN(3) > 0 {
		return w.pick("x", "y") + "[" + w.subscript(w.pick(i, j), offset) + "]"
	}
	return w.pick("a", "b", "c") + "[" + w.subscript(i, offset) + "][" + w.subscript(j, offset) + "]"
}

func (w *writer) value() string {
	terms := []string{"0.3*" + w.element(true), "0.4*" + w.element(true)}[:1+w.IntN(2)]
	if len(w.temporaries) > 0 {
		terms = append(terms, "0.2*"+w.pick(w.temporaries...))
	}
	if w.wild() {
		terms = append(terms, w.pick("0.1*s", "0.01*float64("+w.iterator()+")"))
	}
	return strings.Join(terms, " + ")
}

func (w *writer) statement() {
	switch i, j := w.iterator(), w.iterator(); {
	case w.IntN(8) == 0:
		w.names++
		name := fmt.Sprint("t", w.names)
		w.line("%s := %s", name, w.value())
		w.temporaries = append(w.temporaries, name)
		w.line("%s += 0.1*%s", w.element(false), name)
	case !w.wild():
		w.line("%s %s %s", w.element(w.wild()), w.pick("=", "=", "-="), w.value())
	case w.IntN(3) == 0:
		w.line(w.pick("s = %s", "top = max(top, %s)", "if %s > 0.7 {\ncount++\n}"), w.value())
	default:
		w.line("if %s {", w.pick(i+" < "+j, i+"%2 == 0", i+"+"+j+" != n", i+" == 1 || "+j+" > n/2", w.element(true)+" > 1.2"))
		w.block(0)
		w.line("}")
	}
}

func (w *writer) loop(depth int) {
	i, lo, hi := string(rune('i'+len(w.iterators))), w.pick("0", "0", "1"), w.pick("n", "n", "n-1", "n+1")
	if len(w.iterators) > 0 && w.wild() {
		if outer := w.iterator(); w.IntN(2) == 0 {
			lo = w.pick(outer, outer+"+1", outer+"/2")
		} else {
			hi = w.pick(outer, "min("+outer+"+3, n)")
		}
	}
	step := map[bool]int{false: 1, true: 1 + w.IntN(3)}[w.wild()]
	if w.IntN(5) == 0 {
		w.line("for %s := %s - 1; %[1]s >= %[3]s; %[1]s -= %[4]d {", i, hi, lo, step)
	} else {
		w.line("for %s := %s; %[1]s < %[3]s; %[1]s += %[4]d {", i, lo, hi, step)
	}
	w.iterators = append(w.iterators, i)
	w.block(depth - 1)
	w.iterators = w.iterators[:len(w.iterators)-1]
	w.line("}")
}

func (w *writer) block(depth int) {
	outer := w.temporaries
	if depth > 0 && w.wild() {
		w.statement()
	}
	for range 1 + w.IntN(5)/3 {
		if depth > 0 {
			w.loop(depth)
		} else {
			w.statement()
		}
	}
	if depth > 0 && w.wild() {
		w.statement()
	}
	w.temporaries = outer
}

func randomProgram(seed int) string {
	w := &writer{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	w.wildness = []int{0, 5, 12, 25}[seed%4]
	w.line("package main\n\n// Try: n%%29, k, %s%s", strings.Repeat("matrix(2*(n%29)+5, 2*(n%29)+5), ", 3), "vector(2*(n%29)+5), vector(2*(n%29)+5)")
	w.line("func Random%d(n, steps int, a, b, c [][]float64, x, y []float64) (s, top float64, count int) {", seed)
	w.line(w.pick("{", "{", "for range steps {"))
	for range 1 + w.IntN(2) {
		w.loop([]int{1, 2, 2, 2, 2, 3}[w.IntN(6)])
	}
	w.line("}\nreturn\n}")
	return w.String()
}

// A stencilWriter makes up a time loop of the kind that is tiled, and run on a grid of two axes.
// Its arrays are at least n by m, and may have a third axis.
type stencilWriter struct {
	writer
	flat, deep, periodic bool
}

func (w *stencilWriter) at(array, i, j string) string {
	switch k := w.pick("k", "k", "k+1"); {
	case w.flat && w.deep:
		return fmt.Sprintf("%s[((%s)*m+%s)*depth+%s]", array, i, j, k)
	case w.flat:
		return fmt.Sprintf("%s[(%s)*m+%s]", array, i, j)
	case w.deep:
		return fmt.Sprintf("%s[%s][%s][%s]", array, i, j, k)
	}
	return fmt.Sprintf("%s[%s][%s]", array, i, j)
}

func (w *stencilWriter) layers() string {
	if w.deep {
		return "for k := range depth - 1 {"
	}
	return "{"
}

func (w *stencilWriter) near(array string) string {
	shifted := func(i, n string) string {
		if w.periodic && w.IntN(2) == 0 {
			return fmt.Sprintf(w.pick("(%s+1)%%%s", "(%s+3)%%%s", "(%s+%s-1)%%%[2]s", "((%s-3)%%%s+%[2]s)%%%[2]s"), i, n)
		}
		return i + w.pick("-2", "-1", "-1", "", "", "+1", "+1", "+2")
	}
	return w.at(array, shifted("i", "n"), shifted("j", "m"))
}

// nest writes one that sets an array from the two others. One that reduces cannot be part of a tile.
func (w *stencilWriter) nest(reduces bool) {
	order := w.Perm(3)
	to, from, other := string(rune('a'+order[0])), string(rune('a'+order[1])), string(rune('a'+order[2]))
	own := w.at(to, w.pick("i", "i", "i", "i", "i+1"), w.pick("j", "j", "j-1"))
	rows := w.pick("for i := 2; i < n-2; i++ {", "for i := 2; i < n-2; i++ {", "for i := n - 3; i > 2; i-- {", "for i := 2; i < n/2; i++ {")
	columns := fmt.Sprintf("for j := %s; j < %s; j += %s {", w.pick("2", "3", "2+i%2"), w.pick("m-2", "m-4", "min(m-2, i)"), w.pick("1", "1", "2"))
	switch w.IntN(10) {
	case 0:
		rows = w.pick("{\ni := 2", "{\ni := n-3")
	case 1:
		columns = w.pick("{\nj := 2", "{\nj := m-3")
	case 2:
		rows, columns = "for j := 2; j < m-2; j++ {", rows
	}
	w.line("%s\n%s\n%s", rows, columns, w.layers())
	w.line("t := 0.3*%s + 0.3*%s - 0.2*%s", w.near(from), w.near(from), w.pick(w.near(other), w.near(other), own, "x[i]*y[j+1]", "float64(step+j-i)"))
	w.line(w.pick("%s = t", "%s = t", "%s -= 0.5*t", "if t > 0.3 {\n%s = t\n}"), own)
	if reduces {
		w.line("%s", w.pick("top = max(top, t)", "if t > 0.4 {\ncount++\n}", "if t > 0.4 {\ncount++\n"+own+" *= 0.9\ntop = max(top, t)\n}"))
	}
	w.line("}\n}\n}")
}

func randomStencils(seed int) string {
	w := &stencilWriter{writer: writer{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}}
	w.flat, w.deep, w.periodic = w.IntN(3) == 0, w.IntN(4) == 0, w.IntN(5) == 0
	typ, maker, depth, spare := "[][]float64", "matrix", "", 3
	if w.deep {
		typ, maker, depth = "[][][]float64", "cube", ", 3"
	}
	if w.flat {
		typ, maker = "[]float64", "flat"
	}
	if w.flat || w.periodic {
		spare = 1
	}
	var arrays string
	for range 3 {
		arrays += fmt.Sprintf("%s(2*n+%d, 3*m+%d%s), ", maker, 5+w.IntN(spare), 5+w.IntN(spare), depth)
	}
	w.line("package main\n\n// Try: 3*k, 2*n+5, 3*m+5, 3, %svector(2*n+5), vector(3*m+5)", arrays)
	w.line("func Stencils%d(steps, n, m, depth int, a, b, c %s, x, y []float64) (top float64, count int) {", seed, typ)
	if w.flat { // this shows the shape of each
		w.line("for i := range n {\nfor j := range m {\n%s", w.layers())
		w.line("%s += %s - %s\n}\n}\n}", w.at("c", "i", "j"), w.at("a", "i", "j"), w.at("b", "i", "j"))
	}
	w.line("for step := 0; step < steps; step++ {")
	for range 1 + w.IntN(3) {
		w.nest(w.IntN(12) == 0)
	}
	switch w.IntN(6) {
	case 0:
		w.line("if step%%5 == 3 {")
		w.nest(true)
		w.line("}")
	case 1:
		w.line("if k := 0; step%%5 == 3+k {\ntop += %s\n}", w.at("a", "n/2", "m/2"))
	case 2:
		w.line("if step%%5 == 3 {\nnudge%d(n, m, depth, 0, b)\n}", seed)
	}
	w.line("%s\n}\nreturn\n}", w.pick("", "a, b = b, a", "a, b, c = b, c, a"))
	w.line("func nudge%d(n, m, depth, k int, b %s) {\ndefer func() {}()\n%s += %s\n}", seed, typ, w.at("b", "n/2", "m/2"), w.at("b", "n/3", "m-1"))
	return w.String()
}

func TestRandomProgramsAgreeWithTheirOriginals(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		p.Write(fmt.Sprintf("random%d.go", seed), randomProgram(seed))
		if seed%5 == 0 {
			p.Write(fmt.Sprintf("stencils%d.go", seed), randomStencils(seed))
		}
	}
	p.translate().build().check(2, 6)
	verdicts := map[string]int{}
	for _, k := range p.kernels {
		verdicts[k.verdict()]++
	}
	t.Log(verdicts)
	assert.Less(t, verdicts["serial"], *programs/2)
	assert.Len(t, verdicts, 6, "the programs should need every kind of communication")
}
