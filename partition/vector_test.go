package partition_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/partition"
)

// A loopMaker writes random loops over the data of testdata/vector.
type loopMaker struct {
	*rand.Rand
	types  []string // the few of one loop
	locals map[string][]string
}

var fieldOf = map[string]string{"float64": "f", "float32": "s", "int": "i", "int32": "w", "uint32": "u", "uint64": "l", "int16": "h", "uint8": "b",
	"complex128": "z", "complex64": "c", "bool": "m"}

func (m *loopMaker) oneOf(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m *loopMaker) element(t string, written bool) string {
	slice, subscript := m.IntN(3), m.oneOf("i", "i", "i", "i", "i+1", "i+2", "i+d.k", "2*i+1", "d.n-i", "3*i")
	if written && m.IntN(8) > 0 {
		slice, subscript = 0, "i"
	} else if !written && m.IntN(8) == 0 {
		subscript = "d.k"
	} else if slice == 0 && m.IntN(4) > 0 {
		subscript = "i"
	}
	return fmt.Sprintf("d.%s[%d][%s]", fieldOf[t], slice, subscript)
}

// form returns one of some texts, in which $ stands for an expression of the same type, ? for a condition, and T for the type.
func (m *loopMaker) form(t string, depth int, forms ...string) string {
	return regexp.MustCompile(`[$?]|\bT\b`).ReplaceAllStringFunc(m.oneOf(forms...), func(mark string) string {
		if mark == "T" {
			return t
		}
		return m.expression(map[string]string{"$": t, "?": "bool"}[mark], depth-1)
	})
}

func (m *loopMaker) expression(t string, depth int) string {
	other := m.oneOf(m.types...)
	kind := func(t string) string { return strings.TrimRight(strings.TrimPrefix(t, "u"), "0123456789") }
	switch {
	case depth <= 0 && len(m.locals[t]) > 0 && m.IntN(3) == 0:
		return m.oneOf(m.locals[t]...)
	case depth <= 0:
		return m.element(t, false)
	case t == "bool" && kind(other) == "complex":
		return m.form(other, depth, "($ == $)", "(real($) > imag($))")
	case t == "bool":
		return m.form(other, depth, "($ < $)", "($ >= $)", "($ <= 2)", "($ > $)", "($ != -$)", "($ == 0)", "(? && !?)", "(? || d.k > 2)", "(? != !?)", "(i < d.n-3)")
	case other != t && (kind(t) == "complex") == (kind(other) == "complex") && m.IntN(3) == 0 && (t != "uint64" && other != "uint64" || kind(t) == kind(other)):
		return t + "(" + m.expression(other, depth-1) + ")"
	case kind(t) == "complex":
		return m.form(t, depth, "($ + $)", "($ - $)", "($ * $)", "($ / $)", "(-$)", "($ * 2i)", "complex(imag($), real($))")
	case kind(t) == "int":
		return m.form(t, depth, "($ + $)", "($ - $)", "($ * $)", "($ * 5)", "($ & ^$)", "($ | -$)", "($ ^ $)", "($ &^ $)", "(-$)", "($ << 3)", "($ >> 5)", "($ >> d.k)",
			"($ / 4)", "($ % 8)", "min($, $)", "max($, $, 7)", "($ + T(i))")
	case t == "float64" && m.IntN(4) == 0:
		return m.form(t, depth, "math.Max($, $)", "math.Min($, $)", "math.Floor($)", "math.Ceil($)", "math.Trunc($)", "math.RoundToEven($)",
			"math.FMA($, $, $)", "math.Exp($)", "math.Log($)", "math.Sin($)", "math.Cos($)")
	}
	// A conversion forbids Go to fuse a product.
	return m.form(t, depth, "($ + $)", "($ - $)", "T($ * $)", "($ / $)", "T($ / 4)", "T(0.1 * $)", "(-$)", "min($, $)", "max($, 0)", "max($, $)",
		"T(math.Abs(float64($)))", "T(math.Sqrt(float64($)))", "($ + T(3*i-d.n))")
}

