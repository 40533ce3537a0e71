package mesh

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/testing/env"
)

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name+".msh"))
	require.NoError(t, err)
	return string(data)
}

func parse(text string) (*Mesh, error) { return Read(strings.NewReader(text), "f.msh") }

func TestEveryWayOfSavingGivesOneMesh(t *testing.T) {
	want := map[string]float64{
		"cells": 2, "boundary": 6, `point 1 "corner"`: 1, `point 2 "stray"`: 0, `curve 1 "left edge"`: 1,
		`curve 2 "ends"`: 2, "curve 3": 2, `surface 1 "plate"`: 2, `surface 2 "right half"`: 1,
	}
	first := open(t, "testdata/plate22.msh")
	for _, name := range []string{
		"22", "22-binary", "22-parametric", "22-parts", "41", "41-binary", "41-parametric", "41-parts", "41-parts-binary", "41-all",
	} {
		t.Run(name, func(t *testing.T) {
			m, err := Read(iotest.OneByteReader(strings.NewReader(fixture(t, "plate"+name))), name)
			require.NoError(t, err)
			checkPromises(t, m)
			assert.Equal(t, want, measures(m))
			assert.Equal(t, []int{2, first.NumNodes(), first.NumCells(), 1, 1}, []int{m.Dim, m.NumNodes(), m.NumCells(), m.Unused, m.Groups[1].Detached})
			assert.Equal(t, []Kind{Triangle, Quadrilateral}, []Kind{m.Cells()[0].Kind, m.Cells()[1].Kind})
		})
	}
}

func TestSolids(t *testing.T) {
	grouped := map[string]float64{"cells": 2, "boundary": 10, `surface 1 "base"`: 2, `volume 1 "solid"`: 2}
	for name, want := range map[string]map[string]float64{
		"tetrahedra": grouped, "hexahedra": grouped, "ungrouped": {"cells": 2, "boundary": 10},
	} {
		m := open(t, "testdata/"+name+".msh")
		checkPromises(t, m)
		assert.Equal(t, want, measures(m), name)
	}
}

func TestPeriodicLinksAreNoted(t *testing.T) {
	for name, section := range map[string]string{
		"plate22":        "%d\r\n",
		"plate22-binary": "%d\n",
		"plate41":        "\n%d\n",
		"plate41-binary": "%c\x00\x00\x00\x00\x00\x00\x00\n",
	} {
		assert.True(t, open(t, "testdata/"+name+".msh").Periodic, name)
		unlinked, _, _ := strings.Cut(fixture(t, name), "$Periodic")
		for links := range 2 {
			m, err := parse(unlinked + "$PERIODIC\n" + fmt.Sprintf(section, links) + "$EndPeriodic\n")
			require.NoError(t, err, name)
			assert.Equal(t, links > 0, m.Periodic, name)
		}
	}
}

func TestPartialFilesAreRefused(t *testing.T) {
	inPartition := func(labels string) string { return strings.Replace(small22, "55 2 2 4 1 ", "55 2 "+labels+" ", 1) }
	for _, c := range []struct{ name, text, want string }{
		{"a_2.msh", inPartition("4 4 1 1 2"), "only one part"},
		{"a_1.msh", inPartition("4 4 1 1 1"), "only one part"},
		{"a.msh", inPartition("5 4 1 2 1 -2"), "only one part"},
		{"a.msh", inPartition("4 4 1 1 1"), ""},
		{"a_1.msh", inPartition("3 4 1 0"), ""},
		{"a.msh", strings.ReplaceAll(small22, "\n", "\r"), "the lines end in CR alone"},
		{"a.msh", fixture(t, "unmeshed"), "volume 2 is in a physical group but has no elements"},
	} {
		if _, err := Read(strings.NewReader(c.text), c.name); c.want == "" {
			assert.NoError(t, err, c.text)
		} else {
			assert.ErrorContains(t, err, c.want, c.text)
		}
	}
}

