package element

import "math"

// A site is a point of a quadrature rule.
type site struct {
	at     Vector
	weight float64
}

var (
	gauss2 = []site{{Vector{-1 / math.Sqrt(3)}, 1}, {Vector{1 / math.Sqrt(3)}, 1}}
	gauss3 = []site{{Vector{-math.Sqrt(0.6)}, 5.0 / 9}, {Vector{}, 8.0 / 9}, {Vector{math.Sqrt(0.6)}, 5.0 / 9}}
)

// product extends a rule for a line to dim axes.
func product(line []site, dim int) (rule []site) {
	if dim == 0 {
		return []site{{weight: 1}}
	}
	for _, s := range product(line, dim-1) {
		for _, last := range line {
			s.at[dim-1] = last.at[0]
			rule = append(rule, site{s.at, s.weight * last.weight})
		}
	}
	return rule
}

// towardsCorners returns the points of a simplex whose barycentric coordinates are all a, but one.
func towardsCorners(dim int, a, weight float64) []site {
	rule := make([]site, dim+1)
	for corner := range rule {
		rule[corner].weight = weight
		for k := range dim {
			if rule[corner].at[k] = a; k == corner {
				rule[corner].at[k] = 1 - float64(dim)*a
			}
		}
	}
	return rule
}

// triangleRule has 6 points, and degree 4.
func triangleRule() []site {
	return append(towardsCorners(2, 0.44594849091596489, 0.22338158967801147/2), towardsCorners(2, 0.091576213509770743, 0.10995174365532187/2)...)
}

// tetrahedronRule has 14 points, and degree 5.
func tetrahedronRule() []site {
	rule := append(towardsCorners(3, 0.31088591926330061, 0.018781320953002642), towardsCorners(3, 0.092735250310891226, 0.012248840519393658)...)
	const a, b = 0.045503704125649649, 0.5 - 0.045503704125649649
	for _, at := range []Vector{{a, a, b}, {a, b, a}, {b, a, a}, {b, b, a}, {b, a, b}, {a, b, b}} {
		rule = append(rule, site{at, 0.0070910034628469111})
	}
	return rule
}
