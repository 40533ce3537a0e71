package draft

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// errUnfinished is wrapped by the error for a routine that the user can complete.
var errUnfinished = errors.New("complete the interface that follows, and uncomment it")

// callbacks drafts the dummy procedures. One that the source does not show is given none, since many
// routines call theirs only on request. It is an error if that leaves the caller no function to pass.
func (f *fortran) callbacks(r *routine, t *target) error {
	var unknown []*argument
	known := 0
	for _, a := range r.args {
		if !a.symbol.IsProcedure() {
			continue
		}
		if err := f.callback(r, a, t); err != nil {
			return fmt.Errorf("of its callback %s, %w", a.name, err)
		} else if a.callback.unfinished {
			unknown = append(unknown, a)
		} else {
			known++
		}
		r.fortran = r.fortran || a.callback.fortran || a.symbol.Is("PROC-POINTER")
	}
	if unknown != nil && known == 0 {
		return fmt.Errorf("the source does not show all the arguments of its callback %s, or their extents; %w", unknown[0].name, errUnfinished)
	}
	for _, a := range unknown {
		a.role, a.supply = hpf.Supplied, "NULL()"
		r.note("The source does not show all the arguments of %s, so the routine must not call it. To pass one, declare it and drop its SUPPLY.", a.name)
	}
	return nil
}

// callback drafts a dummy procedure: from its interface, or else from a call of it, or else as a skeleton.
func (f *fortran) callback(r *routine, a *argument, t *target) (err error) {
	if known := f.interfaceOf(t, a.name); known != nil {
		if a.callback, err = fromInterface(r, known); err != nil {
			return err
		}
	} else {
		for _, c := range r.effects.Calls[a.symbol] {
			if found := fromCall(r, c); found != nil && (a.callback == nil || a.callback.unfinished && !found.unfinished) {
				a.callback = found
			}
		}
		if a.callback != nil && !a.callback.unfinished {
			r.note("The interface of %s is a guess from a call of it.", a.name)
		}
	}
	if a.callback == nil {
		a.callback = &routine{unfinished: true}
		if a.symbol.Is("FUNCTION") {
			_ = a.callback.setPlainResult(a.symbol) // which the user can add
		}
	}
	a.callback.name = a.name
	return nil
}

func (f *fortran) interfaceOf(t *target, dummy string) *fsource.Procedure {
	if i := slices.Index(t.procedure().Symbol.Formals, dummy); t.declared != nil && i < len(t.declared.Symbol.Formals) {
		if known := t.declared.Interface(t.declared.Symbol.Formals[i]); known != nil || t.defined == nil {
			return known
		}
	}
	return f.declaredInterface(t.defined.Unit, dummy)
}

func fromInterface(host *routine, known *fsource.Procedure) (*routine, error) {
	r, err := newRoutine(known, fsource.NoEffects(), host.uses, nil)
	if err != nil {
		return nil, err
	}
	r.label = "" // a dummy has none, and is passed the same way
	for _, a := range r.args {
		if a.symbol.IsProcedure() {
			return nil, fmt.Errorf("the argument %s is a procedure too", a.name)
		} else if a.guessed {
			a.intent = hpf.InOut
		}
	}
	r.sizeCallbackArrays(host)
	return r, nil
}

// sizeCallbackArrays writes the extents of a callback's arrays with its own arguments, or else with its host's.
func (r *routine) sizeCallbackArrays(host *routine) {
	name := func(n *fsource.Node) string {
		if own := r.dummy(n); own != nil {
			if own.assumedShape() || own.isInteger() && (own.preferIn() || own.intent != hpf.Out) {
				return own.name
			}
		} else if outer := host.dummy(n); outer.canSupply() && r.named(outer.name) == nil {
			if !slices.Contains(r.imports, outer.name) {
				r.imports = append(r.imports, outer.name)
			}
			return outer.name
		}
		return ""
	}
	equations := r.equationCount(host)
	for _, a := range append(slices.Clone(r.args), r.result) {
		if a == nil || a.assumedShape() || a.isDynamic() {
			continue
		}
		for k := range a.axes {
			if !a.isOpen(k) {
				a.axes[k].extent = extentOf(a.symbol.Dims[k], name)
			}
			if a.axes[k].extent == "" && len(a.axes) == 1 {
				a.axes[k].extent = equations
			}
			if a.axes[k].extent == "" {
				a.axes[k].extent, r.unfinished = "?", true
			}
		}
	}
}

// equationCount follows the solvers of differential equations, which call f(neq, t, y, ...) with vectors of
// neq elements. It returns "" for any other callback, for a Jacobian, and for one with an integer that may be another length.
func (r *routine) equationCount(host *routine) string {
	if len(r.args) < 3 || strings.Contains(r.name, "jac") || r.args[0].name != "neq" || r.args[0].typ != "INTEGER" || len(r.args[0].axes) > 1 ||
		r.args[1].symbol.Type.Base != "REAL" || len(r.args[1].axes) > 0 ||
		slices.ContainsFunc(r.args[1:], func(a *argument) bool { return a.typ == "INTEGER" && !flagName.MatchString(a.name) }) {
		return ""
	}
	if neq := r.args[0]; len(neq.axes) == 0 || neq.isOpen(0) {
		neq.axes = nil
		neq.preferIn()
		r.args[1].preferIn()
		host.note("A callback's vectors are taken to have neq elements, as is usual for differential equations.")
		return neq.name
	}
	return ""
}

