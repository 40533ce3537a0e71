package arrayio_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// A stored item is written from the manual, without the code under test.
type stored struct {
	name, kind string
	shape      []int
	data       []byte
}

func storedOf[T runtime.Element](name string, shape []int, f func([]int) T) stored {
	var values []T
	each(shape, layout.ColumnMajor, func(i []int) { values = append(values, f(i)) })
	return stored{name, raw.Name[T](), shape, runtime.Must(binary.Append(nil, binary.LittleEndian, values))}
}

func checkpointOf(items ...stored) string {
	sum := func(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }
	var data []byte
	var entries []string
	for _, it := range items {
		data = append(data, it.data...)
		entries = append(entries, fmt.Sprintf(`{"name":%q,"type":%q,"shape":%s,"bytes":%d,"crc32c":%d}`,
			it.name, it.kind, strings.ReplaceAll(fmt.Sprint(it.shape), " ", ","), len(it.data), sum(it.data)))
	}
	index, le := "["+strings.Join(entries, ",")+"]", binary.LittleEndian
	header := le.AppendUint32([]byte("\x89TRINE\r\n\x01\x00\x00\x00"), sum([]byte(index)))
	return string(le.AppendUint64(le.AppendUint64(header, uint64(len(data))), uint64(len(index)))) + string(data) + index
}

func constant[T runtime.Element](x T) func([]int) T { return func([]int) T { return x } }

// holds compares this rank's part with a function of the index, bit for bit.
func holds[T runtime.Element](t *testing.T, a *runtime.Array[T], shape []int, want func([]int) T) {
	t.Helper()
	require.Equal(t, shape, a.Shape())
	part, index := a.Part(), make([]int, len(shape))
	if part.Size() == 0 {
		return
	}
	each(part.Shape(), layout.ColumnMajor, func(local []int) {
		for k, i := range local {
			index[k] = part.Indices(k).Global(i)
		}
		if got := a.Local().At(local...); !slices.Equal(raw.Cast[byte]([]T{got}), raw.Cast[byte]([]T{want(index)})) {
			t.Fatalf("%v: element %v is %v, want %v", a, index, got, want(index))
		}
	})
}

// The same bytes are written and read on every team, so any count restarts on any other.
func TestCheckpointShapesAndMappings(t *testing.T) {
	runtest.Run(t, []int{1, 2, 6}, func(t *testing.T, team *runtime.Team) {
		path := inDir("state")
		for _, shape := range [][]int{{}, {13}, {3, 0}, {2, 1, 5}, {131, 67}} {
			want := checkpointOf(storedOf("a", shape, formula), storedOf("b", shape, formula), storedOf("c", shape, formula))
			all := mappings(team, len(shape))
			for k, m := range all {
				a := runtime.Must(global.FromFunc(team, m, shape, formula))
				require.NoError(t, arrayio.Save(team, path, arrayio.Array("c", a), arrayio.NewArray("a", &a, m), arrayio.Array("b", a)))
				require.True(t, want == contents(t, path), "the bytes of %v %v", shape, m)

				other := all[(k+1)%len(all)]
				b, c := runtime.Must(runtime.NewArray[float64](team, other, shape...)), runtime.Must(runtime.NewArray[float64](team, m, shape...))
				a = nil
				require.NoError(t, arrayio.Restore(team, path, arrayio.NewArray("a", &a, other), arrayio.Array("b", b), arrayio.Array("c", c)))
				for _, restored := range []*runtime.Array[float64]{a, b, c} {
					holds(t, restored, shape, formula)
				}
			}
		}

		whole := runtime.Must(global.FromFunc(team, tiles, []int{9, 5}, formula))
		cut := func(i []int) float64 { return formula([]int{1 + 3*i[0], 2}) }
		require.NoError(t, arrayio.Save(team, path, arrayio.Array("s", runtime.Must(whole.Section(layout.Span(1, 9, 3), layout.At(2))))))
		require.Equal(t, checkpointOf(storedOf("s", []int{3}, cut)), contents(t, path))
		require.NoError(t, arrayio.Restore(team, path, arrayio.Array("s", runtime.Must(whole.Section(layout.At(4), layout.Span(0, 5, 2))))))
		holds(t, whole, []int{9, 5}, func(i []int) float64 {
			if i[0] == 4 && i[1]%2 == 0 {
				return cut([]int{i[1] / 2})
			}
			return formula(i)
		})
	})
}

