package bindgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

// funcArgs returns the arguments of a callback that its Go func takes, and those that it returns. It gets no
// objects: it could call nothing with them, and a closure has its own data.
func funcArgs(callback *hpf.Routine) (params, results []*hpf.Arg) {
	if d := callback.Result; d != nil && d.Dims == nil {
		results = append(results, d)
	}
	for _, d := range callback.Args {
		if d.Type != hpf.Object && (!returned(d) || d.Intent == hpf.InOut) {
			params = append(params, d)
		}
		if d.Type != hpf.Object && returned(d) {
			results = append(results, d)
		}
	}
	if d := callback.Result; d != nil && d.Dims != nil {
		params = append(params, d)
	}
	return params, results
}

// hasShape says whether the func gets an array's extents, since nothing else shows them.
func hasShape(d *hpf.Arg) bool { return d.Descriptor && len(d.Dims) > 1 }

func shapeType(d *hpf.Arg) string { return fmt.Sprintf("[%d]int", len(d.Dims)) }

func (g *generator) callbackType(r *hpf.Routine) string {
	locals := newScope()
	names := nameArgs(locals, r.All())
	params, results := funcArgs(r)
	var fields []field
	for _, d := range params {
		switch {
		case d.Dims != nil:
			fields = append(fields, field{names[d], "[]" + elementType(d)})
		case d.Optional:
			fields = append(fields, field{names[d], "*" + g.elementOf(d)})
		default:
			fields = append(fields, field{names[d], g.elementOf(d)})
		}
		if hasShape(d) {
			fields = append(fields, field{locals.underscored(names[d] + "Shape"), shapeType(d)})
		}
	}
	return fmt.Sprintf("func(%s) (%s)", fieldList(fields), human.Join(results, func(d *hpf.Arg) string { return g.elementOf(d) }, ", ")) // formatting drops spare brackets
}

func describeCallback(a *hpf.Arg) string {
	text := "a callback"
	name := func(result *hpf.Arg) string {
		if result == a.Callback.Result {
			return "its value"
		}
		return unexported(result.Name)
	}
	if _, results := funcArgs(a.Callback); results != nil {
		text += " that returns " + human.Join(results, name, ", ")
	}
	return text
}

// A trampoline is the Go that calls a user's func f with the arguments of an invocation c.
type trampoline struct {
	*hpf.Routine
	at      abi.Positions
	bound   string
	borrows bool
}

// addCallback adds a procedure argument to a signature, and writes the function that passes its func.
func (g *generator) addCallback(s *signature, a *hpf.Arg, parameter string, locals scope) {
	name := g.globals.numbered("pass" + exported(a.Name))
	for locals[name] {
		name = g.globals.numbered(name)
	}
	s.params, s.passed = append(s.params, field{parameter, g.callbackType(a.Callback)}), append(s.passed, name+"("+parameter+")")
	t := trampoline{Routine: a.Callback, at: abi.PositionsOf(a.Callback), bound: g.use(boundPackage)}
	params, results := funcArgs(a.Callback)
	var loads, passed, values, stores []string
	for _, d := range params {
		if d.Type == hpf.Record {
			value := fmt.Sprint("v", d.Index)
			loads, passed = append(loads, "var "+value+" "+g.elementOf(d), t.loadRecord(d, value)), append(passed, value)
		} else if passed = append(passed, t.load(d)); hasShape(d) {
			passed = append(passed, "*"+t.shape(d))
		}
	}
	for i, d := range results {
		values = append(values, fmt.Sprint("r", i))
		stores = append(stores, t.store(d, values[i]))
	}
	call := "f(" + strings.Join(passed, ", ") + ")"
	if len(passed) > 2 {
		call = "f(\n" + strings.Join(passed, ",\n") + ",\n)"
	}
	if values != nil {
		call = strings.Join(values, ", ") + " := " + call
	}
	if t.borrows {
		call = "defer c.Finish(c.Start())\n" + call
	}
	// Where Go inlines a function, it inlines nothing into its closures.
	g.printf("//go:noinline\nfunc %s(f %s) %s.Arg {\nif f == nil {\nreturn %[3]s.Func(nil)\n}\nreturn %[3]s.Func(func(c %[3]s.Invocation) {\n%s\n})\n}\n\n",
		name, g.callbackType(a.Callback), t.bound, strings.Join(slices.Concat(loads, []string{call}, stores), "\n"))
}

