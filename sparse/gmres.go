package sparse

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/runtime"
)

// GMRES is [CG] for any square operator, by the restarted generalised minimal residual
// method. It preconditions from the right, so it minimises the true residual, with
// its rows weighted if they differ in scale.
//
// Collective.
func GMRES(ctx context.Context, x *runtime.Array[float64], a Operator, b *runtime.Array[float64], options ...Option) (Result, error) {
	return solve(ctx, kind{name: "GMRES", start: startGMRES}, x, a, b, options)
}

type gmres struct {
	*solver
	basis []*vector
	z     *vector
}

func startGMRES(s *solver) method {
	v := s.vectors(s.layout, min(s.restart, s.layout.Size(), max(s.limit, 1))+2)
	s.advice = "restart less often, use a stronger preconditioner, or check that the matrix is not singular"
	return gmres{s, v[1:], v[0]}
}

func (g gmres) scratch() *vector { return g.basis[0] }

func (g gmres) round(bool) {
	r, norm := g.basis[0], g.scaled*g.gauge.Unit()
	g.weighRows(r)
	floats.Scale(1/norm, r.data)
	g.step(r, g.cycle(norm))
	floats.Add(g.x.data, r.data)
}

func (g gmres) weighRows(v *vector) {
	if g.weights != nil {
		floats.Mul(v.data, g.weights.data)
	}
}

// step sets d to the change of x that a combination of the basis stands for.
func (g gmres) step(d *vector, coefficients []float64) {
	clear(g.z.data)
	g.combine(g.z, coefficients, 1)
	if g.weights != nil {
		floats.Div(g.z.data, g.weights.data)
	}
	g.precondition(d, g.z)
}

// cycle extends the basis from the residual's direction, and returns the coefficients of the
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
		if g.record(math.Abs(target[j+1])); !g.continues() {
			break
		}
		if g.wantsMark() {
			g.step(g.mark, backSubstitute(columns, target))
			floats.Add(g.mark.data, g.x.data)
			g.gauge.Marked(g.estimate)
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
// Gram-Schmidt, done twice, is stable and needs two allreduces however long the basis.
func (g gmres) extend(j int) []float64 {
	w, z := g.basis[j+1], g.basis[j]
	if g.weights != nil {
		floats.DivTo(w.data, z.data, g.weights.data)
		z = w
	}
	if g.preconditioner != nil || g.merged != nil {
		g.precondition(g.z, z)
		z = g.z
	}
	g.multiply(w, z)
	g.weighRows(w)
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
	return g.Sum(dots...)
}

// combine adds a combination of the basis to w.
func (g gmres) combine(w *vector, coefficients []float64, sign float64) {
	for lo := 0; lo < len(w.data); lo += stretch {
		hi := min(lo+stretch, len(w.data))
		for i, c := range coefficients {
			floats.AddScaled(w.data[lo:hi], sign*c, g.basis[i].data[lo:hi])
		}
	}
}
