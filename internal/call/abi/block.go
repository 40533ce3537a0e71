package abi

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/layout"
)

// A Block is a value whose size or native form only the routine knows, in a form that ranks can compare and send:
// text that is padded with blanks, packed records, the [Instance] of each object, or numbers as Go holds them.
type Block struct {
	Bytes   []byte // the elements, in Fortran's order
	Width   int    // of one
	Extents [layout.MaxAxes]int
	Exists  bool  // it is not absent or unallocated
	Err     error // why what the routine made could not be kept whole
}

// Count returns the number of elements of a block with that many axes.
func (b *Block) Count(axes int) int {
	n := 1
	for _, extent := range b.Extents[:axes] {
		n *= extent
	}
	return n
}

// Resize makes room for n elements, and loses those that it had.
func (b *Block) Resize(n, width int) {
	if b.Width = width; cap(b.Bytes) < n*width {
		b.Bytes = make([]byte, n*width)
	}
	b.Bytes = b.Bytes[:n*width]
}

// Element returns the bytes of element i.
func (b *Block) Element(i int) []byte { return b.Bytes[i*b.Width:][:b.Width] }

// InBlock reports whether d's Value has a Block. That of an array of numbers holds only what the routine makes.
func InBlock(d *hpf.Arg) bool {
	if d.Type == hpf.Character {
		return d.Intent != hpf.In || d.Dims != nil || d.IsDynamic()
	}
	return d.Derived != nil || d.Dims != nil && (d.IsDynamic() || d.IsResult)
}

// A place tells a shim where a block is, and the shim tells where what the routine made is.
type place struct {
	address, box uintptr
	length       int // of a string
	state        int
	extents      [layout.MaxAxes]int
}

// The states of a place.
const (
	unallocated = iota
	allocated
	absent
	releasing // the shim is to free what it has kept, and do nothing else
)

// A codec converts between the elements of a block and native ones.
type codec interface {
	// nativeSize returns the bytes in a native element for b.
	nativeSize(b *Block) int
	// width returns the bytes in b's element for a native one of that size.
	width(nativeSize int) int
	// toNative fills a native element. An output alone has no packed one.
	toNative(native, packed []byte)
	fromNative(packed, native []byte)
}

// block passes a copy of text, records or a list of objects, and any array that the routine may allocate.
type block struct {
	param
	codec   codec // nil for numbers that need no conversion
	shimmed bool
	place   place
	copied  buffer
	first   unsafe.Pointer // of the copy
	size    int            // of its elements
}

func newBlock(p *param) (_ *block, err error) {
	b := &block{param: *p, shimmed: needsShim(p.routine.decl)}
	switch {
	case p.Type == hpf.Character:
		b.codec = newTextCodec(p)
	case p.Derived != nil:
		var l *Layout
		if l, err = p.routine.library.Layout(p.Derived); p.Type == hpf.Object {
			b.codec = objectCodec{l}
		} else {
			b.codec = recordCodec{l}
		}
	case p.Type == hpf.Logical:
		b.codec = logicalCodec{}
	}
	return b, err
}

func (b *block) isNumbers() bool { return b.Type != hpf.Character && b.Derived == nil }

func (b *block) pass(args []Value) (err error) {
	v := &args[b.slot]
	b.place, b.first = place{}, nil
	switch {
	case v.Absent && b.Optional:
		b.place.state = absent
	case b.Particles != nil:
		err = b.passParticles(v.Block)
	case callerSizes(b.routine.decl, b.Arg):
		err = b.sizeResult(args)
	case v.Absent, b.IsMade() && b.Intent == hpf.Out && b.shimmed, b.IsDynamic() && !b.isNumbers() && !v.Block.Exists:
	case b.isNumbers():
		b.passNumbers(v)
	default:
		err = b.copyIn(args)
	}
	b.routine.copies = append(b.routine.copies, b)
	if b.shimmed {
		b.frame.AddWord(uintptr(unsafe.Pointer(&b.place)))
	} else {
		b.frame.AddWord(b.place.address)
	}
	return err
}

// passNumbers gives the shim a dense array to allocate from.
func (b *block) passNumbers(v *Value) {
	b.place.state, b.place.extents = allocated, v.Shape.Extents
	n := (&Block{Extents: v.Shape.Extents}).Count(len(b.Dims))
	if b.place.address = uintptr(v.Data); n == 0 || b.codec != nil {
		first := b.copied.reserve(n * types[b.Type].size)
		for i, x := range unsafe.Slice((*uint8)(v.Data), n) {
			unsafe.Slice((*int32)(first), n)[i] = int32(x)
		}
		b.place.address = uintptr(first)
	} else if b.Pointer && !b.IsMade() { // the routine gets the array itself
		shm.Expose(unsafe.Slice((*byte)(v.Data), n*types[b.Type].size))
	}
}

func (b *block) copyIn(args []Value) (err error) {
	from := args[b.slot].Block
	n := from.Count(len(b.Dims))
	if b.size, err = b.elementSize(args); err != nil {
		return err
	}
	// A string whose fixed length is not known may be longer than the interface says.
	b.first = b.copied.reserve(n*b.size + len(blanks))
	native := unsafe.Slice((*byte)(b.first), n*b.size+len(blanks))
	clear(native[n*b.size:])
	for i := range n {
		var packed []byte
		if b.Intent != hpf.Out || b.Type == hpf.Object {
			packed = from.Element(i)
		}
		b.codec.toNative(native[i*b.size:][:b.size], packed)
	}
	address := b.first
	if guard := b.routine.guard; guard != nil {
		address, err = guard.Copy(b.Arg, native[:n*b.size], max(b.size, 1), 0)
	}
	b.place = place{address: uintptr(address), length: b.size, state: allocated, extents: from.Extents}
	return err
}

