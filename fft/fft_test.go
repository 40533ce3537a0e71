package fft

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/cores"
	"github.com/trine-hpc/trine/internal/base/index"
	inner "github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// A grid is a whole column-major array.
type grid struct {
	shape  []int
	values []complex128
}

func (g grid) offset(at []int) (offset int) {
	for k, i := range slices.Backward(at) {
		offset = offset*g.shape[k] + i
	}
	return offset
}

// along applies a matrix of so many rows to each line of an axis.
func (g grid) along(axis, rows int, entry func(k, j int) complex128) grid {
	out, n, inner := grid{shape: slices.Clone(g.shape)}, g.shape[axis], index.Product(g.shape[:axis])
	out.shape[axis] = rows
	out.values = make([]complex128, index.Product(out.shape))
	for k := range rows {
		for j := range n {
			for e, outer := entry(k, j), 0; outer < index.Product(g.shape[axis+1:]); outer++ {
				for i := range inner {
					out.values[(outer*rows+k)*inner+i] += e * g.values[(outer*n+j)*inner+i]
				}
			}
		}
	}
	return out
}

func root(sign float64, k, j, n int) complex128 {
	return cmplx.Rect(1, sign*2*math.Pi*float64(k*j%n)/float64(n))
}

// symmetricEntry is an entry of a cosine or sine transform's matrix, and the period that goes with it.
func symmetricEntry(sine bool, kind, k, j, n int) (entry complex128, period int) {
	wave, weight, shift, x, f := math.Cos, 2.0, 0.0, float64(j), float64(k)
	if period = 2 * n; sine {
		wave, shift = math.Sin, 1
	}
	switch kind {
	case 1:
		x, f, period = x+shift, f+shift, 2*(n-1+2*int(shift))
	case 2:
		x, f = x+0.5, f+shift
	case 3:
		x, f = x+shift, f+0.5
	case 4:
		x, f = x+0.5, f+0.5
	}
	if !sine && (kind == 1 && (j == 0 || j == n-1) || kind == 3 && j == 0) || sine && kind == 3 && j == n-1 {
		weight = 1
	}
	return complex(weight*wave(2*math.Pi*x*f/float64(period)), 0), period
}

func narrow[T Number](z complex128) (x T) {
	switch p := any(&x).(type) {
	case *float32:
		*p = float32(real(z))
	case *float64:
		*p = real(z)
	case *complex64:
		*p = complex64(z)
	case *complex128:
		*p = z
	}
	return x
}

func widen[T Number](x T) complex128 {
	switch x := any(x).(type) {
	case float32:
		return complex(float64(x), 0)
	case float64:
		return complex(x, 0)
	case complex64:
		return complex128(x)
	}
	return any(x).(complex128)
}

// A trial is one random case, the same on all ranks.
type trial struct {
	*testing.T
	*rand.Rand
	team        *runtime.Team
	shape, axes []int
	options     []Option
}

func random[T Number](t *trial, shape []int) grid {
	g := grid{shape, make([]complex128, index.Product(shape))}
	for i := range g.values {
		g.values[i] = widen(narrow[T](complex(t.NormFloat64(), t.NormFloat64())))
	}
	return g
}

// place returns an array or a section in any mapping.
func place[T Number](t *trial, shape []int) *runtime.Array[T] {
	switch t.IntN(4) {
	case 0:
		larger, fixed := oracle.Around(t.Rand, shape)
		whole := runtime.Must(runtime.NewArray[T](t.team, oracle.Random(t.Rand, t.team.Size(), larger).Mapping, larger...))
		return runtime.Must(whole.Section(oracle.RandomSection(t.Rand, larger, fixed, shape).Ranges...))
	case 1:
		return runtime.Must(runtime.NewArray[T](t.team, oracle.Random(t.Rand, t.team.Size(), shape).Mapping, shape...))
	}
	formats := slices.Repeat([]layout.Format{layout.Whole}, len(shape))
	formats[t.IntN(len(shape))], formats[t.IntN(len(shape))] = layout.Block, layout.Block
	return runtime.Must(runtime.NewArray[T](t.team, layout.Dist(formats...).Ordered(layout.Order(t.IntN(2))), shape...))
}

