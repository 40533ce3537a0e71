package main

import (
	endian "encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func numpyBytes[T int64 | float32 | float64](t *testing.T, descr, shape string, values ...T) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr, shape)
	data, err := endian.Append(fmt.Appendf(nil, "\x93NUMPY\x01\x00v\x00%-117s\n", header), endian.LittleEndian, values)
	require.NoError(t, err)
	return string(data)
}

func TestConvert(t *testing.T) {
	dir := t.TempDir()
	converts := func(in, name, want string, flags ...string) string {
		t.Helper()
		out := filepath.Join(dir, name)
		stdout := trine(t, append([]string{"convert", in, out}, flags...)...).succeeds(t)
		got, err := os.ReadFile(out)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
		return stdout
	}
	sparse := file(t, "a.mtx", "%%MatrixMarket matrix coordinate integer general\n2 3 2\n1 3 9007199254740993\n2 1 -4\n")
	r := object[convertReport](t, converts(sparse, "a.npy", numpyBytes[int64](t, "<i8", "(2, 3)", 0, 0, 1<<53+1, -4, 0, 0), "-n", "3", "--json"), "shape")
	assert.Equal(t, convertReport{sparse, filepath.Join(dir, "a.npy"), []int{2, 3}, "int64", 3}, r)
	assert.Contains(t, converts(r.Out, "a.mtx", "%%MatrixMarket matrix array integer general\n2 3\n0\n-4\n0\n0\n9007199254740993\n0\n", "-n", "2"), "a.mtx: int64 2x3\n")
	converts(sparse, "single.npy", numpyBytes[float32](t, "<f4", "(2, 3)", 0, 0, 1<<53, -4, 0, 0), "--type", "float32")
	for shape, values := range map[string][]float32{"()": {7}, "(2, 1, 2)": {1, 2, 3, 4}, "(0, 0)": {}} {
		same := numpyBytes(t, "<f4", shape, values...)
		assert.Contains(t, converts(file(t, "in.npy", same), "same.npy", same, "--json"), `"shape":[`)
	}
}

func TestConvertRefusals(t *testing.T) {
	const banner = "%%MatrixMarket matrix coordinate real general\n"
	dir := t.TempDir()
	out, small := filepath.Join(dir, "out.mtx"), file(t, "a.mtx", banner+"1 1 1\n1 1 0.5\n")
	link := filepath.Join(t.TempDir(), "link.mtx")
	require.NoError(t, os.Symlink(small, link))
	trine(t, "convert", small).fails(t, "an input file and an output file")
	trine(t, "convert", small, "").fails(t, "name is empty")
	trine(t, "convert", small, out, "--type", "double").fails(t, `"double" is not known`, "float64")
	trine(t, "convert", small, out, "--type", "int32").fails(t, "a.mtx: line 3", "cannot hold 0.5")
	trine(t, "convert", small, filepath.Join(dir, "a.csv")).fails(t, "must end in")
	trine(t, "convert", small, link, "-n", "2").fails(t, "the same file")
	trine(t, "convert", file(t, "cube.npy", numpyBytes(t, "<f8", "(2, 1, 1)", 1.0, 2)), out).fails(t, "cube.npy has 3 axes (2x1x1)")
	huge := file(t, "huge.mtx", banner+"90000000 90000000 2\n1 1 1\n2 2")
	trine(t, "convert", huge, out).fails(t, "huge.mtx", "90000000x90000000", "--dense")
	// The fault is found before any room is sought.
	trine(t, "convert", huge, out, "--dense").fails(t, "huge.mtx: line 4")
	assert.Empty(t, entries(t, dir))
}
