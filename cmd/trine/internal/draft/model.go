package draft

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// This file chooses between SERIAL and LOCAL for a routine that uses no MPI. It is SERIAL unless it
// sets something of which each rank has its own. Then every rank makes the same call, on whole arrays.

func (r *routine) replicate(why string) {
	if !r.replicated && !r.local {
		r.replicated = true
		r.note("It is LOCAL, so that %s.", why)
	}
}

// sharedData returns static data that proc sets and that another call may read, or "".
func (f *fortran) sharedData(proc *fsource.Procedure) string {
	own := f.summaries[proc]
	if own == nil || len(own.Stores) == 0 {
		return ""
	}
	for _, other := range f.Procedures {
		if data := fsource.Conflict(own, f.summaries[other]); data != "" {
			return data
		}
	}
	// The reader of module or COMMON data may be Go, or be in a source that the draft was not given.
	for _, store := range own.Stores {
		if !store.Only && !store.Saved && !store.Timer {
			return store.Data
		}
	}
	return ""
}

// chooseModels decides what depends on the whole file, such as which types are objects.
func (d *Draft) chooseModels(catalog fsource.Catalog) error {
	file, err := d.Parse("draft", catalog)
	if file == nil {
		return err
	}
	everywhere := d.Count(Variable) > 0
	for _, decl := range file.Routines {
		r := d.byLine[decl.Pos.Line-1].routine
		if i := slices.IndexFunc(decl.All(), func(a *hpf.Arg) bool { return a.Type == hpf.Object && r.mayWrite(a) }); i >= 0 {
			r.replicate("every rank's instance of " + decl.All()[i].Name + " is set")
		}
		everywhere = everywhere || r.local || r.replicated || r.elemental
	}
	for _, i := range d.kept(Routine) {
		if i.routine.unseen && everywhere {
			i.routine.replicate("every rank gets any static data that it sets")
		}
		i.lines = i.routine.lines()
	}
	return nil
}

// mayWrite reports whether the routine may change an object. An address does not protect what
// lies there, unless it is only the user's data for a callback.
func (r *routine) mayWrite(object *hpf.Arg) bool {
	if object.Intent != hpf.In {
		return true
	}
	takesAddress := func(a *argument) bool { return a.typ == addressType }
	forCallback := slices.ContainsFunc(r.args, func(a *argument) bool {
		return a.callback != nil && slices.ContainsFunc(a.callback.args, takesAddress)
	})
	return object.Derived.IsAddress() && r.named(object.Name).usage.Escapes && !forCallback
}

// Parse leaves out what the parser refuses. The file is nil if nothing is left.
func (d *Draft) Parse(name string, catalog fsource.Catalog) (*hpf.File, error) {
	for d.Check() == nil {
		file, err := hpf.Parse(name, []byte(d.Text()), catalog)
		if mistake := new(hpf.Error); !errors.As(err, &mistake) || !d.LeaveOut(mistake.Pos.Line, err) {
			return file, err
		}
	}
	return nil, nil
}

// communicates reports whether a library names a routine of MPI or BLACS that involves other ranks.
func communicates(code Code) bool {
	return len(code.Modules) > 0 && slices.ContainsFunc(code.Libraries, func(name string) bool {
		if path, err := solib.Find(name); err == nil {
			name = path
		}
		content, _ := os.ReadFile(name) // binding reports one that is missing
		// A shared library and an archive both end each symbol's name with a NUL.
		for symbol := range bytes.SplitSeq(content, []byte{0}) {
			start := strings.ToLower(string(symbol[:min(len(symbol), 4)]))
			if (start == "mpi_" || start == "blac") && fsource.Communicating.Match(symbol) {
				return true
			}
		}
		return false
	})
}
