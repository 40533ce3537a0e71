package loader

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/native/ffi"
)

// In returns the routine of the same symbol in another object, which calls the library of a loaded routine and shares its lock.
func (r *Routine) In(object string) (*Routine, error) {
	handle, err := open(object)
	if err != nil {
		return nil, err
	}
	address := handle.Function(r.symbol)
	if address == nil {
		return nil, fmt.Errorf("%s has no routine with the symbol %q", object, r.symbol)
	}
	return r.At(&Routine{function: ffi.Function(address)}), nil
}

// At returns a routine that runs the code of another, under the lock of this one. Both must be loaded.
func (r *Routine) At(code *Routine) *Routine {
	other := &Routine{library: r.library, name: r.name, symbol: r.symbol, image: r.image, function: code.function}
	other.once.Do(func() {})
	return other
}

// Function returns the address of a loaded routine.
func (r *Routine) Function() ffi.Function { return r.function }
