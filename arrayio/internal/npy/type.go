package npy

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/storage"
)

// A Type is a NumPy element type.
type Type struct {
	Kind byte // NumPy's letter: b, i, u, f or c
	Size int  // in bytes
	Big  bool // big-endian; never set for one byte
}

var hostIsBig = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// goTypes names the narrowest element type for each type that can be read.
// Nothing holds all of u8, so its upper half fails on conversion.
var goTypes = map[string]string{
	"b1": "bool", "u1": "uint8",
	"i1": "int32", "i2": "int32", "u2": "int32", "i4": "int32",
	"u4": "int64", "i8": "int64", "u8": "int64",
	"f2": "float32", "f4": "float32", "f8": "float64",
	"c8": "complex64", "c16": "complex128",
}

// TypeOf returns the type whose bytes are those of T in memory.
func TypeOf[T storage.Element]() Type {
	// Go's names start with NumPy's letters.
	return Type{raw.Name[T]()[0], raw.Size[T](), hostIsBig && raw.Size[T]() > 1}
}

func parseType(descr string) (Type, error) {
	code, big := descr, hostIsBig
	if descr != "" && strings.Contains("<>|=", descr[:1]) {
		code, big = descr[1:], descr[0] == '>' || descr[0] != '<' && hostIsBig
	}
	if goTypes[code] == "" {
		return Type{}, fmt.Errorf("the element type %q is not a boolean, or an integer, real or complex number of up to 64 bits a part; convert it with astype",
			human.Abridge(descr))
	}
	size, err := strconv.Atoi(code[1:])
	return Type{code[0], size, big && size > 1}, err
}

// String returns the type as a header has it, such as "<f8".
func (t Type) String() string {
	order := '<'
	if t.Big {
		order = '>'
	} else if t.Size == 1 {
		order = '|'
	}
	return fmt.Sprintf("%c%c%d", order, t.Kind, t.Size)
}

// GoType returns Go's name of the narrowest element type that holds t's values.
func (t Type) GoType() string { return goTypes[t.String()[1:]] }

// Int returns the element at the start of b, if t is a boolean or integer type
// and an int64 holds the value.
func (t Type) Int(b []byte) (n int64, ok bool) {
	switch t.Kind {
	case 'b':
		return int64(min(b[0], 1)), true
	case 'i':
		spare := 64 - 8*t.Size
		return int64(t.bits(b, t.Size)) << spare >> spare, true
	case 'u':
		n = int64(t.bits(b, t.Size))
		return n, n >= 0
	}
	return 0, false
}

// Float returns the element at the start of b, rounded if it is a large integer.
func (t Type) Float(b []byte) complex128 {
	switch t.Kind {
	case 'f':
		return complex(t.float(b, t.Size), 0)
	case 'c':
		return complex(t.float(b, t.Size/2), t.float(b[t.Size/2:], t.Size/2))
	case 'u':
		return complex(float64(t.bits(b, t.Size)), 0)
	}
	n, _ := t.Int(b)
	return complex(float64(n), 0)
}

func (t Type) bits(b []byte, size int) uint64 {
	switch {
	case size == 8 && t.Big:
		return binary.BigEndian.Uint64(b)
	case size == 8:
		return binary.LittleEndian.Uint64(b)
	case size == 4 && t.Big:
		return uint64(binary.BigEndian.Uint32(b))
	case size == 4:
		return uint64(binary.LittleEndian.Uint32(b))
	case size == 2 && t.Big:
		return uint64(binary.BigEndian.Uint16(b))
	case size == 2:
		return uint64(binary.LittleEndian.Uint16(b))
	}
	return uint64(b[0])
}

func (t Type) float(b []byte, size int) float64 {
	switch bits := t.bits(b, size); size {
	case 8:
		return math.Float64frombits(bits)
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return half(uint16(bits))
	}
}

// half decodes IEEE 754 binary16.
func half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		x = math.Inf(1)
	case exponent == 31:
		x = math.NaN()
	}
	if bits>>15 != 0 {
		return -x
	}
	return x
}
