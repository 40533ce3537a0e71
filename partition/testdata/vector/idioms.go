package main

import (
	"math"
	"math/bits"
	"math/cmplx"
)

// Each loop's line ends with what the report says of it.

func stencil(d *data) {
	a, b := d.f[0], d.f[1]
	for i := 1; i < d.n-1; i++ { // 4 iterations
		b[i] = (a[i-1] + a[i] + a[i+1]) / 3
	}
}

type celsius float64

func generic(d *data) {
	d.result = []any{largest(d.f[0][:d.n]), largest[celsius]([]celsius{1, 5, 2, 4, 3}), count(d.f[0][:d.n], 0)}
	negate(d.f[1][:d.n])
}

func largest[T ~float32 | ~float64](values []T) (most T) {
	for _, v := range values { // for float64 the loop is vectorised
		most = max(most, halve(v))
	}
	return most
}

func halve[F ~float32 | ~float64](x F) F { return x / F(2) }

func negate[T float32 | float64](values []T) { // negate is left as it is: its arithmetic on converted constants
	for i := range values {
		values[i] = -T(0) - values[i]*0
	}
}

func count[T comparable](values []T, x T) (n int) {
	for _, v := range values { // the type of v is generic
		if v == x {
			n++
		}
	}
	return n
}

func backwards(d *data) {
	last := 0.0
	for i := d.n; i >= 1; i -= 2 { // 4 iterations
		last = d.f[0][i] * float64(i)
		d.f[1][d.n-i] += last
	}
	d.result = []any{last}
}

func periodic(d *data) {
	u, v, n := d.f[0], d.f[1], d.n
	for i := range n { // 4 iterations
		left, right := ((i-1)%n+n)%n, (i+1+d.k)%n
		v[i] = u[left] - u[right]
	}
}

func singles(d *data) {
	x, y := d.s[0][:d.n], d.s[1]
	for i, v := range x { // 8 iterations
		y[i] = float32(math.Sqrt(float64(v))) * y[i]
	}
}

func elementary(d *data) {
	for i := range d.n { // 4 iterations
		x := d.f[0][i]
		d.f[1][i], d.f[2][i], d.z[0][i] = math.Exp(x), math.Log(x), complex(math.Exp(100*x), math.Log(x*1e-306))
	}
	for i := range d.n { // 4 iterations
		d.z[1][i] = complex(math.Sin(d.f[0][i]), math.Cos(d.f[0][i]*1e4))
	}
}

func norms(d *data) {
	worst, highest, where, count, any := 0.0, math.Inf(-1), -1, 0, false
	for i := range d.n { // 4 iterations at a time$
		if e := math.Abs(d.f[0][i] - d.f[1][i]); e > worst {
			worst = e
		}
		if d.f[0][i] < 0 {
			count++
			any = true
		}
	}
	for i := range d.n { // one by one for highest and where
		d.f[2][i] = math.Sqrt(d.f[0][i])
		if d.f[1][i] > highest {
			highest, where = d.f[1][i], i
		}
	}
	d.result = []interface{}{worst, highest, where, count, any}
}

func sums(d *data) {
	dot, energy := 0.0, 0.0
	for i := range d.n { // not vectorised: the last bits of dot .* --reassociate
		dot += d.f[0][i] * d.f[1][i]
	}
	for i := range d.n { // the terms of energy in order
		energy += 1 / math.Sqrt(d.f[0][i])
	}
	y := d.f[2]
	for i := range d.n { // the terms of y\[d.k\] in order
		d.f[1][i] += d.f[0][i] * y[7]
		y[d.k] += d.f[0][i]
	}
	d.result = []any{dot, energy}
}

func search(d *data) {
	at, last := -1, 0.0
	for i := range d.n { // 4 iterations
		if d.f[0][i] > 150 {
			at = i
			break
		}
		if last = d.f[0][i]; last < -200 {
			panic("too low")
		}
		d.f[1][i] = last
	}
	d.result = []any{at, last}
}

func limited(a, b float64) (slope float64) {
	switch {
	case a*b <= 0:
		return 0
	case math.Abs(a) < math.Abs(b):
		return a
	}
	slope = b
	return
}

type grid struct {
	nx int
	u  []float64
}

func (g *grid) at(i, j int) int { return j*g.nx + i }

func (p *particle) move(dt float64) { p.x += dt * p.y }

func calls(d *data) {
	g, out := &grid{d.n + 2, d.f[0]}, d.f[1]
	for i := 1; i <= d.n; i++ { // 4 iterations
		out[i] = limited(g.u[g.at(i, 1)]-g.u[g.at(i-1, 1)], g.u[g.at(i, 0)]) * math.Pow(2, float64(d.k))
	}
}

func (g *grid) row(j int) []float64 { return g.u[j*g.nx : (j+1)*g.nx] }

type burgers struct{}

func (burgers) flux(u float64) float64 { return u * u / 2 }

func rows(d *data) {
	g, law := &grid{d.n, d.f[0]}, burgers{}
	for i := range d.n { // 4 iterations
		d.f[1][2:][i] = law.flux(g.row(d.k)[i]) - g.row(1)[i]
	}
}

