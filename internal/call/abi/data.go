package abi

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/dl"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/internal/native/loader"
)

// A Data is a module variable, a member of a COMMON block or a component, in this process. It is safe for concurrent use.
type Data struct {
	*hpf.Datum
	library *Library

	loading sync.Once
	err     error
	steps   []step // one for each part of its path
	codec   codec  // for text and records
	// These stand for Go's reading and setting among the routines that use static data.
	reading, setting *signature.Statics
	onlySerial       bool
	memory           *nativeMemory
}

// A step leads from an object, or from nothing, to a component or a variable.
type step struct {
	hpf.Part
	size   int             // of an element; 0 if the locator says
	entry  *loader.Routine // of the locator; nil if the compiler has given an offset
	number int
	block  unsafe.Pointer // the start of its COMMON block
}

// A Base finds the object whose component is wanted. That of a variable is nil.
type Base func() (Instance, error)

// A Box has room, and more, for Fortran's pointer to an object of any type.
type Box [32]uint64

// An AbsentError says that part of a path is not allocated or associated.
type AbsentError struct{ text string }

func (e *AbsentError) Error() string { return e.text }

// Data returns one of the file's data. Nothing is built or loaded until it is needed.
func (l *Library) Data(d *hpf.Datum) *Data {
	data, _ := l.data.LoadOrStore(d, &Data{Datum: d, library: l})
	return data.(*Data)
}

// LoadData loads all the file's data, and returns the first failure.
func (l *Library) LoadData() error {
	for _, d := range l.file.Data {
		if err := l.Data(d).Load(); err != nil {
			return &hpf.Error{Pos: d.Pos, Message: fmt.Sprintf("%v: %v", d, err)}
		}
	}
	return nil
}

// Library returns the library that d is in.
func (d *Data) Library() *Library { return d.library }

// Load builds and loads the library and the locators. It must precede all else.
func (d *Data) Load() error {
	d.loading.Do(func() { d.err = d.load() })
	return d.err
}

func (d *Data) load() error {
	l := d.library
	if err := l.loadChecked(); err != nil {
		return err
	}
	for _, part := range d.Path {
		s, err := d.newStep(part)
		if err != nil {
			return err
		}
		d.steps = append(d.steps, s)
	}
	switch d.Type {
	case hpf.Character:
		d.codec = textCodec{length: d.Length, endsInNUL: d.Owner != nil && d.Owner.InC()}
	case hpf.Record:
		native, _ := l.Layout(d.Derived) // newStep has found it
		d.codec = recordCodec{native}
	}
	sources, err := l.resolved()
	if err != nil {
		return err
	}
	if d.Owner == nil {
		d.reading, d.setting = signature.Access(sources.libraries, d.Scope, d.Designator())
	}
	d.onlySerial, d.memory = d.reading.OnlySerial(sources.uses), memoryOf(l.code.Image())
	return nil
}

func (d *Data) newStep(part hpf.Part) (s step, err error) {
	l := d.library
	s = step{Part: part, size: part.Length}
	locator := l.locators().types[part.Of]
	if part.Of == nil && !d.InCommon() {
		locator = l.locators().modules[d.Scope]
	}
	if part.Type == hpf.Record || part.Type == hpf.Object && locator == nil {
		native, err := l.Layout(part.Derived)
		if err != nil {
			return s, err
		}
		s.size = native.Size
	} else if part.Type != hpf.Character && part.Type != hpf.Object {
		s.size = types[part.Type].size
	}
	if locator != nil {
		s.number = locator.number(part.Field)
		s.entry, err = l.unitEntry(locator.unit.name, locator.unit.name)
	} else if symbol := part.Declared.Symbol; symbol != "" {
		// As the loader does, prefer a block of that name that the whole program sees.
		if s.block = (dl.Handle{}).Symbol(symbol); s.block == nil {
			s.block = l.code.Image().Data(symbol)
		}
		if s.block == nil {
			err = errors.New("the library does not have that block; name a source whose routines use it")
		}
	}
	return s, err
}

// SerialSetter returns a SERIAL routine that may have set a variable on its rank alone, or "".
func (d *Data) SerialSetter() string { return d.reading.SerialSetter() }

// Statics stands for Go's reading of a variable, among the routines that use static data.
func (d *Data) Statics() *signature.Statics { return d.reading }

// OnlySerial reports whether the file's SERIAL routines may set d, and its others do not use it.
func (d *Data) OnlySerial() bool { return d.onlySerial }

// MayBeSetBy reports whether a routine of the file may set a variable.
func (d *Data) MayBeSetBy(r *hpf.Routine) bool {
	sources, _ := d.library.resolved() // Load has succeeded
	if r.Each != nil {
		r = r.Each.Declared
	}
	stores, _ := d.reading.UsedBy(sources.sources[r].WithSupplied(r, sources.libraries))
	return stores
}

