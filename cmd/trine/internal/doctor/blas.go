package doctor

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/trine-hpc/trine/internal/native/dl"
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
	handle, loaded := dl.Loaded(library)
	for _, blas := range tunedBLAS {
		if loaded && handle.Symbol(blas.symbol) != nil || strings.Contains(library, blas.path) {
			return passed(blas.name + ", " + library)
		}
	}
	return Check{Status: Warning, Detail: library + " looks like the reference BLAS, which makes solves many times slower"}, nil
}

const static = "a static library"

// libraryOf returns the file that a symbol comes from, past any links.
func libraryOf(symbol string) string {
	var program dl.Handle
	path := dl.ObjectOf(uintptr(program.Symbol(symbol)))
	if path == "" {
		return static
	}
	target, _ := filepath.EvalSymlinks(path) // the link's own name will do
	return cmp.Or(target, path)
}
