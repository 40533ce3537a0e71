package main

func at(v []float64, i int) float64 { return v[i] }

func normalise(v []float64) float64 {
	big := 0.0
	for i := range v {
		big = max(big, v[i])
	}
	for i := range v {
		v[i] /= big
	}
	return big
}

func bump(v []float64, i int) float64 {
	v[i]++
	return v[i]
}

func bumpUnlessLarge(v []float64, i int) float64 {
	if v[i] > 1.9 {
		return 0
	}
	v[i]++
	return v[i]
}

func largest(v []float64) (m float64) {
	for _, e := range v {
		m = max(m, e)
	}
	return
}

func addTo(v []float64, d float64) {
	for i := range v {
		v[i] += d
	}
}

func next() int { counter++; return counter % 4 }

func raise(v []float64) float64 {
	level *= 2
	addTo(v, level)
	return level
}

func scaled(e float64) float64 { return e * level }
func count() int               { return counter }

func Order(x []float64) float64 {
	first, big := at(x, 0), normalise(x)
	return first + big
}

func OrderInSum(x []float64) float64              { return at(x, 0) + normalise(x) + at(x, 1) }
func OrderOfResults(x []float64) (p, q float64)   { return at(x, 0), normalise(x) }
func OperandAndCall(x []float64) float64          { return x[0] - normalise(x) }
func OperandInResults(x []float64) (p, q float64) { return x[0], normalise(x) }
func OperandInMax(x []float64) float64            { return max(x[0], 0) + normalise(x) }
func OperandInTest(x []float64) bool              { return (x[0] > 1 && x[1] > 1) == (normalise(x) > 1) }
func OrderOfArguments(x, y []float64)             { addTo(y, at(x, 0)*normalise(x)) }
func ArgumentAndCall(x []float64)                 { addTo(x, x[0]+normalise(x)) }
func PureBeforeWriter(x []float64) float64        { return scaled(3) + raise(x) }
func GlobalBeforeWriter(x []float64) float64      { return level + raise(x) }
func GlobalInResults(x []float64) (p, q float64)  { return level, raise(x) }
func UpdateByCall(x []float64)                    { x[0] += normalise(x) }
func StoreAfterCall(x []float64)                  { x[0] = normalise(x) }
func IndexByCall(x []float64)                     { x[next()] += float64(next()) }
func IndicesByCalls(a [][]float64)                { a[next()][next()] = 5 }
func LengthOfCalledRow(a [][]float64) int         { return len(a[next()]) }
func ShortCircuit(x []float64) bool               { return x[0] > 1.5 && normalise(x) > 0 || normalise(x) > 3 }

// Expect: broadcast
func CallsInTurn(x []float64) float64 { return normalise(x) - 2*normalise(x) + largest(x) }

func OrderInNest(x, y []float64) {
	for i := range x {
		y[i] = at(x, i) * bump(x, i)
	}
}

func OrderInBranch(x, y []float64) {
	for i := range x {
		if x[i] > 1.3 {
			y[i] = at(x, i) * bump(x, i)
		}
	}
}

func OrderOfEarlyReturn(x, y []float64) {
	for i := range x {
		y[i] = at(x, i) - 2*bumpUnlessLarge(x, i) + 3*bump(x, i)
	}
}

func OrderInCondition(x, y []float64) {
	for i := range x {
		if at(x, i) < bump(x, i) {
			y[i] = 0
		}
	}
}

func OrderInLoopTest(x []float64) (rounds int) {
	for at(x, 0)+normalise(x) > 2.1 {
		rounds++
	}
	return
}

func OrderInSwitch(x, y []float64) {
	for i := range x {
		switch at(x, i) - bump(x, i) {
		case 0:
			y[i] = 1
		default:
			y[i] = 2
		}
	}
}

func OrderInDefinition(x, y []float64) {
	for i := range x {
		before, after := x[i], bump(x, i)
		y[i] = before / after
	}
}

func both(v []float64) (float64, float64) { return at(v, 0), normalise(v) }

func OrderInHelpersResults(x []float64) float64 {
	p, q := both(x)
	return p - q
}

