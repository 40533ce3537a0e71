package dist

import (
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"
	"weak"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/access"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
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

	// elementBytes is 0 for a template.
	elementBytes() int
	// abandon makes it unusable, but leaves its memory to any views of it.
	abandon()
	// anchor returns the node of what owns the elements, and where they lie in it.
	// It is nil for a dummy, which never moves.
	anchor() (*Node, []layout.Subscript)
	// fixed returns why the mapping cannot change, if it cannot.
	fixed() error
	// prepare does what can fail on one rank alone. The move is collective.
	prepare(*layout.Layout) (move func() error, err error)
}

// A Node records an alignment. Its links are weak, so that alignment keeps
// nothing alive. Chains are resolved at once: a root has no root.
type Node struct {
	self       Movable
	root       weak.Pointer[Node]
	subscripts []layout.Subscript // into the root, or nil if there is none
	followers  []weak.Pointer[Node]
}

// Pin counts the GLOBAL procedures that a is passed to, in which it cannot move.
func (a *Array[T]) Pin(change int) { a.owner.loans += change }

func (a *Array[T]) anchor() (*Node, []layout.Subscript) {
	if a.dummy || a.parent != nil && a.parent.dummy {
		return nil, nil
	}
	if a.owner.node == nil {
		a.owner.node = &Node{self: a.owner}
	}
	return a.owner.node, a.region
}

func (a *Array[T]) elementBytes() int { return raw.Size[T]() }

func (a *Array[T]) abandon() {
	a.dropStale()
	a.view, a.freed = storage.View[T]{}, true
}

func (a *Array[T]) fixed() error {
	switch {
	case a.parent != nil:
		return errors.New("a section has the mapping of its array; remap that instead")
	case a.dummy || a.loans > 0:
		return fmt.Errorf("%s is lent to a running procedure or task; remap it before or afterwards", a.Describe())
	}
	return nil
}

func (a *Array[T]) prepare(l *layout.Layout) (func() error, error) {
	if err := a.fixed(); err != nil {
		return nil, err
	}
	part, stays := l.Part(a.team.Comm().Rank()), l.SameStorage(a.layout)
	view, err := storage.WrapPart(a.view.Data(), part)
	access.Attach(&view, a.guard)
	fresh := !stays || err != nil // an empty part may have other extents
	if fresh {
		view, err = Alloc[T](a.team, part)
	}
	return func() (err error) {
		if !stays {
			err = redistribute.Copy(a.team.Mover(), view, l, a.view, a.layout)
		}
		if err == nil && !stays {
			a.shadows, err = a.shadowsAfterMove(a.team)
			a.revoke(errViewRemapped)
		}
		if err == nil {
			// Slices of the old memory may live on, so it is left to the collector.
			a.dropStale()
			if a.layout, a.view, a.moves = l, view, a.moves+1; fresh {
				a.own(view)
			}
		}
		return err
	}, err
}

// A Template is an index space with a mapping and no elements.
type Template struct{ a *Array[bool] }

// NewTemplate returns a template. All ranks call it in the same operation.
func NewTemplate(t *team.Team, l *layout.Layout) Template {
	a := New(t, l, storage.View[bool]{})
	a.node = &Node{self: template{a}}
	return Template{a}
}

// Movable returns the template as something to remap or align with.
func (t Template) Movable() Movable { return template(t) }

type template struct{ a *Array[bool] }

func (t template) Team() *team.Team                    { return t.a.Team() }
func (t template) Layout() *layout.Layout              { return t.a.layout }
func (t template) Usable(by *team.Team) error          { return t.a.Usable(by) }
func (t template) Hash(h agree.Hash) agree.Hash        { return t.a.Hash(h) }
func (t template) Describe() string                    { return fmt.Sprintf("the template %v", t.a.layout) }
func (t template) Number() int                         { return t.a.number }
func (t template) elementBytes() int                   { return 0 }
func (t template) abandon()                            {}
func (t template) anchor() (*Node, []layout.Subscript) { return t.a.anchor() }
func (t template) fixed() error                        { return nil }

func (t template) prepare(l *layout.Layout) (func() error, error) {
	return func() error { t.a.layout = l; return nil }, nil
}

// remap runs a change of a's mapping, once the ranks agree on the new layout.
func remap(op string, a Movable, step agree.Hash, mapping func() (layout.Mapping, error), work func(*Node, *layout.Layout) error) error {
	t := a.Team()
	err := a.Usable(t)
	if t == nil {
		return fmt.Errorf("%s: %w", op, err)
	}
	if err == nil {
		err = a.fixed()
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
		node, _ := a.anchor()
		return work(node, l)
	})
}

// Redistribute gives a a new mapping, and moves what is aligned with it. With relabel,
// the mapping's ranks are reordered so that the fewest bytes move. Collective.
func Redistribute(op string, a Movable, m layout.Mapping, relabel bool) error {
	return remap(op, a, 0, func() (layout.Mapping, error) { return m, nil }, func(node *Node, l *layout.Layout) error {
		if relabel && len(node.followers) > 0 {
			// Arrays that the program has dropped must not sway the result.
			goruntime.GC()
		}
		err := node.redistribute(op, l, relabel)
		if err != nil {
			// The obstacle may be an array that the program has dropped.
			goruntime.GC()
			err = node.redistribute(op, l, relabel)
		}
		return err
	})
}

