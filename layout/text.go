package layout

import (
	"fmt"
	"strconv"

	"github.com/trine-hpc/trine/internal/human"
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

// String returns the text that [Parse] reads.
func (m Mapping) String() string {
	text := "REPLICATED"
	switch m.kind {
	case serial:
		text = "SERIAL"
	case distributed:
		text = list(m.formats, Format.String)
	}
	if len(m.grid) > 0 {
		text += " ONTO " + list(m.grid, strconv.Itoa)
	}
	if m.ranks != nil {
		text += " ON " + list(m.ranks, strconv.Itoa)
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
