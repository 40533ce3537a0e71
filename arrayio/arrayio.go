// Package arrayio reads and writes distributed arrays as files. The end of a
// file's name, in any letter case, gives its format:
//
//	.npy      NumPy
//	.mtx      Matrix Market
//	.mtx.gz   Matrix Market, compressed
//	.mtx.bz2  Matrix Market, compressed; for reading only
//
// A checkpoint is one file of named arrays and scalars, from which a program can
// restart on any number of ranks: see [Save] and [Restore].
//
// The ranks share the work, and none holds the whole array unless its mapping
// says so. They must all see the same file system.
//
// A read gives one version of a file, even if another is renamed over it. A file
// that is written to during the read is an error.
package arrayio

import (
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/mtx"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// Info describes the array in a file.
type Info struct {
	// Shape has the extents. A Matrix Market matrix has two, and a vector one.
	Shape []int
	// Type is Go's name of the narrowest element type that holds the values that
	// the header allows, such as "float64", "complex128" or "int64".
	Type string
}

// Stat describes the array in a file, from its header.
//
// Collective: all ranks pass the same path. A failure to do with the file wraps
// the same [*Error] on all.
func Stat(t *runtime.Team, path string) (info Info, err error) {
	o := collective.Begin("arrayio.Stat", (*team.Team)(t)).With("of %s", path)
	err = runOnFile(o, path, func() {
		f := formatOf(path)
		collective.Check(teamfile.Read(o.Team, path, func(in *teamfile.Input) {
			if f == formatNpy {
				h := openNpy(in).Header
				info = Info{h.Shape, h.Type.GoType()}
			} else {
				h := collective.Must(mtx.Open(in)).Header
				info = Info{h.Shape(), fieldTypes[h.Field]}
			}
		}))
	})
	return info, err
}

// Read returns the array in a file, with the given mapping. A matrix of one row
// or one column becomes a vector if the mapping has one axis. Sparse and
// symmetric Matrix Market files are expanded, and duplicate entries are summed in
// the order of the file.
//
// Values are converted to T, and rounded if that is a floating-point type. An
// overflow, a fraction for an integer, an imaginary part for a real, or anything
// but 0 and 1 for a bool is an error that names the first such place.
//
// Collective: all ranks pass the same type, mapping and path. A failure to do
// with the file wraps the same [*Error] on all.
func Read[T runtime.Element](t *runtime.Team, m layout.Mapping, path string) (*runtime.Array[T], error) {
	var a *dist.Array[T]
	o := collective.Begin("arrayio.Read", (*team.Team)(t)).With("of %s as %s %v", path, raw.Name[T](), m)
	err := runOnFile(o, path, func() {
		read := readMtx[T]
		if formatOf(path) == formatNpy {
			read = readNpy[T]
		}
		collective.Check(teamfile.Read(o.Team, path, func(in *teamfile.Input) { a = read(in, m) }))
	})
	if err != nil && a != nil { // the file has changed
		a.Free()
		a = nil
	}
	return (*runtime.Array[T])(a), err
}

// Write saves an array. The bytes do not depend on the number of ranks, the
// mapping or the storage order. Matrix Market takes one or two axes, and gets
// the dense form, with a vector as one column.
//
// The file appears whole or not at all; after a failure, an older file of that
// name is unchanged.
//
// Collective: all ranks pass the same path and array. A failure to do with the
// file wraps the same [*Error] on all.
func Write[T runtime.Element](path string, a *runtime.Array[T]) error {
	inner := (*dist.Array[T])(a)
	o := collective.Begin("arrayio.Write", nil).Reads("", inner).With("%s", path)
	return runOnFile(o, path, func() {
		f := formatOf(path)
		collective.Require(f != formatBzip2, ".mtx.bz2 can be read but not written; use .mtx.gz")
		if f == formatNpy {
			writeNpy(path, inner)
		} else {
			writeMtx(path, inner, f)
		}
	})
}

// runOnFile runs an operation, and names the file in the error at which its work stops. Collective.
func runOnFile(o *collective.Operation, path string, work func()) error {
	return o.Run(func() { checkFile(path, collective.Attempt(work)) })
}

// A format is named by its extension.
type format string

const (
	formatNpy   format = ".npy"
	formatMtx   format = ".mtx"
	formatGzip  format = ".mtx.gz"
	formatBzip2 format = ".mtx.bz2"
)

func formatOf(path string) format {
	formats := []format{formatNpy, formatMtx, formatGzip, formatBzip2}
	k := slices.IndexFunc(formats, func(f format) bool { return strings.HasSuffix(strings.ToLower(path), string(f)) })
	collective.Require(k >= 0, "the name gives no known format; end it in .npy, .mtx, .mtx.gz or, for reading, .mtx.bz2")
	return formats[k]
}