func (m *loopMaker) statements(count, depth int) (text string) {
	for range count {
		t := m.oneOf(m.types...)
		if m.IntN(10) == 0 {
			t = "bool"
		}
		value, total := m.expression(t, m.IntN(4)), "total"+fieldOf[t]
		switch choice := m.IntN(12); {
		case choice < 2 && depth > 0:
			text += fmt.Sprintf("if %s {\n%s%s}", m.expression("bool", 2), m.statements(1+m.IntN(2), depth-1), m.oneOf("", "", "", "continue\n"))
			if m.IntN(2) == 0 {
				text += " else {\n" + m.statements(1, depth-1) + "}"
			}
		case choice < 4 && len(m.locals[t]) > 0:
			text += m.oneOf(m.locals[t]...) + " = " + value
		case choice < 6 && t == "bool":
			text += fmt.Sprintf(m.oneOf("%[1]s = %[1]s || %[2]s", "%[1]s = %[2]s && %[1]s", "if %[2]s {\n%[1]s = true\n}"), total, value)
		case choice < 6 && strings.HasPrefix(t, "complex"):
			text += total + " += " + value
		case choice < 6:
			text += fmt.Sprintf(m.oneOf("%[1]s += %[2]s", "%[1]s -= %[2]s", "%[1]s *= %[2]s", "%[1]s = max(%[1]s, %[2]s)", "%[1]s = min(%[2]s, %[1]s)", "%[1]s = %[2]s",
				"if e := %[2]s; e > %[1]s {\n%[1]s = e\n}"), total, value)
		default:
			text += m.element(t, true) + " = " + value
		}
		text += "\n"
	}
	return text
}

func (m *loopMaker) function(name string) string {
	m.types, m.locals = nil, map[string][]string{}
	for range 1 + m.IntN(3) {
		m.types = append(m.types, m.oneOf("float64", "float64", "float32", "float32", "int", "int32", "uint32", "uint64", "int16", "uint8", "complex128", "complex64"))
	}
	var before, body, totals string
	for _, t := range slices.Compact(slices.Sorted(slices.Values(append(m.types, "bool")))) {
		before, totals = before+fmt.Sprintf("total%s := d.%[1]s[2][1]\n", fieldOf[t]), totals+"total"+fieldOf[t]+", "
	}
	// Some have more values at once than there are registers.
	for k := range []int{0, 0, 1, 2, 3, 20}[m.IntN(6)] {
		t := m.oneOf(m.types...)
		body += fmt.Sprintf("x%d := %s\n_ = x%[1]d\n", k, m.expression(t, 1))
		m.locals[t] = append(m.locals[t], fmt.Sprint("x", k))
	}
	body += m.statements(1+m.IntN(3), 2)
	if t := m.types[0]; len(m.locals[t]) > 3 {
		body += fmt.Sprintf("%s = %s\n", m.element(t, true), strings.Join(m.locals[t], " - "))
	}
	header := m.oneOf("i := range d.n", "i := range d.n", "i := 1; i < d.n-1; i++", "i := 0; i <= d.n; i += 2", "i := d.n - 1; i >= 0; i--")
	return fmt.Sprintf("func %s(d *data) {\n%sfor %s {\n_ = i\n%s}\nd.result = []any{%s}\n}\n\n", name, before, header, body, totals)
}

var (
	vectorSeed  = flag.Uint64("vector-seed", 1, "of the random loops")
	vectorLoops = flag.Int("vector-loops", 120, "how many random loops")
)

