package vtu

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/xml"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/mesh"
)

type array struct {
	Name       string `xml:",attr"`
	Components int    `xml:"NumberOfComponents,attr"`
	Text       string `xml:",chardata"`
}

type piece struct {
	PointData []array `xml:"UnstructuredGrid>Piece>PointData>DataArray"`
	CellData  []array `xml:"UnstructuredGrid>Piece>CellData>DataArray"`
	Points    array   `xml:"UnstructuredGrid>Piece>Points>DataArray"`
	Cells     []array `xml:"UnstructuredGrid>Piece>Cells>DataArray"`
}

func decode[T any](t *testing.T, a array) []T {
	data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(a.Text))
	require.NoError(t, err)
	require.EqualValues(t, len(data)-8, binary.LittleEndian.Uint64(data))
	values := make([]T, (len(data)-8)/binary.Size(*new(T)))
	_, err = binary.Decode(data[8:], binary.LittleEndian, values)
	require.NoError(t, err)
	return values
}

func written(t *testing.T, m *mesh.Mesh, points, cells []mesh.Field) (p piece) {
	var out bytes.Buffer
	require.NoError(t, Write(&out, m, points, cells))
	require.NoError(t, xml.Unmarshal(out.Bytes(), &p))
	return p
}

func TestMixedCellsAndFields(t *testing.T) {
	m := &mesh.Mesh{Dim: 2, Coords: []float64{0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 2, 0, 0}, Blocks: []mesh.Block{
		{Kind: mesh.Triangle, Nodes: []int32{1, 4, 2}},
		{Kind: mesh.Quadrilateral, Nodes: []int32{0, 1, 2, 3}},
		{Kind: mesh.Line, Nodes: []int32{0, 1}},
	}}
	const name = `<a & "b">`
	p := written(t, m,
		[]mesh.Field{{Name: name, Components: 2, Values: []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}}},
		[]mesh.Field{{Name: name, Components: 1, Values: []float64{math.Pi, math.Inf(1)}}})
	assert.Equal(t, m.Coords, decode[float64](t, p.Points))
	assert.Equal(t, []int32{1, 4, 2, 0, 1, 2, 3}, decode[int32](t, p.Cells[0]))
	assert.Equal(t, []int32{3, 7}, decode[int32](t, p.Cells[1]))
	assert.Equal(t, []uint8{5, 9}, decode[uint8](t, p.Cells[2]))
	assert.Equal(t, name, p.PointData[0].Name)
	assert.Equal(t, 3, p.PointData[0].Components)
	assert.Equal(t, []float64{1, 2, 0, 3, 4, 0, 5, 6, 0, 7, 8, 0, 9, 10, 0}, decode[float64](t, p.PointData[0]))
	assert.Equal(t, []float64{math.Pi, math.Inf(1)}, decode[float64](t, p.CellData[0]))
}

func TestLongArraysAndMistakes(t *testing.T) {
	m, err := mesh.Open("cube:10")
	require.NoError(t, err)
	p := written(t, m, nil, nil)
	assert.Equal(t, m.Coords, decode[float64](t, p.Points))
	assert.Equal(t, m.Blocks[0].Nodes, decode[int32](t, p.Cells[0]))

	var out bytes.Buffer
	u := mesh.Field{Name: "u", Components: 3, Values: m.Coords}
	assert.ErrorContains(t, Write(&out, m, nil, []mesh.Field{u}), "not 3 for each of 1000 cells")
	assert.ErrorContains(t, Write(&out, m, []mesh.Field{u, u}, nil), "a name of its own")
	assert.Zero(t, out.Len())

	closed, err := os.Create(filepath.Join(t.TempDir(), "a.vtu"))
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	assert.ErrorIs(t, Write(closed, m, nil, nil), os.ErrClosed)
}
