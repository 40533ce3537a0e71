package heatmap

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/files/figure"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var tiles = layout.Dist(layout.Block, layout.Cyclic(2))

// written draws a, and returns the file on the first rank of its team.
func written[T global.Real](t *testing.T, a *runtime.Array[T], o ...Option) []byte {
	path := filepath.Join(runtest.Dir(), "map.png")
	require.NoError(t, Write(path, a, o...))
	if a.Team().Rank() > 0 {
		return nil
	}
	return runtime.Must(os.ReadFile(path))
}

func TestTheBytesDependOnTheValuesAlone(t *testing.T) {
	runtest.Run(t, []int{6}, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(1, uint64(team.Size())))
		alone := runtime.Must(team.Split(-team.Rank()))
		for _, shape := range [][]int{{0, 4}, {17, 29}, {4500, 3}, {2, 5003}} {
			larger, fixed := oracle.Around(r, shape)
			section := oracle.RandomSection(r, larger, fixed, shape)
			value := func(i []int) float64 {
				if x := oracle.Label[float64](i); int(x)%101 > 0 {
					return math.Sin(x)
				}
				return math.NaN()
			}
			whole := runtime.Must(global.FromFunc(team, oracle.Random(r, team.Size(), larger).Mapping, larger, value))
			got := written(t, runtime.Must(whole.Section(section.Ranges...)), Option{})
			if alone != nil {
				plain := runtime.Must(global.FromFunc(alone, layout.Serial, shape, func(i []int) float64 { return value(section.Outer(i)) }))
				assert.True(t, bytes.Equal(written(t, plain, Option{}), got), "%v of %v", section.Ranges, whole)
			}
		}
		require.NoError(t, alone.Close())
	})
}

