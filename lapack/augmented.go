package lapack

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// QR loses the light rows of a tall matrix beside a few heavy ones, such as constraints
// with penalty weights, and scaling the rows would change the fit. But the square system
//
//	⎡ α·I  a ⎤ ⎡ r/α ⎤   ⎡ b ⎤
//	⎣ aᴴ   0 ⎦ ⎣  x  ⎦ = ⎣ 0 ⎦
//
// may be scaled freely. With the right-hand side (0, b), its first part is the solution of
// least norm of aᴴ·x = b. Everything in this file is collective.

// largestAugmented is the most rows and columns together for which that system is made.
const largestAugmented = 6000

// augment gives the factors of the tall matrix a that system, if QR would lose half the digits.
func (f *QR[T]) augment(o *operation[T], a func() *runtime.Array[T]) {
	m, n := size(f.packed)
	if o.Has(inPlace) || n == 0 || m == n || m+n > largestAugmented {
		return
	}
	if f.deficient == nil && f.sensitivities(o).toRightSides*math.Sqrt(roundoff[T]()) < 1 {
		return
	}
	tall := a()
	sizes := o.maxima(tall, 1, ones(n))
	// A fit needs n rows, so the nth heaviest is the lightest that must count.
	alpha := slices.Sorted(slices.Values(sizes))[m-n]
	if alpha == 0 || largestOf(sizes)*quarterDigits[T]() < alpha {
		return
	}
	k := setDiagonal(o.zeros(m+n, m+n), fromReal[T](alpha))
	first, last := layout.Span(0, m, 1), layout.Span(m, m+n, 1)
	collective.Check(global.Copy(collective.Must(k.Section(first, last)), tall))
	collective.Check(global.Copy(collective.Must(k.Section(last, first)), o.adjointOf(tall)))
	collective.Check(global.Fill(collective.Must(k.Section(last, last)), 0))

	root := math.Sqrt(alpha)
	rows := inversePowers(mapped(sizes, func(_ int, x float64) float64 { return max(x, alpha) / root }))
	factors := slices.Concat(rows, inversePowers(o.maxima(tall, 0, rows)))
	rescale(k, factors, factors)
	var lu *LU[T]
	err := collective.Attempt(func() { lu = o.luIn(o.copyOf(k), symmetricScaling(factors), o.sumMatrix(k, nil)) })
	if collective.Check(unlessSingular(err)); err != nil {
		return
	}
	lu.system.matrix = k
	if lu.system.stable() && lu.system.probeBound(o) < noDigit {
		f.augmented, f.extra = lu.system, append(f.extra, lu.packed, k)
	}
}

// solveAugmented is [QR.solve] by that system.
func (f *QR[T]) solveAugmented(o *operation[T], form letters, b *runtime.Array[T]) *runtime.Array[T] {
	m, n := size(f.packed)
	x := o.zeros(shapeWithRows(b, m+n)...)
	given, found := rowSpan(x, 0, m), rowSpan(x, m, m+n)
	s := *f.augmented
	s.counted = slices.Concat(make([]float64, m), ones(n))
	if form != "N" {
		given, found = found, given
		s.counted = slices.Concat(ones(m), make([]float64, n))
	}
	collective.Check(global.Copy(given, b))
	s.solveIn(o, form, x)
	return o.resultLike(found, b)
}
