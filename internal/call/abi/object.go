package abi

// #include <stdlib.h>
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/internal/native/loader"
)

// An Instance is one rank's part of an object. The zero Instance is a null pointer.
type Instance struct {
	Address uintptr
	Box     uintptr // Fortran's pointer to it, which knows its dynamic type
}

// boxType declares a box in generated Fortran, with @ for the unit's prefix.
const boxType = "type :: @_box\nclass(*), pointer :: p\nend type\n"

// InstanceSize is the Width of a block of objects.
const InstanceSize = int(unsafe.Sizeof(Instance{}))

// Instance returns element i of a block of objects.
func (b *Block) Instance(i int) *Instance { return (*Instance)(unsafe.Pointer(&b.Element(i)[0])) }

// CanCreate reports whether Trine can make an object of a type itself.
func CanCreate(d *hpf.Derived) bool {
	if d.InC() {
		return d.Size > 0 && !d.HasProcedures
	}
	return !d.IsAddress() && !d.Abstract
}

// Create makes an instance with the type's default initialisation, and zeros where it has none.
func (l *Library) Create(d *hpf.Derived) (Instance, error) {
	instance := new(Instance)
	if err := l.loadChecked(); err != nil {
		return *instance, err
	} else if !d.InC() {
		err = l.runUnit(typeUnitName(d), creating, unsafe.Pointer(instance))
		return *instance, err
	}
	if instance.Address = uintptr(C.calloc(1, C.size_t(d.Size))); instance.Address == 0 {
		return *instance, fmt.Errorf("there is no memory for the %d bytes of %v", d.Size, d)
	}
	return *instance, nil
}

// Destroy finalises an instance and frees its memory, by the routine that FREES its type if there is one.
func (l *Library) Destroy(d *hpf.Derived, instance Instance) error {
	if instance.Address == 0 {
		return nil
	}
	if r := d.Destructor(); r != nil {
		b := new(Block)
		b.Resize(1, InstanceSize)
		b.Exists, *b.Instance(0) = true, instance
		args := []Value{{Block: b}, {Data: unsafe.Pointer(new(ffi.Cell))}}
		if err := l.Routine(r).Call(args[:len(r.All())], nil); err != nil {
			return err
		} else if r.Args[0].IsMade() {
			return errors.Join(l.Forget(d, instance), l.Forget(d, *b.Instance(0)))
		} else if ReleasesMemory(r, r.Args[0]) {
			return l.Forget(d, instance)
		}
	}
	return l.Deallocate(d, instance)
}

// ReleasesMemory reports whether a routine that FREES an argument frees the instance itself, and not only what that holds.
func ReleasesMemory(r *hpf.Routine, d *hpf.Arg) bool {
	return r.Language == hpf.C || d.IsDynamic() || d.Derived.IsAddress()
}

// Deallocate is Destroy without the routine that FREES the type.
func (l *Library) Deallocate(d *hpf.Derived, instance Instance) error {
	if isInFortran(d) {
		return l.dispose(d, instance, destroying)
	}
	l.freeStruct(pointerTo(instance.Address))
	return nil
}

// Forget frees only the box of an instance.
func (l *Library) Forget(d *hpf.Derived, instance Instance) error {
	return l.dispose(d, instance, forgetting)
}

func (l *Library) dispose(d *hpf.Derived, instance Instance, task uintptr) error {
	if instance.Box == 0 {
		return nil
	}
	return l.runUnit(typeUnitName(d), task, unsafe.Pointer(&instance))
}

// FinaliserCommunicates reports whether destroying an object may involve other ranks.
func (l *Library) FinaliserCommunicates(d *hpf.Derived) bool {
	sources, err := l.resolved()
	if err != nil {
		return true
	} else if source, _ := sources.of(d.Destructor()); source.Communicates() != "" {
		return true
	}
	return slices.ContainsFunc(sources.libraries, func(s signature.Library) bool { return s.FinaliserCommunicates(d.TypeName) })
}

// Keeps reports whether the routine may store the address of an object in other objects, and in static data. It is valid after Load.
func (r *Routine) Keeps(d *hpf.Arg) (inObjects, inStatics bool) {
	kept, cannot := r.source.Keeps(d)
	return kept || !cannot, kept
}

// Writes reports whether the routine may change an object, or what that points to. It is valid after Load.
func (r *Routine) Writes(d *hpf.Arg) bool {
	return d.Intent != hpf.In || d.Derived.IsAddress() || r.source.Writes(d) // nothing follows an address
}

// runWords calls generated code that takes a number and an address.
func runWords(entry *loader.Routine, number uintptr, data unsafe.Pointer) error {
	ffi.KeepOffStack(data)
	image := entry.Image()
	if err := image.Lock(); err != nil {
		return err
	}
	defer image.Unlock()
	image.Frame.Reset()
	image.Frame.AddWord(number)
	image.Frame.AddWord(uintptr(data))
	entry.Run(0)
	runtime.KeepAlive(data)
	return nil
}

// object passes one object, and takes the one that the routine leaves in its place.
type object struct {
	param
	shimmed bool
	place   place
}

var errNull = errors.New("it has no instance on this rank; pass one that a LOCAL routine has made on every rank")

func (o *object) pass(args []Value) error {
	v := &args[o.slot]
	o.place = place{}
	if !v.Absent && (o.Intent != hpf.Out || !o.IsMade()) {
		instance := v.Block.Instance(0)
		o.place.address, o.place.box = instance.Address, instance.Box
	}
	if v.Absent && o.Optional {
		o.place.state = absent
	} else if o.place.address != 0 {
		o.place.state = allocated
	}
	if o.IsMade() {
		o.routine.copies = append(o.routine.copies, o)
	}
	switch {
	case o.shimmed:
		o.frame.AddWord(uintptr(unsafe.Pointer(&o.place)))
	case o.IsResult:
	case o.place.state != absent && (o.Pointer || o.Derived.IsAddress() && !o.ByValue):
		o.frame.AddWord(uintptr(unsafe.Pointer(&o.place.address)))
	default:
		o.frame.AddWord(o.place.address)
	}
	return nil
}

// accepts refuses a null pointer where the routine needs an instance.
func (o *object) accepts(v *Value) error {
	if !v.Absent && !o.IsDynamic() && !o.IsMade() && !o.Derived.IsAddress() && v.Block.Instance(0).Address == 0 {
		return errNull
	}
	return nil
}

// copyBack leaves a new box in the block. The caller forgets the old one.
func (o *object) copyBack(args []Value) {
	made := Instance{o.place.address, o.place.box}
	switch {
	case !o.shimmed && o.IsResult:
		made = Instance{Address: uintptr(o.routine.returned[0])}
	case o.shimmed && o.place.state != allocated && !o.Derived.IsAddress():
		made = Instance{}
	}
	to := args[o.slot].Block
	to.Exists, *to.Instance(0) = made.Address != 0, made
}

// objectCodec moves objects into one array and back, bit by bit, so that nothing is copied or finalised.
type objectCodec struct{ *Layout }

func (c objectCodec) nativeSize(*Block) int            { return c.Size }
func (c objectCodec) width(int) int                    { return InstanceSize }
func (c objectCodec) toNative(native, packed []byte)   { copy(native, c.memory(packed)) }
func (c objectCodec) fromNative(packed, native []byte) { copy(c.memory(packed), native) }

func (c objectCodec) memory(instance []byte) []byte {
	return unsafe.Slice((*byte)(pointerTo((*Instance)(unsafe.Pointer(&instance[0])).Address)), c.Size)
}
