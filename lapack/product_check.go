package lapack

import (
	"math/rand/v2"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// A productCheck tests a decomposition by Freivalds' method. It holds a random vector x and y = a·x,
// from before a driver destroys a. Nothing else shows a failure: the drivers overwrite the INFO
// of their inner iterations with that of later steps. Each serves for one test. Everything in
// this file is collective.
type productCheck[T Float] struct {
	*operation[T]
	x, y      *runtime.Array[T]
	norm      float64 // the Frobenius norm of a
	tolerance float64 // relative
}

func (o *operation[T]) newProductCheck(a *runtime.Array[T]) productCheck[T] {
	rows, columns := size(a)
	normal := func(r *rand.Rand) T { return fromReal[T](r.NormFloat64()) }
	x := o.own(collective.Must(global.Random(o.team, layout.Dist(layout.Block), []int{columns}, 1, normal)))
	y := o.zeros(rows)
	o.multiply("N", "N", y, 1, a, x, 0)
	return productCheck[T]{o, x, y, collective.Must(global.Norm(a, 2)), 100 * float64(rows+columns+10) * roundoff[T]()}
}

// weighted returns diag(values)·right·x.
func (w productCheck[T]) weighted(values []float64, form letters, right *runtime.Array[T]) *runtime.Array[T] {
	product := w.zeros(len(values))
	w.multiply(form, "N", product, 1, right, w.x, 0)
	collective.Check(global.ForAll(product, func(out []T, r *global.Run) {
		for i, k := range r.Indices(0) {
			out[i] *= fromReal[T](values[k])
		}
	}))
	return product
}

// acceptsProduct reports whether left·diag(values)·right does to x what a did.
func (w productCheck[T]) acceptsProduct(left *runtime.Array[T], values []float64, form letters, right *runtime.Array[T]) bool {
	w.multiply("N", "N", w.y, -1, left, w.weighted(values, form, right), 1)
	largest := 0.0
	for _, value := range values {
		largest = max(largest, value, -value)
	}
	return collective.Must(global.Norm(w.y, 2)) <= w.tolerance*largest*collective.Must(global.Norm(w.x, 2))
}

// acceptsPairs reports whether vectorsᴴ·a and diag(values)·vectorsᴴ do the same to x.
func (w productCheck[T]) acceptsPairs(values []float64, vectors *runtime.Array[T]) bool {
	difference := w.weighted(values, "C", vectors)
	w.multiply("C", "N", difference, -1, vectors, w.y, 1)
	return collective.Must(global.Norm(difference, 2)) <= w.tolerance*w.norm
}
