package krylov

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// gmres is the restarted generalised minimal residual method. It preconditions from the right,
// so it minimises the true weighted residual.
type gmres struct {
	*solver
	basis []*Vector
	z     *Vector
}

func newGMRES(s *solver) gmres {
	v := s.Vectors(min(s.Restart, max(s.MaxIterations, 1)) + 2)
	return gmres{solver: s, basis: v[1:], z: v[0]}
}

func (g gmres) scratch() *Vector { return g.basis[0] }

func (g gmres) cycle(bool) {
	r, norm := g.basis[0], g.weighted*g.weightedB
	g.applyWeights(r)
	floats.Scale(1/norm, r.Data)
	g.solutionUpdate(r, g.arnoldi(norm))
	floats.Add(g.x.Data, r.Data)
}

func (g gmres) applyWeights(v *Vector) {
	if g.rows.Uneven() {
		floats.Mul(v.Data, g.weights)
	}
}

// solutionUpdate sets d to the change of x that a combination of the basis stands for.
func (g gmres) solutionUpdate(d *Vector, coefficients []float64) {
	clear(g.z.Data)
	g.combine(g.z, coefficients, 1)
	if g.rows.Uneven() {
		floats.Div(g.z.Data, g.weights)
	}
	g.precondition(d, g.z)
}

// arnoldi extends the basis from the residual's direction, and returns the coefficients of the
// combination that reduces the residual most.
func (g gmres) arnoldi(norm float64) []float64 {
	var columns [][]float64    // of the Hessenberg matrix, rotated to a triangle
	var rotations [][2]float64 // the cosine and sine of each Givens rotation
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
		h[j] = length
		columns, rotations = append(columns, h), append(rotations, [2]float64{cos, sin})
		target = append(target[:j], cos*target[j], -sin*target[j])
		g.record(math.Abs(target[j+1]))
		if !g.continues() {
			break
		}
		if g.needsReference() {
			g.solutionUpdate(g.reference, backSubstitute(columns, target))
			floats.Add(g.reference.Data, g.x.Data)
			g.referenceResidual = g.estimate
		}
	}
	return backSubstitute(columns, target)
}

func backSubstitute(columns [][]float64, target []float64) []float64 {
	y := slices.Clone(target[:len(columns)])
	for j, h := range slices.Backward(columns) {
		y[j] /= h[j]
		floats.AddScaled(y[:j], -y[j], h[:j])
	}
	return y
}

// extend makes basis vector j+1, and returns column j of the Hessenberg matrix. Classical
// Gram-Schmidt, done twice, is stable and needs two reductions however long the basis.
func (g gmres) extend(j int) []float64 {
	w, z := g.basis[j+1], g.basis[j]
	if g.rows.Uneven() {
		floats.DivTo(w.Data, z.Data, g.weights)
		z = w
	}
	if g.Precondition != nil || g.Local != nil {
		g.precondition(g.z, z)
		z = g.z
	}
	g.Multiply(w, z)
	g.applyWeights(w)
	h := append(slices.Clone(g.project(w, j+1)), 0)
	g.combine(w, h[:j+1], -1)
	again := g.project(w, j+2)
	rest, square := again[:j+1], again[j+1]
	g.combine(w, rest, -1)
	floats.Add(h[:j+1], rest)
	// If the second pass removes much, what the first left was rounding error.
	if left := square - floats.Dot(rest, rest); !(left <= square/2) {
		h[j+1] = math.Sqrt(left)
		floats.Scale(1/h[j+1], w.Data)
	}
	return h
}

// cacheBlock is how many elements of a vector stay in cache while the basis passes by.
const cacheBlock = 2048

// project returns the products of w with the first n of the basis.
func (g gmres) project(w *Vector, n int) []float64 {
	dots := make([]float64, n)
	for lo := 0; lo < len(w.Data); lo += cacheBlock {
		hi := min(lo+cacheBlock, len(w.Data))
		for i := range dots {
			dots[i] += floats.Dot(w.Data[lo:hi], g.basis[i].Data[lo:hi])
		}
	}
	return g.Sum(dots...)
}

// combine adds a combination of the basis to w.
func (g gmres) combine(w *Vector, coefficients []float64, sign float64) {
	for lo := 0; lo < len(w.Data); lo += cacheBlock {
		hi := min(lo+cacheBlock, len(w.Data))
		for i, c := range coefficients {
			floats.AddScaled(w.Data[lo:hi], sign*c, g.basis[i].Data[lo:hi])
		}
	}
}
