package fem

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh/assembly"
)

// A problem is an equation and its checked conditions. It is the same on all ranks.
type problem struct {
	*Mesh
	equation   equation
	components int     // degrees of freedom at a node
	materials  []*term // of each block of cells
	form       assembly.Form
	dirichlet  assembly.Dirichlet
	exact      *exactSolution // nil unless it is manufactured
	warnings   []string
}

// A term is a checked condition, with the elements that it applies to.
type term struct {
	Condition
	region
	components []component       // of a Fix, Load or Pressure
	material   assembly.Material // of a Conductivity or Material
}

func (p *problem) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// dof returns the number of a node's degree of freedom.
func (p *problem) dof(node int32, axis int) int { return int(node)*p.components + axis }

func (p *problem) dofs() int { return p.Nodes() * p.components }

// setUp turns conditions into the weak form and the Dirichlet values. Not collective.
func (p *problem) setUp(conditions []Condition) {
	if n := p.topology.Nonconforming; n > 0 {
		p.warn("%s of tetrahedra lie against hexahedra, where the solution is continuous only at the nodes and so less accurate", human.Count(n, "face", "faces"))
	}
	if p.equation == (diffusion{}) && !has(conditions, conductivityKind) {
		conditions = append(slices.Clip(conditions), Conductivity(AllCells, 1))
	}
	var materials, fixes, loads []*term
	for _, c := range conditions {
		t := &term{Condition: c}
		err := collective.Attempt(func() { p.resolve(t) })
		collective.Require(err == nil, "%s: %w", c.name(), err)
		switch c.kind {
		case conductivityKind, materialKind:
			materials = append(materials, t)
		case dirichletKind:
			fixes = append(fixes, t)
		case loadKind, pressureKind:
			loads = append(loads, t)
		}
	}
	p.assignMaterials(materials)
	p.form.Components = p.components
	for i, cells := range p.whole.Cells() {
		p.form.Terms = append(p.form.Terms, assembly.Term{Block: cells, Matrix: p.equation.kernel(p.materials[i].material)})
	}
	p.dirichlet = assembly.NewDirichlet(p.dofs())
	if has(conditions, manufacturedKind) {
		collective.Require(len(fixes)+len(loads) == 0, "the manufactured solution sets the load and the whole boundary, so it takes no other loads or Dirichlet values")
		p.manufacture()
		return
	}
	p.constrain(fixes)
	p.chooseReference()
	for _, t := range loads {
		p.addLoad(t.name(), t.blocks, p.loadKernel(t))
		if !p.actsOnFreeDOF(t) {
			p.warn("%s has no effect, since all the degrees of freedom that it acts on are constrained", t.name())
		}
	}
}

// resolve checks a term's condition by itself, and finds its elements.
func (p *problem) resolve(t *term) {
	for _, f := range t.values {
		collective.Require(!f.varies || f.function != nil, "its function is nil")
		collective.Require(finite(f.constant), "it is %v", f.constant)
	}
	collective.Require(!t.hasAxis || t.kind == dirichletKind || t.kind == loadKind || t.kind == "", "it takes no axis")
	collective.Check(p.equation.refuses(t.kind))
	switch t.kind {
	case dirichletKind, loadKind:
		t.region, t.components = p.region(t.group, anyDim), t.byAxis(p.components)
	case pressureKind:
		t.region, t.components = p.outward(p.region(t.group, p.Dim()-1)), []component{{field: t.values[0]}}
	case conductivityKind, materialKind:
		t.region, t.material = p.region(t.group, p.Dim()), p.material(t.Condition)
	}
}

// assignMaterials gives each block of cells its material.
func (p *problem) assignMaterials(materials []*term) {
	p.materials = make([]*term, len(p.whole.Cells()))
	for _, t := range generalFirst(materials) {
		for _, b := range t.indices {
			if other := p.materials[b]; other != nil && other.general == t.general {
				collective.Require(sameConstants(other.values, t.values), "%s contradicts %s, which has some of the same cells", t.name(), other.name())
			}
			p.materials[b] = t
		}
	}
	if b := slices.Index(p.materials, nil); b >= 0 {
		block := p.whole.Blocks[b]
		where := "in no group"
		if len(block.Groups) > 0 {
			where = "in " + p.nameGroups(block.Groups, " and ")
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

// actsOnFreeDOF reports whether a load acts on any degree of freedom that is not constrained.
func (p *problem) actsOnFreeDOF(t *term) bool {
	for _, b := range t.blocks {
		for _, node := range b.Nodes {
			constrained := p.dirichlet.Constrained[p.dof(node, 0):][:p.components]
			if t.kind == pressureKind && slices.Contains(constrained, false) {
				return true
			}
			if slices.ContainsFunc(t.components, func(c component) bool { return !constrained[c.axis] }) {
				return true
			}
		}
	}
	return false
}
