package plot

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/trine-hpc/trine/internal/files/figure"
	"github.com/trine-hpc/trine/internal/mesh"
)

// In pixels.
const (
	maxWidth, maxHeight = 800, 600
	minSide             = 200
	border              = 8
	triadArm            = 28
	triadMargin         = 3 * triadArm // to the left of a solid
)

// A view projects a mesh on the image, without perspective.
type view struct {
	mesh               *mesh.Mesh
	flat               bool
	right, up, towards r3.Vec
	width, height      int
	zoom               float64 // pixels for a unit of length
	corner             r3.Vec  // the image's lower left, along right, up and towards
}

func vec(p [3]float64) r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }

func newView(m *mesh.Mesh) (*view, error) {
	right, up, flat := m.Plane()
	v := &view{mesh: m, flat: flat, right: vec(right), up: vec(up)}
	v.towards = r3.Cross(v.right, v.up)
	margin := 0.0
	if !flat {
		// From the front, the right and above, at angles at which no edges of a box coincide.
		v.towards = r3.Unit(r3.Vec{X: 0.55, Y: -1, Z: 0.6})
		v.right = r3.Unit(r3.Cross(r3.Vec{Z: 1}, v.towards))
		v.up, margin = r3.Cross(v.towards, v.right), triadMargin
	}
	low, high := v.rotate(0), v.rotate(0)
	for node := range int32(m.NumNodes()) {
		p := v.rotate(node)
		low.X, low.Y, high.X, high.Y = min(low.X, p.X), min(low.Y, p.Y), max(high.X, p.X), max(high.Y, p.Y)
	}
	size := r3.Sub(high, low)
	v.zoom = min(maxWidth/size.X, maxHeight/size.Y)
	if !finite(v.zoom) || v.zoom == 0 {
		return nil, fmt.Errorf("cannot draw %s, which measures %g by %g", m.Name, size.X, size.Y)
	}
	width, height := max(math.Round(size.X*v.zoom), minSide)+2*border, max(math.Round(size.Y*v.zoom), minSide)+2*border
	v.width, v.height = int(width+margin), int(height)
	v.corner = r3.Vec{X: low.X + size.X/2 - (width/2+margin)/v.zoom, Y: low.Y + size.Y/2 - height/2/v.zoom, Z: low.Z}
	return v, nil
}

func (v *view) rotate(node int32) r3.Vec {
	p := vec(v.mesh.Node(node))
	return r3.Vec{X: r3.Dot(p, v.right), Y: r3.Dot(p, v.up), Z: r3.Dot(p, v.towards)}
}

// project returns a node's place in pixels, from the lower left and towards the eye.
func (v *view) project(node int32) r3.Vec { return r3.Scale(v.zoom, r3.Sub(v.rotate(node), v.corner)) }

var axes = []struct {
	name      string
	direction r3.Vec
}{{"x", r3.Vec{X: 1}}, {"y", r3.Vec{Y: 1}}, {"z", r3.Vec{Z: 1}}}

func (v *view) label(p *plot.Plot) {
	if !v.flat {
		p.HideAxes()
		return
	}
	labelAxis(&p.X, v.right, v.corner.X, float64(v.width)/v.zoom, v.width/figure.LabelWidth)
	labelAxis(&p.Y, v.up, v.corner.Y, float64(v.height)/v.zoom, v.height/figure.LabelHeight)
}

func labelAxis(axis *plot.Axis, direction r3.Vec, from, length float64, room int) {
	axis.Label.Text = fmt.Sprintf("along (%.2f, %.2f, %.2f)", direction.X, direction.Y, direction.Z)
	for _, a := range axes {
		if a.direction == direction {
			axis.Label.Text = a.name
		}
	}
	axis.Tick.Marker = figure.Ticks(from, from+length, room)
}

// drawTriad shows the directions of the axes in a view that has no scales.
func (v *view) drawTriad(c draw.Canvas) {
	if v.flat {
		return
	}
	origin := c.Min.Add(vg.Point{X: triadArm / 2, Y: triadArm})
	for _, a := range axes {
		arm := vg.Point{X: vg.Length(r3.Dot(a.direction, v.right)), Y: vg.Length(r3.Dot(a.direction, v.up))}.Scale(triadArm)
		c.StrokeLines(draw.LineStyle{Color: color.Black, Width: 1}, []vg.Point{origin, origin.Add(arm)})
		c.FillText(figure.Plain(13, text.XCenter, text.YCenter), origin.Add(arm.Scale(1.35)), a.name)
	}
}
