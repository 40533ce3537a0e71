package bindgen

import (
	"fmt"
	"maps"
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
func returned(a *hpf.Arg) bool {
	if a.IsMade() && (a.Dims != nil || a.Type == hpf.Object) {
		return true
	}
	return a.Dims == nil && a.Intent != hpf.In && !a.Optional && a.Type != hpf.Object
}

// functionName returns r's name in Go, alone and with any type of which it is a method.
func (g *generator) functionName(r *hpf.Routine) (name, qualified string) {
	if r.Passed == nil {
		name = g.globals.numbered(exported(r.Name))
		return name, name
	}
	name = g.methodName(r)
	return name, g.types[r.Passed.Derived].name + "." + name
}

// A signature is a Go function while its arguments are added.
type signature struct {
	receiver        string
	types           []field // its type parameters
	params, results []field
	passed, values  []string // to the routine's Call, and in the return statement
}

// function writes the Go function for r, which calls through the variable handle.
func (g *generator) function(r *hpf.Routine, name, handle string) {
	locals := newScope("t", "err", handle, g.use(boundPackage), g.use(runtimePackage))
	args := visible(r)
	if slices.ContainsFunc(args, func(a *hpf.Arg) bool { return a.Particles != nil }) {
		locals[g.use(particlesPackage)] = true
	}
	names := nameArgs(locals, args)
	s := &signature{params: []field{{"t", "*" + g.use(runtimePackage) + ".Team"}}}
	for _, a := range args {
		if a.Particles != nil {
			g.addParticles(s, a, names[a], r.Passed == nil)
			continue
		}
		g.addArgument(s, a, names[a], locals, a == r.Passed)
		if r.Each.IsNew(a) {
			s.targetFirst()
		}
	}
	if a := r.Result; a != nil && a.Visible() {
		g.addArgument(s, a, locals.underscored(unexported(a.Name)), locals, false)
		last := len(s.results) - 1
		s.results, s.values = append(s.results[last:], s.results[:last]...), append(s.values[last:], s.values[:last]...)
	}

	g.comment(r, name, names)
	if s.types != nil {
		name += "[" + fieldList(s.types) + "]"
	}
	call := fmt.Sprintf("%s.Call(%s)", handle, argumentList(s.passed))
	if len(s.results) == 0 {
		g.printf("func %s%s(%s) error {\nreturn %s\n}\n\n", s.receiver, name, fieldList(s.params), call)
		return
	}
	g.printf("func %s%s(%s) (%s, err error) {\nerr = %s\nreturn %s, err\n}\n\n",
		s.receiver, name, fieldList(s.params), fieldList(s.results), call, strings.Join(s.values, ", "))
}

// addArgument adds a's parameter, its result, or both.
func (g *generator) addArgument(s *signature, a *hpf.Arg, name string, locals scope, isReceiver bool) {
	if a.Type == hpf.Procedure {
		g.addCallback(s, a, name, locals)
		return
	}
	typ, wrapper := g.parameter(a)
	passed := fmt.Sprintf("%s(%s)", wrapper, name)
	if wrapper == "Data" && typ[0] != '*' {
		passed = "Data(&" + name + ")"
	}
	if isReceiver {
		s.receiver = fmt.Sprintf("(%s %s) ", name, g.elementOf(a))
	} else if !returned(a) || a.Intent == hpf.InOut {
		s.params = append(s.params, field{name, typ})
	}
	if returned(a) {
		result, value, in := field{name, typ}, name, "nil"
		if a.Intent == hpf.InOut {
			result.name, in = locals.underscored(unexported(a.Name)+"Out"), name
		}
		switch wrapper {
		case "Array":
			value, passed = result.name, fmt.Sprintf("Made(%s, &%s)", in, result.name)
		case "Instance":
			value, result.typ, passed = result.name, g.elementOf(a), fmt.Sprintf("MadeInstance(%s, &%s)", in, result.name)
		case "Value":
			passed = "Variable(&" + name + ")"
		}
		s.results, s.values = append(s.results, result), append(s.values, value)
	}
	s.passed = append(s.passed, g.use(boundPackage)+"."+passed)
}

// addParticles adds a list of any struct, which the call compares with the routine's type. A method cannot be generic, so it takes the generated one.
func (g *generator) addParticles(s *signature, a *hpf.Arg, name string, generic bool) {
	element := g.elementOf(a)
	if generic {
		element = maps.Clone(g.globals).numbered(strings.Repeat("P", len(s.types)+1))
		s.types = append(s.types, field{element, "any"})
	}
	s.params = append(s.params, field{name, fmt.Sprintf("*%s.List[%s]", g.use(particlesPackage), element)})
	s.passed = append(s.passed, fmt.Sprintf("%s.Particles(%s)", g.use(boundPackage), name))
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
	case a.Type == hpf.Object && a.Dims != nil:
		return "[]" + g.elementOf(a), "Instances"
	case a.Type == hpf.Object && a.Class && !a.IsDynamic() && g.types[a.Derived].anyName != "":
		return g.types[a.Derived].anyName, "Instance"
	case a.Type == hpf.Object:
		return g.elementOf(a), "Instance"
	case a.IsList():
		return "[]" + g.elementOf(a), "Data"
	case abi.InBlock(a) && a.Dims == nil && a.Optional:
		return "*" + g.elementOf(a), "Data"
	case abi.InBlock(a) && a.Dims == nil:
		return g.elementOf(a), "Data"
	case a.Role == hpf.Private && a.Dims != nil && a.Optional:
		return "[]" + elementType(a), "OptionalPrivate"
	case a.Role == hpf.Private && a.Dims != nil:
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
	} else if r.Program {
		kind = "program"
	}
	if r.Serial {
		model = "SERIAL: it runs on rank 0"
	} else if r.Each != nil {
		model = eachModel(r.Each)
	}
	g.printf("// %s calls the %s %s %s, which is %s.\n//\n", name, languages[r.Language], kind, r.Name, model)
	if args := visible(r); len(args) > 0 {
		for _, a := range args {
			g.printf("//   - %s: %s\n", names[a], describeIn(r, a))
		}
		g.printf("//\n")
	}
	for _, a := range r.All() {
		if a.Status != nil {
			g.printf("// It fails with an extrinsic.StatusError if %s %s.\n//\n", a.Name, a.Status)
		}
	}
	g.printf("// Collective: all ranks of t call it alike, and get the same error.\n")
}

func describe(a *hpf.Arg) string {
	text := a.Intent.String()
	switch {
	case a.Type == hpf.Procedure:
		text = describeCallback(a)
	case a.Particles != nil:
		return text + ", of a struct with the fields of " + a.Spelling()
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
	if a.Frees {
		text += "; the routine frees it"
	}
	if a.Optional && (a.Intent != hpf.Out || !returned(a)) {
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
