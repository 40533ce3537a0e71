// Package signature checks an interface against the real routine.
//
// Sources are known by the summary that their build keeps (package fsource). The dwarf files read debug
// information for what that lacks: all of a binary library, and the types of C, whose compiler has no dump.
package signature

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
)

// Check is [Source.Inspect] without debug information.
func (s Source) Check(r *hpf.Routine) error {
	_, err := s.Inspect(r, nil)
	return err
}

// Inspect returns a Dummy for each argument, or an *hpf.Error for the first way in which r differs from the
// routine. That is the one of s, or else that of the first library to define it. A routine with
// neither a source nor debug information passes. The error's text depends on no library's path.
func (s Source) Inspect(r *hpf.Routine, libraries []string) ([]Dummy, error) {
	return s.inspect(r, libraries, systemDebugDir)
}

func (s Source) inspect(r *hpf.Routine, libraries []string, debugDir string) (_ []Dummy, err error) {
	dummies := s.dummies(r)
	c := comparison{r, s.compiled(r, libraries, debugDir), s.positions}
	if c.compiled == nil {
		return dummies, s.checkIntents(r)
	}
	if c.shimmed() && c.positions == nil {
		if c.positions, err = match(r, c.compiled.names(), c.where()); err != nil {
			return nil, err
		}
	}
	if err := c.run(); err != nil {
		return nil, err
	}
	// Without the source, nothing shows whether the name is also a generic one.
	if s.Known() || !c.shimmed() || c.sameRanks() {
		c.refine(dummies)
	}
	s.place = c.compiled.place
	return dummies, s.checkIntents(r)
}

func symbol(r *hpf.Routine) string {
	switch {
	case r.Program:
		return build.ProgramSymbol(r.External)
	case r.Language == hpf.C || r.BindC:
		return r.External
	case r.Module != "":
		return "__" + r.Module + "_MOD_" + r.External
	default:
		return r.External + "_"
	}
}

type comparison struct {
	declared  *hpf.Routine
	compiled  *routine
	positions []int // of the arguments among its parameters, if they are passed by keyword
}

func (c comparison) param(arg *hpf.Arg) (p param, ok bool) {
	position := arg.Index
	if c.positions != nil {
		position = c.positions[position]
	}
	if position >= len(c.compiled.params) {
		return p, false
	}
	return c.compiled.params[position], true
}

// shimmed reports whether a Fortran compiler makes the call, and so converts
// between the ways of passing an argument.
func (c comparison) shimmed() bool { return isShimmed(c.declared) }

func isShimmed(r *hpf.Routine) bool { return r.Module != "" && !r.BindC || r.Binding != "" }

// maybeElemental reports whether the shim may pass an array for a scalar.
func (c comparison) maybeElemental() bool { return c.shimmed() && c.compiled.mayBeElemental }

// isCForFortran reports whether C code stands in for a Fortran routine, as f2c's does.
func (c comparison) isCForFortran() bool {
	return !c.compiled.fortran && c.declared.Language != hpf.C && !c.declared.BindC
}

// where names the compiled routine in a message.
func (c comparison) where() string {
	if c.compiled.place == "" {
		return "in the compiled routine"
	}
	return "at " + c.compiled.place
}

func mistake(at hpf.Pos, format string, args ...any) error {
	return &hpf.Error{Pos: at, Message: fmt.Sprintf(format, args...)}
}

func (c comparison) run() error {
	if c.positions == nil {
		if err := cmp.Or(c.count(), checkOrder(c.declared, c.compiled.names(), c.where())); err != nil {
			return err
		}
	}
	if err := c.result(); err != nil {
		return err
	}
	for i, arg := range c.declared.Args {
		p, ok := c.param(arg)
		if !ok {
			continue
		}
		if arg.Callback != nil && p.signature != nil {
			if err := c.callback(arg.Callback, *p.signature); err != nil {
				return err
			}
		}
		declared, compiled, remedy := c.difference(arg, p)
		if remedy == "" {
			continue
		}
		if p.name != "" && !strings.EqualFold(p.name, arg.Name) {
			compiled += " (named " + p.name + ")"
		}
		return mistake(arg.Pos, "argument %d of %s, %s, is %s here but %s %s; %s",
			i+1, c.declared.Name, arg.Name, declared, compiled, c.where(), remedy)
	}
	return nil
}