// accepts refuses a string that the routine would cut short, and a null pointer in a list.
func (b *block) accepts(v *Value) error {
	if v.Absent || !v.Block.Exists || b.isNumbers() {
		return nil
	}
	if text, isText := b.codec.(textCodec); isText {
		return b.acceptsText(v.Block, text)
	}
	for i := 0; b.Type == hpf.Object && i < v.Block.Count(len(b.Dims)); i++ {
		if v.Block.Instance(i).Address == 0 {
			return errNull
		}
	}
	return nil
}

func (b *block) copyBack(args []Value) {
	to := args[b.slot].Block
	switch {
	case b.IsMade() && b.Particles != nil:
		b.takeParticles(to)
		b.routine.toRelease = &b.place
	case b.IsMade() && b.shimmed:
		b.takeMade(to)
	case b.Intent != hpf.In && b.first != nil:
		b.copyOut(to, b.first, b.size)
		to.Err = b.checkRoom(to)
	}
	b.copied.trim()
}

func (b *block) copyOut(to *Block, first unsafe.Pointer, size int) {
	n := to.Count(len(b.Dims))
	if b.Type != hpf.Object { // whose block says where each goes
		to.Resize(n, b.codec.width(size))
	}
	for i := range n {
		b.codec.fromNative(to.Element(i), unsafe.Slice((*byte)(unsafe.Add(first, i*size)), size))
	}
}

// takeMade copies what the shim has kept.
func (b *block) takeMade(to *Block) {
	if to.Exists, to.Extents = b.place.state == allocated, b.place.extents; !to.Exists {
		to.Bytes, to.Extents = nil, [layout.MaxAxes]int{}
		return
	}
	first, n, size := pointerTo(b.place.address), to.Count(len(b.Dims)), types[b.Type].size
	if b.Type == hpf.Character {
		size = b.place.length
	} else if b.Derived != nil {
		size = b.codec.nativeSize(to)
	} else {
		to.Width = int(Element(b.Type).Size())
		to.Bytes, to.Err = shm.Alloc(n * to.Width)
	}
	switch {
	case to.Err != nil:
	case b.codec == nil:
		copy(to.Bytes, unsafe.Slice((*byte)(first), n*size))
	default:
		b.copyOut(to, first, size)
	}
	if n*size > keptResult {
		b.routine.toRelease = &b.place
	}
}

// keptResult is the most bytes of a result that a shim keeps until its next call.
const keptResult = 4 << 10

// pointerTo returns an address outside Go's memory as a pointer.
func pointerTo(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// logicalCodec is for default LOGICALs, which Go holds as bools.
type logicalCodec struct{}

func (logicalCodec) nativeSize(*Block) int          { return 4 }
func (logicalCodec) width(int) int                  { return 1 }
func (logicalCodec) toNative(native, packed []byte) { native[0] = packed[0] }

func (logicalCodec) fromNative(packed, native []byte) {
	*(*bool)(unsafe.Pointer(&packed[0])) = [4]byte(native) != [4]byte{}
}

// cString takes the string that a C function returns, which stays the function's.
type cString struct{ param }

func (s *cString) pass([]Value) error {
	s.routine.copies = append(s.routine.copies, s)
	return nil
}

func (s *cString) copyBack(args []Value) {
	to, first, n := args[s.slot].Block, pointerTo(uintptr(s.routine.returned[0])), 0
	for first != nil && *(*byte)(unsafe.Add(first, n)) != 0 {
		n++
	}
	to.Resize(1, n)
	copy(to.Bytes, unsafe.Slice((*byte)(first), n))
}

// newBlockPasser chooses the passer of an argument or a result that is in a block.
func newBlockPasser(p *param) (passer, error) {
	isC := p.routine.decl.Language == hpf.C
	switch {
	case p.Type == hpf.Object && p.Dims == nil:
		return &object{param: *p, shimmed: needsShim(p.routine.decl)}, nil
	case p.Type == hpf.Character && p.IsResult && isC:
		return &cString{*p}, nil
	case p.Type == hpf.Character && p.Dims != nil && p.Length == 0 && isC:
		return nil, errors.New("a C routine cannot tell how long its strings are; declare their length, as in CHARACTER(16) for char [][16]")
	case p.Type == hpf.Object && (p.Derived.IsAddress() || p.Derived.InC() && (p.Derived.HasProcedures || p.Derived.Size == 0)):
		return nil, fmt.Errorf("objects of %v cannot be moved into one array; wrap the routine in one that takes them singly", p.Derived)
	}
	return newBlock(p)
}

// resultType returns how the code that is called, the routine or its shim, returns its value.
func resultType(r *hpf.Routine) ffi.Type {
	switch d := r.Result; {
	case d == nil || InBlock(d) && (needsShim(r) || d.Type == hpf.Record):
		return 0
	case InBlock(d):
		return ffi.Int64 // an address
	}
	return types[r.Result.Type].native
}
