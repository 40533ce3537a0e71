package plan

import (
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// addSkews adds the communication-free layouts that no single axis gives: one for all nests if there is one, and
// otherwise those of each nest. It reports whether any placement serves all nests.
func (p *planner) addSkews() (free bool) {
	nests := ir.Each[*ir.Nest](p.Body)
	var all []*statement
	for _, n := range nests {
		all = append(all, p.model(n).statements...)
	}
	changed := variablesWhere(all, func(a *ir.Access) bool { return a.Var.Kind == ir.Array && a.Var.Changed })
	if p.solve(nests, changed) {
		return true
	}
	for _, n := range nests {
		if len(nests) > 1 {
			p.solve([]*ir.Nest{n}, variablesWhere(p.model(n).statements, func(a *ir.Access) bool { return a.Write && a.Var.Kind == ir.Array }))
		}
	}
	return len(changed) == 0
}

// unknowns is how many each array has: a coefficient for each axis, and an offset.
const unknowns = 4

// solve finds the positions d·x+δ for some arrays at which each statement's elements have one owner. They are the
// null space of the equations for that.
func (p *planner) solve(nests []*ir.Nest, arrays []*ir.Var) (found bool) {
	var equations [][]*big.Rat
	for _, n := range nests {
		for _, colocated := range colocatedAccesses(n, arrays) {
			for _, a := range colocated {
				equations = append(equations, colocationEquations(colocated[0], a, arrays)...)
			}
		}
	}
	for _, m := range ir.Each[*ir.Swap](p.Body) {
		for i, to := range m.To {
			if slices.Contains(arrays, to) && slices.Contains(arrays, m.From[i]) {
				x := p.elementSpace(to).Dims
				equations = append(equations, colocationEquations(element(to, x), element(m.From[i], x), arrays)...)
			}
		}
	}
	for _, solution := range nullSpace(equations, unknowns*len(arrays)) {
		layouts, skewed, ok := layoutsOf(solution, arrays)
		found = found || len(layouts) > 0
		if !skewed || !ok {
			continue
		}
		template := newTemplate()
		for v, f := range layouts {
			f.Template = template
			p.layouts[v] = append(p.layouts[v], f)
		}
	}
	return found
}

func element(v *ir.Var, index []*affine.Symbol) *ir.Access {
	subscripts := lists.Map(index, func(s *affine.Symbol) ir.Subscript { return ir.Subscript{Expr: affine.Of(s).Pointer()} })
	return &ir.Access{Var: v, Subscripts: subscripts}
}

// colocatedAccesses returns the sets of accesses that one rank must make: those of a statement, and of the statements
// in its loop that pass it scalars.
func colocatedAccesses(n *ir.Nest, arrays []*ir.Var) (groups [][]*ir.Access) {
	type source struct {
		group int
		loops []*ir.Loop
	}
	writers := map[*ir.Var]source{}
	for _, s := range n.Statements {
		var colocated []*ir.Access
		for _, a := range s.Accesses {
			if w, ok := writers[a.Var]; ok && a.Read && slices.Equal(w.loops, s.Loops) {
				isNew := func(b *ir.Access) bool { return !slices.Contains(colocated, b) }
				colocated = append(colocated, lists.Filter(groups[w.group], isNew)...)
			} else if slices.Contains(arrays, a.Var) {
				colocated = append(colocated, a)
			}
		}
		for _, a := range s.Accesses {
			if a.Write && a.Var.Kind == ir.Scalar {
				writers[a.Var] = source{len(groups), s.Loops}
			}
		}
		groups = append(groups, colocated)
	}
	return groups
}

// colocationEquations returns the equations for two accesses to lie at one position: one for each term of their subscripts.
func colocationEquations(a, b *ir.Access, arrays []*ir.Var) [][]*big.Rat {
	rows := map[string][]*big.Rat{}
	add := func(term string, column, n int) {
		if rows[term] == nil {
			for range unknowns * len(arrays) {
				rows[term] = append(rows[term], new(big.Rat))
			}
		}
		rows[term][column].Add(rows[term][column], big.NewRat(int64(n), 1))
	}
	for i, access := range []*ir.Access{a, b} {
		sign, first := 1-2*i, unknowns*slices.Index(arrays, access.Var)
		add("", first+unknowns-1, sign)
		for axis, e := range access.Exprs() {
			if e == nil { // it could be anywhere along this axis, so an equation of its own makes the coefficient 0
				add(strconv.Itoa(unknowns*i+axis), first+axis, 1)
				e = &affine.Expr{}
			}
			add("", first+axis, sign*e.Constant)
			for _, t := range e.Terms {
				add(t.Key(), first+axis, sign*t.Coefficient)
			}
		}
	}
	return lists.Map(slices.Sorted(maps.Keys(rows)), func(term string) []*big.Rat { return rows[term] })
}

// nullSpace returns a basis of the solutions, as integer vectors without common factors.
func nullSpace(equations [][]*big.Rat, columns int) (basis [][]int) {
	pivots := map[int][]*big.Rat{}
	eliminate := func(row, pivot []*big.Rat, column int) {
		if factor := new(big.Rat).Set(row[column]); factor.Sign() != 0 {
			for k := range row {
				row[k].Sub(row[k], new(big.Rat).Mul(factor, pivot[k]))
			}
		}
	}
	for _, row := range equations {
		for column, pivot := range pivots {
			eliminate(row, pivot, column)
		}
		// Offsets are solved for first, so that a basis vector has no more axes than it must.
		column := -1
		for k, x := range row {
			if x.Sign() != 0 && (column < 0 || k%unknowns == unknowns-1 || column%unknowns != unknowns-1) {
				column = k
			}
		}
		if column < 0 {
			continue
		}
		scale := new(big.Rat).Inv(row[column])
		for _, x := range row {
			x.Mul(x, scale)
		}
		for _, other := range pivots {
			eliminate(other, row, column)
		}
		pivots[column] = row
	}
	for free := range columns {
		if pivots[free] != nil {
			continue
		}
		multiple := 1
		for _, row := range pivots {
			d := int(row[free].Denom().Int64())
			multiple = multiple / index.GCD(multiple, d) * d
		}
		vector := make([]int, columns)
		vector[free] = multiple
		for column, row := range pivots {
			vector[column] = -int(row[free].Num().Int64()) * (multiple / int(row[free].Denom().Int64()))
		}
		basis = append(basis, vector)
	}
	return basis
}

// layoutsOf turns a solution into layouts without a template. It reports whether any is skewed, and whether all are within the limits.
func layoutsOf(solution []int, arrays []*ir.Var) (layouts map[*ir.Var]Layout, skewed, ok bool) {
	layouts, ok = map[*ir.Var]Layout{}, true
	for i, v := range arrays {
		d := solution[unknowns*i:]
		f := Layout{Offset: d[unknowns-1]}
		for _, n := range d[:v.Axes] {
			f.Stride = index.GCD(f.Stride, n)
		}
		if f.Stride == 0 {
			continue
		}
		sum := 0
		for axis, n := range d[:v.Axes] {
			f.Direction[axis] = n / f.Stride
			sum += abs(f.Direction[axis])
		}
		f.Skewed = sum > 1 || f.Direction[f.Axis()] < 0
		layouts[v], skewed = f, skewed || sum > 1
		ok = ok && sum <= maxShadow && f.Stride <= maxStride && (v.Axes > 1 || !f.Skewed)
	}
	return layouts, skewed, ok
}
