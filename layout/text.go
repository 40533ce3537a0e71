package layout

import (
	"fmt"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/human"
)

// String returns the format as HPF writes it.
func (f Format) String() string {
	switch {
	case f.kind == block:
		return "BLOCK"
	case f.kind == sizedBlock:
		return "BLOCK(" + strconv.Itoa(f.size) + ")"
	case f.kind == cyclic && f.size == 1:
		return "CYCLIC"
	case f.kind == cyclic:
		return "CYCLIC(" + strconv.Itoa(f.size) + ")"
	case f.kind == genBlock:
		return "GEN_BLOCK" + list(f.sizes, strconv.Itoa)
	case f.kind == indirect:
		return "INDIRECT" + list(f.sizes, strconv.Itoa)
	}
	return "*"
}

// String returns "column-major" or "row-major".
func (o Order) String() string {
	if o == RowMajor {
		return "row-major"
	}
	return "column-major"
}

// String returns the widths as HPF writes them: "1", or "1:2".
func (s Shadow) String() string {
	if s.Low == s.High {
		return strconv.Itoa(s.Low)
	}
	return fmt.Sprintf("%d:%d", s.Low, s.High)
}

// String returns the subscript as "2*I0+1", as "3", or as a range of copies such as "0:20:1".
func (s Subscript) String() string {
	if s.Axis < 0 && s.Count == 1 {
		return strconv.Itoa(s.Offset)
	} else if s.Axis < 0 {
		return fmt.Sprintf("%d:%d:%d", s.Offset, s.Offset+s.Count*s.Stride, s.Stride)
	}
	text := "I" + strconv.Itoa(s.Axis)
	if s.Stride != 1 {
		text = strconv.Itoa(s.Stride) + "*" + text
	}
	if s.Offset != 0 {
		text += fmt.Sprintf("%+d", s.Offset)
	}
	return text
}

// String returns the text that [Parse] reads.
func (m Mapping) String() string {
	text := "REPLICATED"
	switch m.kind {
	case serial:
		text = "SERIAL"
	case inherited:
		text = "INHERIT"
	case distributed:
		text = list(m.formats, Format.String)
	}
	if len(m.grid) > 0 {
		text += " ONTO " + list(m.grid, strconv.Itoa)
	}
	if m.ranks != nil {
		text += " ON " + list(m.ranks, strconv.Itoa)
	}
	if m.align != nil {
		text += " TEMPLATE " + list(m.align.shape, strconv.Itoa) + " ALIGN " + list(m.align.subscripts, Subscript.String)
	}
	if len(m.shadows) > 0 {
		text += " SHADOW " + list(m.shadows, Shadow.String)
	}
	if len(m.periodic) > 0 {
		text += " PERIODIC " + list(m.periodic, strconv.Itoa)
	}
	if m.order == RowMajor {
		text += " ROW_MAJOR"
	}
	return text
}

func list[T any](items []T, text func(T) string) string {
	return "(" + human.Join(items, text, ",") + ")"
}
