package abi

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/loader"
	"github.com/trine-hpc/trine/layout"
)

// A routine with EACH is reached through its [loop]. A call has one more Value, whose Data is a Loop. That of an
// argument on the EACH line has the routine's own axes, and then those of its [Indices], with any strides.

// A Loop tells the shim how many calls to make, and learns how they went.
type Loop struct {
	Failed   int // the position of the first call that failed, or -1
	Argument int // the Index of its STATUS, or of a result whose shape was wrong
	Value    int // that status, or that result's size
	Overflow int // the Index of a sum that does not fit, or -1
	Counts   [layout.MaxAxes]int
}

// The shim sees a Loop as a vector.
const (
	loopFailed = iota + 1
	loopArgument
	loopValue
	loopOverflow
	loopCounts
)

func loopDepth(r *hpf.Routine) int {
	if r.Each.Indices == nil {
		return layout.MaxAxes
	}
	return len(r.Each.Indices)
}

// Indices returns those of r's indices on which d depends.
func Indices(r *hpf.Routine, d *hpf.Arg) (used []int) {
	for index := range loopDepth(r) {
		if d.Each != nil && (d.Elementwise() || d.Each.Uses(index)) {
			used = append(used, index)
		}
	}
	return used
}

// isRenewed reports whether each call gets d as it was before the first.
func isRenewed(d *hpf.Arg) bool {
	return d.GetsCopy() || d.Role == hpf.Scratch && d.Intent == hpf.InOut
}

// isPiece reports whether the loop must get at d's elements itself.
func isPiece(d *hpf.Arg) bool {
	return d.Each != nil || d.IsResult || d.Type != hpf.Procedure && !InBlock(d) && !d.IsComm && (isRenewed(d) || d.Status != nil || d.Reduce != "")
}

// hasShim reports whether r is called through generated Fortran. The loop round a C routine takes C's arguments.
func hasShim(r *hpf.Routine) bool { return needsShim(r) || r.Each != nil }

// loopPrint sums up what r's loop depends on, beyond its arguments' types.
func loopPrint(r *hpf.Routine) (parts []string) {
	if r.Each == nil {
		return nil
	}
	for _, d := range r.All() {
		parts = append(parts, fmt.Sprint(loopDepth(r), d.Each != nil, Indices(r, d), d.Role, d.Reduce, d.Accumulate, d.IsPairs(), d.Status))
		if d.Status != nil && d.Status.Message != nil {
			parts = append(parts, d.Status.Message.Name)
		}
	}
	return parts
}

// inLoop returns an argument as r's passers must see it: a copy that the loop renews is only an input to them.
func inLoop(r *hpf.Routine, d *hpf.Arg) *hpf.Arg {
	if r.Each == nil || isPiece(d) {
		return d
	}
	return r.Each.Called.Args[d.Index]
}

// newPiece passes a descriptor of all the pieces of an argument.
func newPiece(p *param) *array {
	a := &array{param: *p, descriptor: new(descriptor)}
	a.Arg = &hpf.Arg{Name: p.Name, Index: p.Index, Type: p.Type, Intent: p.Intent, Role: p.Role, Optional: p.Optional, Each: p.Each, Descriptor: true}
	if axes := len(p.Dims) + len(Indices(p.routine.decl, p.Arg)); axes > 0 {
		a.Dims = make([]hpf.Dim, axes)
	}
	if isRenewed(p.Arg) {
		a.Intent = hpf.In
	}
	return a
}

// loopEnd passes what follows a routine's own arguments.
type loopEnd struct {
	routine *Routine
	result  *array          // or nil
	callee  *loader.Routine // if it is C
}

// enterLoop turns a routine that is loaded and checked into its loop.
func (r *Routine) enterLoop() (err error) {
	end := &loopEnd{routine: r}
	if d := r.decl.Result; d != nil {
		end.result = newPiece(&param{Arg: d, routine: r, frame: r.frame, slot: r.resultSlot})
	}
	if r.result, r.resultType, r.values = end, 0, r.values+1; !needsShim(r.decl) {
		end.callee = r.entry
		if r.entry, err = r.library.unitEntry(shimName(r.decl), shimName(r.decl)); err == nil {
			// It shares the lock and the frame of the routine, which may be in another library.
			r.entry = end.callee.At(r.entry)
		}
	}
	return err
}

func (e *loopEnd) pass(args []Value) error {
	if e.result != nil {
		if err := e.result.pass(args); err != nil {
			return err
		}
	}
	if e.routine.frame.AddWord(uintptr(args[len(args)-1].Data)); e.callee != nil {
		e.routine.frame.AddWord(uintptr(e.callee.Function()))
	}
	return nil
}

// AsValue returns the last value of a call. The Loop must be on the heap.
func (l *Loop) AsValue() Value { return Value{Data: unsafe.Pointer(l)} }

// BoundsUse reports whether the routine's bounds depend on an integer argument. It is valid after Load.
func (r *Routine) BoundsUse(d *hpf.Arg) bool {
	return slices.ContainsFunc(r.bounds.integers, func(p *param) bool { return p.Index == d.Index })
}

// Inline replaces the loop round a routine of scalars by one into which the routine is compiled. That is left until
// it is first called, since a draft has hundreds of them. Where it cannot be done, as on a node with no
// compiler, the plain loop gives the same results. It is valid after Load.
func (r *Routine) Inline() {
	r.inlining.Do(func() {
		if entry, err := r.inlined(); entry != nil && err == nil {
			r.fastEntry.Store(entry)
		}
	})
}

func (r *Routine) inlined() (*loader.Routine, error) {
	l, d := r.library, r.decl
	resolved, err := l.resolved()
	if err != nil || d.Language == hpf.C || slices.ContainsFunc(d.All(), func(a *hpf.Arg) bool {
		return a.Each != nil && a.Dims != nil || a.Type == hpf.Procedure || a.Type == hpf.Object
	}) {
		return nil, err
	}
	file, files := r.source.Copyable(resolved.libraries)
	if file == "" {
		return nil, nil
	}
	sources, err := l.build.tree()
	if err != nil {
		return nil, err
	}
	u := build.Unit{Name: shimName(d), Wordings: shimWordings(d, r.source)}
	object, err := build.Inlined(l.code.Paths()[0], sources, l.build.options(), u, file, files)
	if err != nil {
		return nil, err
	}
	return r.entry.In(object)
}
