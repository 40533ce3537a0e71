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
	programs  = flag.Int("programs", 40, "how many random programs to try")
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

// randomStencils makes up a time loop of the kind that is tiled, and run on a grid of two axes.
func randomStencils(seed int) string {
	w := &writer{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	w.line("package main\n\n// Try: 3*k, 2*n, 3*m, %s", strings.Repeat("matrix(2*n+4, 3*m+4), ", 3))
	w.line("func Stencils%d(steps, n, m int, a, b, c [][]float64) (top float64) {\nfor range steps {", seed)
	near := func(array string) string { return fmt.Sprintf("%s[i+%d][j+%d]", array, w.IntN(5), w.IntN(5)) }
	for range 1 + w.IntN(3) {
		order := w.Perm(3)
		to, from, other := string(rune('a'+order[0])), string(rune('a'+order[1])), string(rune('a'+order[2]))
		own := fmt.Sprintf("%s[i+2][j+%d]", to, 1+w.IntN(2))
		w.line("for i := %s; i < %s; i++ {", w.pick("0", "1"), w.pick("n", "n-1", "n/2", "min(n, 1)"))
		w.line("for j := %s; j < %s; j += %s {", w.pick("0", "1", "i%2"), w.pick("m", "m-2", "min(m, i)"), w.pick("1", "1", "2"))
		w.line("t := 0.3*%s + 0.3*%s - 0.2*%s", near(from), near(from), w.pick(near(other), own))
		w.line(w.pick("%s = t", "%s -= 0.5*t", "if t > 0.3 {\n%s = t\n}", "%s = t", "%s += t\ntop = max(top, t)")+"\n}\n}", own)
	}
	w.line("%s\n}\nreturn\n}", w.pick("", "a, b = b, a", "a, b, c = b, c, a"))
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
