// Package heatmap draws a distributed matrix as a PNG file. It is apart from
// Trine's other packages so that only programs that draw link a plotting library.
package heatmap

import (
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// An Option changes a picture. The zero Option changes nothing. Making one is not collective.
type Option struct{ apply func(*settings) }

type settings struct {
	title    string
	ranged   bool
	min, max float64
}

// Title puts plain text of at most 500 characters above the picture.
func Title(text string) Option { return Option{func(s *settings) { s.title = text }} }

// ValueRange sets the ends of the colour bar; values beyond count as those ends. By default
// they are the array's least and greatest finite values.
func ValueRange(lo, hi float64) Option {
	return Option{func(s *settings) { s.ranged, s.min, s.max = true, lo, hi }}
}

const maxTitle = 500

func (o settings) check() error {
	if n := utf8.RuneCountInString(o.title); n > maxTitle {
		return fmt.Errorf("the title has %d characters; the limit is %d", n, maxTitle)
	}
	if o.ranged && (!finite(o.min) || !finite(o.max) || o.min >= o.max) {
		return fmt.Errorf("the range is %v to %v; give two finite ends, the lower first", o.min, o.max)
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
	const op = "heatmap.Write"
	var o settings
	for _, option := range options {
		if option.apply != nil {
			option.apply(&o)
		}
	}
	inner, err := (*dist.Array[T])(a), o.check()
	t := inner.Team()
	if t != nil && a.Layout().Axes() != 2 {
		err = fmt.Errorf("the array has %s, but a picture needs 2; pass a section", human.Count(a.Layout().Axes(), "axis", "axes"))
	}
	return inner.Do(op, fmt.Sprintf("%q %+v", path, o), err, func() error {
		r, err := reduce(t.Comm(), a, o)
		if err == nil && t.Comm().Rank() == 0 {
			var data []byte
			if data, err = encode(r, o.title); err == nil {
				err = atomicfile.Write(path, data)
			}
		}
		return t.Voter().Vote(agree.Of(op), err, func() string { return op })
	})
}
