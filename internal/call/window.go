package call

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// A Window is the slot of an array of which each rank gets a box. Each rank decides for itself whether that
// lies in the array's own memory, since the transfers between ranks are the same either way.
type Window[T storage.Element] struct {
	Name    string
	Intent  Intent
	Strided bool                // the body takes any strides
	Order   layout.Order        // in which the body takes it
	First   [layout.MaxAxes]int // the declared index of the array's first element

	View storage.View[T] // that Bind sets for the body

	// These are kept while the windows, and the array's layout, stay the same.
	windows    *index.Windows
	part       layout.Part // this rank's box, as a dense array
	given      layout.ID
	fillsHere  bool // every rank holds all the elements of its window
	storesHere bool // every rank supplies only elements that it alone holds

	actual  *dist.Array[T]
	dense   storage.View[T] // a copy of the rank's part, if that has no strides
	held    hold[T]
	inPlace bool
	fit     *fitting[T] // if the array is to keep the window's memory
	input   inputSample[T]
	contest contest
	before  storage.View[T] // in the checking mode, an output's values on entry
}

var errTangled = errors.New("the ranks' windows overlap, and form no grid, so none can be chosen to supply an element; " +
	"let the bounds of each axis follow a different axis of one distributed array, or let it ACCUMULATE")

// Bind passes the windows of a, which must be usable.
func (s *Window[T]) Bind(c *Call, a *dist.Array[T], w *index.Windows) (err error) {
	c.slots = append(c.slots, s)
	s.actual = a
	s.held.begin(c, a)
	c.Step = a.Hash(c.Step).Int(int(s.Intent)).Int(raw.Cast[int](w.ID[:])[0])
	if w != s.windows || a.Layout().ID() != s.given {
		if err := s.prepare(c, w); err != nil {
			return err
		}
	}
	again, err := use(c, a, s.Name, s.Intent)
	if err != nil {
		return err
	} else if w.Tangled && s.stores() {
		return errTangled
	}
	if c.team.Calls().FitWindows && !again && s.Intent != Accumulate && a.CanFit() {
		if err := s.prepareFit(c); err != nil || s.fit != nil {
			return err
		}
	}
	rank := c.team.Comm().Rank()
	if s.inPlace = s.liesInArray(rank, again); s.inPlace {
		s.View = a.View()
		for k, x := range w.Box(rank) {
			lo, _, _ := a.Part().Indices(k).Bounds()
			s.View = s.View.Slice(k, x.Lo-lo, x.Hi-lo, 1)
		}
		return nil
	}
	if c.team.Calls().InPlace && s.Intent != Accumulate && s.copies(rank) {
		return fmt.Errorf("it would have to move, which is forbidden: %s", s.whyMoved())
	}
	if err := s.checkRoom(c); err != nil {
		return err
	}
	if s.View, err = dist.Borrow[T](s.part, s.Intent == Accumulate); err == nil && !a.View().Strided() {
		s.dense, err = dist.Borrow[T](a.Part(), false)
	}
	return err
}

func (s *Window[T]) stores() bool { return s.Intent == Out || s.Intent == InOut }

func (s *Window[T]) prepare(c *Call, w *index.Windows) error {
	var shape []int
	for _, x := range w.Box(c.team.Comm().Rank()) {
		shape = append(shape, x.Len())
	}
	box, err := layout.New(layout.Serial.Ordered(s.Order), 1, shape...)
	if err != nil {
		return fmt.Errorf("its window has shape %s, which is too large; correct its BOUNDS", human.Shape(shape))
	}
	given := s.actual.Layout()
	s.windows, s.part, s.given = w, box.Part(0), given.ID()
	s.fillsHere, s.storesHere = s.allHold((*index.Windows).Held), given.Replicas() == 1 && s.allHold((*index.Windows).Supplied)
	return nil
}

