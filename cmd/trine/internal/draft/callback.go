package draft

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// callback drafts a dummy procedure: from its interface, or else from a call of
// it, or else as a skeleton. An error says why no interface file can describe it.
func (d *drafter) callback(r *routine, a *argument) error {
	var err error
	if known := d.declaredInterface(r.unit, a.name); known != nil {
		if a.callback, err = fromInterface(known); err != nil {
			return fmt.Errorf("of its callback %s, %w", a.name, err)
		}
	} else {
		for _, c := range r.effects.Calls[a.symbol] {
			if found := fromCall(c); found != nil && (a.callback == nil || a.callback.unfinished && !found.unfinished) {
				a.callback = found
			}
		}
		if a.callback != nil {
			r.note("The interface of %s is a guess from a call of it.", a.name)
		}
	}
	if a.callback == nil {
		a.callback = &routine{unfinished: true}
		if a.symbol.Is("FUNCTION") {
			a.callback.result, _ = typeOf(a.symbol)
		}
		r.note("The source does not show the arguments of %s; declare them, then uncomment this.", a.name)
	} else if a.callback.unfinished {
		r.note("Replace each ? in %s by an extent made of its own arguments, then uncomment this.", a.name)
	}
	a.callback.name, r.unfinished = a.name, r.unfinished || a.callback.unfinished
	return nil
}

func fromInterface(known *fsource.Procedure) (*routine, error) {
	r, err := newRoutine(known, fsource.NoEffects())
	if err != nil {
		return nil, err
	}
	r.label = "" // a dummy has none, and is passed the same way
	for _, a := range r.args {
		switch {
		case a.symbol.IsProcedure() || a.symbol.Type.Base == "CHARACTER":
			return nil, fmt.Errorf("the argument %s is not a number or a logical", a.name)
		case a.assumedShape() || a.symbol.Is("OPTIONAL"):
			return nil, fmt.Errorf("the argument %s is assumed-shape or OPTIONAL", a.name)
		case a.guessed:
			a.intent = hpf.InOut
		}
	}
	r.sizeCallbackArrays()
	return r, nil
}

// sizeCallbackArrays writes the extents of a callback's arrays with its own arguments.
func (r *routine) sizeCallbackArrays() {
	name := func(n *fsource.Node) string {
		bound := r.dummy(n)
		if bound == nil || !bound.symbol.IsInteger() || !bound.preferIn() && bound.intent == hpf.Out {
			return ""
		}
		return bound.name
	}
	for _, a := range r.args {
		for k := range a.axes {
			if !a.isOpen(k) {
				a.axes[k].extent = extentOf(a.symbol.Dims[k], name)
			}
			if a.axes[k].extent == "" {
				a.axes[k].extent, r.unfinished = "?", true
			}
		}
	}
}

// fromCall returns nil if an argument's type does not show.
func fromCall(c fsource.Call) *routine {
	r := &routine{unit: c.In}
	if c.Callee.Is("FUNCTION") {
		if r.result, _ = typeOf(c.Callee); r.result == "" {
			return nil
		}
	}
	for i, actual := range c.Actuals {
		a := &argument{name: fmt.Sprint("arg", i+1), intent: hpf.In, symbol: &fsource.Symbol{Type: c.In.TypeOf(actual)}, usage: &fsource.Usage{}}
		if s := c.In.Variable(actual); s != nil {
			if r.named(s.Name) == nil && s.Name != c.Callee.Name {
				a.name = s.Name
			}
			if s.Intent() != "IN" {
				a.intent, a.guessed = hpf.InOut, true
			}
			if actual.IsWhole() {
				a.symbol, a.axes = s, make([]axis, len(s.Dims))
			} else if actual.IsSection() {
				a.axes = make([]axis, 1)
			}
		}
		var err error
		if a.typ, err = typeOf(&fsource.Symbol{Type: a.symbol.Type}); err != nil || a.symbol.IsProcedure() || a.symbol.Type.Base == "CHARACTER" {
			return nil
		}
		r.args = append(r.args, a)
	}
	r.sizeCallbackArrays()
	return r
}

// The dump leaves out interface bodies. So a callback's is cut from the source and
// compiled as a routine of its own.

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
func (d *drafter) declaredInterface(u *fsource.Unit, dummy string) *fsource.Procedure {
	name := dummy
	if named := u.InterfaceName(dummy); named != "" {
		name = named
		if model := d.Callee(u, name); model != nil {
			return model
		}
	}
	hosts := []*fsource.Unit{u, u.Parent}
	if s := u.Lookup(name); s != nil {
		for module, host := range d.Modules {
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
			if _, done := d.bodies[key]; !done {
				d.bodies[key] = d.compileBody(host, name, body)
			}
			return d.bodies[key]
		}
	}
	return nil
}

// compileBody compiles an interface body, with the constants that it imports. The statements have
// no blanks, which only fixed form allows. It returns nil if that fails.
func (d *drafter) compileBody(host *fsource.Unit, name string, body []string) *fsource.Procedure {
	lines := []string{"module trine_host"}
	seen := map[string]bool{}
	for _, w := range word.FindAllString(strings.Join(body, " "), -1) {
		s := host.Lookup(w)
		if s != nil && !seen[w] && s.Is("PARAMETER") && s.IsInteger() && constant.MatchString(s.Value) {
			lines = append(lines, fmt.Sprintf("integer(%s), parameter :: %s = %s", s.Type.Kind, w, s.Value))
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
	units, err := d.parser.ParseFixedForm(indent + strings.Join(lines, indent) + "\n")
	if found := fsource.NewProgram(units).ByName[name]; err == nil && found != nil {
		return found[0]
	}
	return nil
}
