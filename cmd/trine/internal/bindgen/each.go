package bindgen

import (
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
)

// functions writes the Go function for r. For a function with EACH it writes a second, which fills an array that the caller has,
// and returns its name.
func (g *generator) functions(r *hpf.Routine, name, handle string) (second string) {
	called := r.AsCalled()
	if r.Each == nil || r.Result == nil || r.Result.Each == nil {
		g.function(called, name, handle)
		return ""
	}
	making, result := *called, *called.Args[len(r.Args)]
	making.Args, making.Result, result.IsResult = called.Args[:len(r.Args)], &result, true
	g.function(&making, name, handle)
	if name += "Into"; r.Passed == nil {
		name = g.globals.numbered(name)
	}
	g.function(called, name, handle)
	return name
}

// targetFirst moves the array for a function's results, which is the last parameter, to follow the team.
func (s *signature) targetFirst() {
	last := len(s.params) - 1
	s.params = slices.Concat(s.params[:1], s.params[last:], s.params[1:last])
}

func eachModel(e *hpf.Each) string {
	if e.Indices == nil {
		return "ELEMENTAL: it runs once for each element of arrays of one shape.\n// An input may instead be extrinsic.Uniform"
	}
	return "called once for each " + strings.Join(e.Indices, " and ")
}

// describeIn is describe for any routine.
func describeIn(r *hpf.Routine, a *hpf.Arg) string {
	if r.Each == nil {
		return describe(a)
	}
	text := a.Intent.String()
	switch {
	case r.Each.Declared.All()[a.Index].GetsCopy():
		return describe(a) + "; each call gets a fresh copy"
	case a.Each == nil:
		return strings.Replace(describe(a), "over the ranks", "over the calls", 1)
	case !a.Elementwise():
		text += ", with the subscripts " + r.Each.Text(a.Each)
	}
	if a.Optional {
		text += "; optional, and absent if nil"
	}
	return text
}