func TestVectorisedLoopsGiveTheOriginalsBits(t *testing.T) {
	t.Parallel()
	p := newProject(t).copy("vector")
	source, m := p.Read("idioms.go"), &loopMaker{Rand: rand.New(rand.NewPCG(*vectorSeed, 0))}
	var names []string
	for _, match := range regexp.MustCompile(`func (\w+)\(d \*data\)`).FindAllStringSubmatch(source, -1) {
		names = append(names, match[1])
	}
	idioms, lines := len(names), strings.Split(source, "\n")
	for range *vectorLoops {
		names = append(names, fmt.Sprint("random", len(names)))
		source += m.function(names[len(names)-1])
	}
	source += fmt.Sprintf("const loops, longLoops = %d, 3\n\nfunc Run(loop int, d *data) {\nswitch loop {\n", len(names))
	for i, name := range names {
		source += fmt.Sprintf("case %d:\n%s(d)\n", i, name)
	}
	p.Write("idioms.go", source+"}\n}\n")

	result, err := partition.Vectorize(p.Path("idioms.go"), "Run", partition.WithAssembly(p.Path("out.go")))
	require.NoError(t, err)
	notes, vectorised := map[int]string{}, 0
	for _, n := range result.Report.Notes {
		if notes[n.Line] = n.Text; n.Line > len(lines) && strings.Contains(n.Text, "is vectorised") {
			vectorised++
		}
	}
	for i, line := range lines {
		if _, want, says := strings.Cut(line, "{ // "); says {
			assert.Regexp(t, want, notes[i+1], "idioms.go:%d", i+1)
		}
	}
	assert.Greater(t, vectorised, (len(names)-idioms)*2/3)

	p.Write("idioms.go", strings.NewReplacer("= 0.5, 1i, 2", "= 0.1, 2i, 3", "struct{ x, y", "struct{ x, z, y").Replace(p.Read("idioms.go")))
	p.Write("out.go", string(result.Code))
	p.writeAll(result.Beside)
	p.tool("vet", "-asmdecl", "-framepointer", "-unsafeptr")
	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	cmd.Dir = p.Dir
	output, err := cmd.CombinedOutput()
	for _, match := range regexp.MustCompile(`loop (\d+),`).FindAllStringSubmatch(string(output), 5) {
		t.Log(regexp.MustCompile(`(?s)func random` + match[1] + `\(.*?\n\n`).FindString(source))
	}
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), fmt.Sprintln("checked", len(names)))
}

func TestOnlyPlainBodiesAreMarkedPointwise(t *testing.T) {
	t.Parallel()
	bodies := map[string]bool{
		"n := len(out); y := global.Read(r, u, k)[:n]; for i := range n { out[i] += math.Sqrt(y[i]) / scale * x[i] }": true,
		"for i, v := range out { if w := v - x[i]; w > 0 { out[i] = min(w, 1) } }":                                    true,
		"for i := range out { out[i] = x[i] * float64(i) }":                                                           false,
		"for i := range out { out[i] = x[i] / float64(len(out)) }":                                                    false,
		"for i := range out { out[i] = x[i] - x[0] }":                                                                 false,
		"for i := range out { scale += x[i] }":                                                                        false,
		"for i := range out { out[i] = table[int(x[i])] }":                                                            false,
		"for i := range out { out[i] = float64(k / int(x[i])) }":                                                      false,
		"for i := range out { if x[i] < 0 { panic(k) } }":                                                             false,
		"for i := range out { if x[i] < 0 { break }; out[i] = 1 }":                                                    false,
		"for i := range out[:1] { out[i] = x[i] }":                                                                    false,
		"j := r.Indices(0); for i := range out { out[i] = x[i] + float64(j[i]) }":                                     false,
		"k++; for i := range out { out[i] = x[i] }":                                                                   false,
	}
	p, source := newProject(t), "package main\nimport (\"math\"; \"github.com/trine-hpc/trine/models/global\"; \"github.com/trine-hpc/trine/runtime\")\n"
	source += "func F(u *runtime.Array[float64], k int, scale float64, table []float64) {\n"
	texts := slices.Sorted(maps.Keys(bodies))
	for _, body := range texts {
		source += "global.ForAll(u, func(out []float64, r *global.Run) { x := global.Read(r, u); " + body + " }, global.Stencil(u))\n"
	}
	p.Write("f.go", source+"}\n")
	result, err := partition.Vectorize(p.Path("f.go"), "F", partition.WithAssembly(p.Path("out.go")))
	require.NoError(t, err)
	for i, call := range strings.Split(string(result.Code), "global.ForAll(")[1:] {
		assert.Equal(t, bodies[texts[i]], strings.Contains(call, "global.Pointwise"), texts[i])
	}
}
