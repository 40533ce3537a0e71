// Package femsize estimates the memory of a finite element solve from the size of its mesh.
package femsize

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/mesh"
)

// A Problem is what decides the memory. The zero options are those that need the least.
type Problem struct {
	mesh.Size
	Elastic   bool
	Multigrid bool // hypre's is the preconditioner
}

// These are fitted to the ranks' peak resident sizes, so they include what Go's collector has not yet freed.
const (
	processBytes   = 40 << 20
	meshCopies     = 2  // on each rank
	unknownBytes   = 90 // on each rank: owners, fixed values and the solution
	entryBytes     = 70 // on its owner, which holds it in several forms during assembly
	multigridBytes = 42 // more for each entry
)

// Bytes returns what each rank needs whatever their number, and what they divide among them.
func (p Problem) Bytes() (each, divided float64) {
	width, perEntry := 1.0, float64(entryBytes)
	if p.Elastic {
		width = float64(p.Dim)
	}
	if p.Multigrid {
		perEntry += multigridBytes
	}
	return processBytes + meshCopies*p.Size.Bytes() + unknownBytes*width*float64(p.Nodes), perEntry * width * width * p.Couplings()
}

// Check refuses a problem that this rank's host cannot hold, before the kernel kills a rank for it.
// The name is the mesh's. Not collective.
func (p Problem) Check(t *team.Team, name string) error {
	each, divided := p.Bytes()
	here, limit := len(t.Neighbours()), shm.HostLimit()
	need := float64(here) * (each + divided/float64(t.Comm().Size()))
	if need <= float64(limit.Bytes) {
		return nil
	}
	remedy := "use a coarser mesh, more hosts, or more memory"
	if each > float64(limit.Bytes) {
		remedy = "use a coarser mesh or more memory, since more hosts cannot help"
	} else if here > 1 {
		remedy = "use a coarser mesh, fewer ranks on each host, more hosts, or more memory"
	}
	return fmt.Errorf("a solve on %s needs about %s for %s, but %v; every rank takes %s for the whole mesh, and they share %s for the matrix; %s",
		name, human.Bytes(int(need)), human.Count(here, "rank", "ranks"), limit, human.Bytes(int(each)), human.Bytes(int(divided)), remedy)
}
