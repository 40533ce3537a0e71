package fem

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/costs/footprint"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/mesh"
)

// An Option tells [ReadMesh] or [Box] what the mesh is for, so that a solve that would not fit
// in memory is refused before any work. The zero Option changes nothing.
type Option option.Of[purpose]

// A purpose is what is known of the solves on a mesh. The zero value needs the least memory.
type purpose struct{ elasticity, multigrid bool }

var (
	// ForElasticity counts a component for each axis. [Elasticity] does so too, but only once the mesh exists.
	ForElasticity = Option(option.New(option.General, "ForElasticity", func(p *purpose) { p.elasticity = true }))
	// ForAMG counts the memory of [sparse.AMG], for every problem on the mesh.
	ForAMG = Option(option.New(option.General, "ForAMG", func(p *purpose) { p.multigrid = true }))
)

func (p purpose) components(dim int) int {
	if p.elasticity {
		return dim
	}
	return 1
}

// residentBytes is [footprint.Model.Resident] for a solve with some components at each node.
func (p purpose) residentBytes(size mesh.Size, components int) (each, divided float64) {
	model, n := footprint.FiniteElements(size.Bytes(), size.Nodes, components), float64(components)
	model.Multigrid = p.multigrid
	return model.Resident(n*float64(size.Nodes), n*n*size.Couplings())
}

// checkMemory stops all ranks if the host of any cannot hold the solve, before the kernel kills
// a rank for it. The name is the mesh's. Collective.
func (p purpose) checkMemory(o *collective.Operation, name string, size mesh.Size, components int) {
	each, divided := p.residentBytes(size, components)
	ranksHere, limit := len(o.Team.Neighbours()), shm.HostLimit()
	var err error
	if need := float64(ranksHere) * (each + divided/float64(o.Comm().Size())); need > float64(limit.Bytes) {
		remedy := "use a coarser mesh, more hosts, or more memory"
		if each > float64(limit.Bytes) {
			remedy = "use a coarser mesh or more memory, since more hosts cannot help"
		} else if ranksHere > 1 {
			remedy = "use a coarser mesh, fewer ranks on each host, more hosts, or more memory"
		}
		err = fmt.Errorf("a solve on %s needs about %s for %s, but %v; every rank takes %s for the whole mesh, and they share %s for the matrix; %s",
			name, human.Bytes(int(need)), human.Count(ranksHere, "rank", "ranks"), limit, human.Bytes(int(each)), human.Bytes(int(divided)), remedy)
	}
	shareInputError(o, err)
}