// NoteSet records that every rank of this process's team has set a variable.
func (d *Data) NoteSet() { d.setting.NoteRun() }

// parent returns the object, or nothing, from which the last step starts.
func (d *Data) parent(base Base, box *Box) (at Instance, err error) {
	if base != nil {
		if at, err = base(); err != nil {
			return at, err
		} else if at.Address == 0 {
			return at, &AbsentError{"the object has no instance"}
		}
	}
	for i := range d.steps[:len(d.steps)-1] {
		p, err := d.take(i, at, d.steps[i].Subscripts, box)
		if err != nil {
			return at, err
		}
		at = box.instance(p)
	}
	return at, nil
}

func (b *Box) instance(p Place) Instance {
	return Instance{Address: uintptr(p.Address), Box: uintptr(unsafe.Pointer(b))}
}

// Locate returns where d is. The error may be an [*AbsentError].
func (d *Data) Locate(base Base) (Place, error) { return d.locate(base, d.last().Subscripts, new(Box)) }

func (d *Data) last() *step { return &d.steps[len(d.steps)-1] }

func (d *Data) locate(base Base, subscripts []int, box *Box) (Place, error) {
	at, err := d.parent(base, box)
	if err != nil {
		return Place{}, err
	}
	return d.take(len(d.steps)-1, at, subscripts, box)
}

// Object returns the instance of a datum that is an object, or of one element of it. That has the box, if it has any.
func (d *Data) Object(base Base, subscripts []int, box *Box) (Instance, error) {
	p, err := d.locate(base, subscripts, box)
	if d.last().entry == nil {
		return Instance{Address: uintptr(p.Address)}, err
	}
	return box.instance(p), err
}

// take takes step i, to the whole of what it names, or to one element.
func (d *Data) take(i int, from Instance, subscripts []int, box *Box) (p Place, err error) {
	s := &d.steps[i]
	absent := func(format string, args ...any) error {
		named := hpf.Datum{Path: append(slices.Clone(d.Path[:i]), hpf.Part{Field: s.Field})}
		return &AbsentError{named.Designator() + fmt.Sprintf(format, args...)}
	}
	exists := true
	if s.entry == nil {
		p = s.atOffset(from)
	} else if p, exists, err = s.ask(from, subscripts, box); err != nil {
		return p, err
	}
	if !exists {
		return Place{}, absent(" is not %s", when(s.Pointer, "associated")+when(s.Allocatable, "allocated"))
	}
	if subscripts == nil {
		return p, nil
	}
	element := Place{Address: p.Address, Bytes: p.Bytes}
	for k, n := range subscripts {
		if n < p.Lower[k] || n >= p.Lower[k]+p.Extents[k] {
			return Place{}, absent(" has the bounds %d:%d on axis %d, and so no element %d", p.Lower[k], p.Lower[k]+p.Extents[k]-1, k+1, n)
		}
		element.Address = unsafe.Add(element.Address, (n-p.Lower[k])*p.Strides[k]) // a locator has found an object itself, and gives no strides
	}
	return element, nil
}

// atOffset finds a member of a COMMON block or of a C struct.
func (s *step) atOffset(from Instance) (p Place) {
	v := &s.Declared
	p = Place{Address: s.block, Bytes: s.size, Axes: len(v.Extents), RowMajor: s.block == nil}
	if s.block == nil {
		p.Address = pointerTo(from.Address)
	}
	p.Address = unsafe.Add(p.Address, v.Offset)
	for k := range p.Axes {
		p.Extents[p.axis(k)] = v.Extents[k]
	}
	if s.block != nil {
		copy(p.Lower[:], v.Lower)
	}
	p.pack()
	return p
}

// ask has the locator find a variable or a component.
func (s *step) ask(from Instance, subscripts []int, box *Box) (p Place, exists bool, err error) {
	q := new(query)
	copy(q.element[:], subscripts)
	if err := s.run(locateAction, from, 0, box, q); err != nil || q.failed != 0 {
		return p, false, err
	}
	p = Place{Address: pointerTo(uintptr(q.address)), Bytes: s.size, Axes: len(s.Dims), Lower: q.lower}
	if s.Type == hpf.Character {
		p.Bytes = q.length
	}
	for k := range p.Axes {
		p.Extents[k] = max(q.upper[k]-q.lower[k]+1, 0)
	}
	p.pack()
	for k, next := range q.next {
		if next != 0 {
			p.Strides[k] = next - q.address
		}
	}
	if s.Type == hpf.Object && p.Axes > 0 && subscripts == nil || p.Size() == 0 {
		p.Address = nil
	}
	return p, true, nil
}

