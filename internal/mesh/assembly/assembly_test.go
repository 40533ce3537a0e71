package assembly

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/domain"
	"github.com/trine-hpc/trine/internal/mesh/element"
)

func open(t *testing.T, name string) *domain.Domain {
	m, err := mesh.Open(name)
	require.NoError(t, err)
	d, err := domain.New(m)
	require.NoError(t, err)
	return d
}

func carryOn(int) error { return nil }

// mass is a kernel that the package does not have: ∫ u v.
func mass(out []float64, e *element.Element) error {
	clear(out)
	for _, q := range e.Fine {
		for i := range out {
			out[i] += e.Measure(&q) * q.N[i/e.NumNodes] * q.N[i%e.NumNodes]
		}
	}
	return nil
}

// The middle node of square:2 has the tensor product of the rows (1, 4, 1)/12.
func TestANewKernelGivesItsMatrix(t *testing.T) {
	d := open(t, "square:2")
	source := Source(Load{Value: element.Vector{8}})
	rows, err := Assemble(d, Form{Components: 1, Terms: []Term{{Block: d.Blocks[0], Matrix: mass, Vector: source}}}, []int32{4}, carryOn)
	require.NoError(t, err)
	dirichlet := NewDirichlet(9)
	dirichlet.Constrained[1], dirichlet.Values[1] = true, 36
	var got []float64
	rows.Eliminate(&dirichlet, func(dof int, columns []int, values []float64) {
		assert.Equal(t, 4, dof)
		assert.Equal(t, []int{0, 2, 3, 4, 5, 6, 7, 8}, columns)
		for _, value := range values {
			got = append(got, 144*value)
		}
	})
	assert.InDeltaSlice(t, []float64{1, 1, 4, 16, 4, 1, 4, 1}, got, 1e-12)
	assert.InDeltaSlice(t, []float64{8.0/4 - 36*4.0/144}, rows.RHS, 1e-12)
}

func TestRowsDoNotDependOnTheOtherNodes(t *testing.T) {
	d := open(t, "cube:2:tet")
	form := Form{Components: 3, Terms: []Term{{Block: d.Blocks[0], Matrix: Elasticity(Material{Moduli: Isotropic{Young: 7, Poisson: 0.3}.Moduli()})}}}
	dirichlet := NewDirichlet(3 * d.NumNodes())
	inParts := func(parts int) map[[2]int]float64 {
		entries := map[[2]int]float64{}
		for part := range parts {
			var nodes []int32
			for node := part; node < d.NumNodes(); node += parts {
				nodes = append(nodes, int32(node))
			}
			rows, err := Assemble(d, form, nodes, carryOn)
			require.NoError(t, err)
			rows.Eliminate(&dirichlet, func(dof int, columns []int, values []float64) {
				for k, column := range columns {
					entries[[2]int{dof, column}] = values[k]
				}
			})
		}
		return entries
	}
	whole := inParts(1)
	require.Len(t, whole, 9*(d.NumNodes()+len(d.Graph().Adjacent)))
	assert.Equal(t, whole, inParts(4))
	assert.Equal(t, whole, inParts(30), "some parts have no nodes")
	for at, value := range whole {
		require.Equal(t, value, whole[[2]int{at[1], at[0]}])
	}
}

func TestFailuresStopTheAssembly(t *testing.T) {
	d, stop := open(t, "square:1"), errors.New("stop")
	assemble := func(term Term, progress func(int) error) error {
		term.Name, term.Block = "the load", d.Blocks[0]
		_, err := Assemble(d, Form{Components: 1, Terms: []Term{term}}, []int32{0}, progress)
		return err
	}
	assert.Equal(t, stop, assemble(Term{Matrix: mass}, func(int) error { return stop }))
	assert.Equal(t, stop, assemble(Term{Matrix: func([]float64, *element.Element) error { return stop }}, carryOn))
	nan := Source(Load{Function: func(element.Vector) element.Vector { return element.Vector{math.NaN()} }})
	assert.EqualError(t, assemble(Term{Vector: nan}, carryOn), "the load is NaN or infinite near (0.5, 0.5)")
}
