package main

import "math"

func DeferChangesResult(x []float64) (s float64) {
	defer func() { s += x[0] }()
	addTo(x, 1)
	return 2
}

func deferring(v []float64) {
	defer addTo(v, v[0])
	addTo(v, 1)
}

func DeferInHelper(x []float64) { addTo(x, 1); deferring(x); addTo(x, 2) }

func Recovers(n int, x []float64) (failed bool) {
	defer func() { failed = recover() != nil }()
	for i := range n + 1 {
		x[i] = 1
	}
	return false
}

func safely(k int) (q int) {
	defer func() {
		if recover() != nil {
			q = -1
		}
	}()
	return 12 / k
}

// Expect: none
func RecoversInHelper(idx []int) {
	for i := range idx {
		idx[i] = safely(idx[i] % 3)
	}
}

func ShadowedResult(x []float64) (s float64) {
	for i := range x {
		s := x[i]
		x[i] = s * s
	}
	if s := 4.0; x[0] > 0 {
		x[1] = s
	}
	return
}

func ShadowedArray(n int, x, y []float64) {
	for i := range n {
		x := y
		x[i] = 3
	}
	{
		n := n / 2
		for n := range n {
			x[n] = 4
		}
	}
}

func ShadowedGlobal(x []float64) {
	level := 3.0
	for i := range x {
		x[i] = level + scaled(x[i])
	}
}

func ShadowedBuiltins(x []float64) {
	max := func(p, q float64) float64 { return p - q }
	m, true := 0.0, false
	for i := range x {
		m = max(m, x[i])
		if true {
			x[i] = 0
		}
	}
	x[0] = m
}

func LabelledBreak(a [][]float64) {
rows:
	for i := range a {
		for j := range a[i] {
			if a[i][j] > 1.9 {
				break rows
			} else if a[i][j] > 1.7 {
				continue rows
			}
			a[i][j] = 0
		}
	}
}

func Goto(x []float64) {
	k := 0
again:
	addTo(x, 1)
	if k++; k < 3 {
		goto again
	}
}

func BreakInSwitch(x []float64, idx []int) {
	for i := range x {
		switch idx[i] % 4 {
		case 0:
			if x[i] > 1.5 {
				break
			}
			x[i] = 0
			fallthrough
		case 1:
			x[i]++
		case 2:
			continue
		}
		x[i] *= 2
	}
}

func BreakInHostSwitch(x []float64) {
	for t := range 4 {
		switch {
		case t == 1:
			break
		default:
			addTo(x, 1)
		}
		if t == 2 {
			continue
		}
		addTo(x, 10)
	}
}

func RangeSeesWrites(x []float64) {
	for i, e := range x[:len(x)-1] {
		x[i+1] += e
	}
}

func RangeCopiesValue(x, y []float64) {
	for i, e := range x {
		x[i] = 0
		e *= 2
		y[i] = e
	}
}

func RangeCopiesGoArray(x []float64) {
	w := [3]float64{1, 2, 3}
	for i, e := range w {
		w[(i+1)%3] = 9
		x[i] = e
	}
}

func RangeCountsOnce(n int, x []float64) int {
	for i := range n {
		n--
		x[i] = float64(n)
	}
	return n
}

func BoundChanges(n int, x []float64) int {
	for i := 0; i < n; i++ {
		n--
		x[i] = float64(n)
	}
	return n
}

func GlobalBoundChanges(x []float64) {
	counter = len(x)
	for i := 0; i < counter; i++ {
		counter--
		addTo(x, 1)
	}
}

func RangeKeyAssigned(x []float64) {
	for i := range x {
		x[i]++
		i /= 2
		x[i] *= 2
	}
}

func RangeLeavesKey(x []float64) (i int, e float64) {
	for i, e = range x {
		x[i] = 2 * e
	}
	return
}

func CounterAfterLoop(n int, x []float64) int {
	var i int
	for i = 1; i < n; i += 3 {
		x[i] = 0
	}
	return i
}

func RangeOverSwapped(x, y []float64) {
	for i, e := range x {
		x, y = y, x
		x[i] = e + 1
	}
}

func RangeOverString(x []float64) {
	for i, r := range "añb" {
		x[i] = float64(r)
	}
}

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
			counter++
		}
	}
}

func RangeOverFunction(n int, x []float64) {
	for i := range upTo(n) {
		x[i] += float64(counter)
	}
}

func EachRoundsVariable(x []float64) {
	var kept []*int
	for i := 0; i < 3; {
		kept = append(kept, &i)
		addTo(x, 1)
		i++
	}
	x[0] = float64(*kept[0])
}

func EachRoundsClosure(x []float64) {
	var later []func()
	for i := 0; i < 3; i++ {
		later = append(later, func() { x[i] = 0 })
		addTo(x, 1)
	}
	later[1]()
}

func EachRoundsZero(x, y []float64) {
	for i := range x {
		var t float64
		var w [2]float64
		if x[i] > 1.5 {
			t, w[i%2] = 1, 2
		}
		y[i] = t + w[0] + 3*w[1]
	}
}

func TwoCounters(n int, x []float64) {
	for i, j := 0, n-1; i < j; i, j = i+1, j-1 {
		x[i], x[j] = x[j], x[i]
	}
}

func GuardedIndex(n int, x, y []float64) {
	for i := range n {
		if i+1 < n && x[i+1] > 1.5 || i > 0 && x[i-1] > 1.5 {
			y[i] = 0
		}
	}
}

