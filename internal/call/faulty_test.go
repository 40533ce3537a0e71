package call_test

import (
	"embed"
	"unsafe"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// This file has one procedure in three languages. It makes a chosen mistake on a chosen rank.

var (
	//go:embed testdata/code
	sources embed.FS
	//go:embed testdata/faulty.hpf
	interfaceText string

	library = fortranbridge.Compile(sources)
	file    = &bound.Interface{File: "faulty.hpf", Text: interfaceText, Sources: sources}

	line = layout.Dist(layout.Block)
)

// The mistakes. Those from writePast on end the job.
const (
	none = iota
	changeInput
	changeShadow
	changeScalar
	skipElement
	sumIntoOutput
	skipScalar
	writeBefore
	copiesDiffer
	strayMessage
	skipLogical
	writePastString
	writeBeforeScalar
	writePast
	readPast
	writePastScalar
)

type language int

const (
	inFortran language = iota
	inC
	inGo
)

// height is the extent of the axis that is not distributed.
const height = 3

type operands struct {
	x, y, copies *runtime.Array[float64]
	flags        *runtime.Array[bool]
	total        int
}

// matrix returns the mapping of y, and that of x. C has the axes swapped.
func (l language) matrix() (plain, shadowed layout.Mapping) {
	if l == inC {
		plain = layout.Dist(layout.Block, layout.Whole).Ordered(layout.RowMajor)
		return plain, plain.Shadow(1, 0)
	}
	plain = layout.Dist(layout.Whole, layout.Block)
	return plain, plain.Shadow(0, 1)
}

// operands makes arrays that can be passed in place, unless moved is set. Line j of x holds j+1.
func (l language) operands(team *runtime.Team, lines, copies int, moved bool) *operands {
	plain, shadowed := l.matrix()
	shape, along := []int{height, lines}, 1
	if l == inC {
		shape, along = []int{lines, height}, 0
	}
	if moved {
		plain = layout.Dist(layout.Cyclic(1), layout.Cyclic(1))
		shadowed = plain
	}
	return &operands{
		x:      runtime.Must(global.FromFunc(team, shadowed, shape, func(i []int) float64 { return float64(i[along] + 1) })),
		y:      runtime.Must(runtime.NewArray[float64](team, plain, shape...)),
		copies: runtime.Must(runtime.NewArray[float64](team, layout.Replicated, copies)),
		flags:  runtime.Must(runtime.NewArray[bool](team, line, lines)),
	}
}

type body struct {
	label, name string
	language
	call func(team *runtime.Team, fault, culprit int, o *operands) error
}

var bodies = []body{
	byHand("Go", "faulty_go", inGo), byHand("Fortran", "faulty", inFortran), byHand("C", "faulty_by_hand", inC),
	byInterface("Fortran interface", "faulty", inFortran), byInterface("C interface", "faulty_c", inC),
}

func byInterface(label, name string, l language) body {
	routine := file.Routine(name)
	return body{label, name, l, func(team *runtime.Team, fault, culprit int, o *operands) error {
		return routine.Call(team, bound.Value(fault), bound.Value(culprit), bound.Array(o.x), bound.Array(o.y),
			bound.Array(o.copies), bound.Array(o.flags), bound.Variable(&o.total), bound.String("abc"))
	}}
}

func byHand(label, name string, l language) body {
	plain, shadowed := l.matrix()
	var (
		fault, culprit = extrinsic.Scalar[int]("fault", extrinsic.In), extrinsic.Scalar[int]("culprit", extrinsic.In)
		x, y           = extrinsic.Array[float64]("x", extrinsic.In, shadowed), extrinsic.Array[float64]("y", extrinsic.Out, plain)
		copies         = extrinsic.Array[float64]("copies", extrinsic.Out, layout.Replicated)
		flags          = extrinsic.Array[bool]("flags", extrinsic.Out, line)
		total, word    = extrinsic.Scalar[int]("total", extrinsic.Out).Reduce(mpi.Sum), extrinsic.String("word")
	)
	native := func(routine *fortranbridge.Routine, along int) *extrinsic.Procedure {
		return extrinsic.NativeLocal(routine, fault, culprit, extrinsic.Rank(), x.GlobalExtent(1-along), x.LocalExtent(along),
			x, y, copies.GlobalExtent(0), copies, flags, total, word, extrinsic.Comm())
	}
	p := map[language]*extrinsic.Procedure{
		inFortran: native(library.Fortran(name), 1),
		inC:       native(library.C(name), 0),
		inGo: extrinsic.Local(name, func(f *local.Frame) error {
			mine := none
			if f.Rank() == culprit.Get(f) {
				mine = fault.Get(f)
			}
			total.Set(f, y.Local(f).Extent(1)*len(word.Get(f)))
			return faultyGo(mine, x.Local(f), y.Local(f), copies.Local(f), flags.Local(f), f.Comm())
		}, fault, culprit, x, y, copies, flags, total, word),
	}[l]
	return body{label, name, l, func(team *runtime.Team, which, where int, o *operands) error {
		return p.Call(team, fault.Is(which), culprit.Is(where), x.Is(o.x), y.Is(o.y), copies.Is(o.copies), flags.Is(o.flags),
			total.Into(&o.total), word.Is("abc"))
	}}
}

func faultyGo(fault int, x, y, copies local.Array[float64], flags local.Array[bool], comm *mpi.Comm) error {
	n := y.Extent(1)
	for j := range n {
		for i := range height {
			if fault == skipElement && i == 1 && j == n-1 {
				continue
			}
			if fault != sumIntoOutput {
				y.Set(0, i, j)
			}
			y.Set(y.At(i, j)+x.At(i, j-1)+x.At(i, j+1), i, j)
		}
		if fault != skipLogical || j != n-1 {
			flags.Set(j == 0, j)
		}
	}
	copies.Fill(1)
	// Go strays only as cgo or unsafe lets it.
	stray := func(a local.Array[float64], position int) *float64 {
		return (*float64)(unsafe.Add(unsafe.Pointer(&a.Data()[0]), 8*position))
	}
	switch fault {
	case changeInput:
		x.Set(-1, 1, 0)
	case changeShadow:
		x.Set(-1, 0, n)
	case writeBefore:
		*stray(y, -1) = 0
	case copiesDiffer:
		copies.Set(2, copies.Extent(0)-2)
	case strayMessage:
		return mpi.Send(comm, copies.Data()[:3], 0, 7)
	case writePast:
		*stray(y, len(y.Data())) = 0
	case readPast:
		y.Set(*stray(x, len(x.Data())), 0, 0)
	}
	return nil
}
