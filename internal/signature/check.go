// Package signature checks an interface against the real routine: its arguments
// from the debug information, and its use of MPI_COMM_WORLD from the sources.
package signature

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
)

// Check returns an *hpf.Error for the first way in which r differs from the routine
// in the first of the shared objects that defines it. It returns nil where there
// is no debug information for the routine. The text depends on no library's path.
func Check(r *hpf.Routine, libraries []string) error {
	_, err := Inspect(r, libraries)
	return err
}

// Inspect is Check, and also returns a Dummy for each argument.
func Inspect(r *hpf.Routine, libraries []string) ([]Dummy, error) {
	return inspect(r, libraries, systemDebugDir)
}

func inspect(r *hpf.Routine, libraries []string, debugDir string) ([]Dummy, error) {
	unknown, found := make([]Dummy, len(r.Args)), definitions(symbol(r), libraries, debugDir)
	if len(found) == 0 {
		return unknown, nil
	}
	named := comparison{r, found[0]}
	err := named.run()
	if err == nil && named.sameRanks() {
		return named.dummies(), nil
	}
	// The name may be a generic one, which leads to another procedure of the module.
	for _, sibling := range found[1:] {
		if other := (comparison{r, sibling}); other.run() == nil && (err != nil || other.sameRanks()) {
			return unknown, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return named.dummies(), nil
}

func symbol(r *hpf.Routine) string {
	switch {
	case r.Language == hpf.C || r.BindC:
		return r.External
	case r.Module != "":
		return "__" + r.Module + "_MOD_" + r.External
	default:
		return r.External + "_"
	}
}

type comparison struct {
	declared *hpf.Routine
	compiled *routine
}

// shimmed reports whether a Fortran compiler makes the call, and so converts
// between the ways of passing an argument.
func (c comparison) shimmed() bool { return c.declared.Module != "" && !c.declared.BindC }

// maybeElemental stands in for the attribute, which gfortran does not record.
func (c comparison) maybeElemental() bool {
	return c.shimmed() && !slices.ContainsFunc(c.compiled.params, func(p param) bool { return p.form != scalar })
}

// emulated reports whether C code stands in for a Fortran routine, as f2c's does.
func (c comparison) emulated() bool {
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
	if err := c.count(); err != nil {
		return err
	}
	if err := c.result(); err != nil {
		return err
	}
	for i, arg := range c.declared.Args[:min(len(c.declared.Args), len(c.compiled.params))] {
		p := c.compiled.params[i]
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

func (c comparison) count() error {
	r, params := c.declared, c.compiled.params
	least, most := len(params), len(params)
	if r.Language == hpf.C {
		most += c.compiled.hidden // which C has to spell out
	}
	if c.emulated() {
		for _, arg := range r.Args {
			if arg.Type == hpf.Character && least > 0 && params[least-1].passing == byValue {
				least--
			}
		}
	}
	if len(r.Args) >= least && (len(r.Args) <= most || c.compiled.variadic) {
		return nil
	}
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	noun := "arguments"
	if len(r.Args) == 1 {
		noun = "argument"
	}
	return mistake(r.Pos, "%s has %d %s here but %d %s; list them as the routine does: (%s)",
		r.Name, len(r.Args), noun, len(params), c.where(), strings.Join(names, ", "))
}

func (c comparison) result() error {
	r, result := c.declared, c.compiled.result
	switch {
	case r.Result == nil && result == nil:
		return nil
	case result == nil:
		return mistake(r.Pos, "%s is a function here but returns nothing %s; declare it as a SUBROUTINE", r.Name, c.where())
	case r.Result == nil && c.emulated() && result.class == integer:
		return nil
	case !c.compiled.fortran && result.passing == byReference:
		if r.Result == nil {
			return nil // no interface can take a pointer, and ignoring it is safe
		}
	case r.Result == nil && result.suggestion() != "":
		return mistake(r.Pos, "%s is a subroutine here but a function returning %s %s; declare it as a FUNCTION of type %s",
			r.Name, result.spelling, c.where(), result.suggestion())
	case r.Result == nil:
		return mistake(r.Pos, "%s is a subroutine here but a function returning %s %s; %s", r.Name, result.spelling, c.where(), wrapIt)
	case c.sameType(r.Result.Type, *result):
		return nil
	}
	remedy := wrapIt
	if result.passing != byReference {
		remedy = result.remedy()
	}
	return mistake(r.Result.Pos, "the result of %s is %s here but %s %s; %s",
		r.Name, types[r.Result.Type].spelling, result.spelling, c.where(), remedy)
}