func GuardedDivision(n int, x []float64, idx []int) {
	zero := n - len(x)
	for i := range x {
		if idx[i] < 0 {
			x[i] *= float64(n/zero) * 2 * x[0]
		}
	}
	for i := range zero {
		x[i] = float64(n/zero) * 2 * x[i]
	}
}

func Wraps(idx []int) (int, int32, uint8) {
	h, s, b := 1, int32(0), uint8(0)
	for i := range idx {
		h *= 2*idx[i] + 1000003
		s += int32(idx[i]+1) << 29
		b += uint8(100 + i)
		idx[i] = i * 6364136223846793005 >> 7
	}
	return h, s, b
}

// Try: random[[]uint8](250, 200), random[[]uint8](250, 200)
// Report: to is a reduction
func WrapsInArraySum(from, to []uint8) {
	for _, e := range from {
		for t := range 200 {
			to[(int(e)+t)%200] += e
		}
	}
}

func Conversions(x []float64, idx []int) {
	for i := range x {
		k := i - 3
		idx[i] = int(uint8(k)) + int(int8(50*i)) + k/2 + k%3 + k>>1 + k&3 + int(-x[i]*3) + int(uint(k)>>60) + ^k
		x[i] = float64(float32(x[i]) / 3)
	}
}

func NegativeQuotients(n int, x, y []float64) {
	for i := -n + 1; i < n; i++ {
		y[(i+n)/2] += x[i/2+n/2] + x[i%2+1]
	}
}

// Try: math.MaxInt, elementsOf(vector(n))
// Try: 3, vector(n)
// Expect: none
func NoLimit(limit int, x []float64) {
	for i := 0; i < len(x) && i <= limit; i++ {
		x[i] = 0
	}
}

// Try: math.MinInt, elementsOf(vector(n))
// Try: math.MaxInt, elementsOf(vector(n))
func ExtremeGuard(limit int, x []float64) {
	for i := range x {
		if i > limit {
			x[i] = 0
		} else {
			x[i] = float64(min(i, limit) + 1)
		}
	}
}

func HashedGuard(x []float64) {
	state := 1
	for range 5 {
		state = state*6364136223846793005 + 1442695040888963407
		for i := range x {
			if state&3 == 1 || state%3 == 0 {
				x[i]++
			}
		}
	}
}

func bit(v []float64, k int) int { return 1 << k }

func ShiftKeepsType(x []float64) {
	for i := range x {
		x[i] = float64(uint8(bit(x, i%12)) + 1)
	}
}

func Constants(x []float64) {
	const third, big = 1.0 / 3, 1 << 70
	const (
		letter         = 'a' + iota
		small  float32 = 0.1
	)
	r := letter
	r <<= 26
	tenth, three := 0.1, 3
	for i := range x {
		x[i] = x[i]*third*3 + 0.1*3*x[i] + tenth*3 + big/(1<<68) + float64(small) + float64(r) + 1/float64(three) + float64(7/three)
	}
}

func times(v []float64, f float32, d float64) {
	for i := range v {
		v[i] = float64(f*3) + v[i]*(d*3)/7*d
	}
}

func ConstantArguments(x []float64) { times(x, 0.1, 0.1) }

func Products(x, y []float64, a [][]float64) {
	for i := range a {
		for j := range a[i] {
			p := x[i] * y[j]
			a[i][j] = float64(x[i]*y[i]*a[i][j]) + x[i]/3*y[j] - p
		}
	}
}

func oddities(x []float64) {
	for i := range x {
		x[i] = []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), -1}[int(x[i]*100)%5]
	}
}

func OddExtremes(x []float64) (p, q, r, s, t, u float64) {
	oddities(x)
	p, q, r, s, t, u = -1, 1, -1, 1, -1, 1
	for _, e := range x {
		p, q = max(p, e), min(q, e)
		r = math.Max(r, e)
		s = math.Min(s, e)
		if e > t {
			t = e
		}
		if e <= u {
			u = e
		}
	}
	return
}

func SignedZeros(a [][]float64) (p, q, r float64) {
	p, q, r = -1, 1, -1
	for j := range a[0] {
		for i := range a {
			e := math.Copysign(0, a[i][j]-1.5)
			p = max(p, e)
			q = min(e, q)
			if r < e {
				r = e
			}
		}
	}
	return
}

func NearlyReductions(idx []int) (p, q, r, s int, flag bool) {
	for _, k := range idx {
		p = k - p
		q = q*2 + k
		r &^= k
		if s < 10 {
			s += k
		}
		flag = k > 2
	}
	return
}

func LastValueOfEmptyLoop(n int, a [][]float64) float64 {
	t := -1.0
	for i := range n {
		for j := i; j < 2; j++ {
			t = a[i][j]
			a[i][j] = 2 * t
		}
	}
	return t
}

func Strings(x []float64) string {
	s := ""
	for i := range x {
		word := "low"
		if x[i] > 1.5 {
			word = "high"
		}
		x[i], s = float64(len(word)), word
	}
	return s
}

func Channels(x []float64) {
	c := make(chan float64, 1)
	c <- x[0]
	addTo(x, 1)
	addTo(x, <-c)
}

func Maps(x []float64, idx []int) {
	seen := map[int]float64{}
	for i, k := range idx {
		seen[k] += x[i]
	}
	addTo(x, seen[1])
}

func GlobalOnlyInSubscripts(x []float64) {
	next()
	for i := counter; i < len(x); i++ {
		x[i] = x[counter%3]
	}
}
