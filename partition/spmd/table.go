package spmd

import "slices"

// Element is a type that an [Array] can hold.
type Element interface {
	~float32 | ~float64 | ~complex64 | ~complex128 | ~int | ~int32 | ~int64 | ~uint8 | ~bool
}

// Nested is slices of one to three levels.
type Nested[T Element] interface{ []T | [][]T | [][][]T }

// A table is nested slices of any depth. Only the field of that depth is used.
type table[T Element] struct {
	axes   int
	vector []T
	rows   [][]T
	planes [][][]T
}

func tableOf[T Element, S Nested[T]](s S) table[T] {
	switch s := any(s).(type) {
	case []T:
		return table[T]{axes: 1, vector: s}
	case [][]T:
		return table[T]{axes: 2, rows: s}
	}
	return table[T]{axes: 3, planes: any(s).([][][]T)}
}

func nested[T Element, S Nested[T]](t *table[T]) (s S) {
	switch p := any(&s).(type) {
	case *[]T:
		*p = t.vector
	case *[][]T:
		*p = t.rows
	case *[][][]T:
		*p = t.planes
	}
	return s
}

// emptyTable returns a table with none of its slabs. A vector has them all.
func emptyTable[T Element](axes, slabs int) table[T] {
	switch axes {
	case 1:
		return table[T]{axes: 1, vector: make([]T, slabs)}
	case 2:
		return table[T]{axes: 2, rows: make([][]T, slabs)}
	}
	return table[T]{axes: 3, planes: make([][][]T, slabs)}
}

// shape returns the extents that the first slices have, and whether all have them.
func (t *table[T]) shape() (shape []int, rectangular bool) {
	shape = make([]int, t.axes)
	shape[0] = max(len(t.vector), len(t.rows), len(t.planes))
	lines := t.lines()
	if len(t.planes) > 0 {
		shape[1] = len(t.planes[0])
	}
	if len(lines) > 0 {
		shape[t.axes-1] = len(lines[0])
	}
	return shape, !slices.ContainsFunc(t.planes, func(p [][]T) bool { return len(p) != shape[1] }) &&
		!slices.ContainsFunc(lines, func(l []T) bool { return len(l) != shape[t.axes-1] })
}

// lines returns the innermost slices.
func (t *table[T]) lines() [][]T {
	switch t.axes {
	case 1:
		return [][]T{t.vector}
	case 2:
		return t.rows
	}
	return slices.Concat(t.planes...)
}

// mapped returns a table of the same form with each line replaced.
func (t *table[T]) mapped(f func([]T) []T) table[T] {
	each := func(lines [][]T) [][]T {
		lines = slices.Clone(lines)
		for i := range lines {
			lines[i] = f(lines[i])
		}
		return lines
	}
	m := table[T]{axes: t.axes, vector: f(t.vector), rows: each(t.rows), planes: slices.Clone(t.planes)}
	for i := range m.planes {
		m.planes[i] = each(m.planes[i])
	}
	return m
}

// clipped returns the same memory with no spare capacity, so that slicing checks bounds as indexing does.
func (t *table[T]) clipped() table[T] { return t.mapped(slices.Clip[[]T]) }

func (t *table[T]) has(slab int) bool {
	return t.axes == 1 || t.axes == 2 && t.rows[slab] != nil || t.axes == 3 && t.planes[slab] != nil
}

// attach makes a slab of data, whose lines are a stride apart.
func (t *table[T]) attach(g *geometry, slab int, data []T, stride int) {
	width := g.shape[g.kept[len(g.kept)-1]]
	if t.axes == 2 {
		t.rows[slab] = data[:width:width]
		return
	}
	t.planes[slab] = make([][]T, g.shape[g.kept[0]])
	for line := range t.planes[slab] {
		t.planes[slab][line] = data[line*stride:][:width:width]
	}
}

func (t *table[T]) detach(slab int) {
	if t.axes == 2 {
		t.rows[slab] = nil
	} else {
		t.planes[slab] = nil
	}
}

func (t *table[T]) memory(r run) []T {
	switch t.axes {
	case 1:
		return t.vector[r.cells.lo:r.cells.hi]
	case 2:
		return t.rows[r.slab][r.cells.lo:r.cells.hi]
	}
	return t.planes[r.slab][r.line][r.cells.lo:r.cells.hi]
}

// exchange copies values into, or out of, a table with the array's own indices, from an index on by steps.
func (t *table[T]) exchange(index, step [3]int, values []T, into bool) {
	last := t.axes - 1
	var along [3]int
	if along[last] = 1; step == along {
		line := t.memory(run{slab: index[0], line: index[1], cells: Range{index[last], index[last] + len(values)}})
		if into {
			copy(line, values)
		} else {
			copy(values, line)
		}
		return
	}
	i, j, k := index[0], index[1], index[2]
	for n := range values {
		var cell *T
		if t.axes == 2 {
			cell = &t.rows[i][j]
		} else {
			cell = &t.planes[i][j][k]
		}
		if into {
			*cell = values[n]
		} else {
			values[n] = *cell
		}
		i, j, k = i+step[0], j+step[1], k+step[2]
	}
}
