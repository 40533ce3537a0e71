package abi

import (
	"reflect"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/ffi"
)

// A dataType is how each side holds a type.
type dataType struct {
	size    int // in native memory
	native  ffi.Type
	cfi     int16
	fortran string // with a literal kind, which no -fdefault flag changes
	scalar  reflect.Type
	element reflect.Type
}

// gfortran's type codes. The kind goes in the high byte.
const (
	cfiInteger = iota + 1
	cfiLogical
	cfiReal
	cfiComplex
	cfiCharacter
)

func typeFor[Scalar, Element any](size int, n ffi.Type, cfi int16, fortran string) dataType {
	return dataType{size, n, cfi, fortran, reflect.TypeFor[Scalar](), reflect.TypeFor[Element]()}
}

var types = [...]dataType{
	hpf.Int32:      typeFor[int, int32](4, ffi.Int32, cfiInteger|4<<8, "integer(4)"),
	hpf.Int64:      typeFor[int64, int64](8, ffi.Int64, cfiInteger|8<<8, "integer(8)"),
	hpf.Real32:     typeFor[float32, float32](4, ffi.Float32, cfiReal|4<<8, "real(4)"),
	hpf.Real64:     typeFor[float64, float64](8, ffi.Float64, cfiReal|8<<8, "real(8)"),
	hpf.Complex64:  typeFor[complex64, complex64](8, ffi.Complex64, cfiComplex|4<<8, "complex(4)"),
	hpf.Complex128: typeFor[complex128, complex128](16, ffi.Complex128, cfiComplex|8<<8, "complex(8)"),
	hpf.Logical:    typeFor[bool, bool](4, ffi.Int32, cfiLogical|4<<8, "logical(4)"),
	hpf.CBool:      typeFor[bool, bool](1, ffi.Byte, cfiLogical|1<<8, "logical(1)"),
	hpf.Character:  {size: 1, cfi: cfiCharacter | 1<<8, fortran: "character(len=*)"},
	hpf.Procedure:  {},
}

func resultType(r *hpf.Routine) (t ffi.Type) {
	if r.Result != nil {
		t = types[r.Result.Type].native
	}
	return t
}

// A passing is the form in which an argument travels.
type passing uint8

const (
	byAddress    passing = iota // of a scalar or a dense array
	byValue                     // a scalar
	byDescriptor                // an array or a string
	withLength                  // a string, whose length follows all the arguments
	withNUL                     // a string
	asCode                      // a procedure
)

// passingOf says how r takes d when it is called directly.
func passingOf(r *hpf.Routine, d *hpf.Arg) passing {
	switch {
	case d.Type == hpf.Procedure:
		return asCode
	case d.Descriptor, d.Type == hpf.Character && r.BindC && !d.OneCharacter:
		return byDescriptor
	case d.Type == hpf.Character && (r.Language == hpf.C || r.BindC):
		return withNUL
	case d.Type == hpf.Character:
		return withLength
	case d.ByValue:
		return byValue
	}
	return byAddress
}