func (t *trampoline) position(d *hpf.Arg) int {
	if d == t.Result {
		return t.at.Result
	}
	return d.Index
}

func (t *trampoline) pointer(typ string, position int) string {
	return fmt.Sprintf("%s.At[%s](c, %d)", t.bound, typ, position)
}

func (t *trampoline) shape(d *hpf.Arg) string { return t.pointer(shapeType(d), t.at.Shapes[d]) }

func (t *trampoline) borrow(format string, args ...any) string {
	t.borrows = true
	return fmt.Sprintf(format, args...)
}

// load returns the expression for one of the func's parameters.
func (t *trampoline) load(d *hpf.Arg) string {
	i, written := t.position(d), d.Intent != hpf.In
	switch {
	case d.Dims != nil && d.Type == hpf.Logical:
		return t.borrow("c.Logicals(%d, %s, %t)", i, t.size(d, hpf.AllAxes), written)
	case d.Dims != nil:
		return fmt.Sprintf("%s.Elements[%s](c, %d, %s)", t.bound, elementType(d), i, t.size(d, hpf.AllAxes))
	case d.Type == hpf.Character && d.Optional:
		return t.borrow("c.OptionalText(%d, %s, %t, %t)", i, t.length(d), d.Intent != hpf.Out, written)
	case d.Type == hpf.Character && t.Language == hpf.C:
		return fmt.Sprintf("c.CText(%d)", i)
	case d.Type == hpf.Character:
		return fmt.Sprintf("c.Text(%d, %s)", i, t.length(d))
	case d.Type == hpf.Int32 && d.Optional:
		return t.borrow("c.OptionalInt(%d, %t)", i, written)
	case d.Type == hpf.Int32:
		return fmt.Sprintf("c.Int(%d)", i)
	case d.Type == hpf.Logical && d.Optional:
		return t.borrow("c.OptionalLogical(%d, %t)", i, written)
	case d.Type == hpf.Logical:
		return fmt.Sprintf("c.Logical(%d)", i)
	case d.Optional:
		return t.pointer(scalarType(d), i)
	}
	return "*" + t.pointer(scalarType(d), i)
}

// store returns the statement for one of the func's results.
func (t *trampoline) store(d *hpf.Arg, value string) string {
	switch i := t.position(d); d.Type {
	case hpf.Record:
		return t.storeRecord(d, value)
	case hpf.Character:
		return fmt.Sprintf("c.SetText(%d, %s, %s)", i, t.length(d), value)
	case hpf.Int32:
		return fmt.Sprintf("c.SetInt(%d, %s)", i, value)
	case hpf.Logical:
		return fmt.Sprintf("c.SetLogical(%d, %s)", i, value)
	default:
		return fmt.Sprintf("*%s = %s", t.pointer(scalarType(d), i), value)
	}
}

// length returns that of a Fortran string. The routine may pass one that is not as long as the callback declares.
func (t *trampoline) length(d *hpf.Arg) string {
	position, hidden := t.at.Lengths[d]
	switch {
	case !hidden:
		return "1"
	case d.Length > 0:
		return fmt.Sprintf("min(%d, *%s)", d.Length, t.pointer("int", position))
	}
	return "*" + t.pointer("int", position)
}

// size returns an array's extent on one axis, or the product of all.
func (t *trampoline) size(d *hpf.Arg, axis int) string {
	speller := hpf.Speller{
		Scalar: func(n *hpf.Arg) string {
			if n.Type == hpf.Int32 {
				return t.load(n)
			}
			return fmt.Sprintf("int(%s)", t.load(n))
		},
		Imported: func(k int) string { return fmt.Sprintf("c.Imported(%d)", k) },
		Size:     func(a *hpf.Arg, axis int) string { return "(" + t.size(a, axis) + ")" },
		Call: func(name string, operands []string) string {
			return "c." + map[string]string{"MOD": "Mod", "ABS": "Abs", "**": "Power"}[name] + "(" + strings.Join(operands, ", ") + ")"
		},
	}
	var extents []string
	for k, dim := range d.Dims {
		switch {
		case axis != hpf.AllAxes && axis != k:
		case d.Descriptor:
			extents = append(extents, fmt.Sprintf("%s[%d]", t.shape(d), k))
		default:
			extents = append(extents, speller.Extent(dim))
		}
	}
	return strings.Join(extents, "*")
}
