package main

import (
	"reflect"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// These are written by hand, for speed: shadows overlapped with the interior, rows cut to one
// length, and loops unrolled where that gains.

type grid = runtime.Array[float64]

func init() {
	withShadows := func(formats ...layout.Format) func([]reflect.Value, bool) {
		return func(args []reflect.Value, byHand bool) {
			for _, arg := range args[2:] {
				if m := layout.Dist(formats...).Ordered(layout.RowMajor); byHand {
					runtime.Check(arg.Interface().(*grid).Redistribute(m.Shadow([]int{1, 1, 1}[:len(formats)]...)))
				}
			}
		}
	}
	peers["Jacobi2D"] = &peer{jacobiByHand, withShadows(layout.Block, layout.Whole)}
	peers["Heat3D"] = &peer{heatByHand, withShadows(layout.Block, layout.Whole, layout.Whole)}
	peers["Gemm"] = &peer{gemmByHand, func(args []reflect.Value, _ bool) {
		runtime.Check(args[7].Interface().(*grid).Redistribute(layout.Replicated.Ordered(layout.RowMajor)))
	}}
}

func jacobiByHand(_ *runtime.Team, steps, n int, a, b *grid) (err error) {
	inside := layout.Span(1, n-1, 1)
	for sweep := 0; sweep < 2*steps && err == nil; sweep++ {
		from := a
		err = global.ForAll(b, func(out []float64, r *global.Run) {
			here, left, right := global.Read(r, from, 0, 0)[:len(out)], global.Read(r, from, 0, -1)[:len(out)], global.Read(r, from, 0, 1)[:len(out)]
			down, up := global.Read(r, from, 1, 0)[:len(out)], global.Read(r, from, -1, 0)[:len(out)]
			mean := func(j int) float64 { return 0.2 * (here[j] + left[j] + right[j] + down[j] + up[j]) }
			j := 0
			for ; j < len(out)-3; j += 4 {
				out[j], out[j+1], out[j+2], out[j+3] = mean(j), mean(j+1), mean(j+2), mean(j+3)
			}
			for ; j < len(out); j++ {
				out[j] = mean(j)
			}
		}, global.Stencil(from), global.Within(inside, inside))
		a, b = b, a
	}
	return err
}

// The lines of a cube are too short for ForAll's calls, so this works on the local parts.
func heatByHand(_ *runtime.Team, steps, n int, a, b *grid) error {
	lo, hi, _ := a.Part().Indices(0).Bounds()
	first, end := max(lo, 1)-lo, min(hi, n-1)-lo
	for range 2 * steps {
		exchange, err := global.StartShadows(a)
		if err != nil {
			return err
		}
		conductPlanes(b.Local(), a.Local(), first+1, end-1, n)
		if err := exchange.Wait(); err != nil {
			return err
		}
		conductPlanes(b.Local(), a.Local(), first, min(first+1, end), n)
		conductPlanes(b.Local(), a.Local(), max(first+1, end-1), end, n)
		a, b = b, a
	}
	return nil
}

func conductPlanes(to, from storage.View[float64], first, end, n int) {
	u, plane, line := from.Data(), from.Stride(0), from.Stride(1)
	for i := first; i < end; i++ {
		for j := 1; j < n-1; j++ {
			at := from.Origin() + i*plane + j*line + 1
			out := to.Data()[at:][:n-2]
			front, back, down, up := u[at+plane:][:len(out)], u[at-plane:][:len(out)], u[at+line:][:len(out)], u[at-line:][:len(out)]
			right, left := u[at+1:][:len(out)], u[at-1:][:len(out)]
			for k, x := range u[at:][:len(out)] {
				out[k] = 0.125*(front[k]-2*x+back[k]) + 0.125*(down[k]-2*x+up[k]) + 0.125*(right[k]-2*x+left[k]) + x
			}
		}
	}
}

func gemmByHand(_ *runtime.Team, _, columns, inner int, alpha, beta float64, c, a, b *grid) error {
	mine, left, right := c.Local(), a.Local(), b.Local()
	for i := range mine.Extent(0) {
		row := mine.Data()[mine.Offset(i, 0):][:columns]
		for j := range row {
			row[j] *= beta
		}
		for k, x := range left.Data()[left.Offset(i, 0):][:inner] {
			addTimes(row, alpha*x, right.Data()[right.Origin()+k*right.Stride(0):])
		}
	}
	return nil
}

func addTimes(y []float64, a float64, x []float64) {
	x = x[:len(y)]
	j := 0
	for ; j < len(y)-3; j += 4 {
		y[j] += a * x[j]
		y[j+1] += a * x[j+1]
		y[j+2] += a * x[j+2]
		y[j+3] += a * x[j+3]
	}
	for ; j < len(y); j++ {
		y[j] += a * x[j]
	}
}
