package sparse

import (
	"cmp"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// A halo fetches the ghosts: the elements of a vector that a rank's rows need from others.
type halo struct {
	indices  []int     // global, of each ghost, by owner
	ghosts   []float64 // their values
	served   []int32   // the local indices that others want, by rank
	packed   []float64 // their values
	from, to []neighbour
	requests []*mpi.Request
}

type neighbour struct {
	rank   int
	values []float64
}

// connect tells the owners which columns this rank needs, and returns the ghost that
// stands for each. It reorders wanted, which may have repeats. Collective.
func (h *halo) connect(c *mpi.Comm, columns *layout.Layout, wanted []int) (slots map[int]int) {
	slices.Sort(wanted)
	h.indices = slices.Clone(slices.Compact(wanted))
	owners, asked := make(map[int]int, len(h.indices)), make([]int, c.Size())
	for _, j := range h.indices {
		owners[j] = columns.Owner(j)
		asked[owners[j]]++
	}
	slices.SortStableFunc(h.indices, func(i, j int) int { return cmp.Compare(owners[i], owners[j]) })
	slots = make(map[int]int, len(h.indices))
	for slot, j := range h.indices {
		slots[j] = slot
	}
	served, serves, err := mpi.Alltoallv(c, h.indices, asked)
	collective.Check(err)
	own := heldBy(columns, c.Rank())
	for _, j := range served {
		local, _ := own.find(j)
		h.served = append(h.served, int32(local))
	}
	h.ghosts, h.packed = make([]float64, len(h.indices)), make([]float64, len(served))
	h.from, h.to = neighbours(h.ghosts, asked), neighbours(h.packed, serves)
	return slots
}

func neighbours(values []float64, counts []int) (list []neighbour) {
	for rank, n := range counts {
		if n > 0 {
			list, values = append(list, neighbour{rank, values[:n]}), values[n:]
		}
	}
	return list
}

// start begins to exchange the ghosts of x, and wait ends it. Collective.
func (h *halo) start(c *mpi.Comm, x []float64) {
	h.requests = h.requests[:0]
	if len(h.from)+len(h.to) == 0 {
		return
	}
	defer profile.Move().End()
	for _, n := range h.from {
		if profile.On {
			profile.Group(c.Fortran()).Arrived(n.rank, len(n.values)*raw.Size[float64](), false)
		}
		h.requests = append(h.requests, collective.Must(mpi.Irecv(c, n.values, n.rank, 0)))
	}
	for k, j := range h.served {
		h.packed[k] = x[j]
	}
	for _, n := range h.to {
		h.requests = append(h.requests, collective.Must(mpi.Isend(c, n.values, n.rank, 0)))
	}
}

// prod lets MPI advance the exchange, which it does only inside its own calls.
func (h *halo) prod() {
	for _, r := range h.requests {
		if !collective.Must(r.Test()) {
			return
		}
	}
}

func (h *halo) wait() {
	if len(h.requests) > 0 {
		defer profile.Wait().End()
		collective.Check(mpi.WaitAll(h.requests...))
	}
}
