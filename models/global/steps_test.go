package global_test

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// Each step of a random program does one operation to the arrays, and to their models.

func (p *program) flag(name string, option global.Option) (bool, global.Option) {
	if p.oneIn(2) {
		return false, global.Option{}
	}
	p.note("%s", name)
	return true, option
}

// axis returns the usual shape, or another if that has no axes, and one of its axes.
func (p *program) axis() (shape []int, axis int) {
	if shape = p.shape; len(shape) == 0 {
		shape = []int{p.IntN(4)}
	}
	axis = p.IntN(len(shape))
	p.note("axis %d", axis)
	return shape, axis
}

func (p *program) along() (shape []int, axis int, option global.Option) {
	if p.oneIn(3) {
		return p.shape, noAxis, global.Option{}
	}
	shape, axis = p.axis()
	return shape, axis, global.Along(axis)
}

// refactored returns another shape of the same size.
func (p *program) refactored(shape []int) []int {
	other := slices.Repeat([]int{1}, 1+p.IntN(4))
	for _, n := range shape {
		if f := 2 + p.IntN(3); n%f == 0 {
			n /= f
			other[p.IntN(len(other))] *= f
		}
		other[p.IntN(len(other))] *= n
	}
	return other
}

func agrees[T runtime.Element](p *program, got, want T) {
	if !identical(got, want) {
		p.fail("the result is %v, want %v", got, want)
	}
}

func anOperator[T runtime.Element](p *program, operators []operator[T]) operator[T] {
	o := oneOf(p, operators...)
	p.note("%s", o.name)
	return o
}

func copyStep[T runtime.Element](p *program) {
	shapes := [2][]int{p.shape, p.shape}
	if len(p.shape) < 7 && p.oneIn(3) {
		shapes[p.IntN(2)] = slices.Insert(slices.Clone(p.shape), p.IntN(len(p.shape)+1), 1)
	}
	dst, src, mask := pick[T](p, shapes[0]), pick[T](p, shapes[1]), p.mask(shapes[0])
	p.ok(global.Copy(dst.Array, src.Array, mask.option()))
	dst.expect(src.values(), mask.flags(len(dst.at)))
}

func fillStep[T runtime.Element](p *program) {
	dst, mask, x := pick[T](p, p.shape), p.mask(p.shape), extreme[T](p)
	p.ok(global.Fill(dst.Array, x, mask.option()))
	dst.expect(slices.Repeat([]T{x}, len(dst.at)), mask.flags(len(dst.at)))
}

func mapStep[T runtime.Element](p *program) {
	dst, src, mask := pick[bool](p, p.shape), pick[T](p, p.shape), p.mask(p.shape)
	x, zero := src.values(), fromInt[T](0)
	p.ok(global.Map(dst.Array, src.Array, func(x T) bool { return x == zero }, mask.option()))
	dst.expect(tabulate(len(x), func(i int) bool { return x[i] == zero }), mask.flags(len(x)))
}

func zipStep[T runtime.Element](p *program) {
	dst, a, b, mask := pick[T](p, p.shape), pick[T](p, p.shape), pick[int64](p, p.shape), p.mask(p.shape)
	x, y := a.values(), b.values()
	f := func(x T, y int64) T { return [2]T{x, fromInt[T](int(y / 2))}[y&1] }
	p.ok(global.Zip(dst.Array, a.Array, b.Array, f, mask.option()))
	dst.expect(tabulate(len(x), func(i int) T { return f(x[i], y[i]) }), mask.flags(len(x)))
}

func forAllStep[T runtime.Element](p *program) {
	dst, src, mask := pick[T](p, p.shape), pick[T](p, p.shape), p.mask(p.shape)
	f := func(old, x T, position int) T { return [3]T{old, x, fromInt[T](position)}[position%3] }
	p.ok(global.ForAll(dst.Array, func(out []T, r *global.Run) {
		indices, index := tabulate(len(p.shape), r.Indices), make([]int, len(p.shape))
		for i, x := range global.Read(r, src.Array) {
			for k := range index {
				index[k] = indices[k][i]
			}
			out[i] = f(out[i], x, positionIn(p.shape, index))
		}
	}, global.Using(src.Array), mask.option()))
	old, x := dst.values(), src.values()
	dst.expect(tabulate(len(x), func(i int) T { return f(old[i], x[i], i) }), mask.flags(len(x)))
}

