package scalapack

// #cgo LDFLAGS: -ldl
// #include "scalapack.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	goruntime "runtime"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/mpi"
)

// Float is a type that ScaLAPACK computes with.
type Float interface {
	float32 | float64 | complex64 | complex128
}

// ErrTooLarge marks a size that does not fit ScaLAPACK's integers.
var ErrTooLarge = errors.New("too large for ScaLAPACK, which counts in 32 bits")

// A Routine is one of ScaLAPACK's, in one type.
type Routine struct {
	Name            string // such as "pzheevd"
	address         C.trine_routine
	single, complex bool
}

// families holds the four forms of each routine, by its real name.
var families = func() map[string][4]Routine {
	all := map[string][4]Routine{}
	for i := C.int(0); C.trine_family_at(i).real_name != nil; i++ {
		family := C.trine_family_at(i)
		names := [2]string{C.GoString(family.real_name), C.GoString(family.complex_name)}
		var forms [4]Routine
		for k, usual := range family.routine {
			name := "p" + "sdcz"[k:k+1] + names[k/2]
			address := C.trine_sound_routine((*C.char)(unsafe.Pointer(unsafe.StringData(name+"\x00"))), usual)
			forms[k] = Routine{Name: name, address: address, single: k%2 == 0, complex: k >= 2}
		}
		all[names[0]] = forms
	}
	return all
}()

// Find returns T's form of a routine, given its real name, such as "syevd".
func Find[T Float](name string) Routine {
	return families[name][map[string]int{"float32": 0, "float64": 1, "complex64": 2, "complex128": 3}[raw.Name[T]()]]
}

// A frame is the arguments of one call.
type frame struct {
	Routine
	words   []C.uintptr_t
	letters int
	pins    goruntime.Pinner
	after   []func()
	info    int32
	sizes   []int // of the workspaces, or nil in a query
	asked   []int
}

func pass[E any](f *frame, values []E) {
	if len(values) == 0 {
		values = make([]E, 1)
	}
	f.pins.Pin(&values[0])
	shm.Expose(raw.Cast[byte](values))
	f.words = append(f.words, C.uintptr_t(uintptr(unsafe.Pointer(&values[0]))))
}

func (f *frame) run(panel int, args []Arg) {
	defer f.pins.Unpin()
	for _, a := range args {
		a.push(f)
	}
	var words [C.MAX_ARGS]C.uintptr_t
	for i := range words[copy(words[:], f.words):][:f.letters] {
		words[len(f.words)+i] = 1
	}
	C.trine_scalapack_call(f.address, &words[0], C.int(panel))
	for _, finish := range f.after {
		finish()
	}
}

// Call runs the routine on the ranks that are in the grid, after asking it for the
// sizes of any [Work]. PBLAS multiplies panels of the given width. All ranks get the
// largest INFO. Collective over c.
func (r Routine) Call(c *mpi.Comm, grid Grid, panel int, args ...Arg) (info int, err error) {
	var sizes []int
	for _, a := range args {
		if w, ok := a.(Work); ok && w.used(r) {
			sizes = append(sizes, 0)
		}
	}
	if sizes != nil {
		if query := (frame{Routine: r}); grid >= 0 {
			query.run(panel, args)
			sizes = query.asked
		}
		// Some routines take all ranks to have as much as the first.
		if err := mpi.Allreduce(c, sizes, mpi.Max); err != nil {
			return 0, err
		}
		for _, n := range sizes {
			if n > math.MaxInt32 {
				return 0, fmt.Errorf("its workspace is %w; use more ranks", ErrTooLarge)
			}
		}
	}
	f := frame{Routine: r, sizes: sizes}
	if grid >= 0 {
		f.run(panel, args)
	}
	extremes := []int32{f.info, -f.info}
	if err = mpi.Allreduce(c, extremes, mpi.Max); err == nil && extremes[1] > 0 {
		err = fmt.Errorf("ScaLAPACK refused its arguments, with INFO = %d, which is a bug in Trine", -extremes[1])
	}
	return int(extremes[0]), err
}
