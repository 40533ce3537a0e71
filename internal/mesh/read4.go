package mesh

import (
	"fmt"
	"math"
	"strings"
)

// The sections of format 4.1.

const maxGroups = 1000 // of one entity

// An entity is a point, curve, surface or volume of the geometry.
type entity struct {
	set       int32 // its groups
	partition int   // from 1, if it is in exactly one
	// Gmsh's partitioner adds entities for the interfaces between parts, and labels them
	// with the group numbers of the cells around them, which in their own dimension mean
	// something else. Those, and the ghost copies of cells, are no part of the mesh.
	artificial bool
	meshed     bool // it has elements
}

// A splitCheck notices a file that holds only one part of a partitioned mesh.
type splitCheck struct {
	ghosts   map[int]bool    // tags of entities
	named    int             // a partition that the file mentions
	several  bool            // whether it mentions any other
	withCell [4]map[int]bool // for each dimension, the partitions that have elements
}

func (r *reader) readPartitions() {
	r.binary = r.order != nil
	r.begin()
	r.size("the number of partitions")
	r.begin()
	r.split.ghosts = map[int]bool{}
	for range r.times(r.size("the number of ghost entities")) {
		r.begin()
		r.split.ghosts[r.int("an entity's tag")] = true
		r.int("a partition")
	}
	r.readEntities()
}

func (r *reader) readEntities() {
	r.binary = r.order != nil
	if r.entities == nil {
		r.entities = map[id]entity{}
	}
	var counts [4]int64
	r.begin()
	for dim := range counts {
		counts[dim] = r.size("a number of entities")
	}
	r.end()
	for dim, n := range counts {
		for range r.times(n) {
			r.readEntity(dim)
		}
	}
}

func (r *reader) readEntity(dim int) {
	var e entity
	r.begin()
	tag := r.int("an entity's tag")
	if strings.EqualFold(r.section, "PartitionedEntities") {
		e.artificial = r.dimension() > dim
		r.int("an entity's tag")
		for range r.times(r.size("a number of partitions")) {
			e.partition = r.int("a partition")
			r.split.mention(e.partition)
		}
	}
	r.skipFloats(3, "a coordinate") // a point's position, or the low corner of a bounding box
	if dim > 0 {
		r.skipFloats(3, "a coordinate")
	}
	n := r.size("a number of physical groups")
	if n > maxGroups {
		r.fail("%s %d is in %d physical groups; the limit is %d", EntityNames[dim], tag, n, maxGroups)
	}
	var groups []int
	for range r.times(n) {
		groups = append(groups, abs(r.int("a group's number")))
	}
	e.set = r.intern(groups)
	if dim > 0 {
		for range r.times(r.size("a number of bounding entities")) {
			r.int("an entity's tag")
		}
	}
	r.end()
	r.entities[id{dim, tag}] = e
}

// readBlocks reads the structure that $Nodes and $Elements share. The function reads the
// rest of a block, and returns how many items it held.
func (r *reader) readBlocks(items string, block func(of id) int64) {
	r.binary = r.order != nil
	r.begin()
	blocks, total := r.size("the number of blocks"), r.size("the number of "+items)
	r.checkCount(total, items)
	// An empty section's least tag is the greatest unsigned number, so these are not read as sizes.
	for range 2 {
		if r.binary {
			r.bits(r.sizeLen)
		} else {
			r.float("a tag")
		}
	}
	r.end()
	var found int64
	for range r.times(blocks) {
		r.begin()
		found += block(id{r.dimension(), r.int("an entity's tag")})
	}
	if found != total {
		r.fail("the blocks of $%s hold %d %s, but its first line says %d", r.section, found, items, total)
	}
}

func (r *reader) readNodes4() {
	r.readBlocks("nodes", func(of id) int64 {
		parametric, n := r.int("0 or 1, for parametric nodes"), r.size("a number of nodes")
		r.end()
		for range r.times(n) {
			r.begin()
			r.readNodeTag()
		}
		for range r.times(n) {
			r.begin()
			r.readCoordinates()
			if parametric != 0 {
				r.skipFloats(of.dim, "a parametric coordinate")
			}
			r.end()
		}
		return n
	})
	r.sortNodes()
}

func (r *reader) readElements4() {
	r.readBlocks("elements", func(of id) int64 {
		kind, n := r.readKind(), r.size("a number of elements")
		r.end()
		e, listed := r.entities[of]
		switch {
		case kind.Dim() != of.dim:
			r.fail("%s %d cannot be made of %s", EntityNames[of.dim], of.number, kind.Plural())
		case !listed && r.split.ghosts[of.number]:
			e.artificial = true
		case !listed && r.entities != nil:
			r.fail("%s %d is not in $Entities, so its groups are unknown", EntityNames[of.dim], of.number)
		case !listed:
			e.set = r.intern(nil)
		}
		if !e.artificial && n > 0 {
			r.split.add(of.dim, e.partition)
			e.meshed = true
			if listed {
				r.entities[of] = e
			}
		}
		for range r.times(n) {
			r.begin()
			if tag := r.size("an element's tag"); !e.artificial {
				r.readElement(kind, tag, e.set)
				continue
			}
			for range kind.Nodes() {
				r.size("a node's tag")
			}
			r.end()
		}
		return n
	})
}

// checkAllMeshed refuses a file that lacks the cells of a part, as Gmsh saves it after failing to mesh that.
func (r *reader) checkAllMeshed(dim int) error {
	if r.seen["partitions"] { // the cells are then in other entities
		return nil
	}
	// A narrow member of a Compound Surface may have all its cells put in another.
	compound := map[int32]bool{}
	for of, e := range r.entities {
		compound[e.set] = compound[e.set] || dim == 2 && of.dim == 2 && e.meshed
	}
	missing := math.MaxInt
	for of, e := range r.entities {
		if of.dim == dim && !e.meshed && len(r.members[e.set]) > 0 && !compound[e.set] {
			missing = min(missing, of.number)
		}
	}
	if missing == math.MaxInt {
		return nil
	}
	return fmt.Errorf("%s: %s %d is in a physical group but has no elements, so a part of the model is missing; "+
		"mend what Gmsh reports when meshing it, or take it out of its groups", r.name, EntityNames[dim], missing)
}

func (c *splitCheck) mention(partition int) {
	c.several = c.several || c.named != 0 && c.named != partition
	c.named = partition
}

func (c *splitCheck) add(dim, partition int) {
	if c.withCell[dim] == nil {
		c.withCell[dim] = map[int]bool{}
	}
	c.withCell[dim][partition] = true
}

func (c *splitCheck) check(name string, dim int) error {
	if c.several && len(c.withCell[dim]) == 1 && !c.withCell[dim][0] {
		return fmt.Errorf("%s holds only one part of a partitioned mesh; save it whole, without -part_split "+
			"(Mesh.PartitionSplitMeshFiles = 0), since Trine divides it itself", name)
	}
	return nil
}
