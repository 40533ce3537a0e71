// Jacobi times a plain Go function against the distributed one that trine parallelize has made of it, and compares their results.
//
//	trine run -n 2 ./examples/jacobi
package main

import (
	"errors"
	"flag"
	"slices"
	"time"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func main() {
	size, steps := flag.Int("size", 3000, "rows and columns"), flag.Int("steps", 48, "sweeps")
	flag.Parse()
	runtime.Main(func(t *runtime.Team) error { return compare(t, *steps, *size) })
}

func start(i []int) float64 { return float64((3*i[0] + 5*i[1]) % 17) }

func compare(t *runtime.Team, steps, n int) error {
	rows := layout.Dist(layout.Block, layout.Whole).Ordered(layout.RowMajor)
	u := runtime.Must(global.FromFunc(t, rows, []int{n, n}, start))
	v := runtime.Must(global.FromFunc(t, rows, []int{n, n}, start))
	began := time.Now()
	runtime.Check(JacobiDistributed(t, steps, n, u, v))
	t.Printf("distributed: %.3f s\n", time.Since(began).Seconds())

	whole := runtime.Must(runtime.NewArray[float64](t, layout.Serial.Ordered(layout.RowMajor), n, n))
	runtime.Check(global.Copy(whole, u))
	var err error
	if t.Rank() == 0 {
		plain, spare := plate(n), plate(n)
		began = time.Now()
		Jacobi(steps, n, plain, spare)
		t.Printf("plain Go:    %.3f s\n", time.Since(began).Seconds())
		if !slices.Equal(slices.Concat(plain...), whole.Local().Data()) {
			err = errors.New("the results differ")
		}
	}
	runtime.Check(t.Agree(err))
	t.Printf("the results are equal\n")
	return nil
}

func plate(n int) [][]float64 {
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = make([]float64, n)
		for j := range n {
			rows[i][j] = start([]int{i, j})
		}
	}
	return rows
}
