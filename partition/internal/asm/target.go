package asm

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"

	"github.com/trine-hpc/trine/partition/internal/lanes"
)

// The target is amd64 with AVX2 and FMA.
const (
	// Architecture is its GOARCH.
	Architecture = "amd64"
	// VectorBytes is the size of its vectors.
	VectorBytes = 32

	vectorRegisters = 16
)

// An instruction is one of avo's, which checks its operands.
type instruction func(...operand.Op) (*ir.Instruction, error)

// A row has the instruction for each type of result.
type row [lanes.Types]instruction

// instructions take their arguments last first, and then their result. The last argument may be in memory.
var instructions = map[lanes.Op]row{
	lanes.Copy:      {x86.VMOVUPD, x86.VMOVUPD, x86.VMOVUPD, x86.VMOVUPD},
	lanes.Add:       {x86.VADDPD, x86.VADDPS, x86.VPADDQ, x86.VPADDD},
	lanes.Sub:       {x86.VSUBPD, x86.VSUBPS, x86.VPSUBQ, x86.VPSUBD},
	lanes.Mul:       {x86.VMULPD, x86.VMULPS, nil, x86.VPMULLD},
	lanes.MulHalves: {lanes.Int64: x86.VPMULUDQ},
	lanes.Div:       {x86.VDIVPD, x86.VDIVPS},
	lanes.Sqrt:      {x86.VSQRTPD, x86.VSQRTPS},
	lanes.FMA:       {x86.VFMADD213PD},
	lanes.Round:     {of3(x86.VROUNDPD), of3(x86.VROUNDPS)},
	lanes.Lesser:    {x86.VMINPD, x86.VMINPS, nil, x86.VPMINSD},
	lanes.Greater:   {x86.VMAXPD, x86.VMAXPS, nil, x86.VPMAXSD},

	lanes.And:              {x86.VANDPD, x86.VANDPS, of3(x86.VPAND), of3(x86.VPAND)},
	lanes.AndNot:           {x86.VANDNPD, x86.VANDNPS, of3(x86.VPANDN), of3(x86.VPANDN)},
	lanes.Or:               {x86.VORPD, x86.VORPS, of3(x86.VPOR), of3(x86.VPOR)},
	lanes.Xor:              {x86.VXORPD, x86.VXORPS, of3(x86.VPXOR), of3(x86.VPXOR)},
	lanes.ShiftLeft:        {lanes.Int64: x86.VPSLLVQ, x86.VPSLLVD},
	lanes.ShiftRight:       {lanes.Int64: x86.VPSRLVQ, x86.VPSRLVD},
	lanes.ShiftRightSigned: {lanes.Int32: x86.VPSRAVD},

	lanes.Equal:       {comparing(0x00, x86.VCMPPD), comparing(0x00, x86.VCMPPS), x86.VPCMPEQQ, x86.VPCMPEQD},
	lanes.Less:        {comparing(0x1e, x86.VCMPPD), comparing(0x1e, x86.VCMPPS), x86.VPCMPGTQ, x86.VPCMPGTD},
	lanes.LessOrEqual: {comparing(0x1d, x86.VCMPPD), comparing(0x1d, x86.VCMPPS)},
	lanes.Select:      {of4(x86.VBLENDVPD), of4(x86.VBLENDVPS), of4(x86.VBLENDVPD), of4(x86.VBLENDVPS)},

	lanes.From + lanes.Op(lanes.Float64): {lanes.Float32: x86.VCVTPD2PSY, lanes.Int32: x86.VCVTTPD2DQY},
	lanes.From + lanes.Op(lanes.Float32): {lanes.Float64: x86.VCVTPS2PD, lanes.Int32: x86.VCVTTPS2DQ},
	lanes.From + lanes.Op(lanes.Int32):   {x86.VCVTDQ2PD, x86.VCVTDQ2PS, x86.VPMOVSXDQ},
	lanes.ZeroExtend:                     {lanes.Int64: x86.VPMOVZXDQ},
}

// The instructions of these take their two arguments the other way round: x86 has "greater", and negates the first.
var reversed = map[lanes.Op]bool{lanes.AndNot: true, lanes.Less: true, lanes.LessOrEqual: true}

// These move one element, by its bytes.
var (
	broadcast = map[int]instruction{4: x86.VBROADCASTSS, 8: x86.VBROADCASTSD}
	widen     = map[int]instruction{1: x86.VPMOVZXBD, 2: x86.VPMOVZXWD}
	readSmall = map[int]instruction{1: of2(x86.MOVBLZX), 2: of2(x86.MOVWLZX)}
	first     = map[int]instruction{4: of2(x86.VMOVD), 8: of2(x86.VMOVQ)}
	insert    = map[int]instruction{4: of4(x86.VPINSRD), 8: of4(x86.VPINSRQ)}
	extract   = map[int]instruction{1: of3(x86.VPEXTRB), 2: of3(x86.VPEXTRW), 4: of3(x86.VPEXTRD), 8: of3(x86.VPEXTRQ)}
	storeSome = map[int]instruction{4: of3(x86.VMASKMOVPS), 8: of3(x86.VMASKMOVPD)}
	maskBits  = map[int]instruction{4: of2(x86.VMOVMSKPS), 8: of2(x86.VMOVMSKPD)}
)

func comparing(predicate uint8, compare instruction) instruction {
	return func(x ...operand.Op) (*ir.Instruction, error) {
		return compare(operand.U8(predicate), x[0], x[1], x[2])
	}
}

func of2(f func(a, b operand.Op) (*ir.Instruction, error)) instruction {
	return func(x ...operand.Op) (*ir.Instruction, error) { return f(x[0], x[1]) }
}

func of3(f func(a, b, c operand.Op) (*ir.Instruction, error)) instruction {
	return func(x ...operand.Op) (*ir.Instruction, error) { return f(x[0], x[1], x[2]) }
}

func of4(f func(a, b, c, d operand.Op) (*ir.Instruction, error)) instruction {
	return func(x ...operand.Op) (*ir.Instruction, error) { return f(x[0], x[1], x[2], x[3]) }
}

// detect writes a function that reports whether the processor and the system support the target.
func (f *function) detect() {
	const fma, osxsave, avx, avx2, vectorsSaved = 1 << 12, 1 << 27, 1 << 28, 1 << 5, 0b110
	result, no := operand.NewParamAddr("ret", 0), operand.LabelRef("no")
	require := func(r operand.Op, bits uint32) {
		f.add(x86.NOTL(r))
		f.add(x86.TESTL(operand.U32(bits), r))
		f.add(x86.JNE(no))
	}
	ask := func(leaf uint32) {
		f.add(x86.MOVL(operand.U32(leaf), eax))
		f.add(x86.XORL(ecx, ecx))
		f.add(x86.CPUID())
	}
	f.add(x86.MOVB(operand.U8(0), result))
	ask(1)
	require(ecx, fma|osxsave|avx) // all processors that have these have leaf 7
	ask(7)
	require(ebx, avx2)
	f.add(x86.XORL(ecx, ecx))
	f.add(x86.XGETBV())
	require(eax, vectorsSaved)
	f.add(x86.MOVB(operand.U8(1), result))
	f.AddLabel("no")
	f.add(x86.RET())
}