// reduceLine returns the reduction of a line, and the first index that has that value, or -1.
func reduceLine[T runtime.Element](o operator[T], x []T, mask []bool, line []int) (T, int) {
	result := o.fold(choose(x, selected(line, mask)))
	return result, slices.IndexFunc(line, func(at int) bool { return mask[at] && (x[at] == result || isNaN(x[at]) && isNaN(result)) })
}

func reduceStep[T runtime.Element](p *program, operators []operator[T]) {
	o, a, mask := anOperator(p, operators), pick[T](p, p.shape), p.mask(p.shape)
	x := a.draw(p, o.tame).values()
	want, first := reduceLine(o, x, mask.flags(len(x)), linesOf(p.shape, noAxis)[0])
	agrees(p, runtime.Must(global.Reduce(a.Array, o.op, mask.option())), want)
	index := runtime.Must(global.Locate(a.Array, o.op, mask.option()))
	if (index == nil) != (first < 0) || first >= 0 && !slices.Equal(index, indexIn(p.shape, first)) {
		p.fail("Locate gives %v, want position %d", index, first)
	}
}

func reduceAlongStep[T runtime.Element](p *program, operators []operator[T]) {
	shape, axis := p.axis()
	o, src, mask := anOperator(p, operators), pick[T](p, shape), p.mask(shape)
	dst, places := pick[T](p, without(shape, axis)), pick[int64](p, without(shape, axis))
	x := src.draw(p, o.tame).values()
	flags, results, firsts := mask.flags(len(x)), []T{}, []int64{}
	for _, line := range linesOf(shape, axis) {
		result, first := reduceLine(o, x, flags, line)
		results, firsts = append(results, result), append(firsts, int64(first))
	}
	if p.oneIn(2) {
		p.ok(global.ReduceAlong(dst.Array, src.Array, axis, o.op, mask.option()))
		dst.expect(results, nil)
	} else {
		p.note("LocateAlong")
		p.ok(global.LocateAlong(places.Array, src.Array, axis, o.op, mask.option()))
		places.expect(firsts, nil)
	}
}

func countStep(p *program) {
	a := pick[bool](p, p.shape)
	agrees(p, int64(runtime.Must(global.Count(a.Array))), int64(len(selected(linesOf(p.shape, noAxis)[0], a.values()))))
}

func scanStep[T runtime.Element](p *program, operators []operator[T]) {
	shape, axis, along := p.along()
	o, dst, src, mask := anOperator(p, operators), pick[T](p, shape), pick[T](p, shape), p.mask(shape)
	exclusive, exclusively := p.flag("Exclusive", global.Exclusive)
	backward, backwards := p.flag("Backward", global.Backward)
	segments := pick[bool](p, shape)
	segmented, bySegments := p.flag("Segments", global.Segments(segments.Array))
	x := src.draw(p, o.tame).values()
	p.ok(global.Scan(dst.Array, src.Array, o.op, along, exclusively, backwards, bySegments, mask.option()))
	want, flags, segment := make([]T, len(x)), mask.flags(len(x)), segments.values()
	for _, line := range linesOf(shape, axis) {
		if backward {
			slices.Reverse(line)
		}
		var terms []T
		for i, at := range line {
			if segmented && i > 0 && segment[at] != segment[line[i-1]] {
				terms = terms[:0]
			}
			if want[at] = o.fold(terms); flags[at] {
				terms = append(terms[:0], o.fold(append(terms, x[at])))
			}
			if !exclusive {
				want[at] = o.fold(terms)
			}
		}
	}
	dst.expect(want, nil)
}

