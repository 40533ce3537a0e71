package isl

import "github.com/trine-hpc/trine/partition/internal/lists"

// The kinds of dimension.
const (
	dimParam = 1
	dimSet   = 3
)

type (
	// A Set is integer points of one space, or of parameters alone.
	Set struct{ object }
	// Sets is points of several spaces.
	Sets struct{ object }
	// A Relation is pairs of points, of several spaces.
	Relation struct{ object }
	// A Function is a piecewise quasi-affine function of a point.
	Function struct{ object }
)

// Set parses a set.
func (c *Context) Set(source string) Set { return Set{c.parse("set", source)} }

// Sets parses a union of sets.
func (c *Context) Sets(source string) Sets { return Sets{c.parse("union_set", source)} }

// Relation parses a union of maps.
func (c *Context) Relation(source string) Relation { return Relation{c.parse("union_map", source)} }

// Function parses a function.
func (c *Context) Function(source string) Function { return Function{c.parse("pw_aff", source)} }

func (s Set) with(method string, other Set) Set { return Set{s.apply("set", method, other.object)} }

// Intersect returns the points in both.
func (s Set) Intersect(other Set) Set { return s.with("intersect", other) }

// Union returns the points in either.
func (s Set) Union(other Set) Set { return s.with("union", other) }

// Subtract returns the points that other lacks.
func (s Set) Subtract(other Set) Set { return s.with("subtract", other) }

// Given returns the set for some values of the parameters.
func (s Set) Given(parameters Set) Set { return s.with("intersect_params", parameters) }

// Gist returns a simpler set that is the same for some values of the parameters.
func (s Set) Gist(parameters Set) Set { return s.with("gist_params", parameters) }

// Coalesce returns the same set in fewer pieces.
func (s Set) Coalesce() Set { return Set{s.apply("set", "coalesce")} }

// Parameters returns the values of the parameters for which the set has points.
func (s Set) Parameters() Set { return Set{s.apply("set", "params")} }

// Sets returns the set as a union.
func (s Set) Sets() Sets { return Sets{s.c.make("union_set", "union_set_from_set", s.copy())} }

// IsEmpty reports whether there is no point for any values of the parameters.
func (s Set) IsEmpty() bool { return s.ask("is_empty") == 1 }

// IsSubset reports whether other has every point.
func (s Set) IsSubset(other Set) bool { return s.ask("is_subset", other.handle) == 1 }

// IsSingle reports whether there is at most one point for each value of the parameters.
func (s Set) IsSingle() bool { return s.ask("is_singleton") == 1 }

// Dims returns the number of coordinates.
func (s Set) Dims() int { return s.ask("dim", dimSet) }

// Project returns the values of one coordinate.
func (s Set) Project(dim int) Set {
	without := func(s Set, first, n int) Set {
		return Set{s.c.make("set", "set_project_out", s.copy(), dimSet, uintptr(first), uintptr(n))}
	}
	return Set{without(without(s, dim+1, s.Dims()-dim-1), 0, dim).apply("set", "reset_tuple_id")}
}

// Unbind returns the points that the set has for any values of the parameters.
func (s Set) Unbind() Set {
	return Set{s.c.make("set", "set_project_out", s.copy(), dimParam, 0, uintptr(s.ask("dim", dimParam)))}
}

// Bind returns the points that the set has for given values of the parameters.
func (s Set) Bind(value func(name string) int) Set {
	for i := range uintptr(s.ask("dim", dimParam)) {
		n := value(text(s.c.call("set_get_dim_name", s.handle, dimParam, i)))
		s = Set{s.c.make("set", "set_fix_val", s.copy(), dimParam, i, s.c.value(n))}
	}
	return s.Unbind()
}

// Pieces returns convex sets that together hold all the points, and perhaps those between strides.
func (s Set) Pieces() []Set {
	dense := s.apply("set", "remove_divs").apply("set", "coalesce")
	pieces := dense.get("basic_set_list", "get_basic_set_list").items("basic_set")
	return lists.Map(pieces, func(piece object) Set { return Set{s.c.make("set", "set_from_basic_set", piece.copy())} })
}

// AtLeast returns the points whose coordinate is n or more.
func (s Set) AtLeast(dim, n int) Set {
	return Set{s.c.make("set", "set_lower_bound_val", s.copy(), dimSet, uintptr(dim), s.c.value(n))}
}

// AtMost returns the points whose coordinate is n or less.
func (s Set) AtMost(dim, n int) Set {
	return Set{s.c.make("set", "set_upper_bound_val", s.copy(), dimSet, uintptr(dim), s.c.value(n))}
}

// Fix returns the points whose coordinate is n.
func (s Set) Fix(dim, n int) Set {
	return Set{s.c.make("set", "set_fix_val", s.copy(), dimSet, uintptr(dim), s.c.value(n))}
}

// Least returns a coordinate's least value for any parameters, if there is one.
func (s Set) Least(dim int) (n int, ok bool) {
	return s.c.make("val", "set_dim_min_val", s.copy(), uintptr(dim)).integer()
}

// Greatest is the opposite of [Set.Least].
func (s Set) Greatest(dim int) (n int, ok bool) {
	return s.c.make("val", "set_dim_max_val", s.copy(), uintptr(dim)).integer()
}

