package abi

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// communicates matches the symbols of routines that involve other ranks.
var communicates = regexp.MustCompile(`(?i)^(c?blacs_(grid|barrier)|p?mpi_(` +
	`i?[bsr]?send|i?m?recv|i?m?probe|i?barrier|i?bcast|i?(ex)?scan|i?neighbor_|i?(all)?(gather|toall)|i?scatter|i?allreduce|` +
	`i?reduce(_scatter|_*$|_f08)|comm_(i?dup|split|create(_group)?(_*$|_f08))|(cart|graph|dist_graph)_create|win_(create|allocate)|file_open))`)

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
	if why := signature.UsesWorld(r.decl, l.build.Sources); why != "" {
		return worldUse{why: why, certain: true}
	}
	if takesComm(r.decl) {
		return worldUse{}
	}
	// A LOCAL routine may use a communicator that another was given and has kept.
	if r.decl.Serial || !slices.ContainsFunc(l.file.Routines, takesComm) {
		if why := signature.Communicates(r.decl, l.build.Sources, communicates); why != "" {
			return worldUse{why: why + " and is given no communicator"}
		}
	}
	if r.Load() != nil || l.compiles() && atomicfile.Same(r.object, l.code.Paths()[0]) {
		return worldUse{}
	}
	_, needed := solib.Symbols(r.object)
	slices.Sort(needed)
	if i := slices.IndexFunc(needed, communicates.MatchString); i >= 0 {
		return worldUse{why: fmt.Sprintf("its library, %s, communicates (it calls %s) and it is given no communicator or descriptor",
			filepath.Base(r.object), needed[i])}
	}
	return worldUse{}
}

func takesComm(r *hpf.Routine) bool {
	return slices.ContainsFunc(r.Args, func(d *hpf.Arg) bool { return suppliedBy(d, "COMM") || suppliedBy(d, "DESCRIPTOR") })
}