func shiftStep[T runtime.Element](p *program) {
	shape, axis := p.axis()
	n := shape[axis]
	amount := func(p *program) int64 {
		if p.oneIn(4) {
			return oneOf[int64](p, math.MinInt64, math.MinInt64+1, math.MaxInt64, math.MaxInt64-1, 0)
		}
		return int64(p.IntN(2*n+5) - n - 2)
	}
	dst, src, edges := pick[T](p, shape), pick[T](p, shape), pick[T](p, without(shape, axis))
	amounts, shift, boundary := pick[int64](p, edges.shape).draw(p, amount), amount(p), extreme[T](p)
	ownShifts, shifts := p.flag("Shifts", global.Shifts(amounts.Array))
	ownEdges, boundaries := p.flag("Boundaries", global.Boundaries(edges.Array))
	circular := p.oneIn(2)
	if p.note("by %d, circular %v", shift, circular); circular {
		p.ok(global.CShift(dst.Array, src.Array, axis, int(shift), shifts))
	} else {
		p.ok(global.EOShift(dst.Array, src.Array, axis, int(shift), boundary, shifts, boundaries))
	}
	x, own, edge, want := src.values(), amounts.values(), edges.values(), make([]T, len(src.at))
	for j, line := range linesOf(shape, axis) {
		by := big.NewInt(shift)
		if ownShifts {
			by.Add(by, big.NewInt(own[j]))
		}
		if ownEdges {
			boundary = edge[j]
		}
		near, rest := by.CmpAbs(big.NewInt(int64(n))) < 0, int(new(big.Int).Mod(by, big.NewInt(int64(max(n, 1)))).Int64())
		for i, at := range line {
			if from := i + int(by.Int64()); circular || near && from >= 0 && from < n {
				want[at] = x[line[(i+rest)%n]]
			} else {
				want[at] = boundary
			}
		}
	}
	dst.expect(want, nil)
}

func spreadStep[T runtime.Element](p *program) {
	shape, axis := p.axis()
	dst, src := pick[T](p, shape), pick[T](p, without(shape, axis))
	p.ok(global.Spread(dst.Array, src.Array, axis))
	x, want := src.values(), make([]T, len(dst.at))
	for j, line := range linesOf(shape, axis) {
		for _, at := range line {
			want[at] = x[j]
		}
	}
	dst.expect(want, nil)
}

// inOrder returns the positions of a shape's elements, with axes[0] varying fastest.
func inOrder(shape, axes []int) (positions []int) {
	index := make([]int, len(shape))
	for turned := range oracle.Indices(choose(shape, axes)) {
		for k, axis := range axes {
			index[axis] = turned[k]
		}
		positions = append(positions, positionIn(shape, index))
	}
	return positions
}

func reshapeStep[T runtime.Element](p *program) {
	shapes := [2][]int{p.shape, p.shape}
	padding := pick[T](p, oneOf(p, []int{}, []int{1}, []int{2, 3}, []int{11}))
	padded, pad := p.flag("Pad", global.Pad(padding.Array))
	if k := p.IntN(2); padded {
		shapes[k] = oracle.Shape(p.Rand, sizeOf(p.shape)+9)
	} else {
		shapes[k] = p.refactored(p.shape)
	}
	dst, src, axes := pick[T](p, shapes[0]), pick[T](p, shapes[1]), p.Perm(len(shapes[0]))
	ordered, order := p.flag("Order", global.Order(axes...))
	if p.note("%v", axes); !ordered {
		slices.Sort(axes)
	}
	p.ok(global.Reshape(dst.Array, src.Array, pad, order))
	x, more, want := src.values(), padding.values(), make([]T, len(dst.at))
	for i, at := range inOrder(dst.shape, axes) {
		if i == len(x) {
			x = append(x, more...)
		}
		want[at] = x[i]
	}
	dst.expect(want, nil)
}

func transposeStep[T runtime.Element](p *program) {
	order := p.Perm(len(p.shape))
	given := order
	if p.oneIn(3) {
		given, order = order[:0], tabulate(len(order), func(k int) int { return len(order) - 1 - k })
	}
	p.note("order %v", given)
	dst, src := pick[T](p, p.shape), pick[T](p, choose(p.shape, order))
	lent := slices.Clone(given[:len(order)])
	p.ok(global.Transpose(dst.Array, src.Array, given...))
	if !slices.Equal(lent, given[:len(order)]) {
		p.fail("Transpose wrote to the memory of its order")
	}
	x, want := src.values(), make([]T, len(dst.at))
	for i, at := range inOrder(p.shape, order) {
		want[at] = x[i]
	}
	dst.expect(want, nil)
}

