package spmd

import "slices"

// Element is a type that an [Array] can hold.
type Element interface {
	~float32 | ~float64 | ~complex64 | ~complex128 | ~int | ~int32 | ~int64 | ~uint8 | ~bool
}

// Nested is slices of one to three levels.
type Nested[T Element] interface{ []T | [][]T | [][][]T }

// A table is nested slices of any depth. A matrix is its only plane, and a vector the only line of that.
type table[T Element] struct {
	axes   int
	planes [][][]T
}

func tableOf[T Element, S Nested[T]](s S) table[T] {
	switch s := any(s).(type) {
	case []T:
		return table[T]{1, [][][]T{{s}}}
	case [][]T:
		return table[T]{2, [][][]T{s}}
	}
	return table[T]{3, any(s).([][][]T)}
}

func nested[T Element, S Nested[T]](t *table[T]) (s S) {
	switch p := any(&s).(type) {
	case *[]T:
		*p = t.planes[0][0]
	case *[][]T:
		*p = t.planes[0]
	case *[][][]T:
		*p = t.planes
	}
	return s
}

// emptyTable returns a table of two or three axes with none of its slabs.
func emptyTable[T Element](axes, slabs int) table[T] {
	if axes == 2 {
		return tableOf[T](make([][]T, slabs))
	}
	return tableOf[T](make([][][]T, slabs))
}

// shape returns the extents that the first slices have, and whether all have them.
func (t *table[T]) shape() (shape []int, rectangular bool) {
	var rows, width int
	lines := t.lines()
	if len(t.planes) > 0 {
		rows = len(t.planes[0])
	}
	if len(lines) > 0 {
		width = len(lines[0])
	}
	ragged := slices.ContainsFunc(t.planes, func(p [][]T) bool { return len(p) != rows }) ||
		slices.ContainsFunc(lines, func(l []T) bool { return len(l) != width })
	return []int{len(t.planes), rows, width}[3-t.axes:], !ragged
}

// lines returns a new list of the innermost slices.
func (t *table[T]) lines() [][]T { return slices.Concat(t.planes...) }

// mapped returns a table of the same form with each line replaced.
func (t *table[T]) mapped(f func([]T) []T) table[T] {
	m := table[T]{t.axes, slices.Clone(t.planes)}
	for i, plane := range m.planes {
		m.planes[i] = slices.Clone(plane)
		for j, line := range plane {
			m.planes[i][j] = f(line)
		}
	}
	return m
}

// clipped returns the same memory with no spare capacity, so that slicing checks bounds as indexing does.
func (t *table[T]) clipped() table[T] { return t.mapped(slices.Clip[[]T]) }

func (t *table[T]) has(slab int) bool {
	return t.axes == 1 || t.axes == 2 && t.planes[0][slab] != nil || t.axes == 3 && t.planes[slab] != nil
}

// attach makes a slab of data, whose lines are a stride apart.
func (t *table[T]) attach(g *geometry, slab int, data []T, stride int) {
	width := g.width()
	if t.axes == 2 {
		t.planes[0][slab] = data[:width:width]
		return
	}
	t.planes[slab] = make([][]T, g.shape[g.innerAxes[0]])
	for line := range t.planes[slab] {
		t.planes[slab][line] = data[line*stride:][:width:width]
	}
}

func (t *table[T]) detach(slab int) {
	if t.axes == 2 {
		t.planes[0][slab] = nil
	} else {
		t.planes[slab] = nil
	}
}

func (t *table[T]) memory(r run) []T {
	switch t.axes {
	case 1:
		return t.planes[0][0][r.cells.lo:r.cells.hi]
	case 2:
		return t.planes[0][r.slab][r.cells.lo:r.cells.hi]
	}
	return t.planes[r.slab][r.line][r.cells.lo:r.cells.hi]
}

// inPlanes converts one of the array's own indices, or a step, to one for all three levels of planes.
func (t *table[T]) inPlanes(index [3]int) (plane, row, cell int) {
	var padded [3]int
	copy(padded[3-t.axes:], index[:])
	return padded[0], padded[1], padded[2]
}

// get copies elements out of a table that has the array's own indices, from an index on by steps.
func (t *table[T]) get(values []T, index, step [3]int) {
	i, j, k := t.inPlanes(index)
	di, dj, dk := t.inPlanes(step)
	if di == 0 && dj == 0 {
		copy(values, t.planes[i][j][k:])
		return
	}
	for n := range values {
		values[n] = t.planes[i+n*di][j+n*dj][k+n*dk]
	}
}

// set is the reverse of get.
func (t *table[T]) set(index, step [3]int, values []T) {
	i, j, k := t.inPlanes(index)
	di, dj, dk := t.inPlanes(step)
	if di == 0 && dj == 0 {
		copy(t.planes[i][j][k:], values)
		return
	}
	for n, value := range values {
		t.planes[i+n*di][j+n*dj][k+n*dk] = value
	}
}
