package doctor

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

static const char *library_of(const char *symbol) {
	Dl_info info;
	void *address = dlsym(RTLD_DEFAULT, symbol);
	return address && dladdr(address, &info) ? info.dli_fname : NULL;
}

// provides looks in a loaded library and in those that it depends on.
static int provides(const char *library, const char *symbol) {
	void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
	if (!handle) return 0;
	int found = dlsym(handle, symbol) != NULL;
	dlclose(handle);
	return found;
}
*/
import "C"

import (
	"cmp"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/runtime"
)

// Each tuned BLAS is known by a symbol of its own or, where it hides those, by its path.
var tunedBLAS = []struct{ name, symbol, path string }{
	{"OpenBLAS", "openblas_get_config", "openblas"},
	{"MKL", "MKL_Get_Version", "libmkl"},
	{"BLIS", "bli_info_get_version_str", "blis"},
	{"FlexiBLAS", "flexiblas_get_version", "flexiblas"},
	{"ATLAS", "ATL_buildinfo", "atlas"},
	{"Arm Performance Libraries", "armplinfo", "armpl"},
}

func probeBLAS(*runtime.Team) (Check, error) {
	library := libraryOf("dgemm_")
	if library == static {
		return Check{Status: Skipped, Detail: "it is linked statically, and cannot be identified"}, nil
	}
	for _, blas := range tunedBLAS {
		if provides(library, blas.symbol) || strings.Contains(library, blas.path) {
			return passed(blas.name + ", " + library)
		}
	}
	return Check{Status: Warning, Detail: library + " looks like the reference BLAS, which makes solves many times slower"}, nil
}

const static = "a static library"

// libraryOf returns the file that a symbol comes from, past any links.
func libraryOf(symbol string) string {
	name := C.CString(symbol)
	defer C.free(unsafe.Pointer(name))
	path := C.GoString(C.library_of(name))
	if path == "" {
		return static
	}
	target, _ := filepath.EvalSymlinks(path) // the link's own name will do
	return cmp.Or(target, path)
}

func provides(library, symbol string) bool {
	path, name := C.CString(library), C.CString(symbol)
	defer C.free(unsafe.Pointer(path))
	defer C.free(unsafe.Pointer(name))
	return C.provides(path, name) != 0
}
