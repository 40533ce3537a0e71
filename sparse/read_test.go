package sparse_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/sparse"
)

const banner = "%%MatrixMarket matrix "

func (j job) file(name, text string) string {
	path := filepath.Join(runtest.Dir(), name)
	var err error
	if j.team.Rank() == 0 {
		data := bytes.NewBufferString(text)
		if strings.HasSuffix(name, ".gz") {
			data = new(bytes.Buffer)
			w := gzip.NewWriter(data)
			runtime.Must(w.Write([]byte(text)))
			require.NoError(j, w.Close())
		}
		err = os.WriteFile(path, data.Bytes(), 0o600)
	}
	require.NoError(j, j.team.Agree(err))
	return path
}

// expanded returns all of a matrix, row by row.
func expanded(a *sparse.Matrix) []float64 {
	columns := a.Shape()[1]
	all := make([]float64, a.Shape()[0]*columns)
	a.DoNonZero(func(i, k int, value float64) { all[i*columns+k] += value })
	return runtime.Must(all, mpi.Allreduce(a.Team().Comm(), all, mpi.Sum))
}

func (j job) filesAreRead() {
	for k, c := range []struct {
		text    string
		entries int
		want    []float64
	}{
		{"coordinate real general\n2 3 4\n2 3 1.5\n1 1 1e16\n1 2 0\n2 3 1\n", 3, []float64{1e16, 0, 0, 0, 0, 2.5}},
		{"coordinate real general\n2 1 4\n1 1 1e16\n1 1 1\n1 1 -1e16\n1 1 1\n", 1, []float64{1, 0}}, // in the file's order
		{"coordinate integer symmetric\r\n% note\r\n\r\n2 2 2\r\n2 1 -3\r\n2 2 7", 3, []float64{0, -3, -3, 7}},
		{"coordinate real skew-symmetric\n2 2 1\n1 2 4\n", 2, []float64{0, 4, -4, 0}},
		{"coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", 3, []float64{1, 1, 1, 0}},
		{"array real general\n2 2\n1\n0\n3\n4\n", 3, []float64{1, 3, 0, 4}},
		{"array real symmetric\n2 2\n1\n2\n0\n", 3, []float64{1, 2, 2, 0}},
		{"array integer skew-symmetric\n2 2\n5\n", 2, []float64{0, -5, 5, 0}},
	} {
		path := j.file([]string{"a.mtx", "a.mtx.gz"}[k%2], banner+c.text)
		a := runtime.Must(sparse.Read(j.team, j.mappings(2)[k%5], path))
		assert.Equal(j, c.want, expanded(a), c.text)
		assert.Equal(j, c.entries, a.Entries(), c.text)
	}
	mixed := j.file("a.mtx", banner+"coordinate real symmetric\n3 3 2\n2 1 1\n2 3 2\n")
	assert.Equal(j, []float64{0, 1, 0, 1, 0, 2, 0, 2, 0}, expanded(runtime.Must(sparse.Read(j.team, blocks, mixed))))

	const n = 1_000_000 // 8 TB if it were dense
	a := runtime.Must(sparse.Read(j.team, blocks, j.file("a.mtx", fmt.Sprintf("%scoordinate real symmetric\n%d %[2]d 1\n%[2]d 1 2\n", banner, n))))
	assert.Equal(j, []int{n, n}, a.Shape())
	assert.Equal(j, 2, a.Entries())
}

func (j job) badFilesAreRefused() {
	for _, c := range []struct {
		text   string
		line   int
		phrase string
	}{
		{"coordinate complex general\n1 1 1\n1 1 1 0\n", 0, "it is complex, and sparse matrices are real"},
		{"coordinate real general\n2 2 2\n1 1 1\n2 1 nan\n", 4, "entry (2,1) is NaN or infinite"},
		{"coordinate real general\n2 2 2\n1 1 1e308\n1 1 1e308\n", 0, "NaN or infinite"},
		{"coordinate real general\n2 2 1\n3 1 1\n", 3, "row 3 is out of range"},
		{"coordinate real general\n2 2 2\n1 1 1\n", 3, "it is truncated"},
		{"coordinate real symmetric\n3 3 3\n3 1 1\n2 2 1\n1 3 1\n", 5, "entries (1,3) and (3,1) are both given"},
		{"coordinate real general\n1000000000000 1 0\n", 0, "use more ranks"},
	} {
		path := j.file("bad.mtx", banner+c.text)
		_, err := sparse.Read(j.team, blocks, path)
		var fault *arrayio.Error
		require.ErrorAs(j, err, &fault, c.text)
		assert.Equal(j, path, fault.Path)
		assert.Equal(j, c.line, fault.Line, c.text)
		assert.ErrorContains(j, err, c.phrase)
	}
	_, err := sparse.Read(j.team, blocks, "absent.mtx")
	assert.ErrorIs(j, err, fs.ErrNotExist)
	_, err = sparse.Read(nil, blocks, "absent.mtx")
	assert.ErrorContains(j, err, "there is no team")
}
