package fem_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/xml"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func (j job) readFields(path string) map[string][]float64 {
	type array struct {
		Name string `xml:",attr"`
		Data string `xml:",chardata"`
	}
	var file struct {
		Points []array `xml:"UnstructuredGrid>Piece>PointData>DataArray"`
		Cells  []array `xml:"UnstructuredGrid>Piece>CellData>DataArray"`
	}
	require.NoError(j, xml.Unmarshal(runtime.Must(os.ReadFile(path)), &file))
	fields := map[string][]float64{}
	for _, a := range append(file.Points, file.Cells...) {
		data := runtime.Must(base64.StdEncoding.DecodeString(strings.TrimSpace(a.Data)))[8:]
		fields[a.Name] = make([]float64, len(data)/8)
		runtime.Must(binary.Decode(data, binary.LittleEndian, fields[a.Name]))
	}
	return fields
}

func (j job) filesAreWritten() {
	m, path := j.open("cube:3"), filepath.Join(runtest.Dir(), "u")
	u := j.poisson(m, fem.Manufactured)
	require.NoError(j, u.WriteVTU(path+".vtu"))
	fields := j.readFields(path + ".vtu")
	assert.Equal(j, values(u.Values()), fields["u"])
	assert.Equal(j, values(runtime.Must(u.Flux())), fields["flux"])
	require.Len(j, fields["rank"], m.Nodes())
	for i, rank := range fields["rank"] {
		assert.EqualValues(j, u.Values().Layout().Owner(i), rank)
	}

	u = j.elasticity(m, fem.Material("domain", 1, 0.3), fem.Fix("left", 0, 0, 0), fem.Load("top", 0, 1, -1))
	require.NoError(j, u.WriteVTU(path+".vtu"))
	fields = j.readFields(path + ".vtu")
	assert.Equal(j, values(u.Values()), fields["displacement"])
	assert.Equal(j, values(runtime.Must(u.Stress())), fields["stress"])
	assert.Equal(j, values(runtime.Must(u.VonMises())), fields["von_mises"])
	assert.Positive(j, slices.Min(fields["von_mises"]))

	require.NoError(j, u.WritePNG(path+".png"))
	_, err := png.DecodeConfig(bytes.NewReader(runtime.Must(os.ReadFile(path + ".png"))))
	assert.NoError(j, err)
	assert.ErrorContains(j, u.WriteVTU(path+"/absent/u.vtu"), "cannot write")
}