// callback compares a callback with the type of a C function pointer. The caller's own
// data, behind a pointer that means nothing to Go, may be declared anyhow or left off the end.
func (c comparison) callback(declared *hpf.Routine, compiled routine) error {
	compiled.place, compiled.params = c.compiled.place, slices.Clone(compiled.params)
	for i, p := range slices.Backward(compiled.params) {
		if p.passing != byReference || p.class != anyType && p.class != record {
			continue
		}
		if compiled.params[i] = (param{form: scalarOrArray}); i >= len(declared.Args) && i == len(compiled.params)-1 {
			compiled.params = compiled.params[:i]
		}
	}
	return comparison{declared: declared, compiled: &compiled}.run()
}

func (c comparison) count() error {
	r, params := c.declared, c.compiled.params
	least, most := len(params), len(params)
	if r.Language == hpf.C {
		most += c.compiled.hidden // which C has to spell out
	}
	if c.isCForFortran() {
		for _, arg := range r.Args {
			if arg.Type == hpf.Character && least > 0 && params[least-1].passing == byValue {
				least--
			}
		}
	}
	if len(r.Args) >= least && (len(r.Args) <= most || c.compiled.variadic) {
		return nil
	}
	return mistake(r.Pos, "%s has %s here but %d %s; %s",
		r.Name, human.Count(len(r.Args), "argument", "arguments"), len(params), c.where(), listArguments(c.compiled.names()))
}

func (c comparison) result() error {
	if settled, err := c.cResult(); settled {
		return err
	}
	r, result := c.declared, c.compiled.result
	switch {
	case r.Result == nil && result == nil:
		return nil
	case result == nil:
		return mistake(r.Pos, "%s is a function here but returns nothing %s; declare it as a SUBROUTINE", r.Name, c.where())
	case r.Result != nil && c.compiled.fortran && (r.Result.IsMade() || c.compiled.made != nil && (result.class == other || result.class == record || result.pointer)):
		return c.madeResult()
	case r.Result != nil && r.Result.IsMade():
		return nil
	case result.pointer && !c.shimmed():
		return mistake(r.Pos, "the result of %s is a POINTER or ALLOCATABLE %s; declare it so, in a FUNCTION of a FORTRAN kind", r.Name, c.where())
	case r.Result == nil && c.compiled.made != nil && c.compiled.made.suggestion() != "":
		return mistake(r.Pos, "%s is a subroutine here but a function returning %s %s; declare it as a FUNCTION of type %s",
			r.Name, c.compiled.made.spelling, c.where(), c.compiled.made.suggestion())
	case r.Result == nil && c.isCForFortran() && result.class == integer:
		return nil
	case !c.compiled.fortran && result.passing == byReference:
		if r.Result == nil {
			return nil // no interface can take a pointer, and ignoring it is safe
		}
	case r.Result == nil && result.suggestion() != "":
		return mistake(r.Pos, "%s is a subroutine here but a function returning %s %s; declare it as a FUNCTION of type %s",
			r.Name, result.spelling, c.where(), result.suggestion())
	case r.Result == nil:
		return mistake(r.Pos, "%s is a subroutine here but a function returning %s %s; %s", r.Name, result.spelling, c.where(), writeWrapper)
	case c.sameType(r.Result.Type, *result):
		return nil
	}
	remedy := writeWrapper
	if result.passing != byReference {
		remedy = result.remedy()
	}
	return mistake(r.Result.Pos, "the result of %s is %s here but %s %s; %s",
		r.Name, types[r.Result.Type].spelling, result.spelling, c.where(), remedy)
}
