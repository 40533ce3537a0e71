package fem

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
)

// Groups that every mesh has. A material or Dirichlet value for one of the mesh's own groups
// overrides that for one of these.
const (
	AllCells      = "*cells"
	WholeBoundary = "*boundary" // the facets that belong to one cell, whatever the file marks
)

// The axes, for [Condition.Along] and as indices of a displacement.
const (
	X = iota
	Y
	Z
)

// A Value is a constant, or a function of position. A function must give the same result
// on all ranks, and may not communicate.
type Value interface {
	int | float64 | func(x, y, z float64) float64
}

// A Condition is one part of a problem's statement. Making one is not collective, and
// [Poisson] or [Elasticity] reports any mistake. The zero Condition changes nothing.
//
// A group is a physical group's name or number. If groups of several dimensions have it,
// put "point:", "curve:", "surface:" or "volume:" in front.
type Condition struct {
	kind    conditionKind
	group   string
	values  []field
	axis    int
	hasAxis bool
}

// A conditionKind is what messages call a condition.
type conditionKind string

const (
	dirichletKind    conditionKind = "the Dirichlet value"
	loadKind         conditionKind = "the load"
	pressureKind     conditionKind = "the pressure"
	conductivityKind conditionKind = "the conductivity"
	materialKind     conditionKind = "the material"
	planeStrainKind  conditionKind = "plane strain"
	manufacturedKind conditionKind = "the manufactured solution"
	keepApartKind    conditionKind = "keeping parts apart"
)

// Fix is a Dirichlet condition: it prescribes the solution at a group's nodes, by one value for
// each component. Where two groups only touch, the later one counts.
func Fix[V Value](group string, values ...V) Condition {
	return Condition{kind: dirichletKind, group: group, values: fieldsOf(values...)}
}

// Load applies a source or force, with one value for each component, per unit of the group's
// volume, area or length, or at each of its points. On a boundary it is a Neumann condition:
// the flux into the body, k ∂u/∂n, or the traction. Loads add up.
func Load[V Value](group string, values ...V) Condition {
	return Condition{kind: loadKind, group: group, values: fieldsOf(values...)}
}

// Pressure pushes on a part of the boundary along its normal, in [Elasticity].
func Pressure[V Value](group string, pressure V) Condition {
	return Condition{kind: pressureKind, group: group, values: fieldsOf(pressure)}
}

// Conductivity sets k in a group of cells, for [Poisson]. If none is set, it is 1.
func Conductivity[V Value](group string, k V) Condition {
	return Condition{kind: conductivityKind, group: group, values: fieldsOf(k)}
}

// Material sets Young's modulus and Poisson's ratio in a group of cells, for [Elasticity].
func Material[E, N Value](group string, young E, poisson N) Condition {
	return Condition{kind: materialKind, group: group, values: append(fieldsOf(young), fieldsOf(poisson)...)}
}

// PlaneStrain has [Elasticity] treat a 2-D mesh as the section of a long body, instead of a
// thin plate in plane stress.
var PlaneStrain = Condition{kind: planeStrainKind}

// Manufactured sets the load and the whole boundary so that the solution is known: see
// [Solution.ErrorNorms]. It takes no Fix, Load or Pressure, and one constant material.
var Manufactured = Condition{kind: manufacturedKind}

// Along makes a [Fix] or [Load] of one value apply to one component of the displacement.
func (c Condition) Along(axis int) Condition {
	c.axis, c.hasAxis = axis, true
	return c
}

// has reports whether any of the conditions is of one of the kinds.
func has(conditions []Condition, kinds ...conditionKind) bool {
	return slices.ContainsFunc(conditions, func(c Condition) bool { return slices.Contains(kinds, c.kind) })
}

func (c Condition) name() string {
	if c.kind == planeStrainKind || c.kind == manufacturedKind || c.kind == keepApartKind {
		return string(c.kind)
	}
	return fmt.Sprintf("%s of %s", c.kind, c.where())
}

func (c Condition) where() string {
	switch c.group {
	case AllCells:
		return "all cells"
	case WholeBoundary:
		return "the whole boundary"
	}
	return fmt.Sprintf("%q", c.group)
}

// describe returns all of the condition that ranks can compare.
func (c Condition) describe() string {
	text := c.name() + " " + human.Join(c.values, field.String, ",")
	if c.hasAxis {
		text += fmt.Sprint(" along axis ", c.axis)
	}
	return strings.TrimSpace(text)
}

// A component is one of a condition's values, and the axis that it is for.
type component struct {
	field
	axis int
}

// byAxis checks the values of a Fix or Load against the n components of a node.
func (c Condition) byAxis(n int) (list []component) {
	given := human.Count(len(c.values), "value", "values")
	if c.hasAxis {
		collective.Require(n > 1, "it has an axis, but Poisson's equation has one degree of freedom at a node")
		collective.Require(c.axis >= 0 && c.axis < n, "its axis must be one of %s, since the mesh is %d-D", strings.Join(axisNames[:n], ", "), n)
		collective.Require(len(c.values) == 1, "it has %s for one axis", given)
		return []component{{c.values[0], c.axis}}
	}
	collective.Require(len(c.values) == n || n > 1, "it has %s, but Poisson's equation takes 1", given)
	collective.Require(len(c.values) == n, "it has %s, but the mesh is %d-D; give %[2]d, or one with its axis", given, n)
	for axis, f := range c.values {
		list = append(list, component{f, axis})
	}
	return list
}

var axisNames = [3]string{"x", "y", "z"}

// A field is a [Value].
type field struct {
	constant float64
	function func(x, y, z float64) float64
	varies   bool
}

func fieldsOf[V Value](values ...V) []field {
	fields := make([]field, len(values))
	for i, value := range values {
		switch v := any(value).(type) {
		case int:
			fields[i].constant = float64(v)
		case float64:
			fields[i].constant = v
		case func(x, y, z float64) float64:
			fields[i] = field{function: v, varies: true}
		}
	}
	return fields
}

func (f field) at(p vector) float64 {
	if f.varies {
		return f.function(p[0], p[1], p[2])
	}
	return f.constant
}

func (f field) String() string {
	if f.varies {
		return "a function"
	}
	return fmt.Sprint(f.constant)
}

func varying(fields []field) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return f.varies })
}

func sameConstants(a, b []field) bool {
	return slices.EqualFunc(a, b, func(a, b field) bool { return !a.varies && !b.varies && a.constant == b.constant })
}
