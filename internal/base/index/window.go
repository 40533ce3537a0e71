package index

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
)

// A Span is the indices Lo to Hi-1.
type Span struct{ Lo, Hi int }

// Len returns the number of indices.
func (s Span) Len() int { return max(s.Hi-s.Lo, 0) }

// Meet returns the indices that are in both spans.
func (s Span) Meet(t Span) Span { return Span{max(s.Lo, t.Lo), min(s.Hi, t.Hi)} }

// A Window is the indices along one axis that a rank has a copy of. It may pass the array's edges.
type Window struct {
	Span
	Core Span // without its shadows
}

// A Stretch is the cells of a window, from position At, that stand for a run of elements.
type Stretch struct {
	Span
	At int
}

// Windows are the boxes that the ranks have of one array, and which of them supplies each element of an output.
type Windows struct {
	Shape    []int
	Periodic []bool
	ID       [sha256.Size]byte
	// Tangled says that some windows overlap, and that they form no grid, so that there are no suppliers.
	Tangled bool
	// Contested says that a rank may set an element that another cell supplies.
	Contested bool

	boxes    [][]Window
	idle     []bool
	supplied [][][]Stretch // by rank and axis
	grid     []gridAxis    // nil if the boxes form none
	cells    map[place]int // the lowest rank at each place in that
	places   []place       // by rank
}

// A gridAxis has the distinct windows along an axis, in the order of their lowest ranks.
type gridAxis struct {
	windows  []Window
	supplied [][]Stretch
}

type place [MaxAxes]int

// NewWindows takes each rank's box. An idle rank has no share of the work, and supplies nothing unless all are idle.
func NewWindows(shape []int, periodic []bool, boxes [][]Window, idle []bool) *Windows {
	w := &Windows{Shape: shape, Periodic: periodic, boxes: boxes, idle: idle, supplied: make([][][]Stretch, len(boxes))}
	if !slices.Contains(idle, false) {
		clear(idle)
	}
	w.identify()
	if w.formGrid(); w.grid == nil {
		w.supplyWhole()
	} else {
		w.supplyByAxes()
	}
	for rank := range boxes {
		w.Contested = w.Contested || cellCount(w.Settable(rank)) > cellCount(w.supplied[rank])
	}
	return w
}

func (w *Windows) supplyByAxes() {
	for k := range w.grid {
		w.shareOut(k)
	}
	for at, rank := range w.cells {
		for k, axis := range w.grid {
			w.supplied[rank] = append(w.supplied[rank], axis.supplied[at[k]])
		}
	}
}

func cellCount(stretches [][]Stretch) int {
	cells := min(len(stretches), 1)
	for _, along := range stretches {
		n := 0
		for _, s := range along {
			n += s.Len()
		}
		cells *= n
	}
	return cells
}

func (w *Windows) identify() {
	var key []byte
	add := func(numbers ...int) {
		for _, n := range numbers {
			key = binary.AppendVarint(key, int64(n))
		}
	}
	add(len(w.Shape))
	add(w.Shape...)
	for _, box := range w.boxes {
		for _, x := range box {
			add(x.Lo, x.Hi, x.Core.Lo, x.Core.Hi)
		}
	}
	key, _ = binary.Append(key, binary.LittleEndian, slices.Concat(w.Periodic, w.idle)) // bools have a fixed size
	w.ID = sha256.Sum256(key)
}

// Box returns a rank's window along each axis.
func (w *Windows) Box(rank int) []Window { return w.boxes[rank] }

// Idle reports whether a rank has no share of the work.
func (w *Windows) Idle(rank int) bool { return w.idle[rank] }

// Size returns the number of cells in a rank's box.
func (w *Windows) Size(rank int) int {
	size := 1
	for _, x := range w.boxes[rank] {
		size *= x.Len()
	}
	return size
}

// Held returns, by axis, the cells of a rank's box that stand for elements.
func (w *Windows) Held(rank int) [][]Stretch {
	held := make([][]Stretch, len(w.Shape))
	for k, x := range w.boxes[rank] {
		held[k] = w.stretches(k, x, x.Span)
	}
	return held
}

