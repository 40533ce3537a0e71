package sparse

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/runtime"
)

// GMRES is [CG] for any square operator, by the restarted generalised minimal residual
// method. It preconditions from the right, so it minimises the true residual.
//
// Collective.
func GMRES(ctx context.Context, x *runtime.Array[float64], a Operator, b *runtime.Array[float64], options ...Option) (Result, error) {
	return solve(ctx, method{"GMRES", false, iterateGMRES}, x, a, b, options)
}

type gmres struct {
	*solver
	basis []*vector
	z     *vector
}

func iterateGMRES(s *solver) {
	v := s.vectors(s.layout, min(s.restart, s.layout.Size(), max(s.limit, 1))+2)
	g := gmres{s, v[1:], v[0]}
	s.advice = "restart less often, use a stronger preconditioner, or check that the matrix is not singular"
	for r := g.basis[0]; ; {
		square := s.residual(r, s.x)
		if !s.measured(square, 1-1e-6) {
			return
		}
		floats.Scale(1/math.Sqrt(square), r.data)
		weights := g.cycle(math.Sqrt(square))
		clear(g.z.data)
		g.combine(g.z, weights, 1)
		s.precondition(r, g.z)
		floats.Add(s.x.data, r.data)
	}
}

// cycle extends the basis from the residual's direction, and returns the weights of the
// combination that reduces the residual most.
func (g gmres) cycle(norm float64) []float64 {
	var columns [][]float64 // of the Hessenberg matrix, rotated to a triangle
	var rotations [][2]float64
	target := []float64{norm}
	for j := range len(g.basis) - 1 {
		h := g.extend(j)
		for i, r := range rotations {
			h[i], h[i+1] = r[0]*h[i]+r[1]*h[i+1], r[0]*h[i+1]-r[1]*h[i]
		}
		length := math.Hypot(h[j], h[j+1])
		if !finite(length) {
			g.Stop = NotFinite
		}
		if !(length > 1e-15*floats.Norm(h, 2)) {
			break // the operator is singular on this space
		}
		cos, sin := h[j]/length, h[j+1]/length
		h[j], columns, rotations = length, append(columns, h), append(rotations, [2]float64{cos, sin})
		target = append(target[:j], cos*target[j], -sin*target[j])
		estimate := math.Abs(target[j+1]) / g.normB
		if g.record(estimate); !g.continues(estimate) {
			break
		}
	}
	weights := target[:len(columns)]
	for j, h := range slices.Backward(columns) {
		weights[j] /= h[j]
		floats.AddScaled(weights[:j], -weights[j], h[:j])
	}
	return weights
}

// extend makes basis vector j+1, and returns column j of the Hessenberg matrix. Classical
// Gram-Schmidt, done twice, is stable and needs two allreduces however long the basis.
func (g gmres) extend(j int) []float64 {
	w, z := g.basis[j+1], g.basis[j]
	if g.preconditioner != nil {
		z = g.z
		g.precondition(z, g.basis[j])
	}
	g.multiply(w, z)
	h := append(slices.Clone(g.project(w, j+1)), 0)
	g.combine(w, h[:j+1], -1)
	again := g.project(w, j+2)
	rest, square := again[:j+1], again[j+1]
	g.combine(w, rest, -1)
	floats.Add(h[:j+1], rest)
	// If the second pass removes much, what the first left was rounding error.
	if left := square - floats.Dot(rest, rest); !(left <= square/2) {
		h[j+1] = math.Sqrt(left)
		floats.Scale(1/h[j+1], w.data)
	}
	return h
}

// stretch is how many elements of a vector stay in cache while the basis passes by.
const stretch = 2048

// project returns the products of w with the first n of the basis.
func (g gmres) project(w *vector, n int) []float64 {
	dots := make([]float64, n)
	for lo := 0; lo < len(w.data); lo += stretch {
		hi := min(lo+stretch, len(w.data))
		for i := range dots {
			dots[i] += floats.Dot(w.data[lo:hi], g.basis[i].data[lo:hi])
		}
	}
	return g.sum(dots...)
}

// combine adds a weighted sum of the basis to w.
func (g gmres) combine(w *vector, weights []float64, sign float64) {
	for lo := 0; lo < len(w.data); lo += stretch {
		hi := min(lo+stretch, len(w.data))
		for i, weight := range weights {
			floats.AddScaled(w.data[lo:hi], sign*weight, g.basis[i].data[lo:hi])
		}
	}
}