// allHold reports whether, on every rank, those cells are one box of the rank's own part.
func (s *Window[T]) allHold(cells func(*index.Windows, int) [][]index.Stretch) bool {
	given := s.actual.Layout()
	for rank := range given.Ranks() {
		for k, along := range cells(s.windows, rank) {
			lo, hi, contiguous := given.Part(rank).Indices(k).Bounds()
			if len(along) > 1 || len(along) == 1 && (!contiguous || along[0].Lo < lo || along[0].Hi > hi || s.windows.Box(rank)[k].Wraps(along[0])) {
				return false
			}
		}
	}
	return true
}

// liesInArray reports whether the rank's part and its shadows hold its window, as the body needs that stored.
// The shadows of an array that is passed again serve its first argument.
func (s *Window[T]) liesInArray(rank int, again bool) bool {
	v, part := s.actual.View(), s.actual.Part()
	if s.Intent == Accumulate || s.stores() && s.windows.Idle(rank) || s.part.Size() == 0 || part.Size() == 0 || !v.Strided() {
		return false
	}
	box, dense := s.windows.Box(rank), 1
	if s.Strided && len(box) > 1 && part.Layout().Order() != s.Order {
		return false
	}
	for k := range box {
		if s.Order == layout.RowMajor {
			k = len(box) - 1 - k
		}
		lo, hi, contiguous := part.Indices(k).Bounds()
		if !again {
			lo, hi = lo-v.Shadow(k).Low, hi+v.Shadow(k).High
		}
		if x := box[k]; !contiguous || x.Lo < lo || x.Hi > hi || !s.Strided && x.Len() > 1 && v.Stride(k) != dense {
			return false
		}
		dense *= box[k].Len()
	}
	return true
}

// copies reports whether the rank has a copy that another way of storing the array would spare it.
func (s *Window[T]) copies(rank int) bool {
	return !s.inPlace && s.part.Size() > 0 && !s.windows.Idle(rank) && (!s.actual.Fitted() || s.actual.Part().Size() > 0)
}

func (s *Window[T]) whyMoved() string {
	if s.actual.Fitted() {
		return "it is fitted to other windows than these; give it the same BOUNDS, from the same distribution, in all routines"
	}
	why := fmt.Sprintf("it is %v, whose parts and shadows do not hold the windows as the routine needs them stored; ", s.actual.Layout())
	if sizes, _ := s.windows.Blocks(); sizes == nil {
		return why + "widen its BOUNDS so that they cover it, or allow the copy"
	} else if !s.actual.CanFit() {
		why += "pass a whole, distributed array that has no shadows and is not aligned, and "
	}
	return why + "call extrinsic.FitWindows first"
}

// checkRoom refuses windows that the host cannot hold beside the array and the call's other copies.
func (s *Window[T]) checkRoom(c *Call) error {
	if !dist.Large[T](s.part) {
		return nil
	}
	need := 0.0
	for _, rank := range c.team.Neighbours() {
		cells := 1.0
		for _, x := range s.windows.Box(rank) {
			cells *= float64(x.Len())
		}
		need += cells * float64(raw.Size[T]())
	}
	bytes, beside := int(min(need, 1<<60)), c.copied+dist.OnHost[T](c.team, s.actual.Layout())
	if c.copied += bytes; bytes+beside > shm.HostLimit().Bytes {
		return fmt.Errorf("its windows need %s beside %s in use, but %v; narrow its BOUNDS, or spread it over more hosts", human.Bytes(bytes), human.Bytes(beside), shm.HostLimit())
	}
	return nil
}

// array returns the rank's part, with strides.
func (s *Window[T]) array() storage.View[T] {
	if v := s.actual.View(); v.Strided() {
		return v
	}
	return s.dense
}

func (s *Window[T]) move() kernel.WindowMove {
	return kernel.WindowMove{Layout: s.actual.Layout(), Windows: s.windows,
		Array: kernel.SideOf[T](s.array()), Window: kernel.SideOf[T](s.View), Size: raw.Size[T](), InPlace: s.inPlace}
}

// A windowSlot is a Window of any type.
type windowSlot interface {
	fillsWithOthers() bool
	move() kernel.WindowMove
}

