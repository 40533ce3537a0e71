package abi

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// A worldUse says why a routine cannot run on only some of the job's ranks.
type worldUse struct {
	why     string
	certain bool // it names MPI_COMM_WORLD, so it cannot be using a communicator that it has kept
}

// NeedsWorld returns a clause that says why the routine cannot run on only some of
// the job's ranks, or "" if nothing shows that.
func (r *Routine) NeedsWorld() string {
	r.asking.Do(func() { r.world = r.findWorldUse() })
	if r.decl.Positional && !r.decl.Serial && !r.world.certain && r.library.hasComm.Load() {
		return ""
	}
	return r.world.why
}

func (r *Routine) findWorldUse() worldUse {
	l := r.library
	if r.Load() != nil {
		return worldUse{} // it cannot be called at all
	}
	if why := r.effects.UsesWorld(); why != "" {
		return worldUse{why: why, certain: true}
	}
	if takesComm(r.decl) {
		return worldUse{}
	}
	// A LOCAL routine may use a communicator that another was given and has kept.
	if r.decl.Serial || !slices.ContainsFunc(l.file.Routines, takesComm) {
		if why := r.effects.Communicates(); why != "" {
			return worldUse{why: why + " and is given no communicator"}
		}
	}
	for _, object := range r.objects() {
		if l.build.Sources != nil && atomicfile.Same(object, l.code.Paths()[0]) {
			continue
		}
		needed := solib.Needed(object)
		slices.Sort(needed)
		if i := slices.IndexFunc(needed, fsource.Communicating.MatchString); i >= 0 {
			return worldUse{why: fmt.Sprintf("its library, %s, communicates (it calls %s) and it is given no communicator or descriptor",
				filepath.Base(object), needed[i])}
		}
	}
	return worldUse{}
}

func takesComm(r *hpf.Routine) bool {
	return slices.ContainsFunc(r.Args, func(d *hpf.Arg) bool { return d.Inquiry() == "COMM" || d.Inquiry() == "DESCRIPTOR" })
}
