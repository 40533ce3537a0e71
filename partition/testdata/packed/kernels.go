package main

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

type Particle struct {
	X, Y, VX, VY, M float64
	ID              int
}

// Try: particles(n), 0.01
// Expect: none
// Report: loop j is vectorised
func NBody(ps []Particle, dt float64) {
	for i := range ps {
		var ax, ay float64
		for j := range ps {
			dx, dy := ps[j].X-ps[i].X, ps[j].Y-ps[i].Y
			r := math.Sqrt(dx*dx + dy*dy + 1e-6)
			s := ps[j].M / (r * r * r)
			ax, ay = ax+s*dx, ay+s*dy
		}
		ps[i].VX += dt * ax
		ps[i].VY += dt * ay
	}
}

func (p Particle) energy() float64 { return p.M * (p.VX*p.VX + p.VY*p.VY) }

// Try: particles(n), k
// Expect: broadcast
func Drift(ps []Particle, steps int) (most float64) {
	for range steps {
		for i := range ps {
			p := &ps[i]
			p.X, p.ID = p.X+p.VX, i
		}
	}
	for _, p := range ps {
		most = max(most, p.energy())
	}
	return most
}

// Try: triples(n), triples(n), vector(n)
// Expect: none
func Pull(at, speed [][3]float64, mass []float64) {
	for i := range at {
		var sum [3]float64
		for j := range at {
			other := at[j]
			for k := range 3 {
				sum[k] += mass[j] * (other[k] - at[i][k])
			}
		}
		for k := range 3 {
			speed[i][k] += sum[k]
		}
	}
}

type Grid struct {
	NX, NY int
	U, V   []float64
	Name   string
	Time   float64
}

func (g *Grid) at(i, j int) int { return j*g.NX + i }

func (g *Grid) Step(weight float64) {
	for j := 1; j < g.NY-1; j++ {
		for i := 1; i < g.NX-1; i++ {
			g.V[g.at(i, j)] = weight * (g.U[g.at(i-1, j)] + g.U[g.at(i+1, j)] + g.U[g.at(i, j-1)] + g.U[g.at(i, j+1)])
		}
	}
}

// Try: grid(n, m), k
// Expect: halo
// Report: tiled in time
// Report: kernels.go:76: loop i is vectorised
func Relax(g *Grid, steps int) {
	for range steps {
		g.Step(0.25)
		copy(g.U, g.V)
	}
}

// Try: dense(n+1, m+1), dense(n+1, m+1), k
// Expect: halo
func Blur(a, b *mat.Dense, steps int) {
	rows, columns := a.Dims()
	for range steps {
		for i := 1; i < rows; i++ {
			for j := 1; j < columns; j++ {
				b.Set(i, j, a.At(i, j-1)+0.5*a.At(i-1, j))
			}
		}
		for i := range rows {
			for j := range columns {
				a.Set(i, j, 0.3*b.At(i, j))
			}
		}
	}
}

func Copy(to, from []Particle) {
	for i := range to {
		to[i].X = from[len(to)-1-i].X
	}
}

func (g *Grid) swap() { g.U, g.V = g.V, g.U }

func (g *Grid) advance(dt float64) {
	g.Step(0.25)
	g.swap()
	g.Time += dt
}

// Try: grid(n, m), k
// Expect: halo
// Report: tiled in time
func March(g *Grid, steps int) float64 {
	for range steps {
		g.advance(0.1 + g.Time)
	}
	return g.Time
}

// Try: grid(n, m), k
// Expect: halo
func Alternate(g *Grid, steps int) {
	for t := range steps {
		g.Step(0.2 + g.Time)
		if t%3 != 1 {
			g.U, g.V = g.V, g.U
		}
		g.Time++
	}
}

func (g *Grid) sometimes(steps int) (next int) {
	if steps%2 == 0 {
		g.advance(1)
	}
	return steps + 1
}

// Try: grid(n, m), k
// Expect: halo
// Report: kernels.go:76: loop i is vectorised
func Sometimes(g *Grid, steps int) (next int) {
	for next < steps {
		next = g.sometimes(next)
	}
	return next
}

func (g *Grid) count()                       { g.NX = min(g.NX, 5) }
func Hidden(g *Grid, min func(x, y int) int) { g.count(); g.Step(1) }
func Shorten(g *Grid)                        { g.swap(); g.U = g.U[1:] }

func (g Grid) swapOwn() { g.swap() }
func Own(g *Grid)       { g.swapOwn(); g.Step(1) }

// Try: particles(n+2)
// Expect: serial
// Report: Exchange assigns a whole element
func Exchange(ps []Particle) { ps[0], ps[1] = ps[1], ps[0] }

var current *Grid

func Aliased(g *Grid) {
	current.NX = 1
	g.U[0] = float64(g.NX)
}
