// Package draft writes a first interface file for existing Fortran, from what
// gfortran's front end makes of it.
package draft

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
)

const preface = `! A draft. The types are the compiler's; the kinds, the global shapes and all
! directives are guesses, so check them against what each routine does.
`

// Interface returns an interface file for the subroutines and functions in files,
// of which any that are not Fortran are ignored. A routine that no interface can
// describe gets a comment that says why. It is an error if that leaves none.
func Interface(ctx context.Context, files []string, fortranFlags []string) (string, error) {
	dir, err := os.MkdirTemp("", "trine-draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the draft is good all the same
	d, err := newDrafter(ctx, dir, files, fortranFlags)
	if err != nil {
		return "", err
	}
	var sections []string
	for _, proc := range d.Procedures {
		lines, err := d.section(ctx, proc)
		if err != nil {
			return "", err
		} else if lines != nil {
			sections = append(sections, strings.Join(prefixed("  ", lines), "\n")+"\n")
		}
	}
	text := strings.Join(sections, "\n")
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case text == "":
		return "", errors.New("the sources have no subroutine or function that can be called from outside; name the files that define them, or move an internal procedure into a module")
	case len(d.taken) == 0:
		return "", fmt.Errorf("no routine can be drafted in full:\n%s", strings.TrimRight(text, "\n"))
	}
	return preface + "INTERFACE\n" + text + "END INTERFACE\n", nil
}

type drafter struct {
	*fsource.Program
	compiler  *compiler
	bodies    bodies
	probes    map[scoped]*fsource.Procedure
	exports   map[string]map[string]bool // by module
	summaries map[*fsource.Procedure]*fsource.Routine
	taken     map[string]bool // the names in the draft so far
}

func newDrafter(ctx context.Context, dir string, files, flags []string) (*drafter, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, fortran := isFixed[filepath.Ext(file)]
		return !fortran
	})
	if len(files) == 0 {
		return nil, errors.New("a draft is made from Fortran; name a source that ends in .f, .for, .F, .f90, .F90, .f95, .f03 or .f08")
	}
	set, err := sourceset.Collect(files, flags)
	if err != nil {
		return nil, err
	}
	wrapper, err := mpibuild.Fortran()
	if err == nil {
		wrapper, err = filepath.Abs(wrapper)
	}
	if err == nil {
		err = os.CopyFS(dir, set)
	}
	if err != nil {
		return nil, err
	}
	d := &drafter{
		compiler: &compiler{wrapper: wrapper, dir: dir, flags: set.Flags(flags)},
		bodies:   bodies{text: map[scoped][]string{}, named: map[scoped]string{}, included: map[string]bool{}, order: map[scoped]int{}},
		probes:   map[scoped]*fsource.Procedure{}, exports: map[string]map[string]bool{}, taken: map[string]bool{},
	}
	var sources []string
	for _, file := range files {
		if file, err = filepath.Abs(file); err == nil {
			file, err = filepath.Rel(set.Root, file)
		}
		if err != nil {
			return nil, err
		} else if slices.Contains(sources, file) {
			continue
		}
		sources = append(sources, file)
		fixed := (isFixed[filepath.Ext(file)] || slices.Contains(flags, "-ffixed-form")) && !slices.Contains(flags, "-ffree-form")
		d.bodies.scan(file, d.bodies.statements(set, set.Names, file, fixed, nil))
	}
	units, err := d.compiler.dumpAll(ctx, slices.DeleteFunc(sources, func(file string) bool { return d.bodies.included[file] }))
	d.Program = fsource.NewProgram(units)
	d.bodies.sort(d.Procedures)
	d.summaries = map[*fsource.Procedure]*fsource.Routine{}
	for _, proc := range d.Procedures {
		d.summaries[proc] = d.Routine(proc)
	}
	return d, err
}

// section returns the lines for one procedure, or none if it is private.
func (d *drafter) section(ctx context.Context, proc *fsource.Procedure) ([]string, error) {
	external := proc.Symbol.Name
	if proc.Module != "" && proc.Symbol.Label == "" {
		if d.exports[proc.Module] == nil {
			exports, err := d.compiler.exports(proc.Module)
			if err != nil {
				return nil, fmt.Errorf("cannot read what the compiler wrote for module %s: %w", proc.Module, err)
			}
			d.exports[proc.Module] = exports
		}
		if external = d.PublicName(proc, d.exports[proc.Module]); external == "" {
			return nil, nil
		}
	}
	r, err := d.routine(ctx, proc, external, true)
	if mistake := new(hpf.Error); errors.As(err, &mistake) {
		// Guesses that contradict each other must not cost the rest.
		if r, err = d.routine(ctx, proc, external, false); errors.As(err, &mistake) {
			err = errors.New(mistake.Message)
		}
	}
	if err != nil {
		return []string{fmt.Sprintf("! Skipped %s: %v.", proc.Symbol.Name, err)}, nil
	}
	if !r.unfinished {
		d.taken[r.name] = true
	}
	return r.lines(), nil
}

// routine returns an *hpf.Error if the draft does not parse.
func (d *drafter) routine(ctx context.Context, proc *fsource.Procedure, external string, guess bool) (*routine, error) {
	r, err := newRoutine(proc, d.EffectsOf(proc))
	if err != nil {
		return nil, err
	}
	if r.label == "" && proc.Module != "" {
		r.module, r.fortran = proc.Module, true
	}
	for d.taken[r.name] {
		r.name += "_" + proc.Module
	}
	if r.name != external {
		r.external = external
	}
	for _, a := range r.args {
		if a.symbol.IsProcedure() {
			if err := d.callback(ctx, r, a); err != nil {
				return nil, err
			}
			r.fortran = r.fortran || slices.ContainsFunc(a.callback.args, func(a *argument) bool { return a.symbol.Is("VALUE") })
		}
	}
	if guess {
		r.guess()
	}
	if data := d.sharedData(proc); data != "" && !r.local {
		r.everywhere = true
		r.note("It is LOCAL, so that every rank gets what it sets, such as %s.", data)
	}
	if !r.unfinished {
		_, err = hpf.Parse("draft", []byte("INTERFACE\n"+strings.Join(r.lines(), "\n")+"\nEND INTERFACE\n"))
	}
	return r, err
}

// sharedData returns static data that proc sets and that another call may read, or "".
func (d *drafter) sharedData(proc *fsource.Procedure) string {
	own := d.summaries[proc]
	for _, other := range d.Procedures {
		if data := fsource.Conflict(own, d.summaries[other]); data != "" {
			return data
		}
	}
	// The reader of module or COMMON data may be in a source that the draft was not given.
	for _, store := range own.Stores {
		if !store.Only && !store.Saved {
			return store.Data
		}
	}
	return ""
}
