package interpret

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

// A routine may store a pointer to an argument, as in grid%u => u. That must not lead to a copy that ends with the call.

// isKept reports whether the source shows that the routine stores a pointer to d.
func (a *Activation) isKept(d *hpf.Arg) bool {
	if !a.Executes() || a.native.Load() != nil { // which Bind reports
		return false
	}
	_, kept := a.native.Keeps(d)
	return kept
}

// checkKeptRecord refuses a record to which the routine stores a pointer.
func (a *Activation) checkKeptRecord(d *hpf.Arg) error {
	if d.Type != hpf.Record || !a.isKept(d) {
		return nil
	} else if d.Dims != nil || d.Derived.Sealed {
		return errors.New("the routine stores a pointer to it, but gets a copy that ends with the call; make the routine store its value")
	}
	return fmt.Errorf("the routine stores a pointer to it, but gets a copy that ends with the call; declare it CLASS(%s), so that it is an object", d.Derived.Name)
}

// checkKept refuses the copies to which the routine may store a pointer in an object that it writes.
func (a *Activation) checkKept() error {
	for _, d := range a.decl.Args {
		if d.Type == hpf.Procedure || d.Type == hpf.Record || d.Type == hpf.Object && d.Dims == nil || a.values[d.Index].Absent || !a.isKept(d) {
			continue
		}
		array, isArray := a.arrays[d.Index].(interface{ IsCopied() bool })
		switch {
		case d.Dims == nil || d.Type == hpf.Logical || abi.InBlock(d) || d.Role != hpf.Private && (!isArray || !d.IsDistributed() || a.each != nil):
			return fmt.Errorf("the routine stores a pointer to %q, but gets a copy that ends with the call; make the routine store its value", d.Name)
		case d.IsDistributed() && array.IsCopied():
			return fmt.Errorf("the routine stores a pointer to %q, but would get a copy that ends with the call; create that as %v", d.Name, a.arrays[d.Index].declared())
		}
	}
	return nil
}

// keepArrays makes the arrays to which the routine has stored a pointer last as long as an object.
func (a *Activation) keepArrays(holder *Object) {
	for _, d := range a.visible {
		if ref := a.args[d.Index].ref; d.Dims != nil && !abi.InBlock(d) && ref != nil && a.isKept(d) {
			holder.root().keepArray(ref)
		}
	}
}

func (l *life) keepArray(array unsafe.Pointer) {
	if l.arrays == nil {
		l.arrays = map[unsafe.Pointer]bool{}
	}
	l.arrays[array] = true
}
