package element

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/mesh"
)

func placed(kind mesh.Kind, coords ...float64) *Element {
	e := &Element{Reference: Of(kind)}
	e.Place(coords, []int32{0, 1, 2, 3, 4, 5, 6, 7}[:e.NumNodes])
	return e
}

func units() []*Element {
	return []*Element{
		placed(mesh.Triangle, 0, 0, 0, 1, 0, 0, 0, 1, 0),
		placed(mesh.Quadrilateral, 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0),
		placed(mesh.Tetrahedron, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1),
		placed(mesh.Hexahedron, 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 1, 1, 1, 1, 0, 1, 1),
	}
}

func TestFineRulesHaveDegreeFour(t *testing.T) {
	for _, e := range units() {
		for code := range 125 {
			i, j, k := float64(code%5), float64(code/5%5), float64(code/25)
			if i+j+k > 4 || e.Dim == 2 && k > 0 {
				continue
			}
			want, got := 1/((i+1)*(j+1)*(k+1)), 0.0
			if e.Simplex {
				want = math.Gamma(i+1) * math.Gamma(j+1) * math.Gamma(k+1) / math.Gamma(i+j+k+float64(e.Dim)+1)
			}
			for _, s := range e.Fine {
				p := e.Position(&s)
				got += e.Measure(&s) * math.Pow(p[0], i) * math.Pow(p[1], j) * math.Pow(p[2], k)
			}
			assert.InEpsilon(t, want, got, 1e-14, "%d nodes, powers %v %v %v", e.NumNodes, i, j, k)
		}
	}
}

func TestFacetsFaceOutward(t *testing.T) {
	for i, e := range units() {
		for _, corners := range (mesh.Triangle + mesh.Kind(i)).Facets() {
			var coords []float64
			for _, a := range corners {
				coords = append(coords, e.offsets[a][:]...)
			}
			f := placed([]mesh.Kind{2: mesh.Line, mesh.Triangle, mesh.Quadrilateral}[len(corners)], coords...)
			n := f.Normal(&f.Centre)
			assert.Greater(t, Dot(n, f.Position(&f.Centre)), Dot(n, e.Position(&e.Centre)))
		}
	}
}

func TestUnfitCellsAreFound(t *testing.T) {
	for want, e := range map[error]*Element{
		nil:        placed(mesh.Quadrilateral, 0, 0, 0, 1, 0, 0, 2, 0, 0, 1, 1, 0),
		errRepeats: placed(mesh.Quadrilateral, 0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 1, 0),
		errTangled: placed(mesh.Quadrilateral, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0),
		errFlat:    placed(mesh.Triangle, 1e6+0.1, 0.1, 0, 1e6+0.2, 0.2, 0, 1e6+0.7, 0.7, 0),
	} {
		_, err := e.Reversed()
		assert.Equal(t, want, err)
	}
	reversed, err := placed(mesh.Tetrahedron, 0, 0, 0, 0, 1e-9, 0, 1e-9, 0, 0, 0, 0, 1e-15).Reversed()
	require.NoError(t, err, "small and thin is not flat")
	assert.True(t, reversed)
}
