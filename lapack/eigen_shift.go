package lapack

import (
	"errors"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// This file finds the lowest eigenvalues of a·v = λ·b·v from b·v = μ·(a + σ·b)·v, in which
// μ = 1/(λ + σ). Cholesky's factor of a + σ·b is accurate however its rows are scaled, so
// the eigenvalues of about the size of the shift σ come out accurately.

const (
	maxShifts   = 8  // each covers at least half as many powers of ten as T has digits
	maxAttempts = 40 // at a shift that makes the matrix definite
)

// A pencil is the matrices of an eigenproblem, with both triangles, on the operation's grid.
type pencil[T Float] struct{ a, b *runtime.Array[T] }

// eigenpairs are consecutive ones, and vectors is nil unless they are wanted.
type eigenpairs[T Float] struct {
	first     int // the index of estimates[0] in the whole spectrum
	estimates []estimate
	vectors   *runtime.Array[T]
}

func (p eigenpairs[T]) end() int { return p.first + len(p.estimates) }

// improveEigenpairs improves the direct eigenpairs, from the end of the spectrum that is far from
// the penalty terms. Collective.
func (o *operation[T]) improveEigenpairs(p pencil[T], direct eigenpairs[T], needed func(estimate) bool, rows rowScale) {
	diagonal := o.diagonalOf(p.a)
	if real(toComplex(diagonal[indexOfLargest(diagonal)])) >= 0 {
		o.improveLowest(p, direct, lastIndex(direct.estimates, needed)+direct.first+1, rows)
		return
	}
	n, count := len(diagonal), len(direct.estimates)
	mirrored := eigenpairs[T]{first: n - direct.end(), estimates: direct.estimates}
	if direct.vectors != nil {
		mirrored.vectors = reversedColumns(direct.vectors, count)
	}
	last := n - direct.first - slices.IndexFunc(direct.estimates, needed)
	collective.Check(global.Map(p.a, p.a, func(x T) T { return -x }))
	negate(direct.estimates)
	o.improveLowest(p, mirrored, last, rows)
	negate(direct.estimates)
}

// negate keeps the estimates in ascending order.
func negate(estimates []estimate) {
	slices.Reverse(estimates)
	for i := range estimates {
		estimates[i].value = -estimates[i].value
	}
}

func lastIndex(estimates []estimate, f func(estimate) bool) int {
	for i, e := range slices.Backward(estimates) {
		if f(e) {
			return i
		}
	}
	return -1
}

// improveLowest improves the direct eigenpairs below the index needed, as far as it can. Collective.
func (o *operation[T]) improveLowest(p pencil[T], direct eigenpairs[T], needed int, rows rowScale) {
	u, noise := roundoff[T](), direct.estimates[0].uncertainty
	found := eigenpairs[T]{}
	if direct.vectors != nil {
		found.vectors = o.zeros(p.a.Shape()[0], direct.end())
	}
	shift := max(rows.least, smallestNormal[T]())
	for shifts, attempts := 0, 0; found.end() < needed && shifts < maxShifts && attempts < maxAttempts && shift*u < noise; attempts++ {
		shifted, definite := o.shifted(p, shift, direct.end(), direct.vectors != nil)
		if !definite {
			shift = max(16*shift, rows.small)
			continue
		}
		shifts++
		all, from, to := shifted.estimates, found.end(), found.end()
		for to < len(all) && all[to].uncertainty < noise && all[to].value+shift <= (all[0].value+shift)/math.Sqrt(u) {
			to++
		}
		for to > from && to < len(all) && all[to].uncertainty < math.Inf(1) && !all[to].separatedFrom(all[to-1]) {
			to--
		}
		found.estimates = append(found.estimates, all[from:to]...)
		if found.vectors != nil {
			o.copyColumns(found.vectors, from, shifted.vectors, from, to)
			inner(shifted.vectors).Recycle()
		}
		if to < len(all) {
			shift = max(16*shift, min(all[to].value, shift/(16*u)))
		}
	}
	count := found.end() - direct.first
	for count > 0 && count < len(direct.estimates) && !direct.estimates[count].separatedFrom(found.estimates[direct.first+count-1]) {
		count--
	}
	if count <= 0 {
		return
	}
	copy(direct.estimates, found.estimates[direct.first:][:count])
	if direct.vectors != nil {
		o.copyColumns(direct.vectors, 0, found.vectors, direct.first, direct.first+count)
		o.orthonormalise(direct.vectors, p.b)
	}
}

// shifted returns the lowest eigenpairs as one shift gives them, unless that leaves the
// matrix indefinite. Those that are too far above it are infinite. Collective.
func (o *operation[T]) shifted(p pencil[T], shift float64, count int, wanted bool) (pairs eigenpairs[T], definite bool) {
	sum, c := o.copyOf(p.a), o.zeros(p.a.Shape()...)
	defer inner(sum).Recycle()
	defer inner(c).Recycle()
	addMultiple(sum, fromReal[T](shift), p.b)
	addMultiple(c, fromReal[T](-shift), p.b) // its eigenvalues are -σ·μ, which ascend with λ and stay in range
	var f *Cholesky[T]
	err := collective.Attempt(func() { f = o.choleskyIn(sum, o.sumMatrix(sum, nil)) })
	if indefinite := (*NotPositiveDefiniteError)(nil); errors.As(err, &indefinite) {
		return pairs, false
	}
	collective.Check(err)
	n, u := f.system.order(), roundoff[T]()
	condition := f.system.scaledCondition(o)
	if !(condition*u < noDigit) {
		return pairs, false
	}
	f.standardise(o, c)
	values, vectors := o.spectrum(c, 0, count, wanted)
	for _, value := range values {
		e := estimate{math.Inf(1), math.Inf(1)}
		if ratio := values[0] / value; ratio > 0 && 64*u*ratio < 1 {
			e = estimate{shift/-value - shift, 2 * u * (ratio + condition) * shift / -value}
		}
		pairs.estimates = append(pairs.estimates, e)
	}
	if wanted {
		f.restoreVectors(o, vectors)
		rescale(vectors, ones(n), inversePowers(mapped(values, func(_ int, x float64) float64 { return math.Sqrt(math.Abs(x)) / math.Sqrt(shift) })))
		pairs.vectors = vectors
	}
	return pairs, true
}
