package signature

import (
	"cmp"
	"debug/dwarf"
	"strings"

	"github.com/trine-hpc/trine/internal/native/debuginfo"
)

// typeOf returns e's type without qualifiers, or nil if it is void or cannot be read.
func (d *debugInfo) typeOf(e *dwarf.Entry) *dwarf.Entry {
	for range debuginfo.MaxDepth {
		if e = d.Follow(e, dwarf.AttrType); e == nil {
			break
		}
		switch e.Tag {
		case dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
		default:
			return e
		}
	}
	return nil
}

func isPointer(t *dwarf.Entry) bool {
	return t != nil && (t.Tag == dwarf.TagPointerType || t.Tag == dwarf.TagReferenceType)
}

// encodings maps DW_ATE codes.
var encodings = map[int]class{2: logical, 3: complexFloat, 4: float, 5: integer, 6: character, 7: integer, 8: character}

// element fills in the class and size from a type that is not an array.
func (p *param) element(t *dwarf.Entry) {
	if t == nil {
		return
	}
	p.size = debuginfo.Number(t, dwarf.AttrByteSize)
	switch t.Tag {
	case dwarf.TagBaseType:
		p.class = cmp.Or(encodings[debuginfo.Number(t, dwarf.AttrEncoding)], other)
	case dwarf.TagStringType:
		p.class = character
	case dwarf.TagSubroutineType:
		p.class = procedure
	case dwarf.TagStructType:
		p.class = record
	case dwarf.TagPointerType:
		p.class = address
	}
}

func (d *debugInfo) fortranParam(e *dwarf.Entry) param {
	p := param{name: debuginfo.Text(e, dwarf.AttrName)}
	t := d.typeOf(e)
	if isPointer(t) {
		pointer := t
		t = d.typeOf(t)
		p.pointer = t != nil && pointer.Tag == dwarf.TagPointerType && t.Tag == dwarf.TagBaseType
		if t == nil {
			p.form = scalarOrArray
		}
	}
	if t != nil && t.Tag == dwarf.TagArrayType {
		p.form, p.rank = sequence, len(d.Children(t))
		p.extents = d.Extents(t, 1)
		if debuginfo.Has(t, dwarf.AttrDataLocation) {
			p.form = inDescriptor
		}
		if debuginfo.Has(t, dwarf.AttrRank) || p.rank == maxRank { // as DWARF 4 shows an assumed rank
			p.rank = anyRank
		}
		p.pointer = debuginfo.Has(t, dwarf.AttrAllocated) || debuginfo.Has(t, dwarf.AttrAssociated)
		t = d.typeOf(t)
	}
	p.element(t)
	switch {
	case p.class == record && debuginfo.Text(t, dwarf.AttrName) == "": // the descriptor of x(lo:), as gfortran shows it
		p.class, p.form, p.rank = anyType, inDescriptor, anyRank
	case p.class == address: // TYPE(*) or TYPE(C_PTR)
		p.class = anyType
	case p.class == character && t.Tag == dwarf.TagBaseType && strings.HasPrefix(debuginfo.Text(t, dwarf.AttrName), "integer"):
		p.class = integer
	}
	p.spelling = fortranSpelling(p.class, p.size)
	if p.class == record {
		p.spelling = "TYPE(" + debuginfo.Text(t, dwarf.AttrName) + ")"
	}
	return p
}

// cDescriptor describes a dummy x of a BIND(C) routine that arrives as a
// CFI_cdesc_t. The argument is named _x, and only a local x has its type.
func (d *debugInfo) cDescriptor(name string, locals []*dwarf.Entry) param {
	p := param{name: name, form: inDescriptor, rank: anyRank, spelling: fortranSpelling(anyType, 0)}
	for _, e := range locals {
		if e.Tag == dwarf.TagVariable && debuginfo.Text(e, dwarf.AttrName) == name {
			p = d.fortranParam(e)
		}
	}
	if p.form == sequence {
		p.form = inDescriptor
	}
	return p
}
