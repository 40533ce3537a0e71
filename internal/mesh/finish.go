package mesh

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
)

// groupSets numbers the distinct sets of group numbers.
type groupSets struct {
	members [][]int // each ascending
	index   map[string]int32
	key     []byte
}

// intern returns the index of a set, from which it drops 0, meaning no group. It reorders numbers.
func (s *groupSets) intern(numbers []int) int32 {
	slices.Sort(numbers)
	numbers = slices.DeleteFunc(slices.Compact(numbers), func(n int) bool { return n == 0 })
	s.key = s.key[:0]
	for _, n := range numbers {
		s.key = binary.AppendUvarint(s.key, uint64(n))
	}
	i, ok := s.index[string(s.key)]
	if !ok {
		i = int32(len(s.members))
		s.index[string(s.key)], s.members = i, append(s.members, slices.Clone(numbers))
	}
	return i
}

// repeated replaces the group set of an element that duplicates an earlier one.
const repeated = -1

func (r *reader) finish() (*Mesh, error) {
	m := &Mesh{Name: r.name, Periodic: r.periodic}
	for _, b := range r.elements {
		m.Dim = max(m.Dim, b.Kind.Dim()) // an empty block is of points
	}
	if m.Dim < 2 {
		return nil, fmt.Errorf("%s has no surface or volume elements; mesh it with gmsh -2 or gmsh -3, and if it has "+
			"physical groups, put the surfaces or volumes in one too, since Gmsh saves nothing else", r.name)
	}
	if err := cmp.Or(r.split.check(r.name, m.Dim), r.checkAllMeshed(m.Dim)); err != nil {
		return nil, err
	}
	for _, b := range r.elements {
		if b.Nodes != nil {
			r.mergeRepeats(b)
		}
	}

	used := NodesIn(slices.DeleteFunc(slices.Clone(r.elements[:]), func(b Block) bool { return b.Kind.Dim() < m.Dim }), len(r.nodeTags))
	m.NodeTags, m.Coords = pick(r.nodeTags, r.coords, used)
	m.Unused = len(r.nodeTags) - len(used)
	renumbered := slices.Repeat([]int32{-1}, len(r.nodeTags))
	for i, node := range used {
		renumbered[node] = int32(i)
	}

	index := r.makeGroups(m)
	for _, b := range r.elements {
		if b.Kind.Dim() == 2 {
			m.LooseFaces = r.appendLoose(m.LooseFaces, b, renumbered)
		}
		for i, node := range b.Nodes {
			b.Nodes[i] = renumbered[node]
		}
		r.makeBlocks(m, b, index)
	}
	slices.SortFunc(m.Blocks, func(a, b Block) int {
		return cmp.Or(b.Kind.Dim()-a.Kind.Dim(), cmp.Compare(a.Kind, b.Kind), slices.Compare(a.Groups, b.Groups))
	})
	return m, nil
}

// appendLoose appends the faces that use a node of no cell.
func (r *reader) appendLoose(loose []LooseFace, faces Block, renumbered []int32) []LooseFace {
	for e, set := range r.sets[faces.Kind] {
		nodes := faces.Element(e)
		if set == repeated || !slices.ContainsFunc(nodes, func(node int32) bool { return renumbered[node] < 0 }) {
			continue
		}
		face := LooseFace{Tag: faces.Tags[e]}
		for _, node := range nodes {
			for k := range face.Centre {
				face.Centre[k] += r.coords[3*int(node)+k] / float64(len(nodes))
			}
		}
		loose = append(loose, face)
	}
	return loose
}

// mergeRepeats gives the first of the elements with the same nodes the groups of all.
// Format 2.2 writes an element once for each of its groups, under a new tag each time.
func (r *reader) mergeRepeats(b Block) {
	byLowestNode := BucketSort(len(r.nodeTags), func(put func(node, element int32)) {
		for e := range b.Len() {
			put(slices.Min(b.Element(e)), int32(e))
		}
	})
	type keyed struct {
		sortedNodes [maxNodes]int32
		element     int32
	}
	sets := r.sets[b.Kind]
	var bucket []keyed
	var numbers []int
	for node := range r.nodeTags {
		bucket = bucket[:0]
		for _, e := range byLowestNode.At(node) {
			k := keyed{element: e}
			n := copy(k.sortedNodes[:], b.Element(int(e)))
			slices.Sort(k.sortedNodes[:n])
			bucket = append(bucket, k)
		}
		slices.SortFunc(bucket, func(a, b keyed) int {
			return cmp.Or(slices.Compare(a.sortedNodes[:], b.sortedNodes[:]), int(a.element-b.element))
		})
		for first, end := 0, 1; first < len(bucket); first, end = end, end+1 {
			for end < len(bucket) && bucket[end].sortedNodes == bucket[first].sortedNodes {
				end++
			}
			if end == first+1 {
				continue
			}
			numbers = numbers[:0]
			for _, same := range bucket[first:end] {
				numbers = append(numbers, r.members[sets[same.element]]...)
				sets[same.element] = repeated
			}
			sets[bucket[first].element] = r.intern(numbers)
		}
	}
}

// makeGroups lists the groups that have a name or an element, and returns their indices.
func (r *reader) makeGroups(m *Mesh) map[id]int {
	index := map[id]int{}
	for group := range r.names {
		index[group] = 0
	}
	for kind, sets := range r.sets {
		done := make([]bool, len(r.members))
		for _, set := range sets {
			if set != repeated && !done[set] {
				done[set] = true
				for _, number := range r.members[set] {
					index[id{Kind(kind).Dim(), number}] = 0
				}
			}
		}
	}
	for i, group := range slices.SortedFunc(maps.Keys(index), func(a, b id) int { return cmp.Or(a.dim-b.dim, a.number-b.number) }) {
		index[group] = i
		m.Groups = append(m.Groups, Group{Dim: group.dim, Number: group.number, Name: r.names[group]})
	}
	return index
}

// makeBlocks divides the elements of one kind by their groups.
func (r *reader) makeBlocks(m *Mesh, all Block, index map[id]int) {
	if all.Nodes == nil {
		return
	}
	bySet := Members(len(r.members), r.sets[all.Kind])
	for set, numbers := range r.members {
		elements := bySet.At(set)
		if len(elements) == 0 {
			continue
		}
		b := Block{Kind: all.Kind, Nodes: make([]int32, 0, len(elements)*all.Kind.Nodes()), Tags: make([]int64, 0, len(elements))}
		for _, e := range elements {
			if nodes := all.Element(int(e)); !slices.Contains(nodes, -1) {
				b.Nodes, b.Tags = append(b.Nodes, nodes...), append(b.Tags, all.Tags[e])
			}
		}
		for _, number := range numbers {
			group := index[id{all.Kind.Dim(), number}]
			b.Groups = append(b.Groups, group)
			m.Groups[group].Detached += len(elements) - b.Len()
		}
		if b.Len() > 0 {
			m.Blocks = append(m.Blocks, b)
		}
	}
}