func structs(d *data) {
	ps := d.p[0][:d.n]
	for i := range ps { // 4 iterations
		if !ps[i].alive {
			continue
		}
		p := &ps[i]
		p.move(d.p[1][2].x)
		p.alive, p.mass = p.x > 0, p.mass*d.p[1][i].mass
	}
	var total [3]float64
	for j, v := range d.v[0][:d.n] { // 4 iterations
		r2 := 1e-6
		for k := range 3 {
			r2 += v[k] * d.v[1][j][k]
		}
		for k := range total {
			total[k] += v[k] / (r2 * math.Sqrt(r2))
		}
	}
	d.result = []any{total}
}

func complexes(d *data) {
	w := cmplx.Exp(complex(0, float64(d.k)))
	for i := range d.n { // 4 iterations
		d.z[0][i] = cmplx.Conj(d.z[1][i])*w + d.z[0][i]/d.z[2][i]
		d.c[0][i] *= d.c[1][i]
	}
}

func aliases(d *data) {
	bound, scale := &d.i[0][d.k], &d.f[1][d.k+3]
	*bound = d.n
	for i := 0; i < *bound; i++ { // 4 iterations
		d.i[0][i] = 3
	}
	for i := range d.n { // 4 iterations
		d.f[0][i] *= *scale
	}
	total := 0
	p := &total
	for i := range d.n { // 4 iterations
		total += d.i[1][i] ^ *p
	}
	d.result = []any{total}
}

func localArrays(d *data) {
	var buffer [40]float64
	copy(buffer[:], d.f[0])
	table, sums, n := buffer, struct{ of [5]int }{}, min(d.n, 40)
	for i := range n { // 4 iterations
		table[i] = table[2] + d.f[1][i]
	}
	for i := range d.n { // 4 iterations
		sums.of[d.k] += d.i[0][i]
		d.i[1][i] = sums.of[1]
	}
	d.result = []any{table, sums}
}

func readOnTheWayOut(d *data) {
	var previous float64
	for i := range d.n { // 4 iterations
		if d.f[0][i] > 100 {
			panic(previous)
		}
		previous = d.f[0][i]
		d.f[1][i] = math.Sqrt(previous)
	}
}

func outerCounters(d *data) {
	var i int
	defer func() { d.result = append(d.result, i) }()
	for i = 1; i < d.n; i++ { // 4 iterations
		if d.f[0][i] > 150 {
			break
		}
		d.f[1][i] = float64(i)
	}
	for d.result = []any{i}; i > d.n; { // not vectorised
		i--
	}
	for ; i >= 2; i -= 2 { // 4 iterations
		d.f[2][i] += d.f[0][i]
	}
	j := 0
	p := &j
	for j = 0; j < d.n; j++ { // not vectorised: its counter j has other names
		d.i[0][j] = *p
	}
}

func weighted(x float64, weights []float64) float64 { return x * float64(len(weights)+1) }

var _ = bits.Len

// None of these may keep the copy from compiling.
func oddities(d *data) {
	for i := range d.n {
		d.f[0][i] = weighted(d.f[1][i], nil)
	}
	type padded struct {
		x float64
		_ [2]int32
	}
	list, bits := make([]padded, d.n), padded{x: 2}
	for i := range list {
		list[i] = bits
	}
	for i := range d.n {
		d.f[0][i] += bits.x * d.f[1][(i+1)%d.n-i]
	}
	for i := range d.n { // not vectorised: the value of widest is not known
		d.f[0][i] *= widest
	}
	for k := range numbers() {
		var i int
		for i = k; i < 3; i++ {
			d.f[0][i]++
		}
	}
}

// The test edits these once the copy is written.
const rate, turn, reach = 0.5, 1i, 2

type pair struct{ x, y float64 }

func edited(d *data) {
	pairs := make([]pair, d.n)
	for i := range pairs { // 4 iterations
		pairs[i].y = d.f[0][i]
	}
	for i := range d.n { // 4 iterations
		d.f[0][i] *= rate
	}
	for i := range d.n { // 4 iterations
		d.z[0][i] *= turn
	}
	for i := 0; i < d.n; i += reach { // 4 iterations
		d.f[1][i]++
	}
	d.result = []any{pairs}
}

func obstacles(d *data) {
	a, b := d.f[0], d.f[1]
	for i := 1; i < d.n; i++ { // not vectorised: a\[i-1\] is the a\[i\] of an earlier iteration
		a[i] = a[i-1] + b[i]
	}
	for i := 4; i < d.n; i++ { // 4 iterations
		a[i] = a[i-4] + a[i+1]
	}
	s := 0.0
	for i := range d.n { // not vectorised: each iteration needs s from the one before
		s += b[i]
		a[i] = s
	}
	for i := range d.n { // not vectorised: the subscript of b\[.*\] is not affine in i
		a[i] = b[d.b[0][i]%8]
	}
	for i := range d.n { // not vectorised: math.Tan has no vector form
		a[i] = math.Tan(b[i])
	}
	for i := 0; i < d.n; i++ { // not vectorised: it assigns its counter
		a[i], i = 1, i+1
	}
}
