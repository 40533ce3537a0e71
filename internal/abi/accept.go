package abi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
)

// Accepts returns an error for an array that the routine's constant bounds would
// misread or overrun, or a string that it would cut short. It is valid after Load,
// and allocates only to fail. Call does not check shapes, so that the ranks can agree
// on this error before any of them runs.
func (r *Routine) Accepts(args []Value) error {
	for i := range min(len(r.params), len(args)) {
		p, v := &r.params[i], &args[i]
		if v.Absent {
			continue
		}
		err := p.acceptText(v)
		if err == nil && p.dummy.Extents != nil {
			err = p.acceptShape(v, r.decl.Language == hpf.C)
		}
		if err != nil {
			return r.blame(p.Arg, err)
		}
	}
	return nil
}

// acceptText spares a length of 1, since it is usual to pass "Upper" for "U".
func (p *param) acceptText(v *Value) error {
	fixed := p.dummy.Length
	if fixed <= 1 || len(v.Text) <= fixed {
		return nil
	}
	if n := len(strings.TrimRight(v.Text, " ")); n > fixed {
		return fmt.Errorf("it has %d characters, but the routine declares CHARACTER(%d) and would lose the rest; shorten it", n, fixed)
	}
	return nil
}

func (p *param) acceptShape(v *Value, rowMajor bool) error {
	want, n := p.dummy.Extents, count(p.Arg, v)
	size, last := 1, len(want)-1
	for _, extent := range want {
		size *= extent
	}
	// Old code writes 1 for *, as in X(1), A(3,1) and A(1,1).
	if n == 0 || size == 1 {
		return nil
	}
	if len(p.Dims) == len(want) {
		for k, extent := range want[:last] {
			if rowMajor {
				k = last - k
			}
			if extent != 0 && extent != v.Extents[k] {
				return p.wrongShape(v, fmt.Sprintf("read the wrong elements; pass an array whose axis %d has extent %d", k+1, extent))
			}
		}
	}
	if n < size && want[last] != 1 {
		return p.wrongShape(v, fmt.Sprintf("go past its end; pass at least %d elements", size))
	}
	return nil
}

func (p *param) wrongShape(v *Value, outcome string) error {
	var stored, declared []string
	for _, extent := range v.Extents[:len(p.Dims)] {
		stored = append(stored, strconv.Itoa(extent))
	}
	for _, extent := range p.dummy.Extents {
		if extent == 0 {
			declared = append(declared, when(!p.dummy.C, "*"))
		} else {
			declared = append(declared, strconv.Itoa(extent))
		}
	}
	shape := "(" + strings.Join(declared, ",") + ")"
	if p.dummy.C {
		slices.Reverse(declared)
		shape = "[" + strings.Join(declared, "][") + "]"
	}
	return fmt.Errorf("it is stored with shape (%s), but the routine declares %s and would %s", strings.Join(stored, ","), shape, outcome)
}
