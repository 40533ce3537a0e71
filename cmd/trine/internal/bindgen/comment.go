package bindgen

import (
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
)

var languages = map[hpf.Language]string{hpf.F77: "Fortran 77", hpf.Fortran: "Fortran", hpf.C: "C"}

// comment writes a function's doc comment. Of the user's text it holds only
// names and integer expressions, so nothing can end it early.
func (g *generator) comment(r *hpf.Routine, name string, names map[*hpf.Arg]string) {
	kind, model := "routine", "LOCAL: it runs once on each rank"
	if r.Result != nil {
		kind = "function"
	}
	if r.Serial {
		model = "SERIAL: it runs on rank 0"
	}
	g.printf("// %s calls the %s %s %s, which is %s.\n//\n", name, languages[r.Language], kind, r.Name, model)
	if args := visible(r); len(args) > 0 {
		for _, a := range args {
			g.printf("//   - %s: %s\n", names[a], describe(a))
		}
		g.printf("//\n")
	}
	for _, a := range r.Args {
		if a.Role == hpf.Status {
			g.printf("// It fails with an extrinsic.StatusError if %s is not zero.\n//\n", a.Name)
		}
	}
	g.printf("// Collective: all ranks of t call it alike, and get the same error.\n")
}

func describe(a *hpf.Arg) string {
	text := a.Intent.String()
	switch {
	case a.Type == hpf.Procedure:
		text = "a callback"
		var results []string
		for _, result := range callbackResults(a.Callback) {
			if result == a.Callback.Result {
				results = append(results, "its value")
			} else {
				results = append(results, unexported(result.Name))
			}
		}
		if results != nil {
			text += " that returns " + strings.Join(results, ", ")
		}
	case a.Role == hpf.Private:
		text += ", this rank's own"
	case a.Accumulate:
		text = "the routine's deposits are added to it"
	case a.Reduce != "":
		text += ", the " + a.Reduce + " over the ranks"
	}
	if a.Dims != nil {
		text += ", of shape " + shape(a.Dims)
	}
	if a.Optional {
		text += "; optional, and absent if nil"
	}
	return text
}

func shape(dims []hpf.Dim) string {
	axes := make([]string, len(dims))
	for k, d := range dims {
		switch {
		case d.Upper == nil:
			axes[k] = ":"
		case d.Lower == nil:
			axes[k] = d.Upper.String()
		default:
			axes[k] = d.Lower.String() + ":" + d.Upper.String()
		}
	}
	return "(" + strings.Join(axes, ", ") + ")"
}