// Cores is Held without the shadows. It is nil for an idle rank.
func (w *Windows) Cores(rank int) (cores [][]Stretch) {
	for k := 0; k < len(w.Shape) && !w.idle[rank]; k++ {
		cores = append(cores, w.stretches(k, w.boxes[rank][k], w.boxes[rank][k].Core))
	}
	return cores
}

// Settable returns, by axis, the cells whose changes count: the core, and any boundary that is nearest to it.
func (w *Windows) Settable(rank int) [][]Stretch {
	if !w.works(rank) {
		return nil
	}
	cells := w.Cores(rank)
	for k, axis := range w.grid {
		x := w.boxes[rank][k]
		for _, s := range axis.supplied[w.places[rank][k]] {
			shift := x.Lo + s.At - s.Lo
			for _, shadow := range [...]Span{{x.Lo, x.Core.Lo}, {max(x.Core.Lo, x.Core.Hi), x.Hi}} {
				cells[k] = append(cells[k], w.stretches(k, x, shadow.Meet(Span{s.Lo + shift, s.Hi + shift}))...)
			}
		}
	}
	return cells
}

// Supplied returns, by axis, the cells whose values become those of their elements. It may be nil if there are none.
func (w *Windows) Supplied(rank int) [][]Stretch { return w.supplied[rank] }

// stretches returns the elements that some cells of a window stand for.
func (w *Windows) stretches(k int, x Window, cells Span) (list []Stretch) {
	n, first, last := w.Shape[k], 0, 0
	if w.Periodic[k] && n > 0 {
		first, last = (cells.Lo/n-1)*n, cells.Hi
	}
	for shift := first; shift <= last; shift += max(n, 1) {
		if s := cells.Meet(Span{shift, shift + n}); s.Len() > 0 {
			list = append(list, Stretch{Span{s.Lo - shift, s.Hi - shift}, s.Lo - x.Lo})
		}
	}
	return list
}

// Wraps reports whether a stretch of x lies beyond the array's edge.
func (x Window) Wraps(s Stretch) bool { return x.Lo+s.At != s.Lo }

func (w *Windows) works(rank int) bool { return !w.idle[rank] && w.Size(rank) > 0 }

// formGrid finds whether every combination of the axes' windows is some rank's box.
func (w *Windows) formGrid() {
	grid, cells := make([]gridAxis, len(w.Shape)), map[place]int{}
	type key struct {
		axis int
		Window
	}
	numbers := map[key]int{}
	w.places = make([]place, len(w.boxes))
	for rank, box := range w.boxes {
		if !w.works(rank) {
			continue
		}
		var at place
		for k, x := range box {
			n, seen := numbers[key{k, x}]
			if !seen {
				n, grid[k].windows = len(grid[k].windows), append(grid[k].windows, x)
				numbers[key{k, x}] = n
			}
			at[k] = n
		}
		w.places[rank] = at
		if _, seen := cells[at]; !seen {
			cells[at] = rank
		}
	}
	w.cells = cells
	places := 1
	for _, axis := range grid {
		if places *= len(axis.windows); places > len(cells) {
			return
		}
	}
	w.grid = grid
}

// supplyWhole serves boxes that form no grid, as the blocks on a diagonal do.
func (w *Windows) supplyWhole() {
	var earlier [][][]Stretch
	for _, rank := range w.cells {
		held := w.Held(rank)
		for k, x := range w.boxes[rank] {
			w.Tangled = w.Tangled || w.Periodic[k] && x.Len() > w.Shape[k]
		}
		if w.Tangled = w.Tangled || slices.ContainsFunc(earlier, func(other [][]Stretch) bool { return meet(held, other) }); w.Tangled {
			clear(w.supplied)
			return
		}
		w.supplied[rank], earlier = held, append(earlier, held)
	}
}

