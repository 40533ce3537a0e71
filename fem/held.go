package fem

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/internal/mesh/element"
)

// maxLinkage is how many bodies may depend on each other's nodes to be held down.
const maxLinkage = 100

// A body is cells that are joined by facets. The only motions that cost it no energy are rigid.
type body struct {
	cell      int // its first
	low, high vector
	pins      []pin   // its fixed unknowns, and all those that it shares with a held body
	joints    []int32 // the nodes that it shares
	held      bool
	seen      bool
}

type pin struct {
	node int32
	axis int
}

// A linkage is bodies that touch at single nodes or along edges.
type linkage struct {
	*problem
	bodies  []body
	sharers map[int32][]int32 // the bodies at each joint
	modes   int               // rigid motions of a body
}

// checkHeld finds out from the geometry alone whether the matrix is singular. Not collective.
func (p *problem) checkHeld() error {
	if !slices.Contains(p.fixed, true) {
		return fmt.Errorf("%w: nothing is fixed; fix a group", ErrNotHeld)
	}
	l := &linkage{problem: p, sharers: map[int32][]int32{}, modes: p.width * (p.width + 1) / 2}
	l.findBodies()
	l.spreadHold()
	for b := range l.bodies {
		if !l.bodies[b].held && !l.bodies[b].seen {
			if err := l.checkCluster(l.cluster(int32(b))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *linkage) findBodies() {
	first := make([]int32, l.Nodes()) // one more than the first body of each node
	for c := range l.allCells() {
		id := int32(0)
		if len(l.survey.bodies) > 0 {
			id = l.survey.bodies[c.number]
		}
		if int(id) == len(l.bodies) {
			at := l.whole.Node(c.nodes[0])
			l.bodies = append(l.bodies, body{cell: c.number, low: at, high: at})
		}
		b := &l.bodies[id]
		for _, node := range c.nodes {
			switch {
			case first[node] == 0:
				first[node] = id + 1
			case first[node] == id+1 || slices.Contains(l.sharers[node], id):
				continue
			default:
				if other := first[node] - 1; l.sharers[node] == nil {
					l.sharers[node], l.bodies[other].joints = []int32{other}, append(l.bodies[other].joints, node)
				}
				l.sharers[node], b.joints = append(l.sharers[node], id), append(b.joints, node)
			}
			b.cover(l.whole.Node(node))
			for axis := range l.width {
				if l.fixed[int(node)*l.width+axis] {
					b.pins = append(b.pins, pin{node, axis})
				}
			}
		}
	}
}

func (b *body) cover(p vector) {
	for k, x := range p {
		b.low[k], b.high[k] = min(b.low[k], x), max(b.high[k], x)
	}
}

// spreadHold marks the bodies that are held by their own pins, or through held neighbours.
func (l *linkage) spreadHold() {
	queue, waiting := []int32(newSets(len(l.bodies))), slices.Repeat([]bool{true}, len(l.bodies))
	for ; len(queue) > 0; queue = queue[1:] {
		b := &l.bodies[queue[0]]
		waiting[queue[0]] = false
		if b.held = l.freeMotion(b) == nil; !b.held {
			continue
		}
		for _, node := range b.joints {
			for _, id := range l.sharers[node] {
				other := &l.bodies[id]
				for axis := range l.width {
					other.pins = append(other.pins, pin{node, axis})
				}
				if !other.held && !waiting[id] {
					queue, waiting[id] = append(queue, id), true
				}
			}
			delete(l.sharers, node)
		}
	}
}

// cluster returns a body that is not held, and all such that are linked to it.
func (l *linkage) cluster(start int32) []int32 {
	members := []int32{start}
	l.bodies[start].seen = true
	for i := 0; i < len(members); i++ {
		for _, node := range l.bodies[members[i]].joints {
			for _, id := range l.sharers[node] {
				if !l.bodies[id].seen {
					l.bodies[id].seen, members = true, append(members, id)
				}
			}
		}
	}
	return members
}

func (l *linkage) checkCluster(members []int32) error {
	together := l.bodies[members[0]]
	together.pins = nil
	for _, id := range members {
		together.cover(l.bodies[id].low)
		together.cover(l.bodies[id].high)
		together.pins = append(together.pins, l.bodies[id].pins...)
	}
	part := "the part of the mesh that has " + l.nameCell(together.cell)
	if len(members) == len(l.bodies) {
		part = "the mesh"
	}
	if len(together.pins) == 0 {
		return fmt.Errorf("%w: nothing is fixed on %s, which is not joined to any part that is held; fix it too or, if they should be joined, have Gmsh merge their nodes", ErrNotHeld, part)
	} else if motion := l.freeMotion(&together); motion != nil {
		return fmt.Errorf("%w: %s can %s freely; fix more nodes or components", ErrNotHeld, part, l.nameMotion(together.pins, motion))
	} else if len(members) > maxLinkage {
		return fmt.Errorf("%s is one of %d that hold each other only by corners or edges, and at most %d can be checked for free motion; join them by whole facets", part, len(members), maxLinkage)
	}
	if motion := l.freeFolding(members); motion != nil {
		most := 0
		for i, x := range motion {
			if math.Abs(x) > math.Abs(motion[most]) {
				most = i
			}
		}
		return fmt.Errorf("%w: the part of the mesh that has %s is joined to the rest only by corners or edges, and can swing freely; fix it, or join it by whole facets",
			ErrNotHeld, l.nameCell(l.bodies[members[most/l.modes]].cell))
	}
	return nil
}

// response returns how far each rigid motion of a body moves a pin: the translations, and then
// the rotations about its centre, which are scaled to be as large.
func (l *linkage) response(b *body, at pin) (r [6]float64) {
	var arm, along, diagonal vector
	for k, x := range l.whole.Node(at.node) {
		arm[k], diagonal[k] = x-(b.low[k]+b.high[k])/2, b.high[k]-b.low[k]
	}
	r[at.axis], along[at.axis] = 1, 2/element.Norm(diagonal)
	moment := element.Cross(arm, along)
	copy(r[l.width:], moment[3-(l.modes-l.width):])
	return r
}

// couple adds sign·u·vᵀ to a block of a matrix that is stored by rows.
func (l *linkage) couple(gram []float64, n, row, column int, sign float64, u, v [6]float64) {
	for i := range l.modes {
		for j := range l.modes {
			gram[(row*l.modes+i)*n+column*l.modes+j] += sign * u[i] * v[j]
		}
	}
}

func (l *linkage) addPins(gram []float64, n, place int, b *body) {
	for _, at := range b.pins {
		r := l.response(b, at)
		l.couple(gram, n, place, place, 1, r, r)
	}
}

// freeMotion returns a rigid motion that no pin resists, if there is one.
func (l *linkage) freeMotion(b *body) []float64 {
	gram := make([]float64, l.modes*l.modes)
	l.addPins(gram, l.modes, 0, b)
	return nullVector(gram, l.modes)
}

// freeFolding is freeMotion for bodies that move each in its own way, without parting at their joints.
func (l *linkage) freeFolding(members []int32) []float64 {
	n := len(members) * l.modes
	gram := make([]float64, n*n)
	for i, id := range members {
		b := &l.bodies[id]
		l.addPins(gram, n, i, b)
		for _, node := range b.joints {
			for _, other := range l.sharers[node] {
				for axis := 0; axis < l.width && other != id; axis++ {
					r := l.response(b, pin{node, axis})
					l.couple(gram, n, i, i, 1, r, r)
					l.couple(gram, n, i, slices.Index(members, other), -1, r, l.response(&l.bodies[other], pin{node, axis}))
				}
			}
		}
	}
	return nullVector(gram, n)
}

func nullVector(gram []float64, n int) []float64 {
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, gram), true) {
		return nil // the solver's residual remains as a guard
	}
	// These are squares, so pins count as in line to within a millionth of the body's size.
	if values := eigen.Values(nil); values[0] > 1e-13*values[n-1] {
		return nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	return mat.Col(nil, 0, &vectors)
}

func (l *linkage) nameMotion(pins []pin, motion []float64) string {
	var loose []string
	for axis, name := range axisNames[:l.width] {
		if !slices.ContainsFunc(pins, func(p pin) bool { return p.axis == axis }) {
			loose = append(loose, name)
		}
	}
	if loose != nil {
		return "slide along " + strings.Join(loose, " and ")
	} else if l.width == 2 {
		return "rotate"
	}
	axis := vector(motion[3:])
	scale := 1 / element.Norm(axis)
	if -slices.Min(axis[:]) > slices.Max(axis[:]) {
		scale = -scale
	}
	for k := range axis {
		axis[k] = math.Round(100*scale*axis[k])/100 + 0 // which turns -0 into 0
	}
	return "rotate about the direction " + l.namePlace(axis)
}
