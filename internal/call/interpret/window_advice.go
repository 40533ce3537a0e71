package interpret

import (
	"errors"
	"fmt"
	"strings"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// adviseOnShape adds a BOUNDS line to an error of abi.Routine.Accepts, if one would mend it.
func (a *Activation) adviseOnShape(err error) error {
	if wrong := (*abi.ShapeError)(nil); errors.As(err, &wrong) && a.arrays[wrong.Index] != nil {
		if advice := a.boundsAdvice(a.params[wrong.Index].Arg); advice != "" && wrong.Values != "" {
			wrong.Remedy = "correct " + wrong.Values + ", or " + advice
		} else if advice != "" {
			wrong.Remedy = advice
		}
	}
	return err
}

// boundsAdvice words the BOUNDS line that gives the routine what it declares for d. It
// is "" if the declaration does not follow a rank's part, or if a line cannot say how.
func (a *Activation) boundsAdvice(d *hpf.Arg) string {
	if a.decl.Serial || a.decl.Positional {
		return ""
	}
	ranges, follows := make([]string, len(d.Dims)), false
	for k := range ranges {
		var local bool
		if ranges[k], local = a.declaredRange(d, k); ranges[k] == "" {
			return ""
		}
		follows = follows || local
	}
	if !follows {
		return ""
	}
	return fmt.Sprintf("in place of any SHADOW or BOUNDS that it has, write !TRINE$ BOUNDS %s(%s)", d.Name, strings.Join(ranges, ", "))
}

// declaredRange words one axis of that line, and reports whether it follows a rank's part.
func (a *Activation) declaredRange(d *hpf.Arg, k int) (text string, local bool) {
	axis, s := a.native.Axis(d, k), &trial{Activation: a}
	actual := s.declaredBounds(axis, nil)
	switch whole := a.arrays[d.Index].declared().Extent(k); {
	case !actual.hasLower || s.several:
		return "", false
	case s.reference == nil && (!actual.hasExtent || actual.extent == whole):
		return ":", false
	case s.reference == nil:
		return "", false
	}
	// The bounds of a part of n indices that starts at the array's start, and of others. It is large, to be clear of MAX.
	const n = 1 << 10
	reference, along := s.reference, s.axis
	base, longer, later := s.declaredBounds(axis, &span{0, n}), s.declaredBounds(axis, &span{0, n + 1}), s.declaredBounds(axis, &span{n, n})
	// The routine's index for the start of the reference, which is 0 in much C.
	origin := 1
	if !reference.IsTemplate() && !reference.HasWindow() {
		if own := s.declaredBounds(a.native.Axis(reference, along), &span{0, n}); own.hasLower {
			origin = own.lower + a.arrays[reference.Index].declared().Shadow(along).Low
		}
	}
	lower, upper := a.inInterface(axis.Lower), a.inInterface(axis.Upper)
	if later.lower != base.lower && origin == 1 && lower != "" && upper != "" {
		return lower + ":" + upper, true
	}
	below, above := origin-base.lower, a.arrays[d.Index].declared().Shadow(k).High
	if base.hasExtent {
		above = base.extent - n - below
	}
	if base.hasExtent && longer.extent != base.extent+1 || later.lower != base.lower && later.lower != base.lower+n {
		return "", false
	}
	end := func(inquiry string, offset int) string {
		return strings.TrimSuffix(fmt.Sprintf("%s(%s,%d)%+d", inquiry, reference.Name, along+1, offset), "+0")
	}
	return end("LOCAL_LBOUND", -below) + ":" + end("LOCAL_UBOUND", above), true
}

// inInterface words a bound with the interface's names, or returns "" if it has none for some part.
func (a *Activation) inInterface(bound *fsource.Expr) string {
	if bound == nil {
		return ""
	}
	known := true
	var rename func(e *fsource.Expr) *fsource.Expr
	rename = func(e *fsource.Expr) *fsource.Expr {
		renamed := *e
		renamed.Operands = nil
		if position, ok := e.Argument(); ok && a.native.At(position) != nil {
			renamed.Name = a.native.At(position).Name
		} else if e.Name != "" {
			known = false
		}
		for _, operand := range e.Operands {
			renamed.Operands = append(renamed.Operands, rename(operand))
		}
		return &renamed
	}
	if text := rename(bound).String(); known {
		return text
	}
	return ""
}