// each visits the elements that this rank holds.
func each[T Number](a *runtime.Array[T], visit func(local, global []int)) {
	part, at := a.Part(), make([]int, a.Layout().Axes())
	if part.Size() == 0 {
		return
	}
	for local := range oracle.Indices(part.Shape()) {
		for k, i := range local {
			at[k] = part.Indices(k).Global(i)
		}
		visit(local, at)
	}
}

func set[T Number](a *runtime.Array[T], g grid) *runtime.Array[T] {
	v := a.Local()
	each(a, func(local, at []int) { v.Set(narrow[T](g.values[g.offset(at)]), local...) })
	return a
}

func expect[T Number](t *trial, a *runtime.Array[T], want grid, factor float64, what string) {
	v, largest, worst := a.Local(), 0.0, 0.0
	for _, z := range want.values {
		largest = max(largest, cmplx.Abs(z)*factor)
	}
	each(a, func(local, at []int) {
		worst = max(worst, cmplx.Abs(widen(v.At(local...))-widen(narrow[T](want.values[want.offset(at)]*complex(factor, 0)))))
	})
	tolerance := 1e-12
	if isSingle[T]() {
		tolerance = 1e-5
	}
	assert.True(t, worst <= tolerance*largest, "%s of axes %v into %v is off by %g of %g", what, t.axes, a, worst, largest)
}

// apply runs a transform between random arrays, or within one.
func apply[D, S Number](t *trial, transform func(*runtime.Array[D], *runtime.Array[S], ...Option) error, in, want grid, factor float64, name string) {
	src, dst := set(place[S](t, in.shape), in), place[D](t, want.shape)
	same, alike := any(src).(*runtime.Array[D])
	switch overlap := t.IntN(6); {
	case alike && overlap == 0:
		dst = same
	case alike && overlap == 1:
		reversed := make([]layout.Range, len(in.shape))
		k := t.IntN(len(reversed))
		reversed[k] = layout.Span(in.shape[k]-1, -1, -1)
		dst = runtime.Must(same.Section(reversed...))
	default:
		defer expect(t, src, in, 1, "the source")
	}
	require.NoError(t, transform(dst, src, t.options...))
	expect(t, dst, want, factor, fmt.Sprintf("%s from %v", name, src))
}

// scaled picks a scaling, and returns the two directions' factors.
func (t *trial) scaled(points float64, kinds int) (forward, inverse float64) {
	k := t.IntN(kinds)
	t.options = append(t.options, []Option{{}, Unscaled, ScaleForward, Orthonormal}[k])
	return []float64{1, 1, 1 / points, 1 / math.Sqrt(points)}[k], []float64{1 / points, 1, 1, 1 / math.Sqrt(points)}[k]
}

func fourier[C Complex, R Real](t *trial) {
	points, halved := 1.0, t.axes[t.IntN(len(t.axes))]
	for _, k := range t.axes {
		points *= float64(t.shape[k])
	}
	forward, inverse := t.scaled(points, 4)
	plain := func(g grid, sign float64, except int) grid {
		for _, axis := range t.axes {
			if n := t.shape[axis]; axis != except {
				g = g.along(axis, n, func(k, j int) complex128 { return root(sign, k, j, n) })
			}
		}
		return g
	}
	n, half := t.shape[halved], slices.Clone(t.shape)
	half[halved] = min(n, n/2+1)
	switch t.IntN(4) {
	case 0:
		x := random[C](t, t.shape)
		apply(t, Forward[C], x, plain(x, -1, none), forward, "Forward")
	case 1:
		x := random[C](t, t.shape)
		apply(t, Inverse[C], x, plain(x, 1, none), inverse, "Inverse")
	case 2:
		x := random[R](t, t.shape)
		want := plain(x.along(halved, half[halved], func(k, j int) complex128 { return root(-1, k, j, n) }), -1, halved)
		apply(t, ForwardReal[C, R], x, want, forward, "ForwardReal")
		field := set(place[R](t, t.shape), x)
		spectrum := runtime.Must(NewHalfSpectrum[C](field, halved, t.options[0]))
		require.NoError(t, ForwardReal(spectrum, field, t.options...))
		expect(t, spectrum, want, forward, "the cheapest spectrum")
	case 3:
		x := random[C](t, half)
		apply(t, InverseReal[R, C], x, plain(x, 1, halved).along(halved, n, func(j, k int) complex128 {
			if k == 0 || 2*k == n {
				return root(1, k, j, n)
			}
			return 2 * root(1, k, j, n)
		}), inverse, "InverseReal")
	}
}

