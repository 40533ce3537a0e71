package dist

import (
	"cmp"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/access"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/storage"
)

// Transfer copies between arrays of any teams within t. Either is nil on a rank
// outside its team. Collective, inside an operation.
func Transfer[T storage.Element](t *team.Team, dst, src *Array[T]) error {
	to, target, dstErr := dst.side("target")
	from, source, srcErr := src.side("source")
	err := cmp.Or(srcErr, dstErr)
	if err == nil && dst != nil {
		err = dst.Writable()
	}
	if err == nil && raw.Overlap(target.Data(), source.Data()) {
		// All of the source must be read before any of the target is written.
		if source, err = Borrow[T](src.Part(), false); err == nil {
			defer Return(source)
			err = storage.Copy(source, src.View())
		}
	}
	route, err := t.Route(raw.Name[T](), to, from, err)
	if err != nil {
		return err
	}
	return redistribute.Copy(t.Mover(), target, route.To, source, route.From)
}

// MoveFrom sets m to the move from src to a, and reports whether the kernels can do that as the two lie.
func (a *Array[T]) MoveFrom(src *Array[T], m *kernel.Move) bool {
	to, from := a.current(), src.current()
	if !to.view.Strided() || !from.view.Strided() || hidden.Of(&from.view).Refusal(access.Reading) != nil || hidden.Of(&to.view).Refusal(access.Writing) != nil ||
		raw.Overlap(to.view.Data(), from.view.Data()) ||
		!hidden.Of(to.layout).SameShape(from.layout) {
		return false
	}
	m.From, m.To, m.Element, m.Size = from.layout, to.layout, raw.Name[T](), raw.Size[T]()
	m.Src, m.Dst = kernel.SideOf[T](&from.view), kernel.SideOf[T](&to.view)
	return true
}

func (a *Array[T]) side(role string) (s team.Side, v storage.View[T], err error) {
	if a == nil {
		return s, v, nil
	}
	if err := a.Usable(a.team); err != nil {
		return s, v, fmt.Errorf("the %s: %w", role, err)
	}
	return team.Side{Team: a.team, Layout: a.Layout(), Array: a.Hash(0)}, a.View(), nil
}

// JoinTransfer is [Transfer] for a rank that has neither side, and does not know the
// type. Errors are for the other ranks to report.
func JoinTransfer(t *team.Team) {
	route, err := t.Route("", team.Side{}, team.Side{}, nil)
	if err != nil {
		return
	}
	for _, try := range []func(*team.Team, *team.Route){
		joinTransferOf[float32], joinTransferOf[float64], joinTransferOf[complex64], joinTransferOf[complex128],
		joinTransferOf[int32], joinTransferOf[int64], joinTransferOf[uint8], joinTransferOf[bool],
	} {
		try(t, route)
	}
}

func joinTransferOf[T storage.Element](t *team.Team, route *team.Route) {
	if route.Element == raw.Name[T]() {
		_ = redistribute.Copy(t.Mover(), storage.View[T]{}, route.To, storage.View[T]{}, route.From)
	}
}