// fillsWithOthers reports whether the array is made to hold its windows, so that only thin shadows
// are likely to travel. Those of all a call's arrays share one message to each neighbour.
func (s *Window[T]) fillsWithOthers() bool {
	return !s.fillsHere && s.Intent != Accumulate && (s.actual.Fitted() || dist.HasShadows(s.actual.Layout()))
}

// fillTogether fills all such windows, when it comes to the first. Collective.
func (c *Call) fillTogether(now windowSlot) error {
	var moves []kernel.WindowMove
	for _, s := range c.slots {
		if w, ok := s.(windowSlot); ok && w.fillsWithOthers() {
			if moves == nil && w != now {
				return nil
			} else if moves == nil {
				moves = make([]kernel.WindowMove, 0, len(c.slots))
			}
			moves = append(moves, w.move())
		}
	}
	return hidden.Of(c.team.Mover()).FillWindows(moves...)
}

// enter fills an output's window too, so that the elements which the body leaves unset keep their values.
func (s *Window[T]) enter(c *Call) (err error) {
	if s.fillsWithOthers() {
		if err := c.fillTogether(s); err != nil {
			return err
		}
	}
	defer profile.Pass(c.Name, s.Name).End()
	rank, given := c.team.Comm().Rank(), s.actual.Layout()
	if profile.On {
		profile.Passed(given, nil, s.copies(rank), s.copies(rank) && s.fit == nil && s.Intent != Accumulate && s.wouldFit())
	}
	if c.team.Calls().Explain != nil {
		if err := s.explain(c); err != nil {
			return Blame(s.Name, err)
		}
	}
	if !s.actual.View().Strided() {
		_ = storage.Copy(s.dense, s.actual.View()) // they have one shape
	}
	if s.Intent == Accumulate {
		return nil
	}
	if dist.HasShadows(given) {
		s.actual.MarkShadows(dist.Filled)
	}
	if !s.fillsHere && !s.fillsWithOthers() {
		err = hidden.Of(c.team.Mover()).FillWindows(s.move())
	} else if s.fillsHere && !s.inPlace {
		part, window := s.ownCells(s.windows.Held(rank))
		err = storage.Copy(window, part)
	}
	s.clearEdges(rank)
	if s.stores() && s.windows.Contested {
		s.contest.begin(c.team.Mover(), s.move(), s.unsetMark())
	}
	if s.samplesInput(c) {
		s.input.begin(s.Name, &s.View)
	}
	return Blame(s.Name, err)
}

// clearEdges zeroes the cells that stand for no element.
func (s *Window[T]) clearEdges(rank int) {
	var zero T
	for k, x := range s.windows.Box(rank) {
		n := s.windows.Shape[k]
		if s.part.Size() == 0 || s.windows.Periodic[k] && n > 0 {
			continue
		}
		for _, beyond := range [...]index.Span{x.Meet(index.Span{Lo: x.Lo}), x.Meet(index.Span{Lo: n, Hi: x.Hi})} {
			if beyond.Len() > 0 {
				s.View.Slice(k, beyond.Lo-x.Lo, beyond.Hi-x.Lo, 1).Fill(zero)
			}
		}
	}
}

func (s *Window[T]) samplesInput(c *Call) bool { return s.Intent == In && !c.team.Checking() }

func (s *Window[T]) checkReturn(c *Call) error {
	if err := s.held.check(s.Intent); err != nil {
		return Blame(s.Name, err)
	}
	if !s.samplesInput(c) {
		return Blame(s.Name, s.contest.check())
	}
	return Blame(s.Name, s.input.end(&s.View))
}

// unsetMark returns nil if the body may read the window, or if its elements are so small that a mark is a likely result.
func (s *Window[T]) unsetMark() marker {
	if s.Intent != Out || raw.Size[T]() == 1 {
		return nil
	}
	return markFor[T](0)
}

func (s *Window[T]) combine(c *Call, _ bool) error {
	if s.contest.mover == nil {
		return nil
	}
	defer profile.Pass(c.Name, s.Name).End()
	return Blame(s.Name, s.contest.settle())
}