// extent returns the box round the pixels of a colour, left of the colour bar and
// above the key.
func extent(t *testing.T, file []byte, c color.Color) (box image.Rectangle) {
	const margin, swatch = 16, 14
	img, err := png.Decode(bytes.NewReader(file))
	require.NoError(t, err)
	for y := range img.Bounds().Dy() - margin - swatch {
		for x := range img.Bounds().Dx() - margin - 20 {
			if color.RGBAModel.Convert(img.At(x, y)) == color.RGBAModel.Convert(c) {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func TestPictures(t *testing.T) {
	sequential, err := figure.Sequential()
	require.NoError(t, err)
	palette, diverging := sequential.Colours, figure.Diverging()
	lowest, highest := palette[0], palette[figure.Shades-1]
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		draw := func(o Option, columns int, values ...float64) []byte {
			shape := []int{len(values) / columns, columns}
			return written(t, runtime.Must(global.FromFunc(team, tiles, shape, func(i []int) float64 { return values[i[0]*columns+i[1]] })), o)
		}
		nan, inf, huge := math.NaN(), math.Inf(1), math.MaxFloat64
		corners := draw(Title(`$\frac{a$ 100%d <b> `+strings.Repeat("long ", 60)), 3, -huge, 0, nan, 0, huge, -inf)
		clipped := draw(ValueRange(1, 2), 3, -5, 1, 9)
		constant := draw(Option{}, 2, 7, 7, 7, 7)
		void := draw(Option{}, 1, nan, inf)
		tiny := draw(Option{}, 2, 0, math.SmallestNonzeroFloat64)
		// Stripes average to the middle of the scale, and one infinity still shows.
		large := written(t, runtime.Must(global.FromFunc(team, tiles, []int{2000, 1000}, func(i []int) float32 {
			if i[0] == 1999 && i[1] == 0 {
				return float32(inf)
			}
			return float32(i[0] % 2)
		})), Option{})
		counts := written(t, runtime.Must(global.FromFunc(team, tiles, []int{1, 2}, func(i []int) uint8 { return uint8(i[1]) })), Option{})
		// The least value is at the low x and the low y, the greatest in magnitude at the high x, and NaN at the high y.
		values := [3][2]float64{{-2, nan}, {0, 1}, {4, 1}}
		field := written(t, runtime.Must(global.FromFunc(team, tiles, []int{3, 2}, func(i []int) float64 { return values[i[0]][i[1]] })),
			Coordinates(0, 3, -1, 1), AxisNames(`$\frac{x`, "y, m"), Diverging)
		noValues := draw(Diverging, 1, nan, inf)
		if team.Rank() > 0 {
			return
		}

		origin := extent(t, field, diverging.Colours[figure.Shades/4])
		assert.Equal(t, image.Pt(200, 200), origin.Size())
		assert.Equal(t, origin.Add(image.Pt(400, 0)), extent(t, field, diverging.Colours[figure.Shades-1]))
		assert.Equal(t, origin.Add(image.Pt(0, -200)), extent(t, field, diverging.NonFinite))
		assert.Equal(t, 600, extent(t, noValues, diverging.NonFinite).Dy())

		first := extent(t, corners, lowest)
		assert.Equal(t, image.Pt(200, 200), first.Size())
		assert.Equal(t, first.Add(image.Pt(200, 200)), extent(t, corners, highest))
		assert.Equal(t, image.Rect(400, 0, 600, 400).Add(first.Min), extent(t, corners, sequential.NonFinite))
		assert.Equal(t, image.Pt(400, 200), extent(t, clipped, lowest).Size())
		assert.Equal(t, image.Pt(200, 200), extent(t, clipped, highest).Size())
		assert.Equal(t, image.Pt(600, 600), extent(t, constant, palette[figure.Shades/2-1]).Size())
		assert.Equal(t, 600, extent(t, void, sequential.NonFinite).Dy())
		assert.Equal(t, image.Pt(300, 300), extent(t, tiny, highest).Size())
		assert.Equal(t, image.Pt(300, 300), extent(t, counts, highest).Size())
		stripes := extent(t, large, palette[figure.Shades/2-1])
		assert.Equal(t, image.Pt(500, 1000), stripes.Size())
		assert.Equal(t, image.Rect(0, 999, 1, 1000).Add(stripes.Min), extent(t, large, sequential.NonFinite))
	})
}

func TestMistakesAreAgreedAndLeaveNoFile(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(runtime.NewArray[float64](team, tiles, 2, 2))
		path := filepath.Join(runtest.Dir(), "map.png")
		err := Write(filepath.Join(runtest.Dir(), "absent", "map.png"), a, Option{})
		assert.ErrorContains(t, err, "heatmap.Write: rank 0: cannot write")
		assert.ErrorIs(t, err, os.ErrNotExist)
		assert.ErrorContains(t, Write(runtest.Dir(), a, Option{}), "not a regular file")
		assert.ErrorContains(t, Write(path, runtime.Must(a.Section(layout.At(0), layout.All)), Option{}), "has 1 axis")
		for _, o := range []Option{ValueRange(1, 0), ValueRange(0, 0), ValueRange(2, 2), ValueRange(0, math.NaN()), ValueRange(math.Inf(-1), 0)} {
			assert.ErrorContains(t, Write(path, a, o), "give two finite ends, the lower first")
		}
		assert.ErrorContains(t, Write(path, a, Title(strings.Repeat("é", 501))), "501 characters")
		assert.ErrorContains(t, Write(path, a, Coordinates(0, 1, 2, 2)), "axis 1 run from 2 to 2")
		assert.ErrorContains(t, Write(path, a, Coordinates(math.NaN(), 1, 0, 1)), "two finite ends that differ")
		assert.ErrorContains(t, Write(path, a, AxisNames("x", "a\nb")), "give one line")
		assert.ErrorIs(t, Write(path, a, Title(strconv.Itoa(team.Rank()))), runtime.ErrMismatch)
		assert.ErrorContains(t, Write[float64](path, nil, Option{}), "the array is nil")
		assert.Empty(t, runtime.Must(filepath.Glob(filepath.Join(runtest.Dir(), "*map*"))))
	})
}
