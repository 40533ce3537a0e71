package element

import "math"

// A rulePoint is a position in a reference element, and its weight in a quadrature rule.
type rulePoint struct {
	at     Vector
	weight float64
}

var (
	gauss2 = []rulePoint{{Vector{-1 / math.Sqrt(3)}, 1}, {Vector{1 / math.Sqrt(3)}, 1}}
	gauss3 = []rulePoint{{Vector{-math.Sqrt(0.6)}, 5.0 / 9}, {Vector{}, 8.0 / 9}, {Vector{math.Sqrt(0.6)}, 5.0 / 9}}
)

// tensorProduct extends a rule for a line to dim axes.
func tensorProduct(line []rulePoint, dim int) (rule []rulePoint) {
	if dim == 0 {
		return []rulePoint{{weight: 1}}
	}
	for _, s := range tensorProduct(line, dim-1) {
		for _, last := range line {
			s.at[dim-1] = last.at[0]
			rule = append(rule, rulePoint{s.at, s.weight * last.weight})
		}
	}
	return rule
}

// cornerOrbit returns the points of a simplex whose barycentric coordinates are all a, but one.
func cornerOrbit(dim int, a, weight float64) []rulePoint {
	rule := make([]rulePoint, dim+1)
	for corner := range rule {
		rule[corner].weight = weight
		for k := range dim {
			rule[corner].at[k] = a
			if k == corner {
				rule[corner].at[k] = 1 - float64(dim)*a
			}
		}
	}
	return rule
}

// triangleRule has 6 points, and degree 4.
func triangleRule() []rulePoint {
	return append(cornerOrbit(2, 0.44594849091596489, 0.22338158967801147/2), cornerOrbit(2, 0.091576213509770743, 0.10995174365532187/2)...)
}

// tetrahedronRule has 14 points, and degree 5.
func tetrahedronRule() []rulePoint {
	rule := append(cornerOrbit(3, 0.31088591926330061, 0.018781320953002642), cornerOrbit(3, 0.092735250310891226, 0.012248840519393658)...)
	const a, b = 0.045503704125649649, 0.5 - 0.045503704125649649
	for _, at := range []Vector{{a, a, b}, {a, b, a}, {b, a, a}, {b, b, a}, {b, a, b}, {a, b, b}} {
		rule = append(rule, rulePoint{at, 0.0070910034628469111})
	}
	return rule
}
