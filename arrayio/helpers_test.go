package arrayio_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var (
	allRanks = []int{1, 2, 3, 4, 6}
	line     = layout.Dist(layout.Block)
	byRows   = layout.Dist(layout.Block, layout.Whole)
	tiles    = layout.Dist(layout.Cyclic(2), layout.Cyclic(1))
)

// mappings returns a spread of mappings for arrays of that many axes.
func mappings(team *runtime.Team, axes int) []layout.Mapping {
	list := []layout.Mapping{layout.Replicated, layout.Serial.On(team.Size() - 1).Ordered(layout.RowMajor)}
	if axes == 0 {
		return list
	}
	first := append([]layout.Format{layout.Block}, slices.Repeat([]layout.Format{layout.Whole}, axes-1)...)
	return append(list,
		layout.Dist(first...).Ordered(layout.RowMajor),
		layout.Dist(first...).Shadow(slices.Repeat([]int{1}, axes)...),
		layout.Dist(slices.Repeat([]layout.Format{layout.Cyclic(2)}, axes)...))
}

func inDir(name string) string { return filepath.Join(runtest.Dir(), name) }

// put makes a file for all ranks, compressed if its name says so.
func put(t *testing.T, team *runtime.Team, name, content string) string {
	t.Helper()
	if strings.HasSuffix(strings.ToLower(name), ".gz") && team.Rank() == 0 {
		content = zipped(t, content)
	}
	return putRaw(t, team, name, content)
}

func putRaw(t *testing.T, team *runtime.Team, name, content string) string {
	t.Helper()
	err := team.Agree(nil) // all have finished with any older file
	if err == nil && team.Rank() == 0 {
		err = os.WriteFile(inDir(name), []byte(content), 0o600)
	}
	require.NoError(t, team.Agree(err))
	return inDir(name)
}

func zipped(t *testing.T, text string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}

func contents(t *testing.T, path string) string {
	t.Helper()
	b, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(b)
}

// each visits every index of a shape, in the given order.
func each(shape []int, order layout.Order, visit func(index []int)) {
	size := 1
	for _, n := range shape {
		size *= n
	}
	index := make([]int, len(shape))
	for flat := range size {
		for k := range shape {
			if order == layout.RowMajor {
				k = len(shape) - 1 - k
			}
			index[k], flat = flat%shape[k], flat/shape[k]
		}
		visit(index)
	}
}

// formula gives distinct small integers to the indices of the shapes used here.
func formula(index []int) float64 {
	x := 1
	for k, i := range index {
		x += i * []int{1, 307, 11, 37, 101, 1009, 5003}[k]
	}
	return float64(x)
}

// expect reads a file and compares this rank's part with a function of the index.
func expect[T runtime.Element](t *testing.T, team *runtime.Team, m layout.Mapping, path string, shape []int, want func([]int) T) {
	t.Helper()
	a, err := arrayio.Read[T](team, m, path)
	require.NoError(t, err)
	require.Equal(t, shape, a.Shape())
	part, view, index := a.Part(), a.Local(), make([]int, len(shape))
	if part.Size() == 0 {
		return
	}
	each(part.Shape(), layout.ColumnMajor, func(local []int) {
		for k, i := range local {
			index[k] = part.Indices(k).Global(i)
		}
		if got := view.At(local...); got != want(index) {
			t.Fatalf("%s as %v: element %v is %v, want %v", path, a, index, got, want(index))
		}
	})
}

// refused checks that reading a file gives an Error with that line and text.
func refused[T runtime.Element](t *testing.T, team *runtime.Team, m layout.Mapping, path string, line int, text string) {
	t.Helper()
	a, err := arrayio.Read[T](team, m, path)
	var e *arrayio.Error
	require.ErrorAs(t, err, &e, text)
	require.Nil(t, a)
	require.ErrorContains(t, e.Err, text)
	require.NotContains(t, e.Err.Error(), "rank ")
	require.Equal(t, path, e.Path)
	require.Equal(t, line, e.Line, "%v", err)
}
