// Package heatmap draws a distributed matrix as a PNG file. It is apart from
// Trine's other packages so that only programs that draw link a plotting library.
package heatmap

import (
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/trine-hpc/trine/internal/agree"
	"github.com/trine-hpc/trine/internal/dist"
	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/outfile"
	"github.com/trine-hpc/trine/runtime"
)

// Real is an element type that can be drawn.
type Real interface {
	float32 | float64 | int32 | int64 | uint8
}

// Options are the choices for a picture. The zero value serves.
type Options struct {
	// Title is plain text of at most 500 characters.
	Title string
	// Min and Max are the ends of the colour bar; values beyond count as those ends.
	// If both are 0, they are the array's least and greatest finite values.
	Min, Max float64
}

const maxTitle = 500

func (o Options) check() error {
	if n := utf8.RuneCountInString(o.Title); n > maxTitle {
		return fmt.Errorf("the title has %d characters; the limit is %d", n, maxTitle)
	}
	if (o.Min != 0 || o.Max != 0) && (!finite(o.Min) || !finite(o.Max) || o.Min >= o.Max) {
		return fmt.Errorf("the range is %v to %v; give a finite Min below a finite Max, or leave both 0", o.Min, o.Max)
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
func Write[T Real](path string, a *runtime.Array[T], o Options) error {
	const op = "heatmap.Write"
	inner, err := (*dist.Array[T])(a), o.check()
	t := inner.Team()
	if t != nil && a.Layout().Axes() != 2 {
		err = fmt.Errorf("the array has %s, but a picture needs 2; pass a section", human.Count(a.Layout().Axes(), "axis", "axes"))
	}
	return inner.Do(op, fmt.Sprintf("%q %+v", path, o), err, func() error {
		r, err := reduce(t.Comm(), a, o)
		if err == nil && t.Comm().Rank() == 0 {
			var data []byte
			if data, err = encode(r, o.Title); err == nil {
				err = outfile.Write(path, data)
			}
		}
		return t.Voter().Vote(agree.Of(op), err, func() string { return op })
	})
}
