// Package draft writes a first interface file for existing Fortran, from what
// gfortran's front end makes of it.
package draft

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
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
		lines, err := d.section(proc)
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
	parser    *build.Parser
	bodies    map[bodyKey]*fsource.Procedure // those that have been compiled
	exports   map[string]map[string]bool     // by module
	summaries map[*fsource.Procedure]*fsource.Routine
	taken     map[string]bool // the names in the draft so far
}

func newDrafter(ctx context.Context, dir string, files, flags []string) (*drafter, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !build.IsFortran(file) })
	if len(files) == 0 {
		return nil, errors.New("a draft is made from Fortran; name a source that ends in .f, .for, .F, .f90, .F90, .f95, .f03 or .f08")
	}
	set, err := sourceset.Collect(files, flags)
	if err != nil {
		return nil, err
	}
	tree, err := build.Read(set)
	if err != nil {
		return nil, err
	}
	parser, err := build.NewParser(ctx, tree, set.Flags(flags), dir)
	if err != nil {
		return nil, err
	}
	bySource, err := parser.ParseAll()
	if err != nil && strings.Contains(err.Error(), "Cannot open module file") {
		err = fmt.Errorf("%w\nname the source of each module too, or its directory with -I", err)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}

	// The draft follows the order of the command line, and then that of each text.
	var units []*fsource.Unit
	sourceOrder := map[string]int{}
	for _, source := range set.Given {
		sourceOrder[source] = len(sourceOrder)
		units = append(units, bySource[source]...)
	}
	d := &drafter{
		Program: fsource.NewProgram(units), parser: parser, bodies: map[bodyKey]*fsource.Procedure{}, exports: map[string]map[string]bool{},
		summaries: map[*fsource.Procedure]*fsource.Routine{}, taken: map[string]bool{},
	}
	slices.SortStableFunc(d.Procedures, func(p, q *fsource.Procedure) int {
		return cmp.Or(sourceOrder[p.Unit.File]-sourceOrder[q.Unit.File], p.Unit.Position-q.Unit.Position)
	})
	for _, proc := range d.Procedures {
		d.summaries[proc] = d.Routine(proc)
	}
	return d, nil
}

// section returns the lines for one procedure, or none if it is private.
func (d *drafter) section(proc *fsource.Procedure) ([]string, error) {
	external := proc.Symbol.Name
	if proc.Module != "" && proc.Symbol.Label == "" {
		if d.exports[proc.Module] == nil {
			exports, err := readExports(d.parser.ModuleFile(proc.Module))
			if err != nil {
				return nil, fmt.Errorf("cannot read what the compiler wrote for module %s: %w", proc.Module, err)
			}
			d.exports[proc.Module] = exports
		}
		if external = d.PublicName(proc, d.exports[proc.Module]); external == "" {
			return nil, nil
		}
	}
	r, err := d.routine(proc, external, withGuesses)
	if mistake := new(hpf.Error); errors.As(err, &mistake) {
		// The guesses contradict each other, so the routine is drafted without them.
		if r, err = d.routine(proc, external, typesOnly); errors.As(err, &mistake) {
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

// A detail says how much of an interface is drafted.
type detail int

const (
	typesOnly detail = iota
	withGuesses
)

// routine returns an *hpf.Error if the draft does not parse.
func (d *drafter) routine(proc *fsource.Procedure, external string, level detail) (*routine, error) {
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
			if err := d.callback(r, a); err != nil {
				return nil, err
			}
			r.fortran = r.fortran || slices.ContainsFunc(a.callback.args, func(a *argument) bool { return a.symbol.Is("VALUE") })
		}
	}
	if level == withGuesses {
		r.guess()
	}
	if data := d.sharedData(proc); data != "" && !r.local {
		r.replicated = true
		r.note("It is LOCAL, so that every rank gets what it sets, such as %s.", data)
	}
	if !r.unfinished {
		_, err = hpf.Parse("draft", []byte("INTERFACE\n"+strings.Join(r.lines(), "\n")+"\nEND INTERFACE\n"), nil)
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

var genericEntry = regexp.MustCompile(`\(\s*'(\w+)'\s+'\w+'\s+\d`)

// readExports returns the public names of a module. The dump omits a default of
// PRIVATE, but a module file ends with the list, less the generic names.
func readExports(moduleFile string) (map[string]bool, error) {
	packed, err := os.ReadFile(moduleFile)
	if err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(reader)
	names := map[string]bool{}
	for i, name := range strings.Split(string(text[bytes.LastIndexByte(text, '(')+1:]), "'") {
		if i%2 == 1 {
			names[name] = true
		}
	}
	for _, m := range genericEntry.FindAllSubmatch(text, -1) {
		names[string(m[1])] = true
	}
	return names, err
}
