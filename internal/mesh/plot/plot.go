// Package plot draws a field on a mesh as a PNG: a flat mesh from above, and any
// other as the surface seen from one corner.
package plot

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/files/figure"
	"github.com/trine-hpc/trine/internal/mesh"
)

// Options are the choices for a plot. The zero value is valid.
type Options struct {
	Title string
	// Displacement, if not nil, moves each node: by 3 values, or by 2 along x and y. The greatest
	// is drawn as about a tenth of the mesh's size, and the title says by what scale.
	Displacement []float64
}

// Write draws values, one for each node. The colour bar spans all the finite ones,
// also those inside a solid. Faces that touch a NaN or an infinity are red.
func Write(w io.Writer, m *mesh.Mesh, values []float64, o Options) error {
	n := m.NumNodes()
	switch {
	case len(values) != n:
		return fmt.Errorf("cannot plot %d values on %d nodes", len(values), n)
	case o.Displacement != nil && len(o.Displacement) != 2*n && len(o.Displacement) != 3*n:
		return fmt.Errorf("the displacement has %d values, which is not 2 or 3 for each of %d nodes", len(o.Displacement), n)
	case slices.ContainsFunc(o.Displacement, notFinite):
		return fmt.Errorf("cannot draw %s displaced by a NaN or an infinity", m.Name)
	}
	f := figure.Figure{Title: human.Abridge(o.Title), Low: math.Inf(1), High: math.Inf(-1), NonFinite: slices.ContainsFunc(values, notFinite)}
	for _, x := range values {
		if finite(x) {
			f.Low, f.High = min(f.Low, x), max(f.High, x)
		}
	}
	// A solver's rounding would otherwise be drawn in all the colours.
	if middle := f.Low/2 + f.High/2; f.High-f.Low < 1e-7*math.Abs(middle) {
		f.Low, f.High = middle, middle
	}
	if o.Displacement != nil {
		var scale float64
		m, scale = displace(m, o.Displacement)
		f.Title = strings.TrimSpace(f.Title + "\ndisplacements ×" + strconv.FormatFloat(scale, 'g', -1, 64))
	}
	v, err := newView(m)
	if err != nil {
		return err
	}
	if f.Palette, err = figure.Sequential(); err != nil {
		return err
	}
	faces := m.Cells()
	if m.Dim == 3 {
		faces = m.Boundary()
	}
	f.Image = paint(v, faces, f.Palette, func(node int32) float64 { return level(values[node], f.Low, f.High) })
	f.Axes, f.Overlay = v.label, v.drawTriad
	data, err := f.PNG()
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func finite(x float64) bool    { return math.Abs(x) <= math.MaxFloat64 }
func notFinite(x float64) bool { return !finite(x) }

// level places x between 0 and 1, or returns NaN.
func level(x, low, high float64) float64 {
	switch {
	case !finite(x):
		return math.NaN()
	case low == high:
		return 0.499
	case !finite(high - low):
		x, low, high = x/2, low/2, high/2
	}
	return (x - low) / (high - low)
}

// displace returns a moved copy of m, and the scale that it used.
func displace(m *mesh.Mesh, by []float64) (*mesh.Mesh, float64) {
	low, high := m.Bounds()
	scale := round(0.15 * max(high[0]-low[0], high[1]-low[1], high[2]-low[2]) / max(slices.Max(by), -slices.Min(by)))
	moved, components := *m, len(by)/m.NumNodes()
	moved.Coords = slices.Clone(m.Coords)
	for i, d := range by {
		node, axis := i/components, i%components
		moved.Coords[3*node+axis] += scale * d
	}
	return &moved, scale
}

// round returns a number near x that is 1, 2 or 5 times a power of ten, or 1 if x is tiny or not finite.
func round(x float64) float64 {
	if !finite(x) || x < 1e-300 {
		return 1
	}
	text := []byte(strconv.FormatFloat(x, 'e', 0, 64))
	const roundedDigits = "0122255555" // for the digits 0 to 9
	text[0] = roundedDigits[text[0]-'0']
	x, _ = strconv.ParseFloat(string(text), 64) // it was just formatted
	return x
}
