package dist

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/storage"
)

// A Movable is an array or a template.
type Movable interface {
	Team() *team.Team
	Layout() *layout.Layout
	Usable(*team.Team) error
	Hash(agree.Hash) agree.Hash
	Describe() string
	Number() int
	Shadows() Shadows

	// elementBytes is 0 for a template.
	elementBytes() int
	// abandon makes it unusable, but leaves its memory to any views of it.
	abandon()
	// alignmentNode returns the node of what owns the elements, and where they lie in it.
	// It is nil for a dummy, which never moves.
	alignmentNode() (*node, []layout.Subscript)
	// immovable returns why the mapping cannot change, if it cannot.
	immovable() error
	// prepare does what can fail on one rank alone. The move is collective.
	prepare(*layout.Layout) (move func() error, err error)
}

// Pin counts the GLOBAL procedures that a is passed to, in which it cannot move.
func (a *Array[T]) Pin(change int) { a.owner.loans += change }

func (a *Array[T]) alignmentNode() (*node, []layout.Subscript) {
	if a.dummy || a.parent != nil && a.parent.dummy {
		return nil, nil
	}
	if a.owner.node == nil {
		a.owner.node = newNode(a.owner)
	}
	return a.owner.node, a.region
}

func (a *Array[T]) elementBytes() int { return raw.Size[T]() }

func (a *Array[T]) abandon() {
	a.dropStale()
	a.view, a.freed = storage.View[T]{}, true
}

func (a *Array[T]) immovable() error {
	switch {
	case a.parent != nil:
		return errors.New("a section has the mapping of its array; remap that instead")
	case a.lease != nil && !a.dummy:
		return fmt.Errorf("%v lies where the native code has put it; copy it to an array with the mapping that you need", a.lease.Lease)
	case a.dummy || a.loans > 0:
		return fmt.Errorf("%s is lent to a running procedure or task; remap it before or afterwards", a.Describe())
	}
	return nil
}

func (a *Array[T]) prepare(l *layout.Layout) (func() error, error) {
	if err := a.immovable(); err != nil {
		return nil, err
	}
	part, stays := l.Part(a.team.Comm().Rank()), l.SameStorage(a.layout)
	view, err := storage.WrapPart(a.view.Data(), part)
	hidden.Set(&view, a.guard)
	fresh := !stays || err != nil // an empty part may have other extents
	if fresh {
		view, err = AllocUnset[T](a.team, part)
	}
	return func() (err error) {
		if !stays {
			err = redistribute.Copy(a.team.Mover(), view, l, a.view, a.layout)
		}
		if err == nil && !stays {
			if HasShadows(a.layout) {
				a.shadows, err = a.shadowsAfterMove(a.team)
			} else {
				a.shadows = Open
			}
			a.revoke(errViewRemapped)
		}
		if err == nil {
			// Slices of the old memory may live on, so it is left to the collector.
			a.dropStale()
			if a.layout, a.view, a.moves = l, view, a.moves+1; fresh {
				a.own(view)
			} else if a.guard != nil {
				a.guard.EdgesClear = false // an axis may have stopped being periodic
			}
		}
		return err
	}, err
}

// remap runs a change of a's mapping, once the ranks agree on the new layout.
func remap(op string, a Movable, step agree.Hash, mapping func() (layout.Mapping, error), work func(*node, *layout.Layout) error) error {
	t := a.Team()
	err := a.Usable(t)
	if t == nil {
		return fmt.Errorf("%s: %w", op, err)
	}
	if err == nil {
		err = a.immovable()
	}
	var m layout.Mapping
	var l *layout.Layout
	if err == nil {
		m, err = mapping()
	}
	if err == nil {
		l, err = layout.New(m, t.Comm().Size(), a.Layout().Shape()...)
	}
	return t.Do(op, a.Hash(step).Layout(l), err, func() string { return fmt.Sprintf("of %s to %v", a.Describe(), l) }, func() error {
		n, _ := a.alignmentNode()
		return work(n, l)
	})
}

// Redistribute gives a a new mapping, and moves what is aligned with it. With relabel,
// the mapping's ranks are reordered so that the fewest bytes move. Collective.
func Redistribute(op string, a Movable, m layout.Mapping, relabel bool) error {
	return remap(op, a, 0, func() (layout.Mapping, error) { return m, nil }, func(n *node, l *layout.Layout) error {
		followers, err := n.own.common(a.Team())
		if err == nil && relabel {
			l, err = n.relabelled(l)
		}
		if err != nil {
			return err
		}
		moves, err := n.prepareAll(l, followers)
		if err = runMoves(a.Team(), moves, err); err == nil {
			n.leave()
		}
		return err
	})
}