func Param(x []float64) float64 {
	h := 1.0
	step := func(dt float64) {
		h /= 2
		for i := range x {
			x[i] += dt
		}
	}
	step(h)
	return x[0]
}

func Result(x []float64) float64 {
	count := 0.0
	sweep := func() float64 {
		for i := range x {
			x[i]++
		}
		count++
		return count
	}
	return sweep() + sweep()
}

func addThrough(v []float64, d float64, p *float64) {
	*p = 9
	addTo(v, d)
}

func ParamOfPointer(x []float64) float64 {
	h := 1.0
	addThrough(x, h, &h)
	return h
}

func addCount(v []float64, k int) {
	counter = 7
	for i := range v {
		v[i] += float64(k)
	}
}

func GlobalThroughHelper(x []float64) { addCount(x, count()) }

func shorten(v []float64) int {
	v = v[:2]
	return len(v)
}

func ReslicedInHelper(x []float64) int {
	var s []float64
	s = append(s, 1, 2, 3)
	addTo(x, 1)
	return shorten(s) + len(s)
}

func ClosureSeesLaterValue(x []float64) {
	k := 1.0
	add := func() { addTo(x, k) }
	k = 3
	add()
	k++
	add()
}

func ClosureSeesCounter(x []float64) {
	var i int
	get := func() float64 { return float64(i) }
	for i = 0; i < len(x); i++ {
		x[i] = get()
	}
	x[0] = get()
}

func ClosureSwaps(x, y []float64) {
	swap := func() { x, y = y, x }
	addTo(x, 1)
	swap()
	addTo(x, 10)
}

func ClosureSwapsUnderArgument(x, y []float64) {
	step := func(from []float64) {
		x, y = y, x
		addTo(from, 1)
	}
	step(x)
	step(x)
	step(x)
}

func addScaled(to []float64, d float64) { addTo(to, 2*d) }

func SwapBetweenArguments(x, y []float64) {
	current := func() []float64 { return x }
	swap := func() float64 { x, y = y, x; return 1 }
	addScaled(current(), swap())
}

func ClosureAfterHandover(x []float64) float64 {
	fresh := make([]float64, len(x))
	first := func() float64 { return fresh[0] }
	addTo(fresh, 5)
	x = fresh
	return first() + x[1]
}

func each(v []float64, f func(float64) float64) {
	for i := range v {
		v[i] = f(v[i])
	}
}

// Expect: none
func HigherOrder(x []float64) {
	gain := 3.0
	each(x, func(e float64) float64 { return gain * e })
}

func HigherOrderWithState(x []float64) float64 {
	sum := 0.0
	each(x, func(e float64) float64 { sum += e; return sum })
	return sum
}

func zeros(n int) []float64 { return make([]float64, n) }

func ones(n int) [][]float64 {
	c := make([][]float64, n)
	for i := range c {
		c[i] = make([]float64, n)
		for j := range c[i] {
			c[i][j] = 1
		}
	}
	return c
}

// Expect: none
func TwoMakers(n int, a [][]float64) {
	u, v, w := ones(n), ones(n), zeros(n)
	for i := range n {
		for j := range n {
			a[i][j] += u[i][j] + v[i][j] + w[i]
		}
	}
}

func TupleAssignment(n int, x []float64) int {
	i := 0
	i, x[i] = 2, 7
	x[0], x[1], x[0] = x[1], x[0], 9
	for k := range n / 2 {
		x[k], x[n-1-k] = x[n-1-k], x[k]
	}
	return i
}

func TupleOfScalars(x, y []float64) (p, q float64) {
	p, q = 1, 2
	for i := range x {
		p, q = q, p+x[i]
		y[i] = p
	}
	return q, p
}

func ShadowingDefinition(n int, x []float64) {
	for i := range n {
		i, k := n-1-i, i
		x[i] = float64(k)
	}
}

func halveFirst[S ~[]float64](v S) float64 { v[0] /= 2; return v[0] }
func doubleFirst(v ...float64) float64     { v[0] *= 2; return v[0] }

func GenericBeforeWriter(x []float64) float64  { return halveFirst(x) + normalise(x) }
func VariadicBeforeWriter(x []float64) float64 { return doubleFirst(x...) + normalise(x) }
