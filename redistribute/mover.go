package redistribute

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/agree"
	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/kernel"
	"github.com/trine-hpc/trine/internal/raw"
	"github.com/trine-hpc/trine/internal/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// A Mover moves arrays among the ranks of a communicator. It keeps recent plans
// and about 2 MiB of buffers. One goroutine at a time may use it.
type Mover struct {
	comm    *mpi.Comm // private, for the data
	voter   *agree.Voter
	near    []int // the ranks that can share memory with this one, ascending
	busy    atomic.Bool
	plans   planCache
	copier  kernel.Copier
	work    []kernel.Transfer
	buffers []byte
	traffic Traffic
	current exchange
	pending []*Exchange
}

// Traffic counts the bytes that have arrived in a rank's targets, by their route.
type Traffic struct {
	Local    int // from its own memory
	Shared   int // from another rank, in one copy
	Messages int // from another rank, through MPI
}

// NewMover returns a mover for the ranks of c. Its operations count as
// collective calls on c, which must outlive it.
//
// Collective.
func NewMover(c *mpi.Comm) (*Mover, error) {
	private, err := c.Dup()
	if err != nil {
		return nil, err
	}
	m := &Mover{comm: private, voter: agree.New(c)}
	// Ranks cannot agree on a failure in the middle of a move.
	if err := private.AbortOnError(); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	if m.near, err = neighbours(c); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func neighbours(c *mpi.Comm) ([]int, error) {
	host, err := c.SplitByHost()
	if err != nil {
		return nil, err
	}
	var me []int
	if shm.Enabled {
		me = []int{c.Rank()}
	}
	near, _, err := mpi.Allgatherv(host, me)
	if me == nil {
		near = nil
	}
	return near, errors.Join(err, host.Free())
}

// Close completes any exchange that has not been waited for, and releases the
// mover's communicator.
//
// Collective.
func (m *Mover) Close() (err error) {
	for len(m.pending) > 0 && err == nil {
		err = m.pending[0].Wait()
	}
	return errors.Join(err, m.comm.Free())
}

// Traffic returns this rank's totals since the mover was made.
//
// Not collective.
func (m *Mover) Traffic() Traffic { return m.traffic }

// Copy moves an array from src, this rank's part under the layout from, to dst,
// its part under to. The views may have any strides but must not overlap. The
// shadows of dst are left alone.
//
// Collective: all ranks pass the same layouts and element type. Wrong arguments
// on any rank give the same error on all, and nothing moves.
func Copy[T storage.Element](m *Mover, dst storage.View[T], to *layout.Layout, src storage.View[T], from *layout.Layout) error {
	err := cmp.Or(checkView(m, "source", src, from), checkView(m, "target", dst, to))
	if err == nil {
		err = conform(from, to)
	}
	if err == nil && raw.Overlap(dst.Data(), src.Data()) {
		err = errors.New("the source and the target share memory; copy to another array")
	}
	// The kernels need strides, so a view with none goes through a dense twin.
	source, target := src, dst
	if err == nil && !src.Strided() {
		if source, err = dense(src, from); err == nil {
			err = storage.Copy(source, src)
		}
	}
	if err == nil && !dst.Strided() {
		target, err = dense(dst, to)
	}
	err = run(m, "Copy", target, to, source, from, err, func(rank int) *Plan { return planMove(from, to, rank) }, (*exchange).run)
	if err == nil && !dst.Strided() {
		err = storage.Copy(dst, target)
	}
	return err
}

func dense[T storage.Element](v storage.View[T], l *layout.Layout) (storage.View[T], error) {
	return storage.Wrap(make([]T, v.Size()), l.Order(), v.Shape()...)
}

func checkView[T storage.Element](m *Mover, role string, v storage.View[T], l *layout.Layout) error {
	if l == nil {
		return fmt.Errorf("the layout of the %s is nil", role)
	}
	if l.Ranks() != m.comm.Size() {
		return fmt.Errorf("the %s is laid out for %d ranks, but the communicator has %d", role, l.Ranks(), m.comm.Size())
	}
	part := l.Part(m.comm.Rank())
	fits := v.Size() == part.Size() && (v.Size() == 0 || v.Axes() == l.Axes())
	for k := 0; fits && v.Size() > 0 && k < l.Axes(); k++ {
		fits = v.Extent(k) == part.Indices(k).Len()
	}
	if !fits {
		return fmt.Errorf("the %s has shape %s, but this rank's part of %v has %s", role, human.Shape(v.Shape()), l, human.Shape(part.Shape()))
	}
	return nil
}

// run agrees on the arguments and on err, and then carries out the plan.
func run[T storage.Element](m *Mover, op string, dst storage.View[T], to *layout.Layout, src storage.View[T], from *layout.Layout,
	err error, plan func(rank int) *Plan, carry func(*exchange) error,
) error {
	if !m.busy.CompareAndSwap(false, true) {
		return fmt.Errorf("redistribute: %s: the mover is %w", op, mpi.ErrConcurrent)
	}
	defer m.busy.Store(false)
	if note := m.voter.Draft(); note != nil && err == nil {
		*offerIn(note) = offerOf(kernel.SideOf[T](src))
	}
	err = m.voter.Vote(agree.Of(op).Text(raw.Name[T]()).Layout(from).Layout(to), err, func() string {
		return fmt.Sprintf("redistribute.%s of %s from %v to %v", op, raw.Name[T](), from, to)
	})
	if err == nil {
		key := planKey{op, from.ID(), to.ID()}
		p := m.plans.find(key)
		if p == nil {
			p = m.plans.add(key, plan(m.comm.Rank()))
		}
		m.current = exchange{m, p, kernel.SideOf[T](src), kernel.SideOf[T](dst), raw.Size[T]()}
		err = carry(&m.current)
		m.current = exchange{} // or it would keep the arrays alive
	}
	if err != nil {
		return fmt.Errorf("redistribute: %s: %w", op, err)
	}
	return nil
}

// An exchange is one execution of a plan.
type exchange struct {
	*Mover
	plan     *Plan
	src, dst kernel.Side
	size     int // of an element
}

func (x *exchange) run() error {
	x.traffic.Local += elements(x.plan.local) * x.size
	rest, err := x.share()
	if err != nil {
		return err
	}
	x.traffic.Messages += elements(rest.receives) * x.size
	return x.post(&rest)
}

func (m *Mover) isNear(rank int) bool {
	_, near := slices.BinarySearch(m.near, rank)
	return near
}