// prepareAll prepares the moves of the root, to l, and of those followers.
func (n *node) prepareAll(l *layout.Layout, followers []*node) ([]func() error, error) {
	targets := map[*alignees]*layout.Layout{}
	for _, c := range n.own.classes {
		target, err := c.on(l)
		if err != nil {
			return nil, err
		}
		targets[c] = target
	}
	move, err := n.self.prepare(l)
	if err != nil {
		return nil, err
	}
	moves := []func() error{move}
	for _, f := range followers {
		if move, err = f.self.prepare(targets[f.class]); err != nil {
			return nil, fmt.Errorf("%s is aligned with it and cannot follow: %w", f.self.Describe(), err)
		}
		moves = append(moves, move)
	}
	return moves, nil
}

// relabelled returns l with the order of ranks that moves least of the root and its followers.
// Rank 0 chooses, since Free is not collective and the ranks may count different followers. Collective.
func (n *node) relabelled(l *layout.Layout) (_ *layout.Layout, err error) {
	t := n.self.Team()
	var ranks []int
	if t.Comm().Rank() == 0 {
		ranks, err = n.bestRanks(l)
	}
	if err = t.Share(err); err == nil {
		ranks, err = team.Broadcast(t, ranks, 0)
	}
	if err != nil || len(ranks) == 0 {
		return l, err
	}
	return layout.New(l.Mapping().On(ranks...), l.Ranks(), l.Shape()...)
}

// bestRanks returns the list for l's ON clause, or nil if it needs none.
func (n *node) bestRanks(l *layout.Layout) ([]int, error) {
	moves := []redistribute.Move{{From: n.self.Layout(), To: l, ElementBytes: n.self.elementBytes()}}
	for _, c := range n.own.classes {
		from, errFrom := c.on(n.self.Layout())
		to, errTo := c.on(l)
		if err := cmp.Or(errFrom, errTo); err != nil {
			return nil, err
		}
		moves = append(moves, redistribute.Move{From: from, To: to, ElementBytes: c.count * c.elementBytes})
	}
	targets, err := redistribute.RelabelTogether(moves...)
	if err != nil {
		return nil, err
	}
	return targets[0].Mapping().Ranks(), nil
}

// Realign aligns a with target, now and whenever that is redistributed. Collective.
func Realign(op string, a, target Movable, subscripts []layout.Subscript) error {
	var step agree.Hash
	if target.Team() != nil {
		step = target.Hash(0)
	}
	return remap(op, a, step, func() (layout.Mapping, error) {
		if err := target.Usable(a.Team()); err != nil {
			return layout.Mapping{}, fmt.Errorf("the target: %w", err)
		}
		if len(subscripts) == 0 {
			for k := range target.Layout().Axes() {
				subscripts = append(subscripts, layout.Follow(k, 1, 0))
			}
		}
		return alignedLike(a.Layout(), target.Layout(), subscripts), nil
	}, func(n *node, l *layout.Layout) error {
		root, chain, err := rootOf(target, subscripts, l)
		var move func() error
		if err == nil {
			move, err = a.prepare(l)
		}
		if err = runMoves(a.Team(), []func() error{move}, err); err != nil {
			return err
		}
		n.leave()
		n.own.release()
		if root != nil && root != n.own {
			n.follow(root, chain)
		}
		return nil
	})
}

// runMoves carries out the moves if every rank has prepared its own. Collective.
func runMoves(t *team.Team, moves []func() error, err error) error {
	err = t.Share(err)
	for i := 0; err == nil && i < len(moves); i++ {
		err = moves[i]()
	}
	return err
}

// alignedLike aligns with target, and keeps the storage order and shadows of l.
func alignedLike(l, target *layout.Layout, subscripts []layout.Subscript) layout.Mapping {
	return Stored(layout.Align(target.Mapping(), target.Shape(), subscripts...), l)
}

// Stored returns m with the storage order and shadows of l.
func Stored(m layout.Mapping, l *layout.Layout) layout.Mapping {
	var periodic []int
	shadows := make([]layout.Shadow, l.Axes())
	for k := range shadows {
		if shadows[k] = l.Shadow(k); l.Periodic(k) {
			periodic = append(periodic, k)
		}
	}
	if !HasShadows(l) {
		shadows = nil
	}
	return m.Ordered(l.Order()).UnevenShadow(shadows...).Periodic(periodic...)
}
