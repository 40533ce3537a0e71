package main

import (
	"fmt"
	"go/types"
	"log"
	"slices"

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// A function is assembly in the making. Its registers are virtual: avo assigns them.
type function struct {
	*ir.Function
	*reg.Collection
	pkg    *types.Package
	labels int
}

type (
	register = reg.GPVirtual
	memory   = operand.Mem
	label    = operand.LabelRef
	// A jump is an instruction such as [x86.JEQ].
	jump = func(operand.Op) (*ir.Instruction, error)
)

const zero = operand.U8(0)

func at(base register) memory                       { return memory{Base: base} }
func sum(base, index register) memory               { return at(base).Idx(index, 1) }
func number(n int) operand.Op                       { return operand.I32(n) }
func (f *function) do(i *ir.Instruction, err error) { f.AddInstruction(must(i, err)) }

// load returns a new register with a value.
func (f *function) load(value operand.Op) register {
	r := f.GP64()
	f.do(x86.MOVQ(value, r))
	return r
}

// address returns a new register with an address.
func (f *function) address(m memory) register {
	r := f.GP64()
	f.do(x86.LEAQ(m, r))
	return r
}

func (f *function) parameter(name string) gotypes.Component { return f.Signature.Params().Lookup(name) }
func (f *function) argument(name string) memory             { return place(f.parameter(name)) }
func place(c gotypes.Component) memory                      { return must(c.Resolve()).Addr }

func (f *function) sizeOf(name string) int {
	return int(gotypes.Sizes.Sizeof(f.pkg.Scope().Lookup(name).Type()))
}

// field returns the place of a field, or of a field's field, in the struct of that type to which p points.
func (f *function) field(p register, name string, path ...string) memory {
	m, t := at(p), f.pkg.Scope().Lookup(name).Type()
	for _, name := range path {
		_, index, _ := types.LookupFieldOrMethod(t, false, f.pkg, name)
		if len(index) != 1 {
			log.Panicf("%v has no field %s", t, name)
		}
		fields := slices.Collect(t.Underlying().(*types.Struct).Fields())
		m, t = m.Offset(int(gotypes.Sizes.Offsetsof(fields)[index[0]])), fields[index[0]].Type()
	}
	return m
}

func (f *function) label(name string) label {
	f.labels++
	return label(fmt.Sprint(name, f.labels))
}

func (f *function) mark(l label) { f.AddLabel(ir.Label(l)) }

// branch jumps if x and y compare so.
func (f *function) branch(x operand.Op, when jump, y operand.Op, to label) {
	f.do(x86.CMPQ(x, y))
	f.do(when(to))
}

// branchOn jumps if a bool in memory has that value.
func (f *function) branchOn(flag memory, value bool, to label) {
	f.do(x86.CMPB(flag, zero))
	if value {
		f.do(x86.JNE(to))
	} else {
		f.do(x86.JEQ(to))
	}
}

// loopAt marks the start of a loop. Aligning it makes its speed independent of the code before it.
func (f *function) loopAt(top label) {
	f.AddInstruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.U8(32)}})
	f.mark(top)
}

// while repeats a body for as long as x and y compare so.
func (f *function) while(x operand.Op, when jump, y operand.Op, body func()) {
	top, test := f.label("loop"), f.label("test")
	f.do(x86.JMP(test))
	f.loopAt(top)
	body()
	f.mark(test)
	f.branch(x, when, y, top)
}

// either writes a body for both cases. The test jumps to its label for the second, which is the true one.
func (f *function) either(test func(label), body func(bool)) {
	second, end := f.label("other"), f.label("end")
	test(second)
	body(false)
	f.do(x86.JMP(end))
	f.mark(second)
	body(true)
	f.mark(end)
}

// eachSize writes a body for each size of element that fits vectors, and skips them all for any other.
func (f *function) eachSize(size operand.Op, end label, body func(size int)) {
	for _, n := range []int{8, 4, 16} {
		next := f.label("size")
		f.branch(size, x86.JNE, number(n), next)
		body(n)
		f.do(x86.JMP(end))
		f.mark(next)
	}
}
