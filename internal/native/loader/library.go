// Package loader loads native code when it is first needed, finds routines in it,
// and lets one call at a time into it.
package loader

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/internal/native/dl"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// A Library is a list of shared objects. It is safe for concurrent use.
type Library struct {
	// Locate returns at least one object, and what to call them all in messages. The
	// objects after the first are loaded when a search reaches them.
	Locate func() (paths []string, label string, err error)
	// Shims, which Locate may set, is an object that calls the first and shares its lock.
	Shims string
	// Refuse, unless nil, may say why a symbol must not be called, or why it does not exist.
	Refuse func(symbol string, exists bool) error

	once   sync.Once
	paths  []string
	label  string
	first  *Image
	images sync.Map // by index in paths
	shims  dl.Handle
	err    error
}

// Load locates the library and loads its first object, once.
func (l *Library) Load() error {
	l.once.Do(func() {
		if l.Locate == nil {
			l.err = errors.New("the Library is a zero value; make it with Compile or Open")
		} else if l.paths, l.label, l.err = l.Locate(); l.err == nil {
			l.err = l.loadFirst()
		}
	})
	return l.err
}

func (l *Library) loadFirst() (err error) {
	if err := claimVariables(l.paths[0], ""); err != nil { // with no sources, the shims are first
		return fmt.Errorf("cannot load %s: %w", l.label, err)
	}
	if l.first, err = l.image(0); err != nil {
		return err
	}
	l.paths[0] = l.first.path // which may be another copy
	if l.Shims != "" {
		if err = claimVariables(l.Shims, l.first.path); err == nil {
			l.shims, err = open(l.Shims)
		}
		if err != nil {
			return fmt.Errorf("cannot load the shims of %s: %w", l.label, err)
		}
	}
	return nil
}

// Paths returns the objects of a loaded library.
func (l *Library) Paths() []string { return l.paths }

// Image returns the first object of a loaded library.
func (l *Library) Image() *Image { return l.first }

func (l *Library) image(i int) (*Image, error) {
	if i == 0 && l.first != nil {
		return l.first, nil
	}
	if image, ok := l.images.Load(i); ok {
		return image.(*Image), nil
	}
	image, err := loadImage(l.paths[i])
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", l.label, err)
	}
	l.images.Store(i, image)
	return image, nil
}

// Fortran returns an external Fortran procedure, named in any letter case.
func (l *Library) Fortran(name string) *Routine {
	return &Routine{library: l, name: name, symbol: strings.ToLower(name) + "_"}
}

// C returns the routine with exactly that symbol.
func (l *Library) C(name string) *Routine { return &Routine{library: l, name: name, symbol: name} }

// A Routine is looked up when it is first loaded.
type Routine struct {
	library *Library
	name    string
	symbol  string

	once     sync.Once
	image    *Image
	function ffi.Function
	err      error
}

// Load loads the library and finds the routine in it, once.
func (r *Routine) Load() error {
	r.once.Do(func() { r.err = r.load() })
	return r.err
}

func (r *Routine) load() (err error) {
	l := r.library
	if err := l.Load(); err != nil {
		return err
	}
	for i := range l.paths {
		if r.image, err = l.image(i); err != nil {
			return err
		}
		address := r.image.handle.Function(r.symbol)
		if address == nil && i == 0 && l.Shims != "" {
			address = l.shims.Function(r.symbol)
		}
		if address != nil {
			r.function = ffi.Function(address)
			return r.refusal(true)
		}
	}
	if err := r.refusal(false); err != nil {
		return err
	}
	var symbols []string
	for _, path := range l.paths {
		symbols = append(symbols, solib.Functions(path)...)
	}
	return fmt.Errorf("%s: %s has no routine with the symbol %q; %s", r.name, l.label, r.symbol, suggest(symbols, r.name))
}

func (r *Routine) refusal(exists bool) error {
	if r.library.Refuse == nil {
		return nil
	}
	return r.library.Refuse(r.symbol, exists)
}

// Image returns the image through which a loaded routine was found.
func (r *Routine) Image() *Image { return r.image }

// Object returns the path of the shared object that defines a loaded routine.
func (r *Routine) Object() string { return dl.ObjectOf(uintptr(r.function)) }

// Run calls a loaded routine with the arguments in its image's frame. The caller
// holds the image's lock, and must defer Unlock, as a callback may panic.
func (r *Routine) Run(result ffi.Type) *ffi.Cell {
	value := r.image.Frame.Call(r.image.stack, r.function, result)
	r.image.repanic()
	return value
}

// Each interface file's shims link their own copy of the members of an archive that they
// call. Two copies of a variable would each hold half of the program's state.
var linked = struct {
	sync.Mutex
	holders map[variable]string // the object's path
}{holders: map[variable]string{}}

// A variable is known by its name among the shims for one set of sources and libraries.
type variable struct{ family, name string }

// claimVariables refuses shims that define a variable of other shims, or of base, which may be "".
func claimVariables(shims, base string) error {
	family := solib.ShimsName(shims)
	if family == "" {
		return nil
	}
	names := solib.Variables(shims)
	if len(names) == 0 {
		return nil
	}
	inBase := solib.Variables(base)
	linked.Lock()
	defer linked.Unlock()
	for _, name := range names {
		if holder, held := linked.holders[variable{family, name}]; held && holder != shims || slices.Contains(inBase, name) {
			return fmt.Errorf("it would get its own copy of the variable %s from a static archive, apart from the copy that the sources "+
				"or another interface file use; link a shared library in place of the archive", name)
		}
	}
	for _, name := range names {
		linked.holders[variable{family, name}] = shims
	}
	return nil
}