func meet(a, b [][]Stretch) bool {
	for k := range a {
		if !slices.ContainsFunc(a[k], func(s Stretch) bool {
			return slices.ContainsFunc(b[k], func(t Stretch) bool { return s.Meet(t.Span).Len() > 0 })
		}) {
			return false
		}
	}
	return true
}

// A claim is a window's to supply some elements along an axis.
type claim struct {
	Stretch
	window int
	tier   int // cores come before shadows, and in either, cells within the array's edges come first
}

// shareOut gives each index along an axis to the first window that has it in its core. One that is only
// in shadows, as a boundary's values are, goes to the window whose core is nearest.
func (w *Windows) shareOut(k int) {
	axis := &w.grid[k]
	var claims []claim
	var cuts []int
	for n, x := range axis.windows {
		for i, cells := range [...]Span{x.Core, x.Span} {
			for _, s := range w.stretches(k, x, cells) {
				c := claim{s, n, 2 * i}
				if x.Wraps(s) {
					c.tier++
				}
				claims, cuts = append(claims, c), append(cuts, s.Lo, s.Hi)
			}
		}
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	distance := func(c *claim, cut int) int {
		x := axis.windows[c.window]
		if x.Core.Len() == 0 {
			return math.MaxInt
		}
		shift := x.Lo + c.At - c.Lo
		return max(x.Core.Lo-cuts[cut+1]-shift, cuts[cut]+shift-x.Core.Hi, 0)
	}
	winners := make([]*claim, len(cuts))
	for i := range claims {
		c := &claims[i]
		for cut, _ := slices.BinarySearch(cuts, c.Lo); cuts[cut] < c.Hi; cut++ {
			if best := winners[cut]; best == nil || cmp.Or(c.tier-best.tier, cmp.Compare(distance(c, cut), distance(best, cut))) < 0 {
				winners[cut] = c
			}
		}
	}
	axis.supplied = make([][]Stretch, len(axis.windows))
	for cut, c := range winners {
		if c == nil {
			continue
		}
		s, list := Stretch{Span{cuts[cut], cuts[cut+1]}, c.At + cuts[cut] - c.Lo}, axis.supplied[c.window]
		if n := len(list) - 1; n >= 0 && list[n].Hi == s.Lo && list[n].At+list[n].Len() == s.At {
			list[n].Hi = s.Hi
		} else {
			axis.supplied[c.window] = append(list, s)
		}
	}
}

// Blocks describes the suppliers as a distribution, if each has one box of elements and they have all
// between them: the sizes along each axis, and the ranks of that grid in row-major order.
func (w *Windows) Blocks() (sizes [][]int, ranks []int) {
	if w.grid == nil || Product(w.Shape) == 0 {
		return nil, nil
	}
	places := []place{{}}
	for k, axis := range w.grid {
		var order, lengths []int
		for n, list := range axis.supplied {
			if len(list) > 1 || len(list) == 1 && axis.windows[n].Wraps(list[0]) {
				return nil, nil
			} else if len(list) == 1 {
				order = append(order, n)
			}
		}
		slices.SortFunc(order, func(m, n int) int { return axis.supplied[m][0].Lo - axis.supplied[n][0].Lo })
		covered := 0
		for _, n := range order {
			lengths, covered = append(lengths, axis.supplied[n][0].Len()), covered+axis.supplied[n][0].Len()
		}
		if covered != w.Shape[k] {
			return nil, nil
		}
		var finer []place
		for _, at := range places {
			for _, at[k] = range order {
				finer = append(finer, at)
			}
		}
		sizes, places = append(sizes, lengths), finer
	}
	for _, at := range places {
		ranks = append(ranks, w.cells[at])
	}
	return sizes, ranks
}

// Overlap pairs the positions of a set's indices with those of the cells that stand for them. It is nil if there are none.
func (s Stretch) Overlap(set Set) *Overlap {
	o := Intersect(set, Interval(s.Lo, s.Hi))
	for i := 0; o != nil && i < len(o.groups); i++ {
		o.groups[i].Dst += s.At
	}
	return o
}
