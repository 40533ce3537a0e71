package workload

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/footprint"
	"github.com/trine-hpc/trine/internal/costs/machine"
)

// MaxEdge is the most points along a grid's edge.
const MaxEdge = 100_000

// A Grid is the seven-point Laplacian of a cube with that many points along an edge, in row
// blocks, as trine bench cg solves it. Nothing about it takes time or memory for each row.
type Grid int

func (g Grid) strides() [3]int { return [3]int{1, int(g), int(g * g)} }

// Summary describes the grid.
func (g Grid) Summary() Summary {
	n := int(g)
	return Summary{Name: fmt.Sprintf("a %dx%[1]dx%[1]d grid", n), Rows: n * n * n, Entries: n * n * (7*n - 6), Memory: footprint.Matrix()}
}

// Parts returns the part of each rank that has rows.
func (g Grid) Parts(job *machine.Job) (parts []machine.Part, err error) {
	n := int(g)
	rows := n * n * n
	block := blockOf(rows, job.Ranks)
	for lo := 0; lo < rows; lo += block {
		hi := min(lo+block, rows)
		entries := 7 * (hi - lo)
		for axis := range 3 {
			entries -= g.onFaces(lo, hi, 1<<axis, 0) + g.onFaces(lo, hi, 1<<axis, n-1)
		}
		s := machine.Part{Rows: float64(hi - lo), Entries: float64(entries)}
		s.Ragged = min(2*s.Rows/float64(n), s.Rows) // at both ends of each line
		for _, side := range [...]int{-1, 1} {
			g.halo(lo, hi, side, block, func(peer, elements int) { addMessage(&s, job, lo/block, peer, elements) })
		}
		parts = append(parts, s)
	}
	return parts, nil
}

// halo counts, by owner, the points that rows lo to hi-1 need from one side of them.
func (g Grid) halo(lo, hi, side, block int, visit func(peer, elements int)) {
	var reach [3][2]int // the points a stride away along each axis
	cuts, farFace := make([]int, 0, 9), 0
	for axis, stride := range g.strides() {
		from, to := min(max(hi, lo+stride), int(g*g*g)), min(hi+stride, int(g*g*g))
		if side < 0 {
			from, to, farFace = max(lo-stride, 0), max(min(lo, hi-stride), 0), int(g)-1
		}
		// A reach is no longer than a block, so it has at most two owners.
		reach[axis], cuts = [2]int{from, to}, append(cuts, from, to, min((from/block+1)*block, to))
	}
	slices.Sort(cuts)
	peer, elements := -1, 0
	flush := func() {
		if elements > 0 {
			visit(peer, elements)
		}
	}
	for i, to := range cuts[1:] {
		from, axes := cuts[i], 0
		for axis, r := range reach {
			if r[0] <= from && to <= r[1] {
				axes |= 1 << axis
			}
		}
		if from == to || axes == 0 {
			continue
		}
		if from/block != peer {
			flush()
			peer, elements = from/block, 0
		}
		// A point on a face has no neighbour beyond it.
		elements += to - from - g.onFaces(from, to, axes, farFace)
	}
	flush()
}

// onFaces counts the points from lo to hi-1 that have the given coordinate along all of some axes,
// which are a bit each.
func (g Grid) onFaces(lo, hi, axes, coordinate int) int {
	strides, free := g.strides(), [3]int{1, 1, 1} // matching points in a stride
	for axis := range 2 {
		free[axis+1] = free[axis]
		if axes&(1<<axis) == 0 {
			free[axis+1] *= int(g)
		}
	}
	below := func(end int) (count int) {
		for axis := 2; axis >= 0; axis-- {
			digit := end / strides[axis]
			end %= strides[axis]
			switch {
			case axes&(1<<axis) == 0:
				count += digit * free[axis]
			case digit > coordinate:
				return count + free[axis]
			case digit < coordinate:
				return count
			}
		}
		return count
	}
	return below(hi) - below(lo)
}

// exactEdge is the largest grid whose iterations are counted.
const exactEdge = 200

// Iterations counts them for a small grid. For a large one it follows the power law through
// two smaller grids, and the range reaches up to growth as 1/h, which they never exceed.
func (g Grid) Iterations(ctx context.Context, tolerance float64) (fit.Range, error) {
	fine, err := min(g, exactEdge).modes().Iterations(ctx, tolerance)
	if err != nil || g <= exactEdge {
		return fine, err
	}
	coarse, err := Grid(exactEdge/2).modes().Iterations(ctx, tolerance)
	growth, power := float64(g)/exactEdge, min(math.Log2(fine.Mid/coarse.Mid), 1)
	return fit.Range{Low: 0.97 * math.Pow(growth, 2*power-1), Mid: math.Pow(growth, power), High: 1.03 * growth}.Times(fine.Mid), err
}

// modes returns the system in the basis of its eigenvectors, where CG takes the same steps.
// The solution is symmetric, so only the odd sines appear, and those that differ in the order
// of their axes merge. That leaves a 48th of the unknowns and no neighbours.
func (g Grid) modes() *system {
	var values, weights []float64 // along one axis, and the squared coefficients of a vector of ones
	for k := 1; k <= int(g); k += 2 {
		angle := float64(k) * math.Pi / float64(2*(g+1))
		values, weights = append(values, 4*math.Pow(math.Sin(angle), 2)), append(weights, math.Pow(math.Tan(angle), -2))
	}
	s := &system{pattern: pattern{Start: []int{0}}, transformed: true}
	for i := range values {
		for j := range i + 1 {
			for k := range j + 1 {
				distinct := min(i-j, 1) + min(j-k, 1) // one less than the distinct values among i, j and k
				permutations := [...]float64{1, 3, 6}[distinct]
				value := values[i] + values[j] + values[k]
				s.Adjacent, s.values = append(s.Adjacent, int32(len(s.b))), append(s.values, value)
				s.Start, s.scale = append(s.Start, len(s.Adjacent)), append(s.scale, 1)
				s.b = append(s.b, value*math.Sqrt(permutations*weights[i]*weights[j]*weights[k]))
			}
		}
	}
	return s
}
