// Package heatmap draws a distributed matrix as a PNG file. It is apart from
// Trine's other packages so that only programs that draw link a plotting library.
package heatmap

import (
	"fmt"
	"math"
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
	title string
	ends  *scale // or nil, for the array's own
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

const maxTitle = 500

func (s settings) check() error {
	if n := utf8.RuneCountInString(s.title); n > maxTitle {
		return fmt.Errorf("the title has %d characters; the limit is %d", n, maxTitle)
	}
	if e := s.ends; e != nil && (!finite(e.lo) || !finite(e.hi) || e.lo >= e.hi) {
		return fmt.Errorf("the range is %v to %v; give two finite ends, the lower first", e.lo, e.hi)
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Write draws an array or section of two axes, with row 0 on top and a colour bar,
// and rank 0 writes it to path as a PNG. NaN and infinities are red. An array of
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
		r := rasterise(o.Comm(), a, s.ends)
		var err error
		if o.Comm().Rank() == 0 {
			err = writePNG(path, r, s.title)
		}
		o.Share(err)
	})
}

func writePNG(path string, r *raster, title string) error {
	data, err := encode(r, title)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}