func keepsBits[T runtime.Element](t *testing.T, team *runtime.Team, values ...T) {
	t.Helper()
	shape, path, x := []int{len(values)}, inDir("bits"), values[0]
	a := runtime.Must(global.FromFunc(team, layout.Dist(layout.Cyclic(1)), shape, listed(values...)))
	items := []arrayio.Item{arrayio.NewArray("a", &a, line), arrayio.Scalar("x", &x)}
	require.NoError(t, arrayio.Save(team, path, items...))
	require.Equal(t, checkpointOf(stored{"a", raw.Name[T](), shape, raw.Cast[byte](values)}, stored{"x", raw.Name[T](), nil, raw.Cast[byte](values[:1])}), contents(t, path))
	a, x = nil, *new(T)
	require.NoError(t, arrayio.Restore(team, path, items...))
	holds(t, a, shape, listed(values...))
	require.Equal(t, raw.Cast[byte](values[:1]), raw.Cast[byte]([]T{x}))
}

func TestCheckpointKeepsEveryBit(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		signalling32, signalling64, minusZero := math.Float32frombits(0xff800123), math.Float64frombits(0x7ff0000000000123), math.Copysign(0, -1)
		keepsBits(t, team, signalling32, 1e-45, float32(minusZero))
		keepsBits(t, team, signalling64, 5e-324, minusZero)
		keepsBits(t, team, complex(1, signalling32), 2i, 3)
		keepsBits(t, team, complex(minusZero, signalling64), 2i, 3)
		keepsBits[int32](t, team, math.MinInt32, 1, 2)
		keepsBits[int64](t, team, math.MaxInt64, 1, 2)
		keepsBits[uint8](t, team, 255, 0, 2)
		keepsBits(t, team, true, false, true)
	})
}

// Every release must open this file. Never write it again.
func TestVersion1StillOpens(t *testing.T) {
	const path = "testdata/version1.ckpt"
	runtest.Run(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		var listing []string
		for _, e := range runtime.Must(arrayio.List(team, path)) {
			listing = append(listing, fmt.Sprint(e.Name, " ", e.Type, e.Shape))
		}
		require.Equal(t, []string{"mask bool[4]", "note string[]", "step int64[]", "time float64[]", "u float64[5 3]", "ψ complex64[2 1 2]"}, listing)
		var (
			mask *runtime.Array[bool]
			psi  *runtime.Array[complex64]
			u    = runtime.Must(runtime.NewArray[float64](team, byRows, 5, 3))
			note string
			step int
			time float64
		)
		items := []arrayio.Item{
			arrayio.Array("u", u), arrayio.NewArray("mask", &mask, line), arrayio.NewArray("ψ", &psi, layout.Replicated),
			arrayio.Scalar("note", &note), arrayio.Scalar("step", &step), arrayio.Scalar("time", &time),
		}
		require.NoError(t, arrayio.Restore(team, path, items...))
		holds(t, u, []int{5, 3}, func(i []int) float64 { return float64(10*i[0] + i[1]) })
		holds(t, mask, []int{4}, listed(true, false, false, true))
		holds(t, psi, []int{2, 1, 2}, func(i []int) complex64 { return complex(float32(i[0]), float32(i[2])) })
		require.Equal(t, "any\x00bytes\xff", note)
		require.Equal(t, -1<<40, step)
		require.Equal(t, 0.1, time)

		require.NoError(t, arrayio.Save(team, inDir("again"), items...))
		require.Equal(t, contents(t, path), contents(t, inDir("again")))
	})
}

