package debuginfo

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"encoding/binary"
)

// MaxDepth bounds chains of references, which a damaged file could make circular.
const MaxDepth = 32

// Follow returns the entry that an attribute refers to. It returns nil also for
// one in a supplementary file.
func (f *File) Follow(e *dwarf.Entry, attr dwarf.Attr) *dwarf.Entry {
	offset, ok := e.Val(attr).(dwarf.Offset)
	if !ok {
		return nil
	}
	reader := f.Reader()
	reader.Seek(offset)
	target, _ := reader.Next()
	return target
}

// Origin returns the entry that describes the source of an optimised copy.
func (f *File) Origin(e *dwarf.Entry) *dwarf.Entry {
	for range MaxDepth {
		next := f.Follow(e, dwarf.AttrAbstractOrigin)
		if next == nil {
			break
		}
		e = next
	}
	return e
}

// Declaration returns the entry that declares what e defines, which is e unless that refers to another.
func (f *File) Declaration(e *dwarf.Entry) *dwarf.Entry {
	return cmp.Or(f.Follow(e, dwarf.AttrSpecification), e)
}

// Children returns the entries directly below parent.
func (f *File) Children(parent *dwarf.Entry) (children []*dwarf.Entry) {
	if !parent.Children {
		return nil
	}
	reader := f.Reader()
	reader.Seek(parent.Offset)
	if _, err := reader.Next(); err != nil {
		return nil
	}
	for {
		e, err := reader.Next()
		if err != nil || e == nil || e.Tag == 0 {
			return children
		}
		children = append(children, e)
		reader.SkipChildren()
	}
}

// Extents returns those of an array type as they are written, with 0 for one that is
// not a constant. Each language has its own default lower bound.
func (f *File) Extents(array *dwarf.Entry, defaultLower int64) (extents []int) {
	for _, axis := range f.Children(array) {
		lower, fixedLower := defaultLower, true
		if Has(axis, dwarf.AttrLowerBound) {
			lower, fixedLower = axis.Val(dwarf.AttrLowerBound).(int64)
		}
		extent := Number(axis, dwarf.AttrCount)
		if upper, fixed := axis.Val(dwarf.AttrUpperBound).(int64); fixed && fixedLower {
			extent = int(upper - lower + 1)
		}
		extents = append(extents, max(extent, 0))
	}
	return extents
}

// attrMIPSLinkageName is the linkage name before DWARF 4.
const attrMIPSLinkageName dwarf.Attr = 0x2007

// Symbol returns the name by which the linker knows what e declares.
func Symbol(e *dwarf.Entry) string {
	return cmp.Or(Text(e, dwarf.AttrLinkageName), Text(e, attrMIPSLinkageName), Text(e, dwarf.AttrName))
}

// Text returns a string attribute, or "".
func Text(e *dwarf.Entry, attr dwarf.Attr) string {
	s, _ := e.Val(attr).(string)
	return s
}

// Number returns a constant attribute, or 0.
func Number(e *dwarf.Entry, attr dwarf.Attr) int {
	n, _ := e.Val(attr).(int64)
	return int(n)
}

// Has reports whether e has an attribute.
func Has(e *dwarf.Entry, attr dwarf.Attr) bool { return e.AttrField(attr) != nil }

// A Cursor is what remains of a section that package dwarf does not decode. It yields zeros once that runs out.
type Cursor []byte

// Take reads n bytes.
func (c *Cursor) Take(n uint64) []byte {
	if n > uint64(len(*c)) {
		*c = nil
		return nil
	}
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

// Byte reads one.
func (c *Cursor) Byte() byte { return byte(c.Word(1)) }

// Word reads an unsigned number of up to eight bytes.
func (c *Cursor) Word(size uint64) uint64 {
	var word [8]byte
	copy(word[:], c.Take(size))
	return binary.LittleEndian.Uint64(word[:])
}

// LEB reads an unsigned number of variable length.
func (c *Cursor) LEB() uint64 {
	n, size := binary.Uvarint(*c)
	if size <= 0 {
		*c = nil
		return 0
	}
	*c = (*c)[size:]
	return n
}

func (c *Cursor) text() string {
	text, rest, _ := bytes.Cut(*c, []byte{0})
	*c = rest
	return string(text)
}
