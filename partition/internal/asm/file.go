// Package asm writes kernels as Go assembly, through avo.
package asm

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/printer"

	"github.com/trine-hpc/trine/partition/internal/lanes"
)

// A vector is the bytes of a constant.
type vector [VectorBytes]byte

// vectorOf returns the vector whose elements, of some size, a function gives.
func vectorOf(size int, element func(i int) uint64) (v vector) {
	for i := range len(v) / size {
		copy(v[i*size:], binary.LittleEndian.AppendUint64(nil, element(i))[:size])
	}
	return v
}

type file struct {
	data      *ir.Global
	constants map[vector]operand.Mem
	edgeTable *operand.Mem
	err       error
}

func (f *file) constant(v vector) operand.Mem {
	if _, known := f.constants[v]; !known {
		f.constants[v] = f.data.Base().Offset(f.data.Size)
		for i := 0; i < len(v); i += 8 {
			f.data.Append(operand.U64(binary.LittleEndian.Uint64(v[i:])))
		}
	}
	return f.constants[v]
}

// edges returns three vectors: zeros, ones and zeros. The masks of partial vectors lie across them.
func (f *file) edges() operand.Mem {
	if f.edgeTable == nil {
		table := f.data.Base().Offset(f.data.Size)
		for i := range 3 * VectorBytes / 8 {
			f.data.Append(operand.U64(-uint64(i * 8 / VectorBytes % 2)))
		}
		f.edgeTable = &table
	}
	return *f.edgeTable
}

type function struct {
	*file
	*ir.Function
	labels int
}

func (f *file) function(name, signature string) *function {
	out := &function{file: f, Function: ir.NewFunction(name)}
	parsed, err := gotypes.ParseSignature("func" + signature)
	if f.err = cmp.Or(f.err, err); err == nil {
		out.SetSignature(parsed)
	}
	return out
}

func (f *function) add(i *ir.Instruction, err error) {
	if f.err = cmp.Or(f.err, err); err == nil {
		f.AddInstruction(i)
	}
}

func (f *function) label(name string) operand.LabelRef {
	f.labels++
	return operand.LabelRef(fmt.Sprint(name, f.labels))
}

// Signature returns a kernel's parameters and result, given the type of its pointers.
func Signature(k *lanes.Kernel, pointer string) string {
	list := []string{"n int"}
	for i := range k.Strides {
		list = append(list, fmt.Sprintf("p%d %s", i, pointer))
	}
	for i, t := range k.Parameters {
		name := [...]string{"float64", "float32", "int64", "int32"}[t]
		if k.Masks[i] {
			name = "bool"
		}
		list = append(list, fmt.Sprintf("x%d %s", i, name))
	}
	return "(" + strings.Join(list, ", ") + ") int"
}

// File returns the assembly of some kernels, and of a function that reports whether they can run. It
// assembles to nothing on other architectures.
func File(header, detector string, kernels []*lanes.Kernel) ([]byte, error) {
	f := &file{data: ir.NewStaticGlobal("constants"), constants: map[vector]operand.Mem{}}
	f.data.Attributes = attr.RODATA | attr.NOPTR
	out, detect := ir.NewFile(), f.function(detector, "() bool")
	detect.detect()
	out.AddSection(detect.Function)
	for _, k := range kernels {
		c := f.function(k.Name, Signature(k, "*byte"))
		if f.err == nil {
			compile(c, k)
		}
		out.AddSection(c.Function)
	}
	if f.data.Size > 0 {
		out.AddSection(f.data)
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(out)
	if err = cmp.Or(f.err, err); err != nil {
		return nil, fmt.Errorf("the assembly cannot be written, which is a bug in Trine: %w", err)
	}
	_, text, _ = bytes.Cut(text, []byte("\n")) // avo's own header
	text = bytes.ReplaceAll(text, []byte("*byte"), []byte("unsafe.Pointer"))
	return fmt.Appendf(nil, "%s\n\n#include \"textflag.h\"\n\n#ifdef GOARCH_%s\n%s\n#endif\n", header, Architecture, text), nil
}
