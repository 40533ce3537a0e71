package kernel

import (
	"slices"

	"github.com/trine-hpc/trine/layout"
)

// An edgedAxis has cells from lo to hi-1, of which those from first to end-1 stand for elements.
type edgedAxis struct{ lo, first, end, hi, stride int }

// ClearEdges zeroes the shadow cells of a part's view that stand for no element.
func ClearEdges[T any, V Strided[T]](v V, part layout.Part) {
	l := part.Layout()
	var room [layout.MaxAxes]edgedAxis
	axes := room[:l.Axes()]
	for k := range axes {
		lo, _, _ := part.Indices(k).Bounds()
		s, a := l.Shadow(k), &axes[k]
		*a = edgedAxis{lo: -s.Low, first: -s.Low, end: part.Indices(k).Len() + s.High, hi: part.Indices(k).Len() + s.High}
		if part.Replica() < 0 || l.Size() == 0 {
			a.end = a.first
		} else if !l.Periodic(k) && s != (layout.Shadow{}) {
			a.first = min(max(a.lo, -lo), a.hi)
			a.end = max(min(a.hi, l.Extent(k)-lo), a.first)
		}
		if a.hi == a.lo || len(v.Data()) == 0 {
			return
		}
		a.stride = v.Stride(k)
	}
	if l.Order() == layout.ColumnMajor {
		slices.Reverse(axes)
	}
	clearEdges(v.Data(), v.Origin(), axes, false)
}

// clearEdges goes through memory once, slowest axis first. It zeroes all cells if it is outside the array already.
func clearEdges[T any](data []T, at int, axes []edgedAxis, outside bool) {
	if len(axes) == 0 {
		return
	}
	a, inner := &axes[0], axes[1:]
	var zero T
	if len(inner) == 0 {
		if outside && a.stride == 1 {
			clear(data[at+a.lo : at+a.hi])
			return
		}
		for i := a.lo; i < a.hi; i++ {
			if i == a.first && !outside {
				if i = a.end; i == a.hi {
					break
				}
			}
			data[at+i*a.stride] = zero
		}
		return
	}
	edged := slices.ContainsFunc(inner, func(a edgedAxis) bool { return a.first > a.lo || a.end < a.hi })
	for i := a.lo; i < a.hi; i++ {
		if beyond := outside || i < a.first || i >= a.end; beyond || edged {
			clearEdges(data, at+i*a.stride, inner, beyond)
		}
	}
}
