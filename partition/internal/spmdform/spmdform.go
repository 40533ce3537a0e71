// Package spmdform is what the paralleliser and package spmd must agree on: the order of an array's subscripts in storage.
package spmdform

// Dropped returns the axis whose index a slab's number replaces, given the combination of indices that
// numbers the slabs: the last whose coefficient is 1 or -1, or failing that the last that has one.
func Dropped(direction [3]int) (axis int) {
	unit := func(axis int) bool { return direction[axis]*direction[axis] == 1 }
	for k, n := range direction {
		if unit(k) || n != 0 && !unit(axis) {
			axis = k
		}
	}
	return axis
}

// Kept returns the axes within a slab, slowest first.
func Kept(direction [3]int, skewed bool, axes int) (kept []int) {
	dropped := Dropped(direction)
	if !skewed && dropped == 2 {
		return []int{1, 0}
	}
	for axis := range axes {
		if axis != dropped {
			kept = append(kept, axis)
		}
	}
	return kept
}
