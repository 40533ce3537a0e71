package main

import (
	"math/rand/v2"

	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// memory times operations that make an n by n array.
func memory(b bench, n int) {
	shape := []int{n, n}
	freed := func(a *runtime.Array[float64], err error) error {
		if err == nil {
			a.Free()
		}
		return err
	}
	b.row("full, free", func() error { return freed(global.Full(b.Team, columns, shape, 1.5)) }, nil)
	b.row("fromfunc, free", func() error {
		return freed(global.FromFunc(b.Team, columns, shape, func(i []int) float64 { return float64(i[0] + 2*i[1]) }))
	}, nil)
	b.row("random uniform, free", func() error { return freed(global.Random(b.Team, columns, shape, 1, (*rand.Rand).Float64)) }, nil)
	b.row("random normal, free", func() error { return freed(global.Random(b.Team, columns, shape, 1, (*rand.Rand).NormFloat64)) }, nil)

	u, v := matrix(b, columns, n, 1, same), matrix(b, columns, n, 2, same)
	step := func(next *runtime.Array[float64]) error {
		err := global.Map(next, u, func(x float64) float64 { return 0.5*x + 1 })
		u, v = next, u
		return err
	}
	// Several steps to a sample, so that each has its share of the collector's work.
	steps := func(work string, f func() error) {
		if wanted(work) {
			calls := max(12, min(2000, 1<<26/(n*n)))
			b.sample(calls, f)
			b.report(work, b.sample(calls, f), 0)
		}
	}
	steps("step into old array", func() error { return step(v) })
	steps("step into new array, freed", func() error {
		v.Free()
		return step(runtime.Must(runtime.NewArray[float64](b.Team, columns, n, n)))
	})
	steps("step into new array", func() error { return step(runtime.Must(runtime.NewArray[float64](b.Team, columns, n, n))) })
}
