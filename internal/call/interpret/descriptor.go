package interpret

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/layout"
)

// A descriptor is ScaLAPACK's nine integers for a matrix or a column vector, and
// the grid that they are on.
type descriptor struct {
	words  [9]int32
	part   layout.Part // that all this was worked out for
	procs  [2]int
	ranks  []int32 // of the grid, column by column
	inGrid bool
	key    string // the same for arrays on the same grid
}

// Places in a descriptor. Each pair is for rows, then columns.
const (
	contextWord = 1
	extentWord  = 2
	blockWord   = 4
	sourceWord  = 6
	leadingWord = 8
)

// describe works out all but the context, unless it has done so already.
func (d *descriptor) describe(part layout.Part) error {
	l := part.Layout()
	if d.part == part {
		return nil
	}
	template := l.Template()
	if l.Axes() < 1 || l.Axes() > 2 || template.Axes() > 2 || l.Replicas() > 1 {
		return fmt.Errorf("ScaLAPACK takes one copy of a vector or a matrix, on a grid of one or two axes, but it is %v; DISTRIBUTE it", l)
	}
	*d = descriptor{words: [9]int32{1}, procs: [2]int{1, 1}}
	extents, blocks, sources := [2]int{1, 1}, [2]int{}, [2]int{}
	copy(extents[:], l.Shape())
	copy(d.procs[:], hidden.Of(template).Divisions())
	for k, s := range l.Alignment() {
		name, size := template.Format(k).Name(), template.BlockSize(k)
		switch {
		case s.Axis >= 0 && s.Axis != k || s.Axis < 0 && k < l.Axes() && extents[k] > 1 && d.procs[k] > 1:
			return fmt.Errorf("ScaLAPACK needs rows along the first axis of the grid and columns along the second, but it is %v", l)
		case name == "COLLAPSED" || d.procs[k] == 1 && (s.Axis < 0 || size == 0):
		case size == 0 || s.Axis >= 0 && (s.Stride != 1 || s.Offset%size != 0):
			return fmt.Errorf("ScaLAPACK needs BLOCK or CYCLIC axes that start on a block, but it is %v", l)
		default:
			blocks[k], sources[k] = size, s.Offset/size%d.procs[k]
		}
	}
	for k := range 2 {
		if k < l.Axes() && l.Shadow(k) != (layout.Shadow{}) {
			return errors.New("ScaLAPACK takes no shadows; drop the SHADOW line")
		}
		// Any block size describes an axis on one processor, and many routines need square blocks.
		blocks[k] = cmp.Or(blocks[k], blocks[1-k], 64)
		d.words[extentWord+k], d.words[blockWord+k], d.words[sourceWord+k] = int32(extents[k]), int32(blocks[k]), int32(sources[k])
		if err := call.CheckInteger(max(extents[k], blocks[k], part.Size())); err != nil {
			return err
		}
	}
	d.setGrid(part, sources[1])
	d.part = part
	return nil
}

// setGrid lists the grid's ranks, and sets the leading dimension.
func (d *descriptor) setGrid(part layout.Part, firstColumn int) {
	l := part.Layout()
	mine, inGrid := part.Coordinates()
	d.inGrid, d.words[leadingWord] = inGrid, 1
	for n := range d.procs[0] * d.procs[1] {
		at := [2]int{n % d.procs[0], n / d.procs[0]}
		var coordinates []int
		for k := range l.Template().Axes() {
			if l.Template().Format(k).Name() != "COLLAPSED" {
				coordinates = append(coordinates, at[k])
			}
		}
		rank := l.RankAt(coordinates...)
		d.ranks = append(d.ranks, int32(rank))
		// A rank with no column must still give its grid row's leading dimension.
		if inGrid && at[1] == firstColumn && (d.procs[0] == 1 || at[0] == mine[0]) {
			d.words[leadingWord] = int32(storedExtent(l.Part(rank), 0))
		}
	}
	d.key = fmt.Sprint("BLACS grid ", d.procs, d.ranks)
}

// blacs returns one of its routines, from the library that the procedure uses, so
// that this package need not link ScaLAPACK.
func (a *Activation) blacs(name string) *abi.External {
	return a.native.Library().External(hpf.F77, "blacs_"+name)
}

// callBLACS passes each argument as an array of INTEGERs.
func callBLACS(routine *abi.External, args ...[]int32) error {
	values := make([]abi.Value, len(args))
	for i, arg := range args {
		values[i] = abi.Value{Form: abi.Form{Passing: abi.AsArray, Type: uint8(hpf.Int32)}, Data: unsafe.Pointer(&arg[0]), Len: len(arg)}
		ffi.KeepOffStack(values[i].Data)
	}
	return routine.Call(values)
}

func (a *Activation) findBLACS() error {
	if a.gridmap == nil {
		gridmap := a.blacs("gridmap")
		if err := gridmap.Load(); err != nil {
			return fmt.Errorf("DESCRIPTOR needs BLACS; add --lib scalapack: %w", err)
		}
		a.gridmap = gridmap
	}
	return nil
}

// joinGrid sets the context. The team keeps each grid until it closes, since each
// holds four communicators. Collective.
func (a *Activation) joinGrid(d *descriptor) error {
	context, ok := a.Team().Kept(d.key)
	if !ok {
		if err := a.Team().CheckGrid(d.procs[0] * d.procs[1]); err != nil {
			return err
		}
		made, rows, columns := []int32{a.Comm().Fortran()}, []int32{int32(d.procs[0])}, []int32{int32(d.procs[1])}
		if err := callBLACS(a.gridmap, made, d.ranks, rows, rows, columns); err != nil {
			return err
		}
		context = int(made[0])
		free := func() {}
		if exit := a.blacs("gridexit"); d.inGrid {
			free = func() { _ = callBLACS(exit, made) } // it is in the same library as gridmap
		} else {
			context = -1
		}
		a.Team().Keep(d.key, context, free)
	}
	d.words[contextWord] = int32(context)
	return nil
}
