package abi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// The room that a block gets, where the routine's own declaration says how much it uses.

// hasInterface reports whether the compiler knows r's own interface, from a module.
func hasInterface(r *hpf.Routine) bool { return r.Module != "" && !r.BindC || r.Binding != "" }

// callerSizes reports whether d is a result that an external function writes into its caller's memory.
func callerSizes(r *hpf.Routine, d *hpf.Arg) bool {
	return d.IsResult && r.Language != hpf.C && !hasInterface(r) && r.Each == nil && !r.BindC && !d.IsDynamic() && (d.Dims != nil || d.Type == hpf.Character)
}

var errUnknownSize = errors.New("its size in the source cannot be worked out from the integer arguments; " +
	"put the function in a module, name that on a !TRINE$ MODULE line, and use a FORTRAN kind")

// sizeResult tells the shim the length and the extents of such a result. An extent of -1 is left to the interface.
func (b *block) sizeResult(args []Value) error {
	source, known := b.routine.source, true
	if b.place.length = cmp.Or(b.Length, len(blanks)); source.Length(b.Arg) != nil {
		b.place.length, known = fsource.Extent(*source.Length(b.Arg), passed{b.routine, args})
	}
	axes := source.Axes(b.Arg)
	for k := 0; known && k < len(b.Dims); k++ {
		if b.place.extents[k] = -1; len(axes) == len(b.Dims) {
			b.place.extents[k], known = fsource.Extent(axes[k], passed{b.routine, args})
		}
	}
	if !known {
		return errUnknownSize
	}
	return nil
}

// elementSize returns the bytes that the routine gets for each element.
func (b *block) elementSize(args []Value) (int, error) {
	from := args[b.slot].Block
	size, length := b.codec.nativeSize(from), b.routine.source.Length(b.Arg)
	if length == nil {
		return size, nil
	}
	n, known := fsource.Extent(*length, passed{b.routine, args})
	switch {
	case known:
		if n == 0 && b.Intent != hpf.Out && len(bytes.TrimRight(from.Bytes, " ")) > 0 {
			return 0, errors.New("the routine declares its length as 0 and would lose it; pass a greater length")
		}
		return n, b.acceptsText(from, textCodec{length: n})
	case b.Dims != nil:
		return 0, errors.New("the length of its strings in the source cannot be worked out from the integer arguments; declare them CHARACTER(*) there")
	}
	for _, p := range b.routine.texts { // it is likely to be the length of another string
		if v := &args[p.slot]; p.inBlock && !v.Absent {
			size = max(size, v.Block.Width)
		} else if !v.Absent {
			size = max(size, v.Len)
		}
	}
	return size, nil
}

// checkLengths refuses a string whose length would change within the loop of EACH, since all calls get one copy.
func (r *Routine) checkLengths(source signature.Source) (err error) {
	for _, p := range r.texts {
		if length := source.Length(p.Arg); length != nil {
			length.Upper.Visit(func(variable *fsource.Expr) {
				position, isArgument := variable.Argument()
				if !isArgument {
					return
				}
				if d := r.At(position); d != nil && d.Each != nil && d.Dims == nil {
					err = blame(p.Arg, fmt.Errorf("its length depends on %q, which differs from call to call; "+
						"take that off the EACH line, or declare the string CHARACTER(*) in the source", d.Name))
				}
			})
		}
	}
	return err
}

// acceptsText refuses a string that is longer than a codec has room for.
func (b *block) acceptsText(from *Block, c textCodec) error {
	for i := 0; b.Intent != hpf.Out && i < from.Count(len(b.Dims)); i++ {
		if err := c.accepts(from.Element(i)); err != nil {
			return err
		}
	}
	return nil
}

// checkRoom refuses strings that have come back full, if their length was Trine's choice.
func (b *block) checkRoom(to *Block) error {
	if text, isText := b.codec.(textCodec); !isText || text.length > 0 || b.routine.source.Length(b.Arg) != nil {
		return nil
	}
	for i := range to.Count(len(b.Dims)) {
		if to.Element(i)[to.Width-1] != ' ' {
			return fmt.Errorf("the routine has filled all %d characters, so it may have lost more; declare a length, such as CHARACTER(%d)", to.Width, 4*to.Width)
		}
	}
	return nil
}
