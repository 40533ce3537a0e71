package mesh

import "strings"

// The sections of format 2.2.

func (r *reader) readNodes2(parametric bool) {
	n := r.textCount("the number of nodes")
	r.checkCount(n, "nodes")
	r.binary = r.order != nil
	for range r.times(n) {
		r.begin()
		r.readNodeTag()
		r.readCoordinates()
		if parametric {
			dim := r.dimension()
			r.int("an entity's tag")
			r.skipFloats(dim%3, "a parametric coordinate") // a volume has none
		}
		r.end()
	}
	r.sortNodes()
}

func (r *reader) readElements2() {
	n := r.textCount("the number of elements")
	r.checkCount(n, "elements")
	r.binary = r.order != nil
	var kind Kind
	var labels, run int64 // in binary, a run of elements shares a header
	group, set, where := 0, r.intern(nil), id{dim: -1}
	for i := range r.times(n) {
		if r.binary && run == 0 {
			kind, run, labels = r.readKind(), r.size("a number of elements"), r.size("a number of tags")
			if run < 1 || run > n-i {
				r.fail("a run of %d elements begins where %d are left", run, n-i)
			}
		}
		run--
		r.begin()
		tag := r.size("an element's tag")
		if !r.binary {
			kind, labels = r.readKind(), r.size("a number of tags")
		}
		// The physical group comes first, then the entity, a count, the partition, and any that have a ghost copy.
		number, partitions, partition := 0, 0, 0
		for k := range r.times(labels) {
			label := r.int("a tag")
			switch {
			case k == 0:
				number = abs(label)
			case k == 2:
				partitions = label
			case k == 3 && partitions > 0:
				partition = label
			case k > 3 && label < 0:
				r.split.several = true
			}
		}
		if where != (id{kind.Dim(), partition}) {
			where = id{kind.Dim(), partition}
			r.notePartition2(kind.Dim(), partition)
		}
		if number != group {
			group, set = number, r.intern([]int{number})
		}
		r.readElement(kind, tag, set)
	}
}

// notePartition2 records the partition of an element, or 0. The format does not say how many there are, and
// other programs put a whole mesh in partition 1, so only Gmsh's name for the first file of a split mesh tells it.
func (r *reader) notePartition2(dim, partition int) {
	r.split.add(dim, partition)
	if partition > 1 || partition == 1 && strings.HasSuffix(strings.ToLower(r.name), "_1.msh") {
		r.split.several = true
	}
}
