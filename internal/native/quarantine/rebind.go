package quarantine

/*
#cgo CFLAGS: -D_GNU_SOURCE
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <link.h>

void trine_watching_free(void *);
void *trine_watching_realloc(void *, size_t);

static struct link_map *map_of(void *handle) {
	struct link_map *map = NULL;
	dlinfo(handle, RTLD_DI_LINKMAP, &map);
	return map;
}
*/
import "C"

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/trine-hpc/trine/internal/native/dl"
)

var rebound = struct {
	sync.Mutex
	names map[string]bool
}{names: map[string]bool{}}

// Rebind makes shared objects tell this package what they free, and with them the libraries of Fortran
// modules that they need. It passes over those that are not loaded, and costs little after the first time.
func Rebind(paths ...string) error {
	rebound.Lock()
	defer rebound.Unlock()
	for _, path := range paths {
		if err := rebind(path, false); err != nil {
			return fmt.Errorf("cannot watch the memory of %s: %w", path, err)
		}
	}
	return nil
}

func rebind(name string, onlyWithModules bool) error {
	if name == "" || rebound.names[name] {
		return nil
	}
	handle, loaded := dl.Loaded(name)
	if !loaded {
		return nil
	}
	object := C.map_of(handle.Pointer())
	f, err := elf.Open(C.GoString(object.l_name))
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // only read
	symbols, err := f.DynamicSymbols()
	if err != nil {
		return err
	}
	if onlyWithModules && !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return strings.Contains(s.Name, "_MOD_") }) {
		return nil
	}
	if err := rewriteSlots(f, object, symbols); err != nil {
		return err
	}
	rebound.names[name] = true
	needed, err := f.ImportedLibraries()
	for _, library := range needed {
		if err == nil && !strings.HasPrefix(library, "libmpi") && !strings.HasPrefix(library, "libgfortran") {
			err = rebind(library, true)
		}
	}
	return err
}

// rewriteSlots changes the entries of an object's global offset table.
func rewriteSlots(f *elf.File, object *C.struct_link_map, symbols []elf.Symbol) error {
	// The dynamic section is the one place whose address is known both in the file and in memory.
	dynamic := segment(f, elf.PT_DYNAMIC)
	if uint64(uintptr(unsafe.Pointer(object.l_ld))) != uint64(object.l_addr)+dynamic.Vaddr {
		return errors.New("the file has been replaced since it was loaded; run the program again")
	}
	page, relro := uint64(os.Getpagesize()), segment(f, elf.PT_GNU_RELRO)
	for _, section := range f.Sections {
		if section.Type != elf.SHT_RELA {
			continue
		}
		entries, err := section.Data()
		if err != nil {
			return err
		}
		for ; len(entries) >= int(unsafe.Sizeof(elf.Rela64{})); entries = entries[unsafe.Sizeof(elf.Rela64{}):] {
			offset, n := f.ByteOrder.Uint64(entries), int(elf.R_SYM64(f.ByteOrder.Uint64(entries[8:])))
			if n == 0 || n > len(symbols) || symbols[n-1].Section != elf.SHN_UNDEF {
				continue
			}
			slot := (*uintptr)(unsafe.Add(unsafe.Pointer(object.l_ld), int(offset)-int(dynamic.Vaddr)))
			if hook := hookFor(symbols[n-1].Name, slot); hook != nil && inTable(f, offset) {
				// The loader protects only the pages that end within that segment.
				readOnly := offset >= relro.Vaddr && offset < (relro.Vaddr+relro.Memsz)/page*page
				if err := store(slot, hook, readOnly); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func segment(f *elf.File, kind elf.ProgType) elf.ProgHeader {
	for _, p := range f.Progs {
		if p.Type == kind {
			return p.ProgHeader
		}
	}
	return elf.ProgHeader{}
}

func inTable(f *elf.File, offset uint64) bool {
	return slices.ContainsFunc(f.Sections, func(s *elf.Section) bool { return strings.HasPrefix(s.Name, ".got") && offset-s.Addr < s.Size })
}

// hookFor returns what takes the place of a function, or nil.
func hookFor(symbol string, slot *uintptr) unsafe.Pointer {
	switch symbol {
	case "free":
		return C.trine_watching_free
	case "realloc":
		return C.trine_watching_realloc
	case "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm": // the standard operator delete only calls free
		if strings.Contains(dl.ObjectOf(*slot), "libstdc++") {
			return C.trine_watching_free
		}
	}
	return nil
}

func store(slot *uintptr, function unsafe.Pointer, readOnly bool) error {
	if !readOnly {
		atomic.StoreUintptr(slot, uintptr(function))
		return nil
	}
	size := os.Getpagesize()
	page := unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(slot), -int(uintptr(unsafe.Pointer(slot))%uintptr(size)))), size)
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		return os.NewSyscallError("mprotect", err)
	}
	atomic.StoreUintptr(slot, uintptr(function))
	return os.NewSyscallError("mprotect", unix.Mprotect(page, unix.PROT_READ))
}
