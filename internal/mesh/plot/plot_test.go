package plot

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/files/figure"
	"github.com/trine-hpc/trine/internal/mesh"
)

func open(t *testing.T, spec string) *mesh.Mesh {
	m, err := mesh.Open(spec)
	require.NoError(t, err)
	return m
}

// inGreys paints with a palette in which a pixel's value is its level, from 0 to 255.
func inGreys(t *testing.T, m *mesh.Mesh, faces []mesh.Block, level func(p [3]float64) float64) (*view, *image.RGBA) {
	v, err := newView(m)
	require.NoError(t, err)
	var greys []color.Color
	for i := range figure.Shades {
		greys = append(greys, color.Gray{Y: uint8(i)})
	}
	return v, paint(v, faces, figure.Palette{Colours: greys}, func(node int32) float64 { return level(m.Node(node)) }).(*image.RGBA)
}

func TestALinearFieldIsDrawnWhereItIs(t *testing.T) {
	field := func(p [3]float64) float64 { return 0.2*p[0] + 0.7*p[1] }
	// The fine mesh is drawn without edges, so every pixel can be checked.
	for spec, step := range map[string]int{"square:1": 200, "square:1:tri": 350, "square:250": 1} {
		m := open(t, spec)
		_, img := inGreys(t, m, m.Cells(), field)
		worst := 0.0
		for y := step / 2; y < maxHeight; y += step {
			for x := step / 3; x < maxHeight; x += step {
				want := 256 * field([3]float64{(float64(x) + 0.5) / maxHeight, 1 - (float64(y)+0.5)/maxHeight})
				worst = max(worst, math.Abs(want-float64(img.RGBAAt(border+x, border+y).R)))
			}
		}
		assert.Less(t, worst, 1.5, spec)
	}
}

func TestNearFacesHideFarOnes(t *testing.T) {
	m := open(t, "cube:2:tet")
	// The three faces that can be seen are black.
	v, img := inGreys(t, m, m.Boundary(), func(p [3]float64) float64 { return 2 * (1 - p[0]) * p[1] * (1 - p[2]) })
	for node := range int32(m.NumNodes()) {
		if p := m.Node(node); p == [3]float64{0, 0.5, 0.5} || p == [3]float64{0.5, 1, 0.5} || p == [3]float64{0.5, 0.5, 0} {
			at := v.project(node)
			assert.Zero(t, img.RGBAAt(int(at.X), v.height-int(at.Y)).R, p)
		}
	}
}

func TestDisplacement(t *testing.T) {
	m := open(t, "square:1")
	moved, scale := displace(m, []float64{0, 0, 0, 0, 0, 0, 0, -1e-3 / 4})
	assert.Equal(t, 500.0, scale)
	assert.Equal(t, [3]float64{1, 0.875, 0}, moved.Node(3))
	assert.Equal(t, [3]float64{1, 1, 0}, m.Node(3))
	_, scale = displace(m, make([]float64, 12))
	assert.Equal(t, 1.0, scale)
}

func TestWrite(t *testing.T) {
	m := open(t, "square:1")
	var out bytes.Buffer
	require.NoError(t, Write(&out, m, []float64{0, 1, math.NaN(), 3}, Options{Title: `$\frac{`, Displacement: m.Coords}))
	img, err := png.Decode(&out)
	require.NoError(t, err)
	assert.Equal(t, color.RGBA{0xff, 0x20, 0x20, 0xff}, color.RGBAModel.Convert(img.At(300, 300)))

	values := make([]float64, 4)
	assert.ErrorContains(t, Write(io.Discard, m, values[1:], Options{}), "3 values on 4 nodes")
	assert.ErrorContains(t, Write(io.Discard, m, values, Options{Displacement: values}), "not 2 or 3 for each")
	assert.ErrorContains(t, Write(io.Discard, m, values, Options{Displacement: slices.Repeat([]float64{math.NaN()}, 8)}), "NaN")
	clear(m.Coords)
	assert.ErrorContains(t, Write(io.Discard, m, values, Options{}), "measures 0 by 0")
}