func TestFailedRestoreChangesNothing(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		good := checkpointOf(storedOf("a", []int{2}, formula), storedOf("b", []int{3}, formula), storedOf("c", []int{2}, formula),
			storedOf("n", nil, constant[int64](5)), stored{"s", "string", nil, []byte("hi")})
		a, b := runtime.Must(global.Full(team, line, []int{2}, -1.0)), runtime.Must(global.Full(team, line, []int{3}, -1.0))
		var c *runtime.Array[float64]
		n, s := -1, "old"
		items := []arrayio.Item{arrayio.Array("a", a), arrayio.Array("b", b), arrayio.NewArray("c", &c, line), arrayio.Scalar("n", &n), arrayio.Scalar("s", &s)}
		refuses := func(path, text string, items ...arrayio.Item) error {
			t.Helper()
			err := arrayio.Restore(team, path, items...)
			require.ErrorAs(t, err, new(*arrayio.Error))
			require.ErrorContains(t, err, "arrayio.Restore: "+path+": ")
			require.ErrorContains(t, err, text)
			holds(t, a, []int{2}, constant(-1.0))
			holds(t, b, []int{3}, constant(-1.0))
			require.True(t, c == nil && n == -1 && s == "old")
			return err
		}
		require.ErrorIs(t, refuses(inDir("missing"), "no such file", items...), fs.ErrNotExist)
		_ = refuses(runtest.Dir(), "not a regular file", items...)

		path := put(t, team, "state", good)
		for _, c := range []struct {
			odd  arrayio.Item
			text string
		}{
			{arrayio.Scalar("z", &n), `there is no item "z"; the checkpoint holds "a", "b", "c", "n", "s"`},
			{arrayio.Array("c", b), `"c" was saved as float64 2, but is restored into float64 3`},
			{arrayio.Array("c", runtime.Must(runtime.NewArray[int64](team, line, 2))), "into int64 2"},
			{arrayio.NewArray("c", new(*runtime.Array[float32]), line), "into an array of float32"},
			{arrayio.NewArray("c", &c, byRows), "but the mapping has 2"},
			{arrayio.Scalar("c", new(float64)), "into a scalar of float64"},
			{arrayio.Scalar("s", &n), `"s" was saved as string scalar, but is restored into a scalar of int`},
		} {
			require.NotErrorIs(t, refuses(path, c.text, items[0], items[1], c.odd), fs.ErrNotExist)
		}

		// The header and the data in full, and some of the index.
		for at := 0; at < len(good); at += 1 + at/100*9 {
			flipped := []byte(good)
			flipped[at] ^= 1 << (at % 8)
			_ = refuses(put(t, team, "state", string(flipped)), "", items...)
			_ = refuses(put(t, team, "state", good[:at]), "truncated", items...)
		}
		_ = refuses(put(t, team, "state", good+"\n"), "damaged", items...)
		_ = refuses(put(t, team, "state", good[:8]+"\x03\x00\x00\x00"), "has version 3, but this Trine reads only up to 2", items...)
		_ = refuses(put(t, team, "state", npyList("<f8", 1.0)), "not a checkpoint", items...)
		for _, lie := range []stored{
			{"c", "float64", []int{1 << 40}, make([]byte, 8)},
			{"c", "float64", []int{1 << 61, 8}, nil},
			{"c", "float64", []int{-1, -1}, make([]byte, 8)},
			{"c", "float128", []int{0}, nil},
		} {
			_ = refuses(put(t, team, "state", checkpointOf(lie)), `"c" do not fit together`, items[2])
		}
		_ = refuses(put(t, team, "state", checkpointOf(stored{"f", "bool", nil, []byte{2}})), "neither 0 nor 1", arrayio.Scalar("f", new(bool)))
	})
}