// Max returns a coordinate's greatest value, as a function of the parameters.
func (s Set) Max(dim int) Function {
	return Function{s.c.make("pw_aff", "set_dim_max", s.copy(), uintptr(dim))}
}

// Union returns the points in either.
func (s Sets) Union(other Sets) Sets { return Sets{s.apply("union_set", "union", other.object)} }

// IsEmpty reports whether there is no point for any values of the parameters.
func (s Sets) IsEmpty() bool { return s.ask("is_empty") == 1 }

// Apply returns the image under a relation.
func (s Sets) Apply(r Relation) Sets { return Sets{s.apply("union_set", "apply", r.object)} }

// Parameters returns the values of the parameters for which there are points.
func (s Sets) Parameters() Set { return Set{s.apply("set", "params")} }

// Like returns the points that have the space of another set.
func (s Sets) Like(other Set) Set {
	space := other.get("space", "get_space")
	return Set{s.c.make("set", "union_set_extract_set", s.handle, space.copy())}
}

func (r Relation) with(method string, other object) Relation {
	return Relation{r.apply("union_map", method, other)}
}

// Union returns the pairs in either.
func (r Relation) Union(other Relation) Relation { return r.with("union", other.object) }

// Intersect returns the pairs in both.
func (r Relation) Intersect(other Relation) Relation { return r.with("intersect", other.object) }

// Subtract returns the pairs that other lacks.
func (r Relation) Subtract(other Relation) Relation { return r.with("subtract", other.object) }

// Then returns the composition: first r, and then next.
func (r Relation) Then(next Relation) Relation { return r.with("apply_range", next.object) }

// Join returns the relation from a point to its images under both, end to end.
func (r Relation) Join(other Relation) Relation { return r.with("flat_range_product", other.object) }

// Before relates the points whose image under r comes before that of others under other.
func (r Relation) Before(other Relation) Relation { return r.with("lex_lt_union_map", other.object) }

// From returns the pairs that start in a set.
func (r Relation) From(s Sets) Relation { return r.with("intersect_domain", s.object) }

// To returns the pairs that end in a set.
func (r Relation) To(s Sets) Relation { return r.with("intersect_range", s.object) }

// NotTo returns the pairs that end outside a set.
func (r Relation) NotTo(s Sets) Relation { return r.with("subtract_range", s.object) }

// Reverse returns the pairs turned round.
func (r Relation) Reverse() Relation { return Relation{r.apply("union_map", "reverse")} }

// Last keeps each point's last image.
func (r Relation) Last() Relation { return Relation{r.apply("union_map", "lexmax")} }

// Coalesce returns the same relation in fewer pieces.
func (r Relation) Coalesce() Relation { return Relation{r.apply("union_map", "coalesce")} }

// Range returns the ends of the pairs.
func (r Relation) Range() Sets { return Sets{r.apply("union_set", "range")} }

// Deltas returns the differences between the ends and the starts of pairs.
func (r Relation) Deltas() Sets { return Sets{r.apply("union_set", "deltas")} }

// IsEmpty reports whether there is no pair for any values of the parameters.
func (r Relation) IsEmpty() bool { return r.ask("is_empty") == 1 }

// Flow relates each write to the reads that get its value, and returns the reads that get none.
func Flow(reads, writes, schedule Relation) (flow, exposed Relation) {
	c := reads.c
	info := c.call("union_access_info_from_sink", reads.copy())
	info = c.call("union_access_info_set_must_source", info, writes.copy())
	info = c.call("union_access_info_set_schedule_map", info, schedule.copy())
	result := c.make("union_flow", "union_access_info_compute_flow", info)
	return Relation{result.get("union_map", "get_may_dependence")}, Relation{result.get("union_map", "get_may_no_source")}
}

// Combine returns the result of add, min or max.
func (f Function) Combine(operation string, other Function) Function {
	return Function{f.apply("pw_aff", operation, other.object)}
}

// Compare returns where a comparison holds: eq, ne, lt, le, gt or ge.
func (f Function) Compare(comparison string, other Function) Set {
	return Set{f.apply("set", comparison+"_set", other.object)}
}

// Scale returns n times f.
func (f Function) Scale(n int) Function {
	return Function{f.c.make("pw_aff", "pw_aff_scale_val", f.copy(), f.c.value(n))}
}

// Floor returns f/d rounded down.
func (f Function) Floor(d int) Function {
	quotient := f.c.make("pw_aff", "pw_aff_scale_down_val", f.copy(), f.c.value(d))
	return Function{quotient.apply("pw_aff", "floor")}
}

// On returns f for only some points.
func (f Function) On(s Set) Function {
	return Function{f.apply("pw_aff", "intersect_domain", s.object)}
}

// Else returns f where it has a value, and other elsewhere. They have no point in common.
func (f Function) Else(other Function) Function { return f.Combine("union_add", other) }

// Relation returns the function's graph.
func (f Function) Relation() Relation {
	graph := f.c.make("map", "map_from_pw_aff", f.copy())
	return Relation{f.c.make("union_map", "union_map_from_map", graph.copy())}
}
