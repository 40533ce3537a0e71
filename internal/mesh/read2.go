package mesh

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
	group, set := 0, r.intern(nil)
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
		// The physical group comes first, then the entity and the partitions.
		number := 0
		for k := range r.times(labels) {
			if label := r.int("a tag"); k == 0 {
				number = abs(label)
			}
		}
		if number != group {
			group, set = number, r.intern([]int{number})
		}
		r.readElement(kind, tag, set)
	}
}
