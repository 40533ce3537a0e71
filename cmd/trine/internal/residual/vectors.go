package residual

import (
	"math"

	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

const (
	vectorLimit = 100  // times n eps, as in LAPACK's own tests
	roughest    = 1e-6 // what no metric's condition can excuse
)

// Vectors are the errors of eigenvectors or singular vectors, in 1-norms.
type Vectors struct {
	Residual      float64 `json:"residual"`      // of the defining equation, relative to its terms
	Orthogonality float64 `json:"orthogonality"` // the Gram matrix's distance from the identity
	Tolerance     float64 `json:"tolerance"`     // for both
}

// Acceptable reports whether both errors are within the tolerance, which NaN is not.
func (v Vectors) Acceptable() bool { return v.Residual < v.Tolerance && v.Orthogonality < v.Tolerance }

// Eigen measures a·v = b·v·diag(values) and vᴴ·b·v = 1. A nil b is the identity;
// otherwise the errors may grow with its condition number. Collective.
func Eigen[T Number](a, b *runtime.Array[T], condition float64, values []float64, v *runtime.Array[T]) (Vectors, error) {
	var c calculator[T]
	defer c.free()
	bv, normB, largest := v, 1.0, 0.0
	if b != nil {
		bv, normB = c.like(v), c.norm(b)
		c.mulAdd(bv, b, v, 0)
	}
	for _, value := range values {
		largest = max(largest, math.Abs(value))
	}
	r := c.scaled(bv, values)
	c.mulAdd(r, a, v, -1)
	return Vectors{
		Residual:      ratio(ratio(c.norm(r), c.norm(v)), c.norm(a)+largest*normB),
		Orthogonality: c.fromIdentity(len(values), v, bv, lapack.AdjointA),
		Tolerance:     min(tolerance(a)*max(condition, 1), roughest),
	}, c.err
}

// SVD measures a = u·diag(values)·vh, uᴴ·u = 1 and vh·vhᴴ = 1. Collective.
func SVD[T Number](a, u *runtime.Array[T], values []float64, vh *runtime.Array[T]) (Vectors, error) {
	var c calculator[T]
	defer c.free()
	r := c.like(a)
	c.do(func() error { return global.Copy(r, a) })
	c.mulAdd(r, c.scaled(u, values), vh, -1)
	return Vectors{
		Residual:      ratio(c.norm(r), c.norm(a)),
		Orthogonality: max(c.fromIdentity(len(values), u, u, lapack.AdjointA), c.fromIdentity(len(values), vh, vh, lapack.AdjointB)),
		Tolerance:     tolerance(a),
	}, c.err
}

func tolerance[T Number](a *runtime.Array[T]) float64 {
	return vectorLimit * float64(max(a.Shape()[0], a.Shape()[1], 1)) * eps
}

// A calculator does nothing after its first error. Its products are PBLAS's, as
// [Product] would take longer than the decomposition.
type calculator[T Number] struct {
	err  error
	made []*runtime.Array[T]
}

func (c *calculator[T]) do(step func() error) {
	if c.err == nil {
		c.err = step()
	}
}

func (c *calculator[T]) free() {
	for _, a := range c.made {
		a.Free()
	}
}

func (c *calculator[T]) matrix(t *runtime.Team, rows, columns int) (a *runtime.Array[T]) {
	c.do(func() error {
		m, err := lapack.Mapping(t, rows, columns)
		if err != nil {
			return err
		}
		if a, err = runtime.NewArray[T](t, m, rows, columns); err == nil {
			c.made = append(c.made, a)
		}
		return err
	})
	return a
}

func (c *calculator[T]) like(a *runtime.Array[T]) *runtime.Array[T] {
	if c.err != nil {
		return nil
	}
	return c.matrix(a.Team(), a.Shape()[0], a.Shape()[1])
}

func (c *calculator[T]) norm(a *runtime.Array[T]) (norm float64) {
	c.do(func() (err error) {
		norm, err = lapack.Norm(a, lapack.OneNorm)
		return err
	})
	return norm
}

// mulAdd sets sum to a·b + beta·sum.
func (c *calculator[T]) mulAdd(sum, a, b *runtime.Array[T], beta T, options ...lapack.Option) {
	c.do(func() error { return lapack.MulAdd(sum, 1, a, b, beta, options...) })
}

// scaled returns a·diag(values).
func (c *calculator[T]) scaled(a *runtime.Array[T], values []float64) *runtime.Array[T] {
	product := c.like(a)
	c.do(func() error { return global.Copy(product, a) })
	c.update(product, func(v T, _, j int) T { return v * fromReal[T](values[j]) })
	return product
}

// fromIdentity returns the norm of a·b - 1, which has the given order.
func (c *calculator[T]) fromIdentity(order int, a, b *runtime.Array[T], form lapack.Option) float64 {
	gram := c.matrix(a.Team(), order, order)
	c.mulAdd(gram, a, b, 0, form)
	c.update(gram, func(v T, i, j int) T {
		if i == j {
			return v - 1
		}
		return v
	})
	return c.norm(gram)
}

func (c *calculator[T]) update(a *runtime.Array[T], f func(v T, i, j int) T) {
	c.do(func() error {
		return global.ForAll(a, func(out []T, r *global.Run) {
			rows, columns := r.Indices(0), r.Indices(1)
			for k, v := range out {
				out[k] = f(v, rows[k], columns[k])
			}
		})
	})
}
