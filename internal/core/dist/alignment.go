package dist

import (
	"fmt"
	"slices"
	"weak"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// A Node records an alignment. Its links are weak, so that alignment keeps
// nothing alive. Chains are resolved at once: a root has no root.
type Node struct {
	self       Movable
	root       weak.Pointer[Node]
	subscripts []layout.Subscript // into the root, or nil if there is none
	class      *alignees          // among the root's classes
	followers  []weak.Pointer[Node]
	classes    []*alignees
}

// Alignees are the followers of one root that are aligned and stored alike. One counts until it
// is freed or realigned, collected or not, so no result depends on when the collector ran.
type alignees struct {
	key          string
	like         *layout.Layout // for their shape, order and shadows
	subscripts   []layout.Subscript
	elementBytes int
	count        int
}

// on returns their layout when the root has that one.
func (c *alignees) on(root *layout.Layout) (*layout.Layout, error) {
	l, err := layout.New(alignedLike(c.like, root, c.subscripts), root.Ranks(), c.like.Shape()...)
	if err != nil {
		return nil, fmt.Errorf("an array is aligned with it and cannot follow: %w; if that array is no longer needed, Free it first", err)
	}
	return l, nil
}

// rootOf returns what target is ultimately aligned with, unless that is gone, and
// the subscripts into it of an array with layout l that is aligned with target.
func rootOf(target Movable, subscripts []layout.Subscript, l *layout.Layout) (*Node, []layout.Subscript, error) {
	owner, region := target.alignmentNode()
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
	like, bytes := n.self.Layout(), n.self.elementBytes()
	key := fmt.Sprint(like.Shape(), Stored(layout.Serial, like), subscripts, bytes)
	i := slices.IndexFunc(root.classes, func(c *alignees) bool { return c.key == key })
	if i < 0 {
		i, root.classes = len(root.classes), append(root.classes, &alignees{key: key, like: like, subscripts: subscripts, elementBytes: bytes})
	}
	n.root, n.subscripts, n.class = weak.Make(root), subscripts, root.classes[i]
	n.class.count++
	if len(root.followers) == cap(root.followers) {
		root.liveFollowers()
	}
	root.followers = append(root.followers, weak.Make(n))
}

// leave ends the node's own alignment.
func (n *Node) leave() {
	if root := n.root.Value(); root != nil {
		n.class.count--
		root.classes = slices.DeleteFunc(root.classes, func(c *alignees) bool { return c.count == 0 })
		root.followers = slices.DeleteFunc(root.followers, func(p weak.Pointer[Node]) bool { return p.Value() == n })
	}
	n.root, n.subscripts, n.class = weak.Pointer[Node]{}, nil, nil
}

// release ends the alignment of all that follow the node.
func (n *Node) release() {
	for _, f := range n.liveFollowers() {
		f.root, f.subscripts, f.class = weak.Pointer[Node]{}, nil, nil
	}
	n.followers, n.classes = nil, nil
}

// liveFollowers returns the followers that still exist on this rank, and forgets the others.
func (n *Node) liveFollowers() (nodes []*Node) {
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

// commonFollowers returns the followers that exist on all ranks, whose collectors do not
// run in step. One that any rank has dropped or freed is abandoned on all. Collective.
func (n *Node) commonFollowers() (nodes []*Node, err error) {
	t, here := n.self.Team(), map[int]*Node{}
	var numbers []int
	for _, f := range n.liveFollowers() {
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