func TestBadItems(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		a, freed := runtime.Must(runtime.NewArray[float64](team, line, 3)), runtime.Must(runtime.NewArray[float64](team, line, 3))
		freed.Free()
		rank, long := team.Rank(), strings.Repeat("x", 16<<20+1)
		for _, c := range []struct {
			odd  arrayio.Item
			text string
		}{
			{arrayio.Item{}, "an item is empty"},
			{arrayio.Array("", a), "1 to 255 bytes"},
			{arrayio.Array("\xff", a), "1 to 255 bytes"},
			{arrayio.Array("a", a), `two items are named "a"`},
			{arrayio.Array("b", freed), `item "b": the array has been freed`},
			{arrayio.Array[bool]("b", nil), "the array is nil"},
			{arrayio.NewArray("b", new(*runtime.Array[bool]), line), "the array is nil"},
			{arrayio.NewArray[bool]("b", nil, line), "the pointer is nil"},
			{arrayio.Scalar[int]("b", nil), "the pointer is nil"},
			{arrayio.Scalar("b", &long), "the limit is 16.0 MiB"},
			{arrayio.Scalar("b", &rank), "rank 0 is at b = 0 but rank 1 is at b = 1"},
			{arrayio.Array(fmt.Sprint(rank), a), "the ranks disagree"},
		} {
			require.ErrorContains(t, arrayio.Save(team, inDir("state"), arrayio.Array("a", a), c.odd), c.text)
		}
		require.ErrorContains(t, arrayio.Save(nil, inDir("state"), arrayio.Array("a", a)), "there is no team")
		require.Empty(t, runtime.Must(os.ReadDir(runtest.Dir())))

		// The ranks see different directories, and only one has the file.
		require.NoError(t, arrayio.Save(team, inDir("state")))
		require.Empty(t, runtime.Must(arrayio.List(team, inDir("state"))))
		t.Chdir([]string{runtest.Dir(), t.TempDir()}[rank])
		err := arrayio.Restore(team, "state")
		require.ErrorContains(t, err, "rank 1: other ranks can open the file")
		require.NotErrorIs(t, err, fs.ErrNotExist)
	})
}

func TestKillInMidWrite(t *testing.T) {
	const variable = "TRINE_TEST_CHECKPOINT"
	if !relaunch.OnRank() {
		t.Setenv(variable, filepath.Join(t.TempDir(), "state"))
	}
	path, shape := os.Getenv(variable), []int{300, 200}
	files := func() int { return len(runtime.Must(os.ReadDir(filepath.Dir(path)))) }
	want := checkpointOf(storedOf("step", nil, constant[int64](1)), storedOf("u", shape, formula), storedOf("v", shape, formula))
	for _, victim := range []int{0, 1} {
		t.Run(fmt.Sprint("victim", victim), func(t *testing.T) {
			relaunch.Job(t, 2, func() {
				runtime.Main(func(team *runtime.Team) error {
					u, step := runtime.Must(global.FromFunc(team, byRows, shape, formula)), 1
					if victim == 0 {
						require.NoError(t, arrayio.Save(team, path, arrayio.Scalar("step", &step), arrayio.Array("u", u), arrayio.Array("v", u)))
					}
					step++
					u.Local().Fill(-1)
					return arrayio.Save(team, path, arrayio.Scalar("step", &step), arrayio.Deadly(arrayio.Array("u", u), victim), arrayio.Array("v", u))
				})
			}, func(o relaunch.Outcome) {
				require.NotZero(t, o.Status)
				require.True(t, want == contents(t, path), "the older checkpoint has changed")
				require.Eventually(t, func() bool { return files() == 1 }, time.Minute, 10*time.Millisecond, "a hidden file is left")
			})
		})
	}
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		var u *runtime.Array[float64]
		require.NoError(t, arrayio.Restore(team, path, arrayio.NewArray("u", &u, tiles)))
		holds(t, u, shape, formula)
		require.NoError(t, arrayio.Save(team, path, arrayio.Array("u", u)))
		require.Equal(t, 1, files())
	})
}
