package abi

import (
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
)

// A packed record is its components in order with no gaps, each as Fortran holds it. So it has no
// padding whose bytes could differ between ranks, and it needs no compiler to read.

// PackedSize returns the bytes in a packed record.
func PackedSize(d *hpf.Derived) (n int) {
	for _, f := range d.Fields {
		n += f.Count() * PackedWidth(&f.Arg)
	}
	return n
}

// PackedWidth returns the bytes in one element of a component.
func PackedWidth(d *hpf.Arg) int {
	switch d.Type {
	case hpf.Character:
		return d.Length
	case hpf.Record:
		return PackedSize(d.Derived)
	}
	return types[d.Type].size
}

// A Layout is how the compiler lays out a derived type or a struct.
type Layout struct {
	Size     int
	packed   int    // the size of a packed record
	defaults []byte // a native record with its default initialisation
	runs     []stretch
	offsets  []int // of the components whose memory is its own
}

// A stretch is bytes that are together in both forms of a record.
type stretch struct {
	packed, native, size int
	cString              bool
}

// Offset returns where component i lies in a native record.
func (l *Layout) Offset(i int) int { return l.offsets[i] }

// Pack fills a packed record from a native one.
func (l *Layout) Pack(packed, native []byte) {
	for _, r := range l.runs {
		if to, from := packed[r.packed:][:r.size], native[r.native:][:r.size]; r.cString {
			textCodec{endsInNUL: true}.fromNative(to, from)
		} else {
			copy(to, from)
		}
	}
}

// Unpack fills a native record from a packed one.
func (l *Layout) Unpack(native, packed []byte) {
	for _, r := range l.runs {
		if to, from := native[r.native:][:r.size], packed[r.packed:][:r.size]; r.cString {
			textCodec{endsInNUL: true}.toNative(to, from)
		} else {
			copy(to, from)
		}
	}
}

// Default returns a packed record with its default initialisation, and zeros where it has none.
func (l *Layout) Default() []byte {
	packed := make([]byte, l.packed)
	l.Pack(packed, l.defaults)
	return packed
}

type recordCodec struct{ *Layout }

func (c recordCodec) nativeSize(*Block) int            { return c.Size }
func (c recordCodec) width(int) int                    { return c.packed }
func (c recordCodec) fromNative(packed, native []byte) { c.Pack(packed, native) }

func (c recordCodec) toNative(native, packed []byte) {
	if copy(native, c.defaults); packed != nil {
		c.Unpack(native, packed)
	}
}

// Layout returns that of one of the file's types. It loads the library.
func (l *Library) Layout(d *hpf.Derived) (*Layout, error) {
	find, _ := l.layouts.LoadOrStore(d, sync.OnceValues(func() (*Layout, error) { return l.findLayout(d) }))
	return find.(func() (*Layout, error))()
}

func (l *Library) findLayout(d *hpf.Derived) (*Layout, error) {
	if err := l.loadChecked(); err != nil {
		return nil, err
	}
	found, offsets := &Layout{Size: d.Size}, make([]int, len(d.Fields))
	if d.InC() {
		found.defaults = make([]byte, d.Size)
		for i, f := range d.Fields {
			offsets[i] = f.Declared.Offset
		}
	} else {
		answers := make([]uintptr, 2+len(d.Fields))
		if err := l.runUnit(typeUnitName(d), describing, unsafe.Pointer(&answers[0])); err != nil {
			return nil, err
		}
		found.Size = int(answers[0])
		found.defaults = unsafe.Slice((*byte)(pointerTo(answers[1])), found.Size)
		for i := range offsets {
			offsets[i] = int(answers[2+i] - answers[1])
		}
	}
	found.offsets = offsets
	for i := 0; d.Plain && i < len(offsets); i++ {
		if err := found.add(l, d.Fields[i], offsets[i], d.InC()); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// add appends the runs of a component.
func (l *Layout) add(library *Library, f *hpf.Field, offset int, inC bool) (err error) {
	width := PackedWidth(&f.Arg)
	element := &Layout{Size: width, runs: []stretch{{size: width, cString: inC && f.Type == hpf.Character}}}
	if f.Derived != nil {
		if element, err = library.Layout(f.Derived); err != nil {
			return err
		}
	}
	for i := range f.Count() {
		for _, r := range element.runs {
			r.packed, r.native = r.packed+l.packed, r.native+offset+i*element.Size
			if last := len(l.runs) - 1; last >= 0 && !r.cString && !l.runs[last].cString && l.runs[last].native+l.runs[last].size == r.native {
				l.runs[last].size += r.size
			} else {
				l.runs = append(l.runs, r)
			}
		}
		l.packed += width
	}
	return nil
}

// What the unit of a type can be asked to do.
const (
	describing = iota
	creating
	destroying
	forgetting // frees the box alone
)

func typeUnitName(d *hpf.Derived) string {
	parts := []string{d.Scope, d.Name, fmt.Sprint(d.Plain)}
	for _, f := range d.Fields {
		parts = append(parts, f.Name)
	}
	return "type_" + build.Digest(parts)[:12]
}

func isInFortran(d *hpf.Derived) bool { return !d.InC() && !d.IsAddress() }

// typeUnits returns a procedure for each Fortran type, which reports its layout and makes and frees its objects.
func (l *Library) typeUnits() (units []unit) {
	for _, d := range l.file.Types {
		if isInFortran(d) {
			units = append(units, unit{name: typeUnitName(d), what: "type " + d.Name, wordings: []string{typeUnit(d)}})
		}
	}
	return units
}

func typeUnit(d *hpf.Derived) string {
	var declarations, cases strings.Builder
	if !d.Abstract {
		// Being static, it holds zeros where there is no default, so all ranks start alike.
		declarations.WriteString("type(@_t), save, target :: @_blank\n")
		fmt.Fprintf(&cases, "case (%d)\n@_answers(1) = sizeof(@_blank)\n@_answers(2) = loc(@_blank)\n", describing)
		for i, f := range d.Fields {
			if !f.IsDynamic() {
				fmt.Fprintf(&cases, "@_answers(%d) = loc(@_blank%%%s)\n", 3+i, f.Name)
			}
		}
	}
	if !d.Plain {
		declarations.WriteString(boxType + "type(@_box), pointer :: @_b\ntype(@_ptr) :: @_address\n")
		fmt.Fprintf(&cases, "case (%d, %d)\ncall @_data(transfer(@_answers(2), @_address), @_b)\n"+
			"if (@_task == %[1]d) deallocate(@_b%%p)\ndeallocate(@_b)\n", destroying, forgetting)
	}
	if !d.Plain && !d.Abstract {
		fmt.Fprintf(&cases, "case (%d)\nallocate(@_b)\nallocate(@_b%%p, source=@_blank)\n@_answers(1) = loc(@_b%%p)\n@_answers(2) = loc(@_b)\n", creating)
	}
	return strings.ReplaceAll(fmt.Sprintf(`subroutine @(@_task, @_answers) bind(c)
use, intrinsic :: iso_c_binding, only: @_ptr => c_ptr, @_data => c_f_pointer
use %s, only: @_t => %s
implicit none
integer(8), value :: @_task
integer(8) :: @_answers(*)
%sblock
intrinsic :: sizeof, loc, transfer
select case (@_task)
%send select
end block
end
`, d.Scope, d.Name, &declarations, &cases), "@", typeUnitName(d))
}

// runUnit calls the unit of a type.
func (l *Library) runUnit(name string, task uintptr, answers unsafe.Pointer) error {
	entry, err := l.unitEntry(name, name)
	if err != nil {
		return err
	}
	return runWords(entry, task, answers)
}
