// Particles is an electrostatic particle-in-cell code: two beams pass through each other, and their instability grows.
package main

import (
	"context"
	"errors"
	"flag"
	"io/fs"
	"math"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/heatmap"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/particles"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

type particle struct{ X, Y, VX, VY float64 }

const n, dt, k = 64, 0.1, 2 * math.Pi / 64 // cells a side, each of size 1; the time step; the ripple's wave number

var side, steps = flag.Int("side", 256, "particles a side, in each beam"), flag.Int("steps", 200, "the last step")
var out = flag.String("out", "", "restart from OUT.ckpt if it exists, and write that and OUT.png")

func main() { flag.Parse(); runtime.Main(run) }

func run(t *runtime.Team) error {
	m, step, grid := *side, 0, layout.Dist(layout.Block, layout.Block).Shadow(2, 2).Periodic(0, 1)
	rho, phi, halo := runtime.Must(runtime.NewArray[float64](t, grid, n, n)), runtime.Must(runtime.NewArray[float64](t, grid, n, n)), runtime.Must(runtime.NewArray[float64](t, grid, n, n))
	ps := runtime.Must(particles.FromFunc(t, 2*m*m, func(i int) particle {
		x, y := (float64(i%m)+.5)*n/float64(m), (float64(i/m%m)+.5)*n/float64(m)
		return particle{x + 1e-3*math.Sin(k*x), y, float64(1-2*(i/(m*m))) * math.Sqrt(3./8) / k, .7}
	}))
	state := []arrayio.Item{arrayio.Particles("p", ps), arrayio.Variable("phi", &phi), arrayio.Scalar("step", &step)}
	if err := arrayio.Restore(t, *out+".ckpt", state...); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	laplace := sparse.OperatorFunc(func(y, x *runtime.Array[float64]) error {
		runtime.Check(global.Copy(halo, x)) // the solver's vectors have no shadows
		return global.ForAll(y, func(out []float64, r *global.Run) {
			c, a, b, d, e := global.Read(r, halo), global.Read(r, halo, -1, 0), global.Read(r, halo, 1, 0), global.Read(r, halo, 0, -1), global.Read(r, halo, 0, 1)
			for i := range out {
				out[i] = 4*c[i] - a[i] - b[i] - d[i] - e[i]
			}
		}, global.Stencil(halo))
	})
	x0, _, _ := rho.Part().Indices(0).Bounds()
	y0, _, _ := rho.Part().Indices(1).Bounds()
	s, q := rho.Local().Stride(1), n*n/float64(2*m*m)
	origin := rho.Local().Origin() - x0 - s*y0
	cell := func(p particle) (offset int, fx, fy float64) {
		return origin + int(p.X) + s*int(p.Y), p.X - float64(int(p.X)), p.Y - float64(int(p.Y))
	}
	for ; step < *steps; step++ {
		runtime.Check(ps.Migrate(rho.Layout(), func(p *particle, at []float64) { at[0], at[1] = p.X, p.Y }))
		runtime.Check(errors.Join(global.Fill(rho, -1), global.ClearShadows(rho)))
		d := rho.Local().Data()
		for _, p := range ps.Local() {
			o, fx, fy := cell(p)
			d[o], d[o+1], d[o+s], d[o+s+1] = d[o]+q*(1-fx)*(1-fy), d[o+1]+q*fx*(1-fy), d[o+s]+q*(1-fx)*fy, d[o+s+1]+q*fx*fy
		}
		runtime.Check(global.AddShadows(rho))
		result := runtime.Must(sparse.CG(context.Background(), phi, laplace, rho, sparse.Tolerance(1e-8)))
		runtime.Check(global.FillShadows(phi))
		u, mine := phi.Local().Data(), ps.Local()
		for i, p := range mine {
			o, fx, fy := cell(p)
			at := func(o int) float64 { return (u[o]*(1-fx)+u[o+1]*fx)*(1-fy) + (u[o+s]*(1-fx)+u[o+s+1]*fx)*fy }
			vx, vy := p.VX-dt*(at(o+1)-at(o-1))/2, p.VY-dt*(at(o+s)-at(o-s))/2
			mine[i] = particle{wrap(p.X + dt*vx), wrap(p.Y + dt*vy), vx, vy}
		}
		if step%40 == 39 {
			t.Printf("t=%.1f field energy %.9e, %d iterations\n", float64(step)*dt, runtime.Must(global.Dot(rho, phi))/2, result.Iterations)
		}
	}
	if *out == "" {
		return nil
	}
	return errors.Join(arrayio.Save(t, *out+".ckpt", state...), heatmap.Write(*out+".png", phi, heatmap.Title("Potential"), heatmap.Coordinates(-.5, n-.5, -.5, n-.5), heatmap.Diverging))
}

// wrap brings x into the box. The second step catches a tiny negative x, which the first rounds to n.
func wrap(x float64) float64 { x -= n * math.Floor(x/n); return x - n*math.Floor(x/n) }