const (
	small22 = `$MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
1
2 4 "a "b" $c"
$EndPhysicalNames
$Nodes
4
9000000000 0 1 0
7 0 0 0
8 9 9 9
30 1 0 0
$EndNodes
$Elements
1
55 2 2 4 1 7 30 9000000000
$EndElements
`
	small41 = `$MeshFormat
4.1 0 8
$EndMeshFormat
$PhysicalNames
1
2 4 "a "b" $c"
$EndPhysicalNames
$Entities
0 0 1 0
1 0 0 0 1 1 0 1 -4 0
$EndEntities
$Nodes
1 4 7 9000000000
2 1 0 4
9000000000
7
8
30
0 1 0
0 0 0
9 9 9
1 0 0
$EndNodes
$Elements
1 1 55 55
2 1 2 1
55 7 30 9000000000
$EndElements
`
)

func TestTextAsPeopleSaveIt(t *testing.T) {
	want := &Mesh{
		Name: "f.msh", Dim: 2, Coords: []float64{0, 0, 0, 1, 0, 0, 0, 1, 0}, NodeTags: []int64{7, 30, 9000000000}, Unused: 1,
		Blocks: []Block{{Kind: Triangle, Nodes: []int32{0, 1, 2}, Tags: []int64{55}, Groups: []int{0}}},
		Groups: []Group{{Dim: 2, Number: 4, Name: `a "b" $c`}},
	}
	const comments = "$Comments\n$Nodes\n$EndCommentsNot\n\x00\xff$$EndComments\n"
	for _, text := range []string{small22, small41} {
		for _, variant := range []string{
			text,
			"\ufeff" + text,
			"# made by hand\n\n" + text,
			strings.TrimSpace(text),
			strings.ReplaceAll(text, "\n", "\r\n"),
			strings.ReplaceAll(text, "\n", " \t\n\n  "),
			strings.ReplaceAll(text, " 0", "\t 0"),
			strings.ReplaceAll(text, "Nodes", "NODES"),
			comments + strings.Replace(text, "$Elements", comments+"$Elements", 1),
			text + "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$NodeData\n1\n\"u\"\n$EndNodeData\n",
		} {
			m, err := parse(variant)
			require.NoError(t, err, variant)
			assert.Equal(t, want, m, variant)
		}
	}
}

func TestBigEndianWithShortSizes(t *testing.T) {
	file := []byte("$MeshFormat\n4.1 1 4\n\x00\x00\x00\x01\n$EndMeshFormat\n$Nodes\n")
	ints := func(values ...int32) { file, _ = binary.Append(file, binary.BigEndian, values) }
	coords := []float64{0, 0, 0, 1, 0, 0, 0, 1, 0}
	ints(1, 3, 1, 3, 2, 1, 0, 3, 1, 2, 3)
	file, _ = binary.Append(file, binary.BigEndian, coords)
	file = append(file, "\n$EndNodes\n$Elements\n"...)
	ints(1, 1, 1, 1, 2, 1, 2, 1, 1, 3, 1, 2)
	m, err := parse(string(file) + "\n$EndElements\n")
	require.NoError(t, err)
	assert.Equal(t, coords, m.Coords)
	assert.Equal(t, []int32{2, 0, 1}, m.Blocks[0].Nodes)
}

