package bindgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

func elementType(a *hpf.Arg) string { return abi.Element(a.Type).String() }
func scalarType(a *hpf.Arg) string  { return abi.Scalar(a.Type).String() }

// A field is a parameter or a result.
type field struct{ name, typ string }

// fieldList names a type once for neighbours that share it.
func fieldList(fields []field) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		if parts[i] = f.name; i+1 == len(fields) || fields[i+1].typ != f.typ {
			parts[i] += " " + f.typ
		}
	}
	return strings.Join(parts, ", ")
}

// visible returns the arguments that the caller sees.
func visible(r *hpf.Routine) []*hpf.Arg {
	return slices.DeleteFunc(slices.Clone(r.Args), func(a *hpf.Arg) bool { return !a.Visible() })
}

// nameArgs serves first the arguments that can keep their own names.
func nameArgs(s scope, args []*hpf.Arg) map[*hpf.Arg]string {
	names := map[*hpf.Arg]string{}
	for _, a := range args {
		if name := unexported(a.Name); s.free(name) {
			names[a] = s.underscored(name)
		}
	}
	for _, a := range args {
		if names[a] == "" {
			names[a] = s.underscored(unexported(a.Name))
		}
	}
	return names
}

// returned says whether an argument's new value is among the function's results.
func returned(a *hpf.Arg) bool { return a.Dims == nil && a.Intent != hpf.In && !a.Optional }

// function writes the Go function for r, which calls through the variable handle.
func (g *generator) function(r *hpf.Routine, name, handle string) {
	bound := g.use(boundPackage)
	locals := newScope("t", "err", handle, bound, g.use(runtimePackage))
	args := visible(r)
	names := nameArgs(locals, args)

	params := []field{{"t", "*" + g.use(runtimePackage) + ".Team"}}
	var results []field
	var passed, values []string
	for _, a := range args {
		typ, wrapper := g.parameter(a)
		if !returned(a) {
			params = append(params, field{names[a], typ})
			passed = append(passed, fmt.Sprintf("%s.%s(%s)", bound, wrapper, names[a]))
			continue
		}
		result := field{names[a], typ}
		if a.Intent == hpf.InOut {
			params = append(params, result)
			result.name = locals.underscored(unexported(a.Name) + "Out")
		}
		results, values = append(results, result), append(values, names[a])
		passed = append(passed, fmt.Sprintf("%s.Variable(&%s)", bound, names[a]))
	}
	if r.Result != nil {
		value := locals.underscored(unexported(r.Result.Name))
		results, values = slices.Insert(results, 0, field{value, scalarType(r.Result)}), slices.Insert(values, 0, value)
		passed = append(passed, fmt.Sprintf("%s.Variable(&%s)", bound, value))
	}

	g.comment(r, name, names)
	call := fmt.Sprintf("%s.Call(%s)", handle, argumentList(passed))
	if len(results) == 0 {
		g.printf("func %s(%s) error {\nreturn %s\n}\n\n", name, fieldList(params), call)
		return
	}
	g.printf("func %s(%s) (%s, err error) {\nerr = %s\nreturn %s, err\n}\n\n",
		name, fieldList(params), fieldList(results), call, strings.Join(values, ", "))
}

func argumentList(passed []string) string {
	if len(passed) <= 4 {
		return strings.Join(append([]string{"t"}, passed...), ", ")
	}
	return "t,\n" + strings.Join(passed, ",\n") + ",\n"
}

// parameter returns an argument's Go type, and the function of package bound that
// passes it.
func (g *generator) parameter(a *hpf.Arg) (typ, wrapper string) {
	switch {
	case a.Type == hpf.Procedure:
		return callbackType(a.Callback), "Func"
	case a.Role == hpf.Private && a.Optional:
		return "[]" + elementType(a), "OptionalPrivate"
	case a.Role == hpf.Private:
		return "[]" + elementType(a), "Private"
	case a.Dims != nil:
		return fmt.Sprintf("*%s.Array[%s]", g.use(runtimePackage), elementType(a)), "Array"
	case a.Type == hpf.Character && a.Optional:
		return "*string", "OptionalString"
	case a.Type == hpf.Character:
		return "string", "String"
	case a.Optional:
		return "*" + scalarType(a), "Variable"
	default:
		return scalarType(a), "Value"
	}
}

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
		name := func(result *hpf.Arg) string {
			if result == a.Callback.Result {
				return "its value"
			}
			return unexported(result.Name)
		}
		if _, results := abi.FuncArgs(a.Callback); results != nil {
			text += " that returns " + human.Join(results, name, ", ")
		}
	case a.Role == hpf.Private:
		text += ", this rank's own"
	case a.Accumulate:
		text = "the routine's deposits are added to it"
	case a.Reduce != "":
		text += ", the " + a.Reduce + " over the ranks"
	}
	if a.Dims != nil {
		text += ", of shape (" + human.Join(a.Dims, bounds, ", ") + ")"
	}
	if a.Optional {
		text += "; optional, and absent if nil"
	}
	return text
}

func bounds(d hpf.Dim) string {
	switch {
	case d.Upper == nil:
		return ":"
	case d.Lower == nil:
		return d.Upper.String()
	}
	return d.Lower.String() + ":" + d.Upper.String()
}
