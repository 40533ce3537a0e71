package arrayio_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// npyOf builds a file as numpy.save does, without the code under test.
func npyOf[V any](descr string, order layout.Order, shape []int, f func([]int) V) string {
	tuple := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	if len(shape) == 1 {
		tuple += ","
	}
	fortran := map[layout.Order]string{layout.RowMajor: "False", layout.ColumnMajor: "True"}[order]
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", descr, fortran, tuple)
	var values []V
	each(shape, order, func(index []int) { values = append(values, f(index)) })
	endian := map[bool]binary.ByteOrder{false: binary.LittleEndian, true: binary.BigEndian}[descr[0] == '>']
	return string(runtime.Must(binary.Append(fmt.Appendf(nil, "\x93NUMPY\x01\x00v\x00%-117s\n", header), endian, values)))
}

func listed[V any](values ...V) func([]int) V { return func(i []int) V { return values[i[0]] } }

func npyList[V any](descr string, values ...V) string {
	return npyOf(descr, layout.RowMajor, []int{len(values)}, listed(values...))
}

func TestNpyShapesAndMappings(t *testing.T) {
	runtest.Run(t, allRanks, func(t *testing.T, team *runtime.Team) {
		for _, shape := range [][]int{{}, {0}, {1}, {13}, {3, 0}, {1, 11}, {2, 11}, {11, 2}, {7, 5}, {2, 1, 5}, {2, 1, 2, 1, 3, 1, 2}, {301, 131}} {
			want := npyOf("<f8", layout.RowMajor, shape, formula)
			c := put(t, team, "c.npy", want)
			fortran := put(t, team, "f.NPY", npyOf(">f4", layout.ColumnMajor, shape, func(i []int) float32 { return float32(formula(i)) }))
			require.Equal(t, arrayio.Info{Shape: shape, Type: "float32"}, runtime.Must(arrayio.Stat(team, fortran)))
			for _, m := range mappings(team, len(shape)) {
				expect(t, team, m, c, shape, formula)
				expect(t, team, m, fortran, shape, formula)
				require.NoError(t, arrayio.Write(inDir("out.npy"), runtime.Must(global.FromFunc(team, m, shape, formula))))
				require.True(t, want == contents(t, inDir("out.npy")), "the bytes of %v %v", shape, m)
			}
		}
		for _, shape := range [][]int{{1, 11}, {11, 1}} {
			path := put(t, team, "thin.npy", npyOf("<f8", layout.RowMajor, shape, func(i []int) float64 { return float64(i[0] + i[1]) }))
			expect(t, team, line, path, []int{11}, func(i []int) float64 { return float64(i[0]) })
		}
	})
}

// bothWays checks reading and writing of one type against files built here.
func bothWays[T runtime.Element](t *testing.T, team *runtime.Team, descr, field, text string, values ...T) {
	t.Helper()
	shape, want := []int{len(values)}, npyList(descr, values...)
	expect(t, team, line, put(t, team, "in.npy", want), shape, listed(values...))
	expect(t, team, line, put(t, team, "big.npy", npyList(">"+descr[1:], values...)), shape, listed(values...))
	require.Equal(t, fmt.Sprintf("%T", values[0]), runtime.Must(arrayio.Stat(team, inDir("in.npy"))).Type)

	a := runtime.Must(global.FromFunc(team, line, shape, listed(values...)))
	require.NoError(t, arrayio.Write(inDir("out.npy"), a))
	require.Equal(t, want, contents(t, inDir("out.npy")))
	require.NoError(t, arrayio.Write(inDir("out.mtx"), a))
	require.Equal(t, fmt.Sprintf("%smatrix array %s general\n%d 1\n%s", mm, field, len(values), text), contents(t, inDir("out.mtx")))
	expect(t, team, line, inDir("out.mtx"), shape, listed(values...))
}

func TestEveryElementType(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		bothWays[float32](t, team, "<f4", "real", "0.10000000149011612\n3.4028234663852886e+38\n", 0.1, math.MaxFloat32)
		bothWays(t, team, "<f8", "real", "0.3333333333333333\n5e-324\n-Inf\n-0\n", 1.0/3, 5e-324, math.Inf(-1), math.Copysign(0, -1))
		bothWays[complex64](t, team, "<c8", "complex", "1 -2.5\n0 1\n", 1-2.5i, 1i)
		bothWays(t, team, "<c16", "complex", "0.1 1e+300\n", 0.1+1e300i)
		bothWays[int32](t, team, "<i4", "integer", "-2147483648\n7\n", math.MinInt32, 7)
		bothWays[int64](t, team, "<i8", "integer", "9223372036854775807\n-9223372036854775808\n", math.MaxInt64, math.MinInt64)
		bothWays[uint8](t, team, "|u1", "integer", "255\n0\n1\n", 255, 0, 1)
		bothWays(t, team, "|b1", "integer", "1\n0\n1\n", true, false, true)
	})
}

func TestNpyConversionsAndFaults(t *testing.T) {
	runtest.Run(t, allRanks, func(t *testing.T, team *runtime.Team) {
		file := func(content string) string { return put(t, team, "a.npy", content) }
		two := []int{2}
		expect(t, team, line, file(npyList("<f8", 0.1, math.Inf(1))), two, listed(0.1, float32(math.Inf(1))))
		expect(t, team, line, file(npyList("<c16", -3+0i, 4)), two, listed[int32](-3, 4))
		expect(t, team, line, file(npyList[uint64]("<u8", math.MaxInt64, 1)), two, listed[int64](math.MaxInt64, 1))
		expect(t, team, line, file(npyList[int16](">i2", -300, 2)), two, listed[complex64](-300, 2))
		expect(t, team, line, file(npyList[uint8]("|b1", 2, 0)), two, listed(true, false))

		refused[float32](t, team, line, file(npyList("<f8", 1, 1e39, 1e40)), 0, "element [1]: float32 cannot hold 1e+39: it is out of range")
		refused[complex64](t, team, line, file(npyList("<c16", 1e39i)), 0, "out of range")
		refused[float64](t, team, line, file(npyList("<c16", 1, 2+1i)), 0, "element [1]: float64 cannot hold (2+1i): it has an imaginary part")
		refused[int64](t, team, line, file(npyList("<f8", math.NaN())), 0, "not a whole number")
		refused[int64](t, team, line, file(npyList[uint64]("<u8", 1<<63)), 0, "out of range")
		refused[int32](t, team, line, file(npyList[int64]("<i8", 1<<31)), 0, "out of range")
		refused[uint8](t, team, line, file(npyList[int8]("|i1", -1)), 0, "out of range")
		refused[bool](t, team, line, file(npyList[uint8]("|u1", 2)), 0, "out of range")

		// On 4 or 6 ranks, a higher rank has the earlier of these.
		fractions := func(i []int) float64 { return map[[2]int]float64{{8, 0}: 0.5, {0, 1}: 1.5}[[2]int(i)] }
		refused[int32](t, team, tiles, file(npyOf("<f8", layout.ColumnMajor, []int{9, 2}, fractions)), 0, "element [8 0]: int32 cannot hold 0.5")

		whole := npyOf("<f8", layout.RowMajor, []int{3, 3}, formula)
		refused[float64](t, team, tiles, file(whole[:len(whole)-1]), 0, "truncated")
		refused[float64](t, team, tiles, file(strings.Replace(whole, "(3, 3), }          ", "(300000, 300000), }", 1)), 0, "need 720000000000 bytes")
		_, err := arrayio.Read[float64](team, line, file(whole))
		require.ErrorContains(t, err, "the array has 2 axes but the mapping has 1")
	})
}
