package main

// Try: Weights
func Accumulate(x []float64) {
	addTo(x, 1)
	Weights[0] = 100
	for i := range x {
		x[i] *= 2
	}
}

// Try: Table[:]
// Try: vector(n)
// Expect: none
func Scale(x []float64) {
	for i := range x {
		x[i] /= Table[0]
	}
}

func firstOfTable() float64 { return Table[0] }

// Try: Table[:]
func ScaleThroughHelper(x []float64) {
	for i := range x {
		x[i] /= firstOfTable()
	}
}

// Try: Table[:], vector(4)
func WritesAliasedGlobal(x, y []float64) {
	Table[3] = 50
	for i := range x {
		y[i] = x[i]
	}
}

// Try: settings.Table[:], &settings
func ScaleByField(x []float64, c *config) {
	for i := range x {
		x[i] /= c.Table[0]
	}
}

// Try: vector(n), &settings
func PointerToGlobal(x []float64, c *config) {
	settings.Gain = 7
	for i := range x {
		x[i] *= c.Gain
	}
}

// Try: Grid
func Columns(a [][]float64) float64 {
	for i := 1; i < len(a); i++ {
		for j := range a[i] {
			a[i][j] += a[i-1][j]
		}
	}
	return Grid[3][3]
}

// Try: Weights
func ArgumentAfterHandover(x []float64) float64 {
	addTo(x, 1)
	for range 2 {
		fresh := make([]float64, len(x))
		for i := range x {
			fresh[i] = 2 * x[i]
		}
		x = fresh
	}
	return Weights[3]
}

func WritesSlicedGlobal(x []float64) {
	for i := range x {
		Table[:][i%4] = x[i]
	}
	for i := range x {
		x[i] += Table[0]
	}
}

func CopiesToGlobal(x []float64) {
	copy(Table[:], x)
	for i := range x {
		x[i] += Table[1]
	}
}

func LeavesGlobals(x []float64) {
	addTo(x, 1)
	level, counter = largest(x), len(x)
	Weights[1] = x[1]
	record.name, record.values = "last", []float64{x[0], x[2]}
}

func LeavesGlobalsAfterDefer(x []float64) {
	defer func() { level = x[0] }()
	Weights = append(Weights, x[1])
	addTo(x, 1)
}

func (c *config) grow() { c.Gain *= 2 }

func MethodChangesGlobal(x []float64) {
	settings.grow()
	for i := range x {
		x[i] *= settings.Gain
	}
}

type grower interface{ grow() }

func InterfaceChangesGlobal(x []float64) {
	var g grower = &settings
	g.grow()
	addTo(x, settings.Gain)
}

type archive struct{}

func (archive) keep(v []float64)        { history = append(history, v) }
func (archive) keepFrame(a [][]float64) { frames = append(frames, a) }

func KeptAndChanged(n int) {
	v := make([]float64, n)
	archive{}.keep(v)
	for i := range v {
		v[i] = float64(i)
	}
}

func KeptEachRound(n int) {
	for t := range 3 {
		c := ones(n)
		archive{}.keepFrame(c)
		for i := range n {
			for j := range n {
				c[i][j] = float64(t + i*j)
			}
		}
	}
}

// Try: carved(n + 4)
func ExchangesRows(a [][]float64) {
	a[0], a[2] = a[2], a[0]
	for i := range a {
		for j := range a[i] {
			a[i][j] += float64(i)
		}
	}
}

// Try: carved(n + 4)
func RotatesRows(a [][]float64) {
	first := a[0]
	copy(a, a[1:])
	a[len(a)-1] = first
}

func RowNameInExchanges(a [][]float64) (s float64) {
	row := a[0]
	for k := range 3 {
		a[k], a[k+1] = a[k+1], a[k]
		s += row[0]
	}
	return s
}

func rowAt(a [][]float64, i int) []float64 { return a[i] }

func exchange(a [][]float64) float64 {
	a[0], a[1] = a[1], a[0]
	return 1
}

func RowResultBeforeExchange(a [][]float64) { addScaled(rowAt(a, 0), exchange(a)) }

// Try: Weights[:2]
func Capacity(x []float64) int {
	addTo(x, 1)
	return cap(x)
}

// Try: Weights[:2], Weights[2:]
func AppendsIntoNeighbour(x, y []float64) int {
	addTo(y, 1)
	k := len(append(x, 40))
	addTo(y, 1)
	return k
}

func AppendsInPlace(x []float64) {
	addTo(x, 1)
	_ = append(x[:1], x[2:]...)
	addTo(x, 1)
}

func OverlappingCopies(n int, x []float64) int {
	copy(x[1:], x)
	copy(x, x[2:])
	addTo(x, 1)
	return copy(x[:2], x[n-1:])
}

