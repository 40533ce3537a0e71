// Package dl binds the dynamic loader. It is the only caller of dlopen, and needs neither MPI nor libffi.
package dl

/*
#cgo LDFLAGS: -ldl -lm
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fenv.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// dlerror and the floating-point environment belong to the thread, so both are
// dealt with before the goroutine can move to another.
static void *open_object(const char *path, int mode, char **error) {
	fenv_t saved; // an -Ofast library turns on flush-to-zero as it loads
	fegetenv(&saved);
	// UCX, which comes with MPICH, replaces the handlers by which Go turns faults into panics.
	const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
	struct sigaction handlers[4];
	for (int i = 0; i < 4; i++) sigaction(faults[i], NULL, &handlers[i]);
	void *handle = dlopen(path, mode);
	for (int i = 0; i < 4; i++) sigaction(faults[i], &handlers[i], NULL);
	if (!handle) {
		const char *reason = dlerror();
		*error = strdup(reason ? reason : "not loaded");
	}
	fesetenv(&saved);
	if (!(mode & RTLD_NOLOAD))
		fflush(stdout);
	return handle;
}

static int is_data(void *address) {
	Dl_info info;
	Elf64_Sym *entry = NULL;
	return dladdr1(address, &info, (void **)&entry, RTLD_DL_SYMENT) && entry && ELF64_ST_TYPE(entry->st_info) == STT_OBJECT;
}

static const char *object_of(uintptr_t address) {
	Dl_info info;
	return dladdr((void *)address, &info) ? info.dli_fname : NULL;
}
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// A Handle is a loaded shared object. Handles of the same object are equal. The zero
// Handle is RTLD_DEFAULT: the program and the libraries whose symbols are global.
type Handle struct{ pointer unsafe.Pointer }

// Open loads a shared object for good, unless it was built for another MPI. It binds
// all its symbols at once, and shows none of them to other objects.
func Open(path string) (Handle, error) {
	mpi, err := solib.CheckMPI(path)
	if err != nil {
		return Handle{}, err
	}
	// MPI recognises MPI_IN_PLACE and its kin by their addresses in COMMON
	// blocks. Unless MPI's blocks are global, each library binds its own copy.
	for _, dependency := range mpi {
		// Like the loader, prefer an object that is already loaded under that name.
		if _, err := open(dependency.Name, C.RTLD_NOW|C.RTLD_GLOBAL|C.RTLD_NOLOAD); err == nil {
			continue
		}
		// The loader has directories of its own. If it finds none either, it says so below.
		if _, err := open(cmp.Or(dependency.Path, dependency.Name), C.RTLD_NOW|C.RTLD_GLOBAL); err != nil && dependency.Path != "" {
			return Handle{}, err
		}
	}
	h, err := open(path, C.RTLD_NOW|C.RTLD_LOCAL)
	if m := olderRuntime.FindStringSubmatch(fmt.Sprint(err)); m != nil {
		return h, fmt.Errorf("%w; it was built by a newer compiler than the %s that this program has loaded, so set LD_PRELOAD=%s",
			err, m[1], cmp.Or(solib.Linked(path, m[1]), "that compiler's "+m[1]))
	} else if err != nil {
		return h, fmt.Errorf("%w; link it with every library that it calls, and list their directories in LD_LIBRARY_PATH", err)
	}
	return h, nil
}

var olderRuntime = regexp.MustCompile(`(lib(?:gfortran|stdc\+\+|gomp|gcc_s)\.so\.\d+): version .* not found`)

// Loaded returns an object, given by path or soname, only if the process has already loaded it.
func Loaded(name string) (h Handle, found bool) {
	h, err := open(name, C.RTLD_LAZY|C.RTLD_NOLOAD)
	return h, err == nil
}

func open(path string, mode C.int) (Handle, error) {
	cpath := C.CString(path)
	defer C.free(unsafe.Pointer(cpath))
	var reason *C.char
	handle := C.open_object(cpath, mode, &reason)
	if handle == nil {
		defer C.free(unsafe.Pointer(reason))
		return Handle{}, errors.New(strings.TrimPrefix(C.GoString(reason), path+": "))
	}
	return Handle{handle}, nil
}

// Pointer returns the handle as dlsym takes it.
func (h Handle) Pointer() unsafe.Pointer { return h.pointer }

// Symbol returns the address of code or data in the object or its dependencies, or nil.
func (h Handle) Symbol(name string) unsafe.Pointer {
	if strings.ContainsRune(name, 0) {
		return nil
	}
	cname := C.CString(name)
	defer C.free(unsafe.Pointer(cname))
	return C.dlsym(h.pointer, cname)
}

// Function is [Handle.Symbol] for code only: a COMMON block is named just like a subroutine.
func (h Handle) Function(name string) unsafe.Pointer {
	if address := h.Symbol(name); address != nil && C.is_data(address) == 0 {
		return address
	}
	return nil
}

// ObjectOf returns the path of the loaded object that holds an address, or "".
func ObjectOf(address uintptr) string { return C.GoString(C.object_of(C.uintptr_t(address))) }