func TestRefusals(t *testing.T) {
	edit := func(text, from, to string) string {
		require.Contains(t, text, from)
		return strings.Replace(text, from, to, 1)
	}
	for _, c := range [][2]string{
		{"", "f.msh is not a Gmsh mesh"},
		{"Point(1) = {0, 0, 0};", "f.msh is not a Gmsh mesh"},
		{"\x1f\x8b\x08", "gunzip"},
		{"$NOD\n", "f.msh:1: the file is in format 1"},
		{edit(small41, "4.1", "4"), "f.msh:2: the file is in format 4, but only 2.2 and 4.1 are read; convert it with gmsh"},
		{edit(small41, "4.1 0", "4.1 1"), "f.msh:3: the header says that the file is binary"},
		{fixture(t, "order2"), "second-order elements (type 8) are not supported; mesh with -order 1"},
		{fixture(t, "prisms"), "prisms (element type 6) are not supported; remove Recombine"},
		{fixture(t, "split_1"), "only one part of a partitioned mesh"},
		{edit(small22, "55 2", "55 7"), "f.msh:17: pyramids"},
		{edit(small22, "55 2", "55 21"), "f.msh:17: element type 21"},
		{edit(small22, "55 2 2 4 1 7", "55 1 2 4 1"), "no surface or volume elements"},
		{edit(small22, "7 30", "7 31"), "f.msh:17: element 55 uses node 31, which is not in $Nodes"},
		{edit(small22, "7 30", "7 7"), "f.msh:17: element 55, a triangle, uses node 7 twice"},
		{edit(small22, "7 30", "7"), "f.msh:17: the line ends where a node's tag should be"},
		{edit(small22, "7 30", "7 8 30"), "f.msh:17: the line has too many values"},
		{edit(small22, "8 9 9 9", "7 9 9 9"), "defines node 7 twice"},
		{edit(small22, "8 9 9 9", "8 9 nan 9"), "f.msh:12: node 8 has the coordinate NaN"},
		{edit(small22, "8 9 9 9", "8 9 1e999 9"), "f.msh:12: node 8 has the coordinate +Inf"},
		{edit(small22, "8 9 9 9", "8 9,5 9 9"), `f.msh:12: found "9,5" where a coordinate should be`},
		{edit(small22, "$Nodes\n4", "$Nodes\n3"), `f.msh:13: found "30" where $EndNodes should be`},
		{edit(small22, "$Nodes\n4", "$Nodes\n5"), "f.msh:14: found \"$EndNodes\" where a node's tag should be; $Nodes holds less"},
		{edit(small22, "$Nodes\n4", "$Nodes\n-4"), "f.msh:9: found -4"},
		{edit(small22, "$Nodes\n4", "$Nodes\n999999999999"), "the limit is 134217728"},
		{edit(small22, `"a "b" $c"`, "a"), "f.msh:6: found \"a\" where a name in double quotes should be"},
		{small22 + small22, "f.msh:26: this is a second $Nodes"},
		{small22 + "$Notes\n\n", `f.msh:19: "$Notes" is never closed`},
		{edit(small41, "1 1 55", "1 2 55"), "hold 1 elements, but its first line says 2"},
		{edit(small41, "2 1 2 1", "2 9 2 1"), "f.msh:26: surface 9 is not in $Entities"},
		{edit(small41, "2 1 2 1", "3 1 2 1"), "f.msh:26: volume 1 cannot be made of triangles"},
		{edit(small41, "2 1 2 1", "4 1 2 1"), "f.msh:26: found 4 where a dimension"},
	} {
		_, err := parse(c[0])
		assert.ErrorContains(t, err, c[1])
	}
}

func TestTruncationIsNoticed(t *testing.T) {
	for _, name := range []string{"plate22", "plate22-binary", "plate41", "plate41-parts-binary"} {
		text := fixture(t, name)
		for n := strings.Index(text, "$EndElements") + len("$EndElement"); n >= 0; n -= 7 {
			_, err := parse(text[:n])
			require.Error(t, err, "%s cut at %d", name, n)
		}
	}
}

func TestCountsAllocateNothing(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, text := range []string{
		strings.Replace(small22, "$Nodes\n4", "$Nodes\n100000000", 1),
		strings.Replace(small22, "55 2 2", "55 2 9000000000000", 1),
		strings.Replace(small41, "1 4 7 9000000000\n2 1 0 4", "1 100000000 7 9000000000\n2 1 0 100000000", 1),
		strings.Replace(small41, "0 0 1 0", "0 0 9000000000000 0", 1),
	} {
		_, err := parse(text)
		assert.Error(t, err)
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20))
}

func TestSampleMeshes(t *testing.T) {
	for name, want := range map[string][2]float64{"square": {1, 4}, "box": {1, 6}, "annulus": {0.74, 3.73}} {
		m := open(t, env.DataPath(t, "meshes/"+name+".msh"))
		checkPromises(t, m)
		assert.InDelta(t, want[0], total(m, m.Cells()), 0.01, name)
		assert.InDelta(t, want[1], total(m, m.Boundary()), 0.01, name)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(small22))
	f.Add([]byte(small41))
	for _, name := range []string{"plate22-binary", "plate41-binary", "plate41-parts", "hexahedra"} {
		f.Add([]byte(fixture(f, name)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Read(bytes.NewReader(data), "f.msh")
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "f.msh"), err)
			return
		}
		checkPromises(t, m)
		m.Boundary()
		m.Components()
		m.Plane()
		require.Equal(t, m.NumNodes(), m.Graph().Len())
	})
}
