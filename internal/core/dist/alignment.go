package dist

import (
	"fmt"
	"maps"
	"slices"
	"weak"

	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// A node records the alignments of an array or template. Chains are resolved at once: a root has no root.
type node struct {
	self  Movable
	own   *family   // of what is aligned with it
	root  *family   // that it belongs to, or nil
	class *alignees // in that
}

// A family is all that follow one root. It holds its followers weakly and its root not at all,
// so alignment keeps no array alive, and a chain resolves alike whether or not its root has been collected.
type family struct {
	number    int // the root's
	shape     []int
	followers map[int]weak.Pointer[node] // by number
	classes   []*alignees
	pruneAt   int // followers
}

func newNode(self Movable) *node {
	return &node{self: self, own: &family{number: self.Number(), shape: self.Layout().Shape(), followers: map[int]weak.Pointer[node]{}}}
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

// rootOf returns the family of what target is ultimately aligned with, or nil for a dummy, and
// the subscripts into that root of an array with layout l that is aligned with target.
func rootOf(target Movable, subscripts []layout.Subscript, l *layout.Layout) (*family, []layout.Subscript, error) {
	owner, region := target.alignmentNode()
	if owner == nil {
		return nil, nil, nil
	}
	// Any mapping will do to compose subscripts.
	root, m := owner.own, layout.Serial
	if owner.root != nil {
		root, m = owner.root, layout.Align(m, owner.root.shape, owner.class.subscripts...)
	}
	m = layout.Align(m, owner.own.shape, region...)
	composed, err := layout.New(layout.Align(m, target.Layout().Shape(), subscripts...), 1, l.Shape()...)
	if err != nil {
		return nil, nil, err
	}
	return root, composed.Alignment(), nil
}

func (n *node) follow(root *family, subscripts []layout.Subscript) {
	like, bytes := n.self.Layout(), n.self.elementBytes()
	key := fmt.Sprint(like.Shape(), Stored(layout.Serial, like), subscripts, bytes)
	i := slices.IndexFunc(root.classes, func(c *alignees) bool { return c.key == key })
	if i < 0 {
		i, root.classes = len(root.classes), append(root.classes, &alignees{key: key, like: like, subscripts: subscripts, elementBytes: bytes})
	}
	n.root, n.class = root, root.classes[i]
	n.class.count++
	if len(root.followers) >= root.pruneAt {
		root.pruneAt = 2 * len(root.live())
	}
	root.followers[n.self.Number()] = weak.Make(n)
}

// leave ends the node's own alignment.
func (n *node) leave() {
	if n.root == nil {
		return
	}
	if n.class.count--; n.class.count == 0 {
		n.root.classes = slices.DeleteFunc(n.root.classes, func(c *alignees) bool { return c == n.class })
	}
	delete(n.root.followers, n.self.Number())
	n.root, n.class = nil, nil
}

// release ends the alignment of all followers.
func (f *family) release() {
	for _, n := range f.live() {
		n.root, n.class = nil, nil
	}
	clear(f.followers)
	f.classes = nil
}

// live returns the followers that still exist on this rank, by number, and forgets the others.
func (f *family) live() map[int]*node {
	nodes := map[int]*node{}
	for number, p := range f.followers {
		if n := p.Value(); n != nil && n.self.Usable(n.self.Team()) == nil {
			nodes[number] = n
		} else {
			delete(f.followers, number)
		}
	}
	return nodes
}

// common returns the followers that exist on all ranks, whose collectors do not run in step.
// One that any rank has dropped or freed is abandoned on all. Collective.
func (f *family) common(t *team.Team) (nodes []*node, err error) {
	here := f.live()
	numbers, err := team.Broadcast(t, slices.Sorted(maps.Keys(here)), 0)
	if err != nil {
		return nil, err
	}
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
	for _, n := range here {
		n.self.abandon()
	}
	return nodes, nil
}