func ClearsPart(n int, x []float64, a [][]float64) {
	clear(x[1 : n-1])
	clear(a[1])
	copy(a[2][1:], x)
}

func PointerToElement(x []float64) float64 {
	p := &x[1]
	addTo(x, 1)
	*p *= 2
	addTo(x, 1)
	return *p
}

func PointerInNest(x []float64) {
	for i := range x {
		p := &x[i]
		*p += 1
	}
}

func ArrayPointer(x []float64) {
	p := (*[2]float64)(x)
	addTo(x, 1)
	p[1] = p[0]
}

func ArrayCopy(x []float64) float64 {
	kept := [2]float64(x)
	addTo(x, 1)
	return kept[1]
}

func shift(to, from []float64) {
	for i := 1; i < len(to); i++ {
		to[i] = from[i-1]
	}
}

func SameSliceTwice(x []float64)          { shift(x, x) }
func OverlappingParts(n int, x []float64) { shift(x[1:], x[:n-1]) }

func flip(p, q []float64) {
	for range 3 {
		shift(p, q)
		p, q = q, p
	}
}

func HelperSwaps(x, y []float64)      { flip(x, y); addTo(x, 1) }
func HelperSwapsOneSlice(x []float64) { flip(x, x) }

type series []float64

func (s series) halve() {
	for i := range s {
		s[i] /= 2
	}
}

func (p point) norm() float64   { return p.X*p.X + p.Y*p.Y }
func (p *point) move(d float64) { p.X += d }

func MethodOfSlice(x []float64) { addTo(x, 1); series(x).halve(); addTo(x, 1) }

func MethodValueOfSlice(x []float64) {
	halve := series(x).halve
	addTo(x, 1)
	halve()
}

func MethodValueCopies(x []float64) {
	p := point{1, 2}
	norm := p.norm
	p.X = 5
	addTo(x, norm()+p.norm())
}

func MethodOnPointer(x []float64) {
	p := point{1, 2}
	for i := range x {
		p.move(x[i])
		x[i] = p.norm()
	}
}

// Expect: none
func MethodOnValue(x, y []float64) {
	for i := range x {
		p := point{x[i], y[i]}
		p.X++
		x[i] = point.norm(p) + p.norm()
	}
}

func TableChanged(x []float64) {
	w := []float64{1, 2}
	for i := range x {
		w[i%2] += x[i]
		x[i] = w[0]
	}
}

func SharedRow(n int) float64 {
	row := make([]float64, n)
	c := make([][]float64, n)
	for i := range c {
		c[i] = row
	}
	for i := range c {
		c[i][0]++
	}
	return row[0]
}

func RowsOfShadowedCount(n int) [][]float64 {
	{
		c := make([][]float64, n)
		n := n - 1
		for i := 0; i < n; i++ {
			c[i] = make([]float64, 2)
		}
		return c
	}
}

func RowNotYetMade(n int) (total int) {
	c := make([][]float64, n)
	for i := range c {
		c[i] = make([]float64, 3)
		total += len(c[n-1])
	}
	return total
}

func LengthBeforeExchange(n int) (int, int) {
	u, v := zeros(n), zeros(n+1)
	k := len(u)
	u, v = v, u
	return k, len(v)
}

func longer(v []float64) []float64 {
	w := make([]float64, len(v)+1)
	copy(w, v)
	return w
}

func LengthBeforeHandover(x []float64) (int, float64) {
	grown := longer(x)
	k := len(grown)
	x = grown
	return k, x[k-1]
}

func HandoverOfSecondName(x []float64) float64 {
	fresh := make([]float64, len(x))
	other := fresh
	x = other
	addTo(x, 1)
	return fresh[0]
}

// Try: carved(n + 4)
func ReplacesRow(a [][]float64) {
	a[0][0] = 7
	a[0] = make([]float64, len(a))
	a[1] = a[2]
}

// Try: [][]float64{Weights, Weights}
func SeparatesRows(a [][]float64) {
	a[0] = []float64{5, 6, 7, 8}
}

// Try: carved(n + 4), matrix(n+4, n+4)
func ExchangesBetweenArrays(a, b [][]float64) { a[0], b[1] = b[1], a[0] }

// Try: cube(3, 2, n + 1)
func ExchangesPlanes(c [][][]float64) {
	c[0], c[2] = c[2], c[0]
	c[1][0], c[1][1] = c[1][1], c[1][0]
	for i := range c {
		addTo(c[i][0], float64(i))
	}
}

// Try: cube(3, 2, n + 1).slices
func ShortensPlane(c [][][]float64) { c[0], c[1] = c[0][1:], append(c[1], c[0][0]) }

var hooks = []func(){func() { counter += 3 }}

func HookChangesGlobal(x []float64) {
	hooks[0]()
	addTo(x, 1)
}
