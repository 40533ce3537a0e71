package signature

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// checkExtents compares the explicit shapes of a callback with those in the source's interface, which has the same arguments.
// A func gets slices of the declared lengths, so it would overrun a shorter array, and leave the rest of a longer one unset.
func checkExtents(arg *hpf.Arg, source *fsource.Routine) error {
	for i, a := range arg.Callback.All() {
		d := source.Result
		if !a.IsResult {
			d = &source.Dummies[i]
		}
		if a.Dims == nil || a.Descriptor || d.Axes == nil {
			continue
		} else if last := d.Axes[len(d.Axes)-1]; last.Lower.Is(1) && last.Upper.Is(1) && !a.IsResult { // as old code writes *
			continue
		}
		// Two formulas that agree on unrelated values, in both orders, are taken to be the same.
		if trial(1).differs(a, d) || trial(-1).differs(a, d) {
			return mistake(a.Pos, "%s of the callback %s has other extents here than in the interface that the source declares for it; declare it %s(%s)",
				a.Name, arg.Name, a.Name, boundsOf(d))
		}
	}
	return nil
}

func boundsOf(d *fsource.Dummy) string {
	var axes []string
	for _, x := range d.Axes {
		text := "its extent"
		if x.Upper != nil {
			text = x.Upper.String()
		}
		if x.Lower != nil && !x.Lower.Is(1) {
			text = x.Lower.String() + ":" + text
		}
		axes = append(axes, text)
	}
	return strings.Join(axes, ", ")
}

// A trial gives a callback's integers and assumed extents unlike values, which rise or fall with their positions.
type trial int

// differs compares axis by axis, or else the sizes. What only a call knows is not compared.
func (t trial) differs(a *hpf.Arg, d *fsource.Dummy) bool {
	dims := slices.Clone(a.Dims)
	if a.RowMajor {
		slices.Reverse(dims)
	}
	here, there, known := 1, 1, true
	for k := range max(len(a.Dims), len(d.Axes)) {
		n, m, hasN, hasM := 1, 1, true, true
		if k < len(a.Dims) {
			n, hasN, _ = dims[k].Extent(t) // an error leaves it unknown
		}
		if k < len(d.Axes) {
			m, hasM = fsource.Extent(d.Axes[k], t)
		}
		if len(a.Dims) == len(d.Axes) && hasN && hasM && n != m {
			return true
		}
		here, there, known = fsource.Product(here, n), fsource.Product(there, m), known && hasN && hasM
	}
	return known && here != there
}

func (t trial) Integer(position int) (int, bool)   { return t.Extent(position, 0) }
func (t trial) Static(*fsource.Static) (int, bool) { return 0, false }

func (t trial) Extent(position, axis int) (int, bool) {
	return 5003 + int(t)*(37*position+3*axis), true
}

var errOnlyACallKnows = errors.New("only a call knows the value")

func (t trial) Scalar(a *hpf.Arg) (hpf.Value, error) {
	if a.Index < 0 { // it is imported
		return hpf.Value{}, errOnlyACallKnows
	}
	n, _ := t.Integer(a.Index)
	return hpf.Value{Type: hpf.Int64, Int: n}, nil
}

func (t trial) Inquire(q *hpf.Inquiry) (size int, err error) {
	if q.Name != "SIZE" {
		return 0, errOnlyACallKnows
	}
	size = 1
	for k, dim := range q.Array.Dims {
		if q.Axis != hpf.AllAxes && q.Axis != k {
			continue
		}
		n, known := t.Extent(q.Array.Index, k)
		if !q.Array.Descriptor {
			n, known, err = dim.Extent(t)
		}
		if !known {
			return 0, cmp.Or(err, errOnlyACallKnows)
		}
		size = fsource.Product(size, n)
	}
	return size, nil
}