func packStep[T runtime.Element](p *program) {
	whole, mask := pick[T](p, p.shape), pick[bool](p, p.shape)
	chosen := selected(linesOf(p.shape, noAxis)[0], mask.values())
	packed := pick[T](p, []int{len(chosen) + p.IntN(3)})
	if p.oneIn(2) {
		agrees(p, int64(runtime.Must(global.Pack(packed.Array, whole.Array, mask.Array))), int64(len(chosen)))
		packed.expect(choose(whole.values(), chosen), nil)
		return
	}
	p.note("Unpack")
	p.ok(global.Unpack(whole.Array, packed.Array, mask.Array))
	x, want := packed.values(), whole.values()
	for i, at := range chosen {
		want[at] = x[i]
	}
	whole.expect(want, nil)
}

// schedule links a list to a table, and returns the position that each element names.
func (p *program) schedule(table piece[int32], list []int) (s *global.Schedule, positions []int, flags []bool) {
	bounds, mask := table.shape, p.mask(list)
	if len(bounds) == 0 || p.oneIn(3) {
		bounds = []int{len(table.at)}
	}
	flags, positions = mask.flags(sizeOf(list)), make([]int, sizeOf(list))
	var indices []*runtime.Array[int64]
	for k, bound := range bounds {
		v, fixed := declare[int64](p, list) // a new one, as the others must keep their values
		s, reach, i := oracle.RandomSection(p.Rand, v.shape, fixed, list), oneOf(p, bound, bound, min(bound, 3)), 0
		for index := range oracle.Indices(list) {
			if flags[i] {
				named := p.IntN(reach)
				v.model[positionIn(v.shape, s.Outer(index))] = int64(named)
				positions[i] += named * sizeOf(bounds[:k])
			}
			i++
		}
		v.publish(p)
		indices = append(indices, runtime.Must(v.array.Section(s.Ranges...)))
	}
	p.note("indices %v", indices)
	return runtime.Must(global.NewSchedule(table.Array, indices, mask.option())), positions, flags
}

func scheduleStep[T runtime.Element](p *program, operators []operator[T]) {
	shapes := [2][]int{p.shape, p.shape}
	if shapes[p.IntN(2)] = oneOf(p, p.shape, oracle.Shape(p.Rand, sizeOf(p.shape)+9)); sizeOf(shapes[0]) == 0 {
		shapes[1] = shapes[0]
	}
	s, positions, flags := p.schedule(pick[int32](p, shapes[0]), shapes[1])
	for range 2 {
		table, list := pick[T](p, shapes[0]), pick[T](p, shapes[1])
		if p.oneIn(3) {
			p.note("Gather")
			p.ok(global.Gather(list.Array, table.Array, s))
			list.expect(choose(table.values(), positions), flags)
		} else {
			o := anOperator(p, oneOf(p, operators, orderedOperators[T]()[1:])) // only Last shows the order
			table.draw(p, o.tame)
			x, want := list.draw(p, o.tame).values(), table.values()
			p.ok(global.Scatter(table.Array, list.Array, s, o.op))
			for i, at := range positions {
				if flags[i] {
					want[at] = o.combine(want[at], x[i])
				}
			}
			table.expect(want, nil)
		}
		table.of.verify(p)
		list.of.verify(p)
	}
}

func sortStep[T global.Real](p *program) {
	shape, axis, along := p.along()
	dst, places, src := pick[T](p, shape), pick[int64](p, shape), pick[T](p, shape)
	down, descending := p.flag("Descending", global.Descending)
	x, sorted, grades := src.values(), make([]T, len(src.at)), make([]int64, len(src.at))
	for _, line := range linesOf(shape, axis) {
		order := tabulate(len(line), func(i int) int { return i })
		slices.SortFunc(order, func(i, j int) int {
			a, b := x[line[i]], x[line[j]]
			if down || isNaN(a) || isNaN(b) { // Compare has NaN first
				a, b = b, a
			}
			return cmp.Or(cmp.Compare(a, b), i-j)
		})
		for i, at := range line {
			sorted[at], grades[at] = x[line[order[i]]], int64(order[i])
		}
	}
	if p.oneIn(2) {
		p.ok(global.Sort(dst.Array, src.Array, along, descending))
		dst.expect(sorted, nil)
	} else {
		p.note("Grade")
		p.ok(global.Grade(places.Array, src.Array, along, descending))
		places.expect(grades, nil)
	}
}

func extremaStep[T global.Real](p *program, operators []operator[T]) {
	a, mask := pick[T](p, p.shape), p.mask(p.shape)
	x := choose(a.values(), selected(linesOf(p.shape, noAxis)[0], mask.flags(len(a.at))))
	agrees(p, runtime.Must(global.Max(a.Array, mask.option())), operators[0].fold(x))
	agrees(p, runtime.Must(global.Min(a.Array, mask.option())), operators[1].fold(x))
}