// run calls the locator.
func (s *step) run(action int, from Instance, source uintptr, box *Box, q *query) error {
	ffi.KeepOffStack(unsafe.Pointer(box))
	ffi.KeepOffStack(unsafe.Pointer(q))
	image := s.entry.Image()
	if err := image.Lock(); err != nil {
		return err
	}
	if action == locateAction {
		defer image.UnlockUnchanged()
	} else {
		defer image.Unlock()
	}
	image.Frame.Reset()
	for _, word := range [...]uintptr{uintptr(action), uintptr(s.number), from.Address, from.Box, source, uintptr(unsafe.Pointer(box))} {
		image.Frame.AddWord(word)
	}
	for _, first := range [...]*int{&q.address, &q.lower[0], &q.upper[0], &q.element[0], &q.next[0]} {
		image.Frame.AddWord(uintptr(unsafe.Pointer(first)))
	}
	s.entry.Run(0)
	runtime.KeepAlive(box)
	runtime.KeepAlive(q)
	return nil
}

// change has the locator act on d itself.
func (d *Data) change(action int, base Base, source uintptr, q *query) error {
	box := new(Box)
	at, err := d.parent(base, box)
	if err != nil {
		return err
	}
	// Arrays over what this frees may have come through another interface file.
	if err := d.memory.rebind(d.library, false); err != nil {
		return err
	}
	switch err := d.last().run(action, at, source, box, q); {
	case err != nil:
		return err
	case q.failed == unsupported:
		return errors.New("the compiler cannot build the code that does this for its type; call a routine that does it")
	case q.failed != 0:
		return errors.New("there is no memory for it; make it smaller, or spread it over more hosts")
	}
	return nil
}

// CanAllocate reports whether [Data.Allocate] applies to d.
func CanAllocate(d *hpf.Datum) bool {
	return d.IsDynamic() && !d.Protected() && (d.Derived == nil || !d.Derived.Abstract)
}

// Allocate gives d new memory with those bounds, and that length if it is deferred. Numbers start as zeros.
// For a pointer to anything but objects, it returns the link to that memory, which replaces any from before.
func (d *Data) Allocate(base Base, lower, extents []int, length int) (p Place, target *Link, err error) {
	q := &query{length: length}
	for k, n := range extents {
		q.lower[k], q.upper[k] = lower[k], lower[k]+n-1
	}
	old, _ := d.Locate(base) // it may be absent
	if err := d.change(allocateAction, base, 0, q); err != nil {
		return p, nil, err
	}
	if p, err = d.Locate(base); err != nil || d.Type == hpf.Object {
		return p, nil, err
	}
	p.runs(func(native []byte) { clear(native) })
	if !d.Pointer {
		return p, nil, nil
	} else if p.Address == nil { // it has no elements, and so no target to follow
		empty := &Link{data: d}
		if empty.holder, err = d.parent(base, &empty.box); err == nil {
			empty.replace(old.Address)
		}
		return p, nil, err
	}
	if target, err = d.Link(base, Instance{Address: uintptr(p.Address)}); err == nil {
		target.replace(old.Address)
	}
	return p, target, err
}

// Assign copies an object to d, or makes a pointer point to it.
func (d *Data) Assign(base Base, source Instance) error {
	if source.Address == 0 {
		return d.change(nullifyAction, base, 0, new(query))
	}
	return d.change(assignAction, base, source.Box, &query{address: int(source.Address)})
}

// CanAssign reports whether [Data.Assign] applies to an object.
func CanAssign(d *hpf.Datum) bool {
	byOffset := d.Owner != nil && d.Owner.InC() || d.InCommon() && len(d.Path) == 1
	return d.Dims == nil && !d.Protected() && !byOffset
}

// Read returns the elements at p, which are not objects.
func (d *Data) Read(p Place) *Block {
	b := &Block{Extents: p.Extents, Exists: true}
	native := make([]byte, p.Size()*p.Bytes)
	if p.Read(native); d.codec == nil {
		b.Bytes, b.Width = native, p.Bytes
		return b
	}
	b.Resize(p.Size(), d.codec.width(p.Bytes))
	for i := range p.Size() {
		d.codec.fromNative(b.Element(i), native[i*p.Bytes:][:p.Bytes])
	}
	return b
}

// Accepts refuses n strings of which d would cut one short.
func (d *Data) Accepts(b *Block, n int) error {
	text, isText := d.codec.(textCodec)
	for i := 0; isText && i < n; i++ {
		if err := text.accepts(b.Element(i)); err != nil {
			return fmt.Errorf("a string is too long for %s; shorten it", d.Spelling())
		}
	}
	return nil
}

// Write is the reverse of Read.
func (d *Data) Write(p Place, b *Block) {
	native := b.Bytes
	if d.codec != nil {
		native = make([]byte, p.Size()*p.Bytes)
		for i := range p.Size() {
			d.codec.toNative(native[i*p.Bytes:][:p.Bytes], b.Element(i))
		}
	}
	p.Write(native)
	d.Touch()
}

// Touch records that Go has written to d.
func (d *Data) Touch() { d.memory.touches.Add(1) }
