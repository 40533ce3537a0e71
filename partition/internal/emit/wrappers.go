package emit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

// parameters returns first and the function's parameters as a list. Array gives the name and type for each array.
func (e *emitter) parameters(first string, array func(*ir.Var) (name, typ string)) string {
	names, types := []string{""}, []string{""}
	for _, v := range e.Parameters {
		name, typ := e.name(v), v.Type
		if v.Kind == ir.Array {
			name, typ = array(v)
		}
		names, types = append(names, name), append(types, typ)
	}
	for i := 1; i < len(names); i++ {
		first += ", " + names[i]
		if i+1 == len(names) || types[i+1] != types[i] {
			first += " " + types[i]
		}
	}
	return first
}

func (e *emitter) arrays() []*ir.Var {
	return lists.Filter(e.Parameters, func(v *ir.Var) bool { return v.Kind == ir.Array })
}

// beginWrapper starts a function that takes a team, and returns the names of its results.
func (e *emitter) beginWrapper(name string, array func(*ir.Var) (name, typ string)) (results []string, end func()) {
	parameters := e.parameters(fmt.Sprintf("%s *%s.Team", e.team, e.runtime), array)
	run := fmt.Sprintf("%s.Run(%s, %q, func(%s *%[1]s.Rank) {", e.spmd, e.team, e.Title(), e.rank)
	if len(e.Results) == 0 {
		e.line("func %s(%s) error {\nreturn %s", name, parameters, run)
		return nil, func() { e.line("})\n}\n") }
	}
	var declared []string
	for _, v := range e.Results {
		results = append(results, e.fresh(v.Name))
		declared = append(declared, results[len(results)-1]+" "+v.Type)
	}
	err := e.fresh("err")
	e.line("func %s(%s) (%s, %s error) {\n%[4]s = %s", name, parameters, strings.Join(declared, ", "), err, run)
	return results, func() { e.line("})\nreturn %s, %s\n}\n", strings.Join(results, ", "), err) }
}

func assign(results []string) string {
	if results == nil {
		return ""
	}
	return strings.Join(results, ", ") + " = "
}

// arguments writes the statements that register the parameters for the checks at the start. For an array,
// register returns the statement, given the call's argument list.
func (e *emitter) arguments(register func(v *ir.Var, args string) string) {
	for _, v := range e.Parameters {
		if v.Kind == ir.Scalar && !v.Nonlocal {
			e.line("%s.Scalar(%s, %q, %s)", e.spmd, e.rank, v.Name, e.name(v))
		}
	}
	for _, v := range e.Nonlocals {
		if !e.hasSerial() { // otherwise all ranks get the value of rank 0
			e.line("%s.Scalar(%s, %q, %s)", e.spmd, e.rank, v.Name, e.name(v))
		}
		if !v.Global {
			e.line("%s.Variable(%s, %q, %s, %[1]s.In)", e.spmd, e.rank, v.Name, e.name(v))
		}
	}
	for _, v := range e.Globals {
		e.line("%s.Variable(%s, %q, &%s, %s)", e.spmd, e.rank, v.Name, e.name(v), e.intent(v.Changed))
	}
	for _, flat := range []bool{false, true} { // the extents of one may be the length of another
		for _, v := range e.arrays() {
			rest := e.intent(v.Changed)
			if v.Flat {
				rest += ", " + list(v.Extents[1:], e.expr)
			}
			if v.Flat == flat {
				e.line("%s", register(v, fmt.Sprintf("(%s, %q, %s, %s)", e.rank, v.Name, e.name(v), rest)))
			}
		}
	}
	for _, c := range e.Assumptions {
		e.line("%s.Assume(%s, %q)", e.rank, e.cond(c), c.String())
	}
	for _, l := range e.Limits {
		e.line("%s.Assume(%s, %q)", e.rank, e.code(l.Code()), fmt.Sprintf("|%v| < 2^%d, without which bounds could overflow,", l.Value, l.Bits))
	}
}