func cosines[T Number](t *trial) {
	sine, kind, x := t.IntN(2) == 0, 1+t.IntN(4), random[T](t, t.shape)
	want, points := x, 1.0
	for _, axis := range t.axes {
		sine = sine || kind == 1 && t.shape[axis] == 1
	}
	for _, axis := range t.axes {
		n := t.shape[axis]
		want = want.along(axis, n, func(k, j int) complex128 {
			entry, _ := symmetricEntry(sine, kind, k, j, n)
			return entry
		})
		_, period := symmetricEntry(sine, kind, 0, 0, n)
		points *= float64(period)
	}
	forward, inverse := t.scaled(points, 3)
	there, back := Cosine[T], InverseCosine[T]
	if sine {
		there, back = Sine[T], InverseSine[T]
	}
	name := fmt.Sprint("type ", kind, ", sine ", sine)
	apply(t, func(dst, src *runtime.Array[T], o ...Option) error { return there(dst, src, kind, o...) }, x, want, forward, name)
	apply(t, func(dst, src *runtime.Array[T], o ...Option) error { return back(dst, src, kind, o...) }, want, x, inverse*points, "the inverse of "+name)
}

func TestTransforms(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		sameBits(t, team)
		mistakes(t, team)
		leastFolded, leastSide, workerBytes = 4, 2, 1<<10
		for seed := range 150 {
			c := &trial{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), uint64(team.Size()))), team: team}
			for len(c.shape) == 0 || slices.Max(c.shape) > 200 {
				c.shape = oracle.Shape(c.Rand, 2000)
			}
			if c.IntN(4) == 0 { // long enough for tiles, and for lines that are not batched
				c.shape = [][]int{{67, 40}, {36, 80}, {128, 32}, {34, 3, 66}, {17, 18, 19}, {360}}[c.IntN(6)]
			}
			c.axes, c.options = c.Perm(len(c.shape)), []Option{{}}
			if c.IntN(2) == 0 {
				c.axes = c.axes[:1+c.IntN(len(c.axes))]
				c.options[0] = Axes(c.axes...)
			}
			// Small arrays take each path of the large ones.
			shm.MinBytes, planeElements, streamBytes = []int{1, 1, 1 << 15}[c.IntN(3)], c.IntN(2)<<19, c.IntN(2)<<23
			byMessages = func(*inner.Team) bool { return seed%3 == 0 }
			cores.Set(1 + c.IntN(2))
			[]func(*trial){
				fourier[complex128, float64], fourier[complex128, float64], fourier[complex128, float64], fourier[complex128, float64], fourier[complex64, float32],
				fourier[complex64, float32], cosines[float64], cosines[float32], cosines[complex128],
			}[c.IntN(9)](c)
			require.False(t, t.Failed(), "seed %d", seed)
		}
	})
}

// sameBits compares slabs with one rank, before and after timed plans.
func sameBits(t *testing.T, team *runtime.Team) {
	var first []complex128
	for _, m := range []layout.Mapping{layout.Dist(layout.Whole, layout.Whole, layout.Block), layout.Dist(layout.Whole, layout.Whole, layout.Block).On(0).Shadow(1, 1, 1)} {
		x := runtime.Must(global.FromFunc(team, m, []int{48, 5, 12}, func(i []int) float64 { return math.Sin(float64(i[0]*i[0] + 7*i[1] + 31*i[2])) }))
		spectrum := runtime.Must(NewHalfSpectrum[complex128](x, 0))
		all := runtime.Must(runtime.NewArray[complex128](team, layout.Replicated, spectrum.Shape()...))
		require.NoError(t, ForwardReal(spectrum, x))
		require.NoError(t, global.Copy(all, spectrum))
		if first == nil {
			first = all.Local().Data()
		}
		assert.Equal(t, first, all.Local().Data())
		require.NoError(t, ForwardReal(spectrum, x, Measure))
		assert.InDelta(t, real(first[1]), real(runtime.Must(global.Get(spectrum, 1, 0, 0))), 1e-10)
	}
}