func sumsStep[T global.Number](p *program, widen func(T) complex128) {
	a, b, mask := pick[T](p, p.shape), pick[T](p, p.shape), p.mask(p.shape)
	_, exactly := p.flag("Exact", global.Exact)
	a.draw(p, smallNumber[T])
	y, x := b.draw(p, smallNumber[T]).values(), a.values()
	var sum, dot T
	var norms [3]float64
	for _, i := range selected(linesOf(p.shape, noAxis)[0], mask.flags(len(x))) {
		re, im := real(widen(x[i])), imag(widen(x[i]))
		sum, dot = sum+x[i], dot+fromParts[T](int(re), complex(re, -im))*y[i]
		size := math.Hypot(re, im)
		norms = [3]float64{norms[0] + size, norms[1] + size*size, max(norms[2], size)}
	}
	agrees(p, runtime.Must(global.Sum(a.Array, mask.option(), exactly)), sum)
	agrees(p, runtime.Must(global.Dot(a.Array, b.Array, mask.option(), exactly)), dot)
	norms[1] = math.Sqrt(norms[1])
	k := p.IntN(3)
	if got := runtime.Must(global.Norm(a.Array, []float64{1, 2, math.Inf(1)}[k], mask.option(), exactly)); !(math.Abs(got-norms[k]) <= 1e-10*norms[k]) {
		p.fail("norm %d is %v, want %v", k, got, norms[k])
	}
}

func elementStep[T runtime.Element](p *program) {
	if a := pick[T](p, p.shape); len(a.at) > 0 {
		from, to, x := p.IntN(len(a.at)), p.IntN(len(a.at)), extreme[T](p)
		agrees(p, runtime.Must(global.Get(a.Array, indexIn(p.shape, from)...)), a.of.model[a.at[from]])
		p.ok(global.Set(a.Array, x, indexIn(p.shape, to)...))
		a.of.model[a.at[to]] = x
	}
}

// root returns a rank or AllRanks, and whether that includes this one.
func (p *program) root() (rank int, here bool) {
	rank = p.mappings.IntN(p.team.Size()+1) - 1
	p.note("root %d", rank)
	return rank, rank == global.AllRanks || rank == p.team.Rank()
}

func sliceStep[T runtime.Element](p *program) {
	dst, src := pick[T](p, p.shape), pick[T](p, p.shape)
	rank, here := p.root()
	got := runtime.Must(global.ToSlice(src.Array, rank))
	if here && !slices.EqualFunc(got, src.values(), identical) || !here && got != nil {
		p.fail("ToSlice gives %#v of %v", got, src.values())
	}
	p.ok(global.CopyFromSlice(dst.Array, got, rank))
	dst.expect(src.values(), nil)
}

func matrixStep(p *program) {
	shape := append(p.refactored(p.shape), 1)
	rows, columns := shape[0], sizeOf(shape[1:])
	if shape = []int{rows, columns}; columns == 1 && p.oneIn(2) {
		shape = shape[:1]
	}
	dst, src := pick[float64](p, shape), pick[float64](p, shape)
	rank, here := p.root()
	dense, x := runtime.Must(global.ToDense(src.Array, rank)), src.values()
	agrees(p, dense != nil, here)
	var m mat.Matrix = dense
	for i := 0; here && i < len(x); i++ {
		agrees(p, dense.At(i%rows, i/rows), x[i])
	}
	if p.oneIn(2) && len(x) > 0 {
		m = mat.NewDense(columns, rows, x).T()
	}
	p.ok(global.CopyFromMatrix(dst.Array, m, rank))
	dst.expect(x, nil)
}

// redistributeStep uses sections that were taken before their array moved.
func redistributeStep[T runtime.Element](p *program) {
	dst, src := pick[T](p, p.shape), pick[T](p, p.shape)
	v := oneOf(p, dst.of, src.of)
	v.held = oracle.Random(p.mappings, p.team.Size(), v.shape)
	p.note("%s to %v", v.name, v.held.Mapping)
	p.ok(v.array.Redistribute(v.held.Mapping))
	p.ok(global.Copy(dst.Array, src.Array))
	dst.expect(src.values(), nil)
}
