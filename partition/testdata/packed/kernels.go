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
				a.Set(i, j,
					0.3*b.At(i, j),
				)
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
// Report: assigns several whole ones at once
func Exchange(ps []Particle) { ps[0], ps[1] = ps[1], ps[0] }

var current *Grid

func Aliased(g *Grid) {
	current.NX = 1
	g.U[0] = float64(g.NX)
}

func halve(a *mat.Dense) float64  { a.Set(0, 0, a.At(0, 0)/2); return 2 }
func Scaled(a *mat.Dense) float64 { return a.At(0, 0) * halve(a) }

func (g *Grid) absorb(x [][3]float64) {
	at := [][]float64{{1, 2}}
	g.Time += x[0][1] + at[0][0]
}

func Captured(g *Grid, at [][3]float64) { g.absorb(at) }

func pong(g *Grid, n int) { Ping(g, n-1) }
func Ping(g *Grid, n int) {
	if g.Time++; n > 0 {
		pong(g, n)
	}
}

type Level struct {
	u      []float64
	coarse *Level
}

func Levels(l *Level) { l.coarse.u[0] = l.u[0] }

var pool [9]Particle

func Pooled(ps []Particle) { ps[0].X++; ps[1].X = pool[0].X }

func Member(g *Grid, all []Grid) { all[0].Time++; g.U[0] = g.Time }

func (g *Grid) exchange(a, b []float64) {
	kept := a
	a = b
	b = kept
	for i := range a {
		b[i] = a[i] / 2
	}
	g.Time++
}

func (g *Grid) diffuse(rate float64) int {
	if rate == 0 {
		return 0
	}
	g.Step(rate)
	var kept []float64
	kept = g.U
	g.U = g.V
	g.V = kept
	return 1
}

// Try: grid(n, m), vector(n), vector(n)
func Halved(g *Grid, x, y []float64) {
	switch len(x) % 2 {
	case 1:
		g.exchange(x, y)
	}
}

// Try: grid(n, m), k
// Expect: halo
func Guarded(g *Grid, steps int) (count int) {
	for t := range steps {
		done := g.diffuse(0.1 * float64(t%3))
		count += done
	}
	return count
}

type Settings struct{ Rate float64 }

func (s Settings) half() float64 { return s.Rate / 2 }

type Model struct {
	Settings
	Grid
}

// Try: &Model{Settings{0.2}, *grid(n, m)}
// Expect: none
func Embedded(model *Model) {
	model.Step(model.Rate + model.half() + model.Time)
}

type Vec struct{ X, Y float64 }

func (a Vec) Add(b Vec) Vec       { return Vec{a.X + b.X, a.Y + b.Y} }
func (a Vec) Times(s float64) Vec { return Vec{s * a.X, s * a.Y} }
func (a *Vec) Damp()              { a.X, a.Y = 0.9*a.X, 0.8*a.Y }

type Body struct {
	At, Speed Vec
	At_X      float64 // its vector needs another name than At.X's
}

func (b *Body) pull(other *Body) {
	b.Speed = b.Speed.Add(other.At.Add(b.At.Times(-1)).Times(other.At_X))
}

func (b *Body) move(dt float64) {
	b.At = b.At.Add(b.Speed.Times(dt))
	b.Speed.Damp()
}

// Try: bodies(n), triples(n), k
// Expect: broadcast
func Orbit(bs []Body, trail [][3]float64, steps int) {
	for range steps {
		for i := range bs {
			for j := range bs {
				b, other := &bs[i], &bs[j]
				b.pull(other)
			}
		}
		for i := range bs {
			bs[i].move(0.01)
			b := bs[i]
			b.At_X /= 2
			bs[i] = b
			trail[i] = [3]float64{b.At.X, trail[i][0], trail[i][1]}
		}
	}
}

// Try: swarm(n)
// Expect: none
func Flock(bs swarmOf) {
	for _, b := range bs {
		for _, other := range bs {
			if b != other {
				b.pull(other)
			}
		}
	}
	for i := range bs {
		bs[i].Speed.Damp()
		bs[i].Speed.X += bs[i].At_X
	}
}

var sun Body

func Lit(bs []*Body) { bs[0].At_X++; bs[1].At_X = sun.At_X }
