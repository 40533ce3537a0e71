package plot

import (
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/trine-hpc/trine/internal/files/figure"
	"github.com/trine-hpc/trine/internal/mesh"
)

// Vector canvases neither blend values across a face nor hide what is behind it, so
// faces are filled here.

const samples = 2 // along each side of a pixel

// A vertex has its position in units of samples.
type vertex struct {
	r3.Vec
	level float64
}

// A sample holds the nearest face so far.
type sample struct{ depth, level, light float32 }

type raster struct {
	width, height int
	samples       []sample // from the lower left
}

func paint(v *view, faces []mesh.Block, palette figure.Palette, levelAt func(node int32) float64) image.Image {
	r := raster{width: samples * v.width, height: samples * v.height}
	r.samples = slices.Repeat([]sample{{depth: float32(math.Inf(-1))}}, r.width*r.height)
	var corners []vertex
	for _, b := range faces {
		for e := range b.Len() {
			corners = corners[:0]
			for _, node := range b.Element(e) {
				corners = append(corners, vertex{r3.Scale(samples, v.project(node)), levelAt(node)})
			}
			r.face(corners, !v.flat)
		}
	}
	return r.image(palette)
}

// face fills a fan about the centre, which favours no diagonal of a quadrilateral.
func (r *raster) face(corners []vertex, shaded bool) {
	n := len(corners)
	var centre vertex
	for _, c := range corners {
		centre.Vec, centre.level = r3.Add(centre.Vec, r3.Scale(1/float64(n), c.Vec)), centre.level+c.level/float64(n)
	}
	normal := r3.Cross(r3.Sub(corners[2].Vec, corners[0].Vec), r3.Sub(corners[n-1].Vec, corners[1].Vec))
	light := 1.0
	if shaded { // only a little, so that colours can still be read off the bar
		light = 0.72 + 0.28*math.Abs(r3.Cos(normal, r3.Vec{X: -0.2, Y: 0.5, Z: 1}))
	}
	// Edges fade as faces shrink, or they would hide the field.
	across := math.Sqrt(math.Abs(normal.Z)/2) / samples
	edgeShade := 0.45 * min(max((across-3)/12, 0), 1)
	for i, c := range corners {
		r.triangle(c, corners[(i+1)%n], centre, light, edgeShade)
	}
}

// triangle fills abc, and darkens it along ab by edgeShade.
func (r *raster) triangle(a, b, c vertex, light, edgeShade float64) {
	area := (b.X-a.X)*(c.Y-a.Y) - (b.Y-a.Y)*(c.X-a.X) // doubled and signed
	if math.Abs(area) < 1e-12 {
		return
	}
	const slack = 1e-7 // so that no sample falls between two triangles
	height := math.Abs(area) / math.Hypot(b.X-a.X, b.Y-a.Y)
	within := func(low, high float64, limit int) (from, to int) {
		return int(max(math.Ceil(low-0.5-slack), 0)), int(min(math.Floor(high-0.5+slack), float64(limit-1)))
	}
	bottom, top := within(min(a.Y, b.Y, c.Y), max(a.Y, b.Y, c.Y), r.height)
	for row := bottom; row <= top; row++ {
		y, left, right := float64(row)+0.5, float64(r.width), 0.0
		for _, edge := range [3][2]*vertex{{&a, &b}, {&b, &c}, {&c, &a}} {
			if p, q := edge[0], edge[1]; p.Y != q.Y && y >= min(p.Y, q.Y)-slack && y <= max(p.Y, q.Y)+slack {
				x := p.X + (q.X-p.X)*min(max((y-p.Y)/(q.Y-p.Y), 0), 1)
				left, right = min(left, x), max(right, x)
			}
		}
		first, last := within(left, right, r.width)
		for column := first; column <= last; column++ {
			dx, dy := float64(column)+0.5-a.X, y-a.Y
			wb, wc := (dx*(c.Y-a.Y)-dy*(c.X-a.X))/area, (dy*(b.X-a.X)-dx*(b.Y-a.Y))/area
			depth := float32(a.Z + wb*(b.Z-a.Z) + wc*(c.Z-a.Z))
			if s := &r.samples[row*r.width+column]; depth > s.depth {
				onEdge := min(max(1.3-wc*height, 0), 1)
				*s = sample{depth, float32(a.level + wb*(b.level-a.level) + wc*(c.level-a.level)), float32(light * (1 - edgeShade*onEdge))}
			}
		}
	}
}

// image averages the samples of each pixel.
func (r *raster) image(palette figure.Palette) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, r.width/samples, r.height/samples))
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			var sum [3]float32
			for k := range samples * samples {
				s := r.samples[(r.height-1-y*samples-k/samples)*r.width+x*samples+k%samples]
				red, green, blue, _ := s.colour(palette).RGBA()
				if s.empty() {
					s.light = 1
				}
				for i, channel := range [3]uint32{red, green, blue} {
					sum[i] += float32(channel>>8) * s.light / (samples * samples)
				}
			}
			img.SetRGBA(x, y, color.RGBA{uint8(sum[0] + 0.5), uint8(sum[1] + 0.5), uint8(sum[2] + 0.5), 0xff})
		}
	}
	return img
}

func (s sample) empty() bool { return math.IsInf(float64(s.depth), -1) }

func (s sample) colour(palette figure.Palette) color.Color {
	switch {
	case s.empty():
		return color.White
	case math.IsNaN(float64(s.level)):
		return palette.NonFinite
	}
	return palette.Colours[min(max(int(s.level*figure.Shades), 0), figure.Shades-1)]
}
