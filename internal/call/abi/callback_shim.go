package abi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
)

// A wording is one way to declare callbacks. The compiler demands the way that the
// routine itself uses, though all are called alike.
type wording struct{ noIntents, assumedSize bool }

var wordings = []wording{{}, {true, false}, {false, true}, {true, true}}

// declareCallback takes the address of code, and returns a procedure pointer to it.
func (s *shim) declareCallback(d *hpf.Arg) string {
	dummy, pointer, abstract := s.name("a", d), s.name("p", d), s.name("i", d)
	s.declarations.add("type(@_funptr), value :: %s", dummy)
	s.declarations.add("abstract interface\n%s\nend interface", s.callbackInterface(d.Callback, abstract))
	s.locals.add("procedure(%s), pointer :: %s", abstract, pointer)
	s.before.add("call @_code(%s, %s)", dummy, pointer)
	return pointer
}

// callbackInterface is PURE where it can be, because that suits a dummy procedure whether or not it is.
func (s *shim) callbackInterface(r *hpf.Routine, name string) string {
	var body lines
	var dummies []string
	for _, d := range r.Args {
		dummies = append(dummies, d.Name) // its bounds use them
	}
	pure := !s.noIntents && (r.Result == nil || !slices.ContainsFunc(r.Args, func(d *hpf.Arg) bool { return d.Intent != hpf.In }))
	body.add("%s%s %s(%s)%s", when(pure, "pure "), r.Keyword(), name, list(dummies), when(r.BindC, " bind(c)"))
	if r.Result != nil {
		body.add("%s :: %s", types[r.Result.Type].fortran, name)
	}
	// A bound can only use what is already declared.
	for _, d := range slices.SortedStableFunc(slices.Values(r.Args), func(a, b *hpf.Arg) int { return min(len(a.Dims), 1) - min(len(b.Dims), 1) }) {
		shape := assumedShape(d)
		if d.Dims != nil && !d.Descriptor {
			shape = explicitShape(d, s.assumedSize)
		}
		body.add("%s%s%s :: %s%s", types[d.Type].fortran, when(!s.noIntents, ", intent("+d.Intent.String()+")"), when(d.ByValue, ", value"), d.Name, shape)
	}
	body.add("end %s", r.Keyword())
	return strings.Join(body, "\n")
}

// externalCallback declares a dummy procedure in the interface body of an external routine.
func externalCallback(d *hpf.Arg, dummy string) lines {
	declaration := lines{"external :: " + dummy}
	if result := d.Callback.Result; result != nil {
		declaration = append(declaration, fmt.Sprintf("%s :: %s", types[result.Type].fortran, dummy))
	}
	if d.Optional {
		declaration = append(declaration, "optional :: "+dummy)
	}
	return declaration
}
