// Package heatmap draws a distributed matrix as a PNG file. It is apart from
// Trine's other packages so that only programs that draw link a plotting library.
package heatmap

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// An Option changes a picture. The zero Option changes nothing, and of two alike the later
// counts. Making one is not collective.
type Option option.Of[settings]

type settings struct {
	title     string
	ends      *scale // or nil, for the array's own
	names     *[2]string
	box       *[2][2]float64 // the coordinates of each axis's edges, or nil for indices
	diverging bool
}

// Title puts plain text of at most 500 characters above the picture.
func Title(text string) Option {
	return Option(option.New(option.General, fmt.Sprintf("Title(%q)", text), func(s *settings) { s.title = text }))
}

// ValueRange sets the ends of the colour bar; values beyond count as those ends. By default
// they are the array's least and greatest finite values.
func ValueRange(lo, hi float64) Option {
	return Option(option.New(option.General, fmt.Sprintf("ValueRange(%v, %v)", lo, hi), func(s *settings) { s.ends = &scale{lo, hi} }))
}

// Coordinates draws the array as a field u(x, y), with its first axis to the right and its second
// upwards. The first axis covers x0 to x1, from the outer edge of its first element to that of its
// last, and the second y0 to y1. Either may descend.
func Coordinates(x0, x1, y0, y1 float64) Option {
	return Option(option.New(option.General, fmt.Sprintf("Coordinates(%v, %v, %v, %v)", x0, x1, y0, y1),
		func(s *settings) { s.box = &[2][2]float64{{x0, x1}, {y0, y1}} }))
}

// AxisNames names the array's two axes, in plain text of one line and at most 60 characters each.
// By default they are "row" and "column", or with [Coordinates] "x" and "y".
func AxisNames(first, second string) Option {
	return Option(option.New(option.General, fmt.Sprintf("AxisNames(%q, %q)", first, second), func(s *settings) { s.names = &[2]string{first, second} }))
}

// Diverging colours values from blue through light grey to red, with grey at zero, or at the middle
// of a [ValueRange]. NaN and infinities are then green.
var Diverging = Option(option.New(option.General, "Diverging", func(s *settings) { s.diverging = true }))

const maxTitle, maxName = 500, 60

func (s settings) check() error {
	if n := utf8.RuneCountInString(s.title); n > maxTitle {
		return fmt.Errorf("the title has %d characters; the limit is %d", n, maxTitle)
	}
	if e := s.ends; e != nil && (!finite(e.lo) || !finite(e.hi) || e.lo >= e.hi) {
		return fmt.Errorf("the range is %v to %v; give two finite ends, the lower first", e.lo, e.hi)
	}
	for k := range 2 {
		if s.names != nil && (utf8.RuneCountInString(s.names[k]) > maxName || strings.Contains(s.names[k], "\n")) {
			return fmt.Errorf("the name of axis %d is %q; give one line of at most %d characters", k, human.Abridge(s.names[k]), maxName)
		}
		if b := s.box; b != nil && (!finite(b[k][0]) || !finite(b[k][1]) || b[k][0] == b[k][1]) {
			return fmt.Errorf("the coordinates of axis %d run from %v to %v; give two finite ends that differ", k, b[k][0], b[k][1])
		}
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Write draws an array or section of two axes, with a colour bar, and rank 0 writes it to path
// as a PNG. By default row 0 is on top, and NaN and infinities are red. An array of
// more than 1,000 rows or columns is averaged down where it lives, never gathered.
//
// The file appears whole or not at all, and its bytes do not depend on the mapping
// or the number of ranks.
//
// Collective over the array's team: all ranks pass the same arguments.
func Write[T global.Real](path string, a *runtime.Array[T], options ...Option) error {
	var s settings
	o := collective.Begin("heatmap.Write", nil).Reads("", (*dist.Array[T])(a)).With("%q", path)
	o.Options(option.Apply(&s, option.General, options)).Refuse(s.check())
	return o.Run(func() {
		axes := a.Layout().Axes()
		collective.Require(axes == 2, "the array has %s, but a picture needs 2; pass a section", human.Count(axes, "axis", "axes"))
		r := rasterise(o.Comm(), a, s)
		var err error
		if o.Comm().Rank() == 0 {
			err = writePNG(path, r, s)
		}
		o.Share(err)
	})
}

func writePNG(path string, r *raster, s settings) error {
	data, err := encode(r, s)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}
