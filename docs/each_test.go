package docs

import (
	"slices"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/runtime"
)

func each(r reader, team *runtime.Team) {
	a, b := full(r, 2.0, 3, 7), full(r, 0.0, 7)
	temp := extrinsic.Piece[float64]("t", extrinsic.InOut, ":", "j")
	top := extrinsic.Piece[float64]("top", extrinsic.Out, "j")
	order := extrinsic.Each("order", func(f *serial.Frame) error {
		column := temp.Slice(f)
		slices.Sort(column)
		top.Set(f, column[0])
		return nil
	}, temp, top)

	err := order.Call(team, temp.Is(a), top.Is(b))
	r.ok(err)
	r.sums(14, b)
}
