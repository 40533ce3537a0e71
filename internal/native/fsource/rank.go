package fsource

import (
	"maps"
	"slices"
	"strings"
)

// A parallel code works out each rank's share once, and keeps its bounds in a module or an object. A routine
// that uses those bounds works on a part, though it calls no MPI. This file follows the integers that come
// from the rank's number, in any order of statements and from any caller.

// A cell is an integer variable, or one component of all objects of a type. The zero cell is the rank's number.
type cell struct {
	variable  *Symbol
	component string
}

// lasting names a cell that outlasts a call, and is "" for any other.
func (p cell) lasting() string {
	if p.variable != nil {
		return p.variable.static
	}
	return p.component
}

// rankFlow is what one procedure's own statements do with cells.
type rankFlow struct {
	copies         [][2]cell // from and to
	reads, indexes []cell
	callees        []*Procedure
}

// rankOutputs has the argument in which each routine of MPI says where the rank stands.
var rankOutputs = map[string]int{"comm_rank": 1, "cart_coords": 3, "cart_get": 4}

func (w *walker) cellOf(n *Node) (_ cell, ok bool) {
	path := w.unit.path(n)
	if path == nil || path[len(path)-1].Type.Base != "INTEGER" {
		return cell{}, false
	}
	last, holder := path[len(path)-1], path[0].whole
	if len(path) > 1 {
		holder = path[len(path)-2]
	}
	if holder != nil {
		for _, t := range slices.Backward(holder.definition.ancestry()) {
			if slices.ContainsFunc(t.components, func(c *Symbol) bool { return c.Name == last.Name }) {
				return cell{component: moduleData(strings.ToLower(t.Name)+"%"+last.Name, t.homeModule())}, true
			}
		}
	}
	s := w.variable(n)
	return cell{variable: s}, s != nil
}

func (w *walker) cellsIn(nodes ...*Node) (cells []cell) {
	for _, n := range nodes {
		n.Walk(func(n *Node) {
			if p, ok := w.cellOf(n); ok {
				cells = append(cells, p)
			}
		})
	}
	return cells
}

func (w *walker) noteCopy(to *Node, from ...cell) {
	if target, ok := w.cellOf(to); ok {
		for _, p := range from {
			w.rank.copies = append(w.rank.copies, [2]cell{p, target})
		}
	}
}

// noteIndexes records the cells in subscripts, or in the bounds of a loop or an array.
func (w *walker) noteIndexes(nodes ...*Node) {
	for _, p := range w.cellsIn(nodes...) {
		if !slices.Contains(w.rank.indexes, p) {
			w.rank.indexes = append(w.rank.indexes, p)
		}
	}
}

func (w *walker) noteLastingRead(n *Node) {
	if p, ok := w.cellOf(n); ok && p.lasting() != "" && !w.inMessage && !slices.Contains(w.rank.reads, p) {
		w.rank.reads = append(w.rank.reads, p)
	}
}

func (w *walker) notePassed(actual *Node, formal *Symbol, isWritten bool) {
	if formal.Type.Base != "INTEGER" {
		return
	}
	if formal.Intent() != "OUT" {
		w.noteLastingRead(actual)
		for _, p := range w.cellsIn(actual) {
			w.rank.copies = append(w.rank.copies, [2]cell{p, {variable: formal}})
		}
	}
	if isWritten {
		w.noteCopy(actual, cell{variable: formal})
	}
}

// RankBound returns lasting data that comes from the rank's number and by which proc, or what it calls, indexes; or "".
func (p *Program) RankBound(proc *Procedure) string {
	if p.EffectsOf(proc); p.byRank == nil {
		p.byRank = follow(cell{}, copiesIn(slices.Collect(maps.Values(p.effects))))
	}
	if len(p.byRank) == 1 || p.effects[proc] == nil {
		return ""
	}
	reached, seen := []*Effects{p.effects[proc]}, map[*Procedure]bool{proc: true}
	var reads []cell
	indexes := map[cell]bool{}
	for i := 0; i < len(reached); i++ {
		flow := reached[i].rank
		for _, c := range flow.reads {
			if p.byRank[c] && !slices.Contains(reads, c) {
				reads = append(reads, c)
			}
		}
		for _, c := range flow.indexes {
			indexes[c] = true
		}
		for _, callee := range flow.callees {
			if e := p.effects[callee]; e != nil && !seen[callee] {
				seen[callee], reached = true, append(reached, e)
			}
		}
	}
	// Only these procedures' copies count, since another may pass its bounds to a helper that they share.
	copies := copiesIn(reached)
	for _, read := range reads {
		for c := range follow(read, copies) {
			if indexes[c] {
				return read.lasting()
			}
		}
	}
	return ""
}

func copiesIn(effects []*Effects) map[cell][]cell {
	copies := map[cell][]cell{}
	for _, e := range effects {
		for _, c := range e.rank.copies {
			copies[c[0]] = append(copies[c[0]], c[1])
		}
	}
	return copies
}

// follow returns a cell and all that get a value from it.
func follow(first cell, copies map[cell][]cell) map[cell]bool {
	found := map[cell]bool{}
	for queue := []cell{first}; len(queue) > 0; queue = queue[1:] {
		if c := queue[0]; !found[c] {
			found[c], queue = true, append(queue, copies[c]...)
		}
	}
	return found
}