var flagName = regexp.MustCompile(`^i(?:er|err|res|flag|nfo)$`)

// setPlainResult reports whether s is a number or a logical.
func (r *routine) setPlainResult(s *fsource.Symbol) bool {
	if typ := typeNames[s.Type.Base+" "+s.Type.Kind]; typ != "" {
		r.result = &argument{typ: typ, symbol: &fsource.Symbol{Type: s.Type}}
	}
	return r.result != nil
}

// fromCall returns nil if an argument's type does not show.
func fromCall(host *routine, c fsource.Call) *routine {
	r := &routine{name: c.Callee.Name, unit: c.In}
	if c.Callee.Is("FUNCTION") && !r.setPlainResult(c.Callee) {
		return nil
	}
	// An element may stand for the array that starts there, unless the callback is a plain function of reals.
	isPlain := r.result != nil && !slices.ContainsFunc(c.Actuals, func(n *fsource.Node) bool { return c.In.TypeOf(n).Base != "REAL" })
	for i, actual := range c.Actuals {
		t := c.In.TypeOf(actual)
		a := &argument{name: fmt.Sprint("arg", i+1), typ: typeNames[t.Base+" "+t.Kind], intent: hpf.In, symbol: &fsource.Symbol{Type: t}, usage: &fsource.Usage{}}
		if s, isScalar := c.In.Designated(actual); s != nil {
			if r.named(s.Name) == nil && s.Name != c.Callee.Name {
				a.name = s.Name
			}
			if actual.IsWhole() && !s.Is("ALLOCATABLE") && !s.Is("POINTER") && s.ArrayKind != "AS_ASSUMED_SHAPE" {
				a.symbol, a.axes = s, make([]axis, len(s.Dims))
			} else if !isScalar || s.Is("DIMENSION") && !isPlain {
				a.axes = make([]axis, 1)
			}
			if c.In.Variable(actual).Intent() != "IN" && (!isPlain || len(a.axes) > 0) {
				a.intent, a.guessed = hpf.InOut, true
			}
		}
		if a.typ == "" || a.symbol.IsProcedure() {
			return nil
		}
		r.args = append(r.args, a)
	}
	r.sizeCallbackArrays(host)
	return r
}

// The dump leaves out interface bodies, and an external procedure has no module file. So its
// callback's body is cut from the source and compiled as a routine of its own.

// A bodyKey names an interface body.
type bodyKey struct {
	host *fsource.Unit
	name string
}

var (
	constant = regexp.MustCompile(`^-?\d+(?:_\d+)?$`)
	word     = regexp.MustCompile(`[a-z]\w*`)
)

// declaredInterface returns the interface of a dummy procedure of u, or nil.
func (f *fortran) declaredInterface(u *fsource.Unit, dummy string) *fsource.Procedure {
	name := dummy
	if named := u.InterfaceName(dummy); named != "" {
		name = named
		if model := f.Callee(u, name); model != nil {
			return model
		}
	}
	hosts := []*fsource.Unit{u, u.Parent}
	if s := u.Lookup(name); s != nil {
		for module, host := range f.Modules {
			if s.Is("USE-ASSOC(" + module + ")") {
				hosts = []*fsource.Unit{host}
			}
		}
	}
	for _, host := range hosts {
		if host == nil || name == dummy && host != u {
			continue
		}
		if body := host.Interfaces[name]; body != nil {
			key := bodyKey{host, name}
			if _, done := f.bodies[key]; !done {
				f.bodies[key] = f.compileBody(host, name, body)
			}
			return f.bodies[key]
		}
	}
	return nil
}

// compileBody compiles an interface body, with the constants and types that it imports. The statements have
// no blanks, which only fixed form allows. It returns nil if that fails.
func (f *fortran) compileBody(host *fsource.Unit, name string, body []string) *fsource.Procedure {
	lines := []string{"module trine_host"}
	seen, text := map[string]bool{}, strings.Join(body, " ")
	for _, w := range word.FindAllString(text, -1) {
		s := host.Lookup(w)
		if s != nil && !seen[w] && s.Is("PARAMETER") && s.IsInteger() && constant.MatchString(s.Value) {
			lines = append(lines, fmt.Sprintf("integer(%s), parameter :: %s = %s", s.Type.Kind, w, s.Value))
		}
		if module := f.moduleOfType(w); module != "" && !seen[w] && strings.Contains(text, "("+w+")") {
			lines = slices.Insert(lines, 1, "use "+module+", only: "+w)
		}
		seen[w] = true
	}
	lines = append(lines, "contains")
	for _, s := range body[:len(body)-1] {
		if !strings.HasPrefix(s, "import") {
			lines = append(lines, s)
		}
	}
	lines = append(lines, "end", "end module")
	const indent = "\n      "
	units, err := f.parser.ParseFixedForm(indent + strings.Join(lines, indent) + "\n")
	if found := fsource.NewProgram(units).ByName[name]; err == nil && found != nil {
		return found[0]
	}
	return nil
}

// moduleOfType returns a module that has a public type of some name, or "".
func (f *fortran) moduleOfType(name string) string {
	if name == "c_ptr" {
		return "iso_c_binding"
	}
	for _, module := range f.own {
		if e, err := f.Lookup(module, name); err == nil && e != nil && e.Type != nil {
			return module
		}
	}
	return ""
}
