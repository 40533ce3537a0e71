package kernel

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/layout"
)

// An edgedAxis has cells from lo to hi-1, of which those from first to end-1 stand for elements.
type edgedAxis struct{ lo, first, end, hi, stride int }

// ClearEdges zeroes the shadow cells of a part's view that stand for no element.
func ClearEdges[T any, V Strided[T]](v V, l *layout.Layout, rank int) {
	own, outside, data := hidden.Of(l).Own(rank), l.Part(rank).Replica() < 0 || l.Size() == 0, v.Data()
	var room [layout.MaxAxes]edgedAxis
	axes := room[:l.Axes()]
	for k := range axes {
		s, a, lo := l.Shadow(k), &axes[k], own.First[k]
		*a = edgedAxis{lo: -s.Low, first: -s.Low, end: own.Len[k] + s.High, hi: own.Len[k] + s.High}
		if outside {
			a.end = a.first
		} else if !l.Periodic(k) && s != (layout.Shadow{}) {
			a.first = min(max(a.lo, -lo), a.hi)
			a.end = max(min(a.hi, l.Extent(k)-lo), a.first)
		}
		if a.hi == a.lo || len(data) == 0 {
			return
		}
		a.stride = v.Stride(k)
	}
	if l.Order() == layout.ColumnMajor {
		slices.Reverse(axes)
	}
	clearEdges(data, v.Origin(), axes, false)
}

// clearEdges goes through memory once, slowest axis first. It zeroes all cells if it is outside the array already.
func clearEdges[T any](data []T, at int, axes []edgedAxis, outside bool) {
	if len(axes) == 0 {
		return
	}
	a, inner := &axes[0], axes[1:]
	if len(inner) == 0 {
		switch {
		case !outside:
			clearEnds(data, at, a, 1, 0)
		case a.stride == 1:
			clear(data[at+a.lo : at+a.hi])
		default:
			clearEnds(data, at+a.lo*a.stride, &edgedAxis{first: 1}, a.hi-a.lo, a.stride)
		}
		return
	}
	for i := a.lo; i < a.hi; i++ {
		switch beyond := outside || i < a.first || i >= a.end; {
		case beyond:
			clearEdges(data, at+i*a.stride, inner, true)
		case !slices.ContainsFunc(inner, func(a edgedAxis) bool { return a.first > a.lo || a.end < a.hi }):
			i = a.end - 1
		case len(inner) == 1:
			clearEnds(data, at+i*a.stride, &inner[0], a.end-i, a.stride)
			i = a.end - 1
		default:
			clearEdges(data, at+i*a.stride, inner, false)
		}
	}
}

// clearEnds zeroes the outer cells of so many lines, a stride apart.
func clearEnds[T any](data []T, at int, a *edgedAxis, lines, stride int) {
	var zero T
	for low, high := a.lo, a.end; low < a.first || high < a.hi; low, high = low+1, high+1 {
		// The end of one line usually shares a cache line with the start of the next.
		p, q := at+low*a.stride, at+high*a.stride
		if low >= a.first {
			p = q
		} else if high >= a.hi {
			q = p
		}
		for range lines {
			data[p], data[q], p, q = zero, zero, p+stride, q+stride
		}
	}
}
