package main

import (
	"math"

	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize bodies.go --func update -o update_vector.go
//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize bodies.go --func five -o five_vector.go
//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize bodies.go --func seven -o seven_vector.go
//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize bodies.go --func change -o change_vector.go

func update[T float32 | float64](dst, x, y, z *runtime.Array[T]) error {
	return global.ForAll(dst, func(out []T, r *global.Run) {
		p, q, s := global.Read(r, x), global.Read(r, y), global.Read(r, z)
		for i := range out {
			out[i] = p[i] + q[i]*s[i]
		}
	}, global.Using(x, y, z))
}

func five[T float32 | float64](v, u *runtime.Array[T]) error {
	return global.ForAll(v, func(out []T, r *global.Run) {
		up, down := global.Read(r, u, -1, 0), global.Read(r, u, 1, 0)
		left, right := global.Read(r, u, 0, -1), global.Read(r, u, 0, 1)
		for i := range out {
			out[i] = (up[i] + down[i] + left[i] + right[i]) * 0.25
		}
	}, global.Stencil(u))
}

func seven(v, u *runtime.Array[float64]) error {
	return global.ForAll(v, func(out []float64, r *global.Run) {
		c, w, e := global.Read(r, u), global.Read(r, u, -1, 0, 0), global.Read(r, u, 1, 0, 0)
		s, n := global.Read(r, u, 0, -1, 0), global.Read(r, u, 0, 1, 0)
		d, t := global.Read(r, u, 0, 0, -1), global.Read(r, u, 0, 0, 1)
		for i := range out {
			out[i] = 0.4*c[i] + 0.1*(w[i]+e[i]+s[i]+n[i]+d[i]+t[i])
		}
	}, global.Stencil(u))
}

func change(x, y *runtime.Array[float64]) (most float64, err error) {
	err = global.ForAll(x, func(p []float64, r *global.Run) {
		q, largest := global.Read(r, y), 0.0
		for i := range p {
			largest = max(largest, math.Abs(p[i]-q[i]))
		}
		global.Contribute(r, &most, largest)
	}, global.Using(y), global.Reducing(&most, global.Maximum))
	return most, err
}
