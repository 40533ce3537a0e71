// Package fit turns repeated timings into piecewise models, α + β·bytes on each piece,
// with 90% intervals. Nothing here is collective.
package fit

import (
	"errors"
	"fmt"
	"math"
)

// A Range is a best estimate and its 90% interval.
type Range struct {
	Low  float64 `json:"low"`
	Mid  float64 `json:"mid"`
	High float64 `json:"high"`
}

// Exactly returns a range without width.
func Exactly(x float64) Range { return Range{x, x, x} }

// Plus adds the ends too, since what slows one part of a run tends to slow the others.
func (r Range) Plus(s Range) Range { return Range{r.Low + s.Low, r.Mid + s.Mid, r.High + s.High} }

// Times scales a range by a factor that is not negative.
func (r Range) Times(f float64) Range { return Range{r.Low * f, r.Mid * f, r.High * f} }

// Max returns the larger of each value.
func (r Range) Max(s Range) Range {
	return Range{max(r.Low, s.Low), max(r.Mid, s.Mid), max(r.High, s.High)}
}

// Interpolate goes a fraction of the way to s, on a logarithmic scale.
func (r Range) Interpolate(s Range, fraction float64) Range {
	if fraction <= 0 {
		return r
	}
	step := func(a, b float64) float64 { return a * math.Pow(b/a, fraction) }
	return Range{step(r.Low, s.Low), step(r.Mid, s.Mid), step(r.High, s.High)}
}

// LogFraction says how far x lies from lo to hi, on a logarithmic scale.
func LogFraction(x, lo, hi float64) float64 { return math.Log(x/lo) / math.Log(hi/lo) }

// A Curve gives seconds for a number of bytes.
type Curve struct {
	Segments []Segment `json:"segments"`
	// The sizes that were measured, and the median at each.
	Bytes   []float64 `json:"bytes"`
	Seconds []float64 `json:"seconds"`
}

// A Segment is the model between two measured sizes.
type Segment struct {
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Alpha Range   `json:"alpha"` // seconds
	Beta  Range   `json:"beta"`  // seconds a byte
	// A new timing lies between these multiples of the model.
	Below float64 `json:"below"`
	Above float64 `json:"above"`
}

func (s *Segment) at(bytes float64) Range {
	t := s.Alpha.Mid + s.Beta.Mid*bytes
	return Range{t * s.Below, t, t * s.Above}
}

// At returns the time for a size. Between two segments it interpolates, since the exact
// breakpoint is not known. Past the last size, it keeps that size's rate.
func (c *Curve) At(bytes float64) Range {
	for i := range c.Segments {
		switch s := &c.Segments[i]; {
		case bytes > s.To:
		case i == 0 || bytes >= s.From:
			return s.at(bytes)
		default:
			before := &c.Segments[i-1]
			return before.at(before.To).Interpolate(s.at(s.From), LogFraction(bytes+1, before.To+1, s.From+1))
		}
	}
	last := &c.Segments[len(c.Segments)-1]
	return last.at(last.To).Times(bytes / last.To)
}

// Largest returns the last size that was measured.
func (c *Curve) Largest() float64 { return c.Segments[len(c.Segments)-1].To }

// Check returns what is wrong with a curve that came from a file. The bounds are far from
// any machine, and keep every prediction finite.
func (c *Curve) Check() error {
	const least, most = 1e-20, 1e15
	within := func(x, lo, hi float64) bool { return lo <= x && x <= hi }
	ordered := func(r Range) bool { return within(r.Low, 0, r.Mid) && within(r.High, r.Mid, most) }
	if len(c.Segments) == 0 || len(c.Segments) > maxSegments {
		return fmt.Errorf("it has %d segments, not 1 to %d", len(c.Segments), maxSegments)
	}
	end := -1.0
	for i, s := range c.Segments {
		switch {
		case !within(s.From, end+1, s.To) || !within(s.To, 1, most):
			return fmt.Errorf("the sizes of segment %d are missing or out of order", i)
		case !ordered(s.Alpha) || !ordered(s.Beta) || s.at(s.From).Mid < least:
			return fmt.Errorf("segment %d needs a positive time, and 0 ≤ low ≤ mid ≤ high in alpha and beta", i)
		case !within(s.Below, least, 1) || !within(s.Above, 1, most):
			return fmt.Errorf("segment %d needs 0 < below ≤ 1 ≤ above", i)
		}
		end = s.To
	}
	if len(c.Bytes) != len(c.Seconds) {
		return errors.New("its bytes and seconds differ in length")
	}
	for i, bytes := range c.Bytes {
		if !within(bytes, 0, most) || !within(c.Seconds[i], least, most) {
			return fmt.Errorf("measurement %d is out of range", i)
		}
	}
	return nil
}