// exit stores even after a failed body, since an array in place would hold what it wrote.
func (s *Window[T]) exit(c *Call, failed bool) (err error) {
	if s.fit != nil {
		s.actual.Fit(s.fit.layout, s.fit.view)
		return nil
	}
	if !s.Intent.Written() || s.Intent == Accumulate && failed {
		return nil
	}
	defer profile.Pass(c.Name, s.Name).End()
	switch mover := hidden.Of(c.team.Mover()); {
	case s.Intent == Accumulate:
		err = mover.AddWindow(s.move(), adder[T]())
	case !s.storesHere:
		err = mover.StoreWindow(s.move())
	case !s.inPlace:
		err = storage.Copy(s.ownCells(s.windows.Supplied(c.team.Comm().Rank())))
	}
	if err == nil && !s.actual.View().Strided() {
		err = storage.Copy(s.actual.View(), s.dense)
	}
	return Blame(s.Name, err)
}

// ownCells returns one box of cells whose elements the rank holds, in its part and in its window.
func (s *Window[T]) ownCells(cells [][]index.Stretch) (part, window storage.View[T]) {
	if cellsIn(cells, nil) == 0 {
		return part, window
	}
	part, window = s.array(), s.View
	for k, along := range cells {
		lo, _, _ := s.actual.Part().Indices(k).Bounds()
		x := along[0]
		part, window = part.Slice(k, x.Lo-lo, x.Hi-lo, 1), window.Slice(k, x.At, x.At+x.Len(), 1)
	}
	return part, window
}

// cellsIn counts the cells in the product of the stretches, or only those whose elements a part has.
func cellsIn(stretches [][]index.Stretch, part *layout.Part) int {
	cells := min(len(stretches), 1)
	for k, along := range stretches {
		n := 0
		for _, x := range along {
			if part == nil {
				n += x.Len()
			} else {
				held := index.Set(part.Indices(k))
				n += held.Below(x.Hi) - held.Below(x.Lo)
			}
		}
		cells *= n
	}
	return cells
}

// explain tells the team's user what moves. Collective.
func (s *Window[T]) explain(c *Call) error {
	comm, part := c.team.Comm(), s.actual.Part()
	moved := [][][]index.Stretch{s.windows.Held(comm.Rank())}
	if s.stores() && s.fit == nil {
		moved = append(moved, s.windows.Supplied(comm.Rank()))
	}
	const all, between, copiers = 0, 1, 2
	totals, largest := make([]int, 3), []int{0}
	for _, cells := range moved {
		total, own := cellsIn(cells, nil), cellsIn(cells, &part)
		if totals[between] += total - own; s.inPlace {
			total -= own
		}
		totals[all] += total
	}
	if s.copies(comm.Rank()) {
		totals[copiers], largest[0] = 1, s.part.Size()
	}
	if err := errors.Join(mpi.Allreduce(comm, totals, mpi.Sum), mpi.Allreduce(comm, largest, mpi.Max)); err != nil {
		return err
	}
	m := team.Movement{Procedure: c.Name, Argument: s.Name, Reason: "its windows lie in its own memory; only their shadows are refreshed"}
	if size := raw.Size[T](); totals[copiers] > 0 {
		m.Moves, m.Bytes, m.Between, m.Temporary = true, totals[all]*size, totals[between]*size, largest[0]*size
		switch {
		case s.fit != nil:
			m.Reason = "it is being fitted to its windows"
		case s.Intent == Accumulate:
			m.Reason = "the deposits are collected in a temporary"
		default:
			m.Reason = s.whyMoved()
		}
	}
	c.team.Calls().Explain(m)
	return nil
}

func (s *Window[T]) release() {
	s.contest.end()
	s.held.end()
	if !s.inPlace && s.fit == nil {
		dist.Return(s.View)
	}
	dist.Return(s.dense)
	var none storage.View[T]
	s.actual, s.View, s.dense, s.before, s.inPlace, s.fit = nil, none, none, none, false, nil
}

func (s *Window[T]) String() string { return s.Name + " = " + s.actual.Describe() }