func (n *Node) redistribute(op string, l *layout.Layout, relabel bool) error {
	followers, err := n.census()
	if err != nil {
		return err
	}
	nodes := append([]*Node{n}, followers...)
	blame := func(i int, err error) error {
		if err != nil && i > 0 {
			return fmt.Errorf("%s is aligned with it and cannot follow: %w", nodes[i].self.Describe(), err)
		}
		return err
	}
	targets := slices.Repeat([]*layout.Layout{l}, len(nodes))
	for i := 1; err == nil && i < len(nodes); i++ {
		old := nodes[i].self.Layout()
		targets[i], err = layout.New(keeping(old, l, nodes[i].subscripts), l.Ranks(), old.Shape()...)
		err = blame(i, err)
	}
	if err == nil && relabel {
		all := make([]redistribute.Move, len(nodes))
		for i, node := range nodes {
			all[i] = redistribute.Move{From: node.self.Layout(), To: targets[i], ElementBytes: node.self.elementBytes()}
		}
		targets, err = redistribute.RelabelTogether(all...)
	}
	moves := make([]func() error, len(nodes))
	for i := 0; err == nil && i < len(nodes); i++ {
		moves[i], err = nodes[i].self.prepare(targets[i])
		err = blame(i, err)
	}
	if err = carry(op, n.self.Team(), moves, err); err == nil {
		n.leave()
	}
	return err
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
		return keeping(a.Layout(), target.Layout(), subscripts), nil
	}, func(node *Node, l *layout.Layout) error {
		root, chain, err := rootOf(target, subscripts, l)
		var move func() error
		if err == nil {
			move, err = a.prepare(l)
		}
		if err = carry(op, a.Team(), []func() error{move}, err); err != nil {
			return err
		}
		node.leave()
		for _, f := range node.living() {
			f.root, f.subscripts = weak.Pointer[Node]{}, nil
		}
		if node.followers = nil; root != nil && root != node {
			node.follow(root, chain)
		}
		return nil
	})
}

func carry(op string, t *team.Team, moves []func() error, err error) error {
	err = t.Voter().Vote(agree.Of(op), err, func() string { return op })
	for i := 0; err == nil && i < len(moves); i++ {
		err = moves[i]()
	}
	return err
}

// keeping aligns with target, and keeps the storage order and shadows of l.
func keeping(l, target *layout.Layout, subscripts []layout.Subscript) layout.Mapping {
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

// rootOf returns what target is ultimately aligned with, unless that is gone, and
// the subscripts into it of an array with layout l that is aligned with target.
func rootOf(target Movable, subscripts []layout.Subscript, l *layout.Layout) (*Node, []layout.Subscript, error) {
	owner, region := target.anchor()
	if owner == nil {
		return nil, nil, nil
	}
	// Any mapping will do to compose subscripts.
	root, m := owner, layout.Serial
	if owner.subscripts != nil {
		if root = owner.root.Value(); root == nil {
			return nil, nil, nil
		}
		m = layout.Align(m, root.self.Layout().Shape(), owner.subscripts...)
	}
	m = layout.Align(m, owner.self.Layout().Shape(), region...)
	composed, err := layout.New(layout.Align(m, target.Layout().Shape(), subscripts...), 1, l.Shape()...)
	if err != nil {
		return nil, nil, err
	}
	return root, append([]layout.Subscript{}, composed.Alignment()...), nil
}

func (n *Node) follow(root *Node, subscripts []layout.Subscript) {
	n.root, n.subscripts = weak.Make(root), subscripts
	if len(root.followers) == cap(root.followers) {
		root.living()
	}
	root.followers = append(root.followers, weak.Make(n))
}

// leave ends the node's own alignment.
func (n *Node) leave() {
	if root := n.root.Value(); root != nil {
		root.followers = slices.DeleteFunc(root.followers, func(p weak.Pointer[Node]) bool { return p.Value() == n })
	}
	n.root, n.subscripts = weak.Pointer[Node]{}, nil
}

// living returns the followers that still exist on this rank, and forgets the others.
func (n *Node) living() (nodes []*Node) {
	n.followers = slices.DeleteFunc(n.followers, func(p weak.Pointer[Node]) bool {
		f := p.Value()
		if f == nil || f.self.Usable(f.self.Team()) != nil {
			return true
		}
		nodes = append(nodes, f)
		return false
	})
	return nodes
}

// census returns the followers that exist on all ranks, whose collectors do not
// run in step. One that any rank has dropped or freed is abandoned on all. Collective.
func (n *Node) census() (nodes []*Node, err error) {
	t, here := n.self.Team(), map[int]*Node{}
	var numbers []int
	for _, f := range n.living() {
		here[f.self.Number()], numbers = f, append(numbers, f.self.Number())
	}
	first, err := t.Voter().Text(string(raw.Cast[byte](numbers)), 0)
	if err != nil {
		return nil, err
	}
	numbers = make([]int, len(first)/raw.Size[int]())
	copy(raw.Cast[byte](numbers), first)
	everywhere := make([]bool, len(numbers))
	for i, number := range numbers {
		everywhere[i] = here[number] != nil
	}
	if err := mpi.Allreduce(t.Comm(), everywhere, mpi.And); err != nil {
		return nil, err
	}
	for i, number := range numbers {
		if everywhere[i] {
			nodes = append(nodes, here[number])
			delete(here, number)
		}
	}
	for _, f := range here {
		f.self.abandon()
	}
	return nodes, nil
}