func mistakes(t *testing.T, team *runtime.Team) {
	m := layout.Dist(layout.Whole, layout.Block)
	x, z := runtime.Must(runtime.NewArray[float64](team, m, 8, 6)), runtime.Must(runtime.NewArray[complex128](team, m, 8, 6))
	thin := runtime.Must(x.Section(layout.Span(0, 1, 1), layout.All))
	_, untransformed := NewHalfSpectrum[complex128](x, 0, Axes(1))
	_, mixed := NewHalfSpectrum[complex64](x, 0)
	for want, err := range map[string]error{
		"fft.ForwardReal: the spectrum has shape 8x6; for a real array of 8x6 it must be 5x6 or 8x4": ForwardReal(z, x),
		"dst has shape 1x6 and src 8x6":                 Sine(thin, x, 1),
		"there is no axis 2; the array has 2 axes":      Forward(z, z, Axes(2)),
		"axis 1 is given twice":                         Forward(z, z, Axes(1, 1)),
		"there is no axis to transform":                 Forward(z, z, Axes()),
		"there is no type 5":                            Cosine(x, x, 5),
		"a cosine transform of type 1 needs two":        Cosine(thin, thin, 1),
		"it does not take the option Orthonormal":       Cosine(x, x, 2, Orthonormal),
		"Orthonormal repeats or contradicts an earlier": Forward(z, z, Unscaled, Orthonormal),
		"src: the array is nil":                         Inverse(z, nil),
		"dst: the array is nil":                         Inverse(nil, z),
		"axis 0 is not transformed":                     untransformed,
		"complex64 and float64 differ in precision":     mixed,
	} {
		assert.ErrorContains(t, err, want)
	}
	if team.Size() > 1 {
		assert.ErrorContains(t, Cosine(x, x, 1+min(team.Rank(), 1)), "the ranks disagree")
	}
}

func TestManyRanksDivideTheWork(t *testing.T) {
	slabs, pencils := layout.Dist(layout.Whole, layout.Whole, layout.Block), layout.Dist(layout.Whole, layout.Block, layout.Block)
	for _, c := range []struct {
		mapping       layout.Mapping
		ranks, stages int
		spectrum      string
	}{
		{slabs, 4, 2, "(*,BLOCK,*) ONTO (4) ROW_MAJOR"},
		{pencils, 16, 2, ""},
		{pencils, 1024, 3, "(BLOCK,BLOCK,*) ONTO (32,32) ROW_MAJOR"},
		{slabs, 1024, 3, ""},
		{slabs, 1021, 3, ""},
		{layout.Serial, 8, 2, ""},
	} {
		field := runtime.Must(layout.New(c.mapping, c.ranks, 64, 64, 64))
		j := job{axes: [layout.MaxAxes]bool{true, true, true}, halved: none}
		stages := j.stages(field, nil, j.order(field), false)
		assert.Len(t, stages, c.stages, "%v", field)
		for _, s := range stages {
			assert.LessOrEqual(t, largestPart(s.from), 1.3*float64(field.Size()/c.ranks), "%v", s.from)
		}
		if c.spectrum != "" {
			assert.Equal(t, c.spectrum, j.cheapest(field).Mapping().String())
		}
	}
}

func TestWavenumbers(t *testing.T) {
	assert.Equal(t, []float64{0, 1, -2, -1}, Wavenumbers(4))
	assert.Equal(t, []float64{0, 1, 2, -2, -1}, Wavenumbers(5))
	assert.Empty(t, Wavenumbers(0))
}
