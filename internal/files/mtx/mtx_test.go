package mtx

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/infile"
	"github.com/trine-hpc/trine/internal/files/teamfile"
)

// The collective half of this package is tested through arrayio.

func serialInput(t *testing.T, text string) *teamfile.Input {
	path := filepath.Join(t.TempDir(), "a.mtx")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	file, err := infile.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	return teamfile.Serial(file)
}

func TestValues(t *testing.T) {
	for word, want := range map[string]Entry{
		"+12":                  {Value: 12, Int: 12, Exact: true},
		"9223372036854775807":  {Value: 1 << 63, Int: math.MaxInt64, Exact: true},
		"-9223372036854775808": {Value: -1 << 63, Int: math.MinInt64, Exact: true},
		"18446744073709551616": {Value: 1 << 64},
		"-.5":                  {Value: -0.5},
		"12.":                  {Value: 12},
		"1.5D+02":              {Value: 150},
		"25d-2":                {Value: 0.25},
		"-1E310":               {Value: complex(math.Inf(-1), 0)},
		"Infinity":             {Value: complex(math.Inf(1), 0)},
	} {
		var e Entry
		require.NoError(t, e.parseValue([][]byte{[]byte(word)}), word)
		if !e.Exact {
			e.Int = 0
		}
		assert.Equal(t, want, e, word)
	}
	for _, word := range []string{"-", "1,5", "1_000", "1e", "d", "1.2.3", "50%", "NA"} {
		assert.ErrorContains(t, new(Entry).parseValue([][]byte{[]byte(word)}), "not a number", word)
	}
	var e Entry
	require.NoError(t, e.parseValue([][]byte{[]byte("-0"), []byte("-nan")}))
	assert.True(t, math.Signbit(real(e.Value)))
	assert.True(t, math.IsNaN(imag(e.Value)))
}

func TestBadHeadersAreRefused(t *testing.T) {
	const mm = "%%MatrixMarket "
	for text, want := range map[string]string{
		"":                         "line 1: the file is empty",
		"3 3 1\n":                  `line 1: found "3 3 1"`,
		"\xff\xfe%\x00%\x00M\x00":  "ASCII or UTF-8",
		mm + "matrix array real\n": "line 1: found",
		mm + "vector array real general\r%\r1\r1\r":             "a lone CR",
		mm + "matrix array real general A\n":                    "goes on after its symmetry",
		mm + "tensor array real general\n":                      `object is "tensor"`,
		mm + "matrix dense real general\n":                      `format is "dense"`,
		mm + "matrix array text general\n":                      `field is "text"`,
		mm + "matrix array real upper\n":                        `symmetry is "upper"`,
		mm + "matrix array pattern general\n":                   "cannot be a pattern",
		mm + "vector array real symmetric\n":                    "a vector cannot be symmetric",
		mm + "matrix array real general\n%\n":                   "line 2: the file ends before its size line",
		mm + "matrix array real general\n1 2 3":                 `line 2: the size line is "1 2 3"; this banner needs "rows columns"`,
		mm + "matrix array real general\n1 -2":                  `"-2" for the columns`,
		mm + "matrix array real hermitian\n1 2":                 "must be square",
		mm + "matrix array real general\n4294967296 4294967296": "the limit is 2^56",
	} {
		_, err := Open(serialInput(t, text))
		assert.ErrorContains(t, err, want)
	}
}

func TestArrayEntriesArePlacedFromAnyStart(t *testing.T) {
	for symmetry, gap := range map[Symmetry]int{General: -99, Symmetric: 0, Skew: 1} {
		for n := range 6 {
			var want []Entry
			for col := range n {
				for row := max(col+gap, 0); row < n; row++ {
					want = append(want, Entry{Row: row, Col: col})
				}
			}
			h := Header{Symmetry: symmetry, Rows: n, Cols: n}
			require.Equal(t, len(want), h.entriesBefore(n))
			for first := range want {
				got := make([]Entry, len(want)-first)
				h.setIndices(got, first)
				assert.Equal(t, want[first:], got)
			}
		}
	}
}

// FuzzParse checks that entries are in range, and that cutting the text anywhere
// neither loses a line nor repeats one.
func FuzzParse(f *testing.F) {
	f.Add("%%MatrixMarket matrix coordinate complex hermitian\r\n%\r\n3 3 2\r\n3 1 1 2\r\n\r\n2 2 1d3 0", uint8(3))
	f.Add("%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n-nan\n% c\n3\n", uint8(0))
	f.Add("\ufeff%MatrixMarket vector coordinate pattern general\n4 1\n4\n", uint8(9))
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		file, err := Open(serialInput(t, text))
		if err != nil {
			return
		}
		h := file.Header
		parse := func(blockBytes int) (entries []Entry, err error) {
			file.text.BlockBytes = blockBytes
			err = file.Scan(nil, func(e Entry) error {
				e.Value = 0 // NaN would not compare equal
				entries = append(entries, e)
				return nil
			})
			return entries, err
		}
		whole, wantErr := parse(len(text))
		entries, err := parse(int(cut) + 1)
		require.Equal(t, wantErr, err)
		require.Equal(t, whole, entries)
		for _, e := range entries {
			require.True(t, e.Row >= 0 && e.Row < h.Rows && e.Col >= 0 && e.Col < h.Cols, "%+v in %+v", e, h)
		}
	})
}