func (e *emitter) intent(changes bool) string {
	if changes {
		return e.spmd + ".InOut"
	}
	return e.spmd + ".In"
}

func (e *emitter) hasSerial() bool { return len(ir.Each[*ir.Serial](e.Body)) > 0 }

func (e *emitter) callRankFunction(results []string, whole *plan.Plan) {
	if e.hasSerial() { // an earlier call may have changed them on rank 0 alone
		e.share(e.Nonlocals...)
	}
	args := lists.Map(e.Parameters, func(v *ir.Var) string { return cmp.Or(e.handles[v], e.name(v)) })
	call := func(name string) string {
		return fmt.Sprintf("%s%s(%s)", assign(results), name, strings.Join(slices.Concat([]string{e.rank}, args), ", "))
	}
	switch {
	case whole == nil:
		e.line("%s", call(rankFunctionName(e.Plan)))
	case e.LeastRanks == math.MaxInt:
		e.line("%s", call(wholeFunctionName(e.Plan)))
	default:
		e.line("if %s.Size() < %d {\n%s\n} else {\n%s\n}", e.team, e.LeastRanks, call(wholeFunctionName(e.Plan)), call(rankFunctionName(e.Plan)))
	}
	if len(e.Shared) > 0 {
		e.finish()
	}
	e.share(e.Shared...)
}

func (e *emitter) dropIn() {
	defer e.scoped()()
	name := Names(e.Program)[0]
	e.comment("%s is [%s] on all ranks of a team. Its slices are whole on every rank, before and after. "+
		"If they are ragged, or one that changes overlaps another, it calls the original on rank 0 instead.", name, e.Name)
	e.line("//\n// Collective: all ranks pass the same values.")
	results, end := e.beginWrapper(name, func(v *ir.Var) (string, string) { return e.name(v), v.Type })
	e.arguments(func(v *ir.Var, args string) string {
		function := ".Slices" + typeArguments(v)
		if v.Flat {
			function = ".Flat" + typeArguments(v)
		} else if strings.HasPrefix(v.Type, "[]") {
			function = ".Slices[" + v.Element + "]"
		}
		if e.WhollySerial { // nothing uses the handle
			return e.spmd + function + args
		}
		return e.handles[v] + " := " + e.spmd + function + args
	})
	for _, v := range e.arrays() {
		if v.Changed && !v.MayRead {
			e.line("%s.Unread()", e.handles[v])
		}
	}
	if e.WhollySerial {
		e.line("%s.Start()", e.rank)
	} else {
		e.line("if !%s.Start() {", e.rank)
	}
	e.line("%s.Instead(func() { %s%s(%s) })", e.rank, assign(results), e.Name, list(e.Parameters, e.name))
	e.share(e.Shared...)
	for _, result := range results {
		e.line("%s.Share(%s, &%s)", e.spmd, e.rank, result)
	}
	if !e.WhollySerial {
		e.line("return\n}")
		e.callRankFunction(results, e.Whole)
	}
	end()
}

func (e *emitter) distributed() {
	defer e.scoped()()
	name := Names(e.Program)[1]
	e.comment("%s is [%s] on distributed arrays, which may have any mapping and keep it.", name, e.Name)
	mapped := lists.Filter(e.arrays(), func(v *ir.Var) bool { return e.Mapping(v) != "" })
	if len(mapped) > 0 {
		e.line("// It starts by copying any array that is not as listed:\n//")
	}
	for _, v := range mapped {
		e.line("//\t%s: %s", v.Name, e.Mapping(v))
	}
	e.line("//\n// Collective.")
	results, end := e.beginWrapper(name, func(v *ir.Var) (string, string) { return e.name(v), fmt.Sprintf("*%s.Array[%s]", e.runtime, v.Stored) })
	e.arguments(func(v *ir.Var, args string) string {
		return e.handles[v] + " := " + e.spmd + ".Bind" + typeArguments(v) + args
	})
	e.line("%s.MustStart()", e.rank)
	e.callRankFunction(results, nil)
	end()
}
