package fem

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
)

// A problem is a checked statement, which is the same on all ranks.
type problem struct {
	*Mesh
	elastic     bool
	planeStress bool
	keptApart   bool
	width       int     // unknowns at a node
	materials   []*term // of each block of cells
	loads       []load
	fixed       []bool    // for each unknown of each node
	prescribed  []float64 // likewise, and 0 where it is not fixed
	datum       []float64 // likewise: from what it is measured, or nil for zeros
	exact       *exact
	warnings    []string
}

// A term is a condition that has found its place.
type term struct {
	Condition
	region
	components []component
}

func (p *problem) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *problem) state(conditions []Condition) {
	require(!p.elastic || p.axes == usualAxes, "%s does not lie in a plane of constant z, as a 2-D mesh for elasticity must", p.whole.Name)
	if p.width = 1; p.elastic {
		p.width, p.planeStress = p.Dim(), p.Dim() == 2
	}
	if p.halves > 0 {
		p.warn("%s of tetrahedra lie against hexahedra, where the solution is continuous only at the nodes and so less accurate", human.Count(p.halves, "face", "faces"))
	}
	var materials, fixes, loads []*term
	known := false
	for _, c := range conditions {
		if c.role == "" {
			continue
		}
		t, err := p.place(c)
		require(err == nil, "%s: %w", c.name(), err)
		switch c.role {
		case conducting, stiffening:
			materials = append(materials, t)
		case fixing:
			fixes = append(fixes, t)
		case loading, pressing:
			loads = append(loads, t)
		case planeStrain:
			p.planeStress = false
		case manufactured:
			known = true
		case keptApart:
			p.keptApart = true
		}
	}
	p.assign(materials)
	p.fixed, p.prescribed = make([]bool, p.Nodes()*p.width), make([]float64, p.Nodes()*p.width)
	if known {
		require(len(fixes)+len(loads) == 0, "the manufactured solution sets the load and the whole boundary, so it takes no other loads or fixed values")
		p.manufacture()
		return
	}
	p.fix(fixes)
	p.findDatum()
	for _, t := range loads {
		if p.loads = append(p.loads, p.loadOf(t)); !p.reaches(t) {
			p.warn("%s has no effect, since all that it acts on is fixed", t.name())
		}
	}
}

// place checks a condition by itself.
func (p *problem) place(c Condition) (t *term, err error) {
	t = &term{Condition: c}
	for _, f := range c.values {
		if err := f.check(); err != nil {
			return nil, err
		}
	}
	switch {
	case c.role == fixing || c.role == loading:
		if t.region, err = p.region(c.group, anyDim); err == nil {
			t.components, err = c.components(p.width)
		}
	case c.hasAxis:
		err = errors.New("it takes no axis")
	case c.role == manufactured || c.role == keptApart:
	case c.role == conducting && p.elastic:
		err = errors.New("that is for Poisson's equation; elasticity takes a Material")
	case c.role != conducting && !p.elastic:
		err = errors.New("that is for elasticity, not Poisson's equation")
	case c.role == planeStrain:
		if p.Dim() != 2 {
			err = errors.New("that is for 2-D meshes, and this one is 3-D")
		}
	case c.role == pressing:
		if t.region, err = p.region(c.group, p.Dim()-1); err == nil {
			t.region, err = p.outward(t.region)
		}
	default:
		if t.region, err = p.region(c.group, p.Dim()); err == nil && !varying(c.values) {
			_, err = p.moduli(t, vector{})
		}
	}
	return t, err
}

// assign gives each block of cells its material.
func (p *problem) assign(materials []*term) {
	if len(materials) == 0 && !p.elastic {
		materials = []*term{collective.Must(p.place(Conductivity(AllCells, 1)))}
	}
	p.materials = make([]*term, len(p.whole.Cells()))
	for _, t := range generalFirst(materials) {
		for _, b := range t.indices {
			if other := p.materials[b]; other != nil && other.general == t.general {
				require(sameConstants(other.values, t.values), "%s contradicts %s, which has some of the same cells", t.name(), other.name())
			}
			p.materials[b] = t
		}
	}
	if b := slices.Index(p.materials, nil); b >= 0 {
		block := p.whole.Blocks[b]
		where := "in no group"
		if len(block.Groups) > 0 {
			where = "in " + human.Join(block.Groups, func(g int) string { return p.whole.Groups[g].String() }, " and ")
		}
		collective.Check(fmt.Errorf("%v %d, %s, has no material; give one for its group, or for all cells", block.Kind, block.Tags[0], where))
	}
}

// generalFirst puts the terms for all cells or the whole boundary before those that override them.
func generalFirst(terms []*term) (sorted []*term) {
	for _, general := range []bool{true, false} {
		for _, t := range terms {
			if t.general == general {
				sorted = append(sorted, t)
			}
		}
	}
	return sorted
}

// reaches reports whether a load acts on any free unknown.
func (p *problem) reaches(t *term) bool {
	for _, b := range t.blocks {
		for _, node := range b.Nodes {
			fixed := p.fixed[int(node)*p.width:][:p.width]
			if t.role == pressing && slices.Contains(fixed, false) || slices.ContainsFunc(t.components, func(c component) bool { return !fixed[c.axis] }) {
				return true
			}
		}
	}
	return false
}
