package bindgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

// loadRecord returns the statements that fill a struct from a callback's argument.
func (t *trampoline) loadRecord(d *hpf.Arg, value string) string {
	return fmt.Sprintf("{\np := c.Record(%d, true)\n%s}", t.position(d), components(d.Derived, value, "0", 0, func(f *hpf.Field, value, offset string) string {
		switch {
		case f.Type == hpf.Character:
			return fmt.Sprintf("%s = p.Text(%s, %d)", value, offset, f.Length)
		case f.Type == hpf.Logical:
			return fmt.Sprintf("%s = *%s.Component[int32](p, %s) != 0", value, t.bound, offset)
		case f.Type == hpf.Int32 && f.Dims == nil:
			return fmt.Sprintf("%s = int(*%s.Component[int32](p, %s))", value, t.bound, offset)
		}
		return fmt.Sprintf("%s = *%s.Component[%s](p, %s)", value, t.bound, elementType(&f.Arg), offset)
	}))
}

// storeRecord is the reverse of loadRecord.
func (t *trampoline) storeRecord(d *hpf.Arg, value string) string {
	return fmt.Sprintf("{\np := c.Record(%d, false)\n%sp.Store()\n}", t.position(d), components(d.Derived, value, "0", 0, func(f *hpf.Field, value, offset string) string {
		switch {
		case f.Type == hpf.Character:
			return fmt.Sprintf("p.SetText(%s, %d, %s)", offset, f.Length, value)
		case f.Type == hpf.Logical:
			return fmt.Sprintf("p.SetLogical(%s, %s)", offset, value)
		case f.Type == hpf.Int32 && f.Dims == nil:
			return fmt.Sprintf("p.SetInt(%s, %s)", offset, value)
		}
		return fmt.Sprintf("*%s.Component[%s](p, %s) = %s", t.bound, elementType(&f.Arg), offset, value)
	}))
}

// components returns a statement for each number and string of a packed record, in loops over its arrays. Depth counts the loops around it.
func components(d *hpf.Derived, value, start string, depth int, statement func(f *hpf.Field, value, offset string) string) string {
	var text strings.Builder
	names, bytes := newScope(), 0
	for _, f := range d.Fields {
		offset, stride := strings.TrimPrefix(fmt.Sprint(start, " + ", bytes), "0 + "), abi.PackedWidth(&f.Arg)
		var subscripts []string
		for k, extent := range f.Declared.Extents {
			fmt.Fprintf(&text, "for i%d := range %d {\n", depth+k, extent)
			subscripts, offset = append(subscripts, fmt.Sprintf("[i%d]", depth+k)), fmt.Sprintf("%s + %d*i%d", offset, stride, depth+k)
			stride *= extent
		}
		if d.InC() {
			slices.Reverse(subscripts)
		}
		element := value + "." + names.numbered(exported(f.Name)) + strings.Join(subscripts, "")
		if f.Derived != nil {
			text.WriteString(components(f.Derived, element, offset, depth+len(subscripts), statement))
		} else {
			text.WriteString(statement(f, element, offset) + "\n")
		}
		text.WriteString(strings.Repeat("}\n", len(subscripts)))
		bytes += stride
	}
	return text.String()
}
