package signature

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"strings"
)

func (d *debugInfo) param(e *dwarf.Entry, fortran bool) param {
	p := param{name: text(e, dwarf.AttrName)}
	if fortran {
		d.fortranType(&p, e)
	} else {
		d.cType(&p, e)
	}
	return p
}

// typeOf returns e's type without qualifiers and typedefs, and the names of the
// typedefs. The type is nil if it is void or cannot be read.
func (d *debugInfo) typeOf(e *dwarf.Entry) (t *dwarf.Entry, names []string) {
	for range maxDepth {
		if e = d.follow(e, dwarf.AttrType); e == nil {
			break
		}
		switch e.Tag {
		case dwarf.TagTypedef:
			names = append(names, text(e, dwarf.AttrName))
		case dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
		default:
			return e, names
		}
	}
	return nil, names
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
	p.size = number(t, dwarf.AttrByteSize)
	switch t.Tag {
	case dwarf.TagBaseType:
		p.class = cmp.Or(encodings[number(t, dwarf.AttrEncoding)], other)
	case dwarf.TagEnumerationType:
		p.class = integer
	case dwarf.TagStringType:
		p.class = character
	case dwarf.TagSubroutineType:
		p.class = procedure
	case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
		p.class = record
	case dwarf.TagPointerType:
		p.class = address
	}
}

func (d *debugInfo) fortranType(p *param, e *dwarf.Entry) {
	t, _ := d.typeOf(e)
	if isPointer(t) {
		pointer := t
		t, _ = d.typeOf(t)
		p.pointer = t != nil && pointer.Tag == dwarf.TagPointerType && t.Tag == dwarf.TagBaseType
		if t == nil {
			p.form = scalarOrArray
		}
	}
	if t != nil && t.Tag == dwarf.TagArrayType {
		p.form, p.rank = sequence, len(d.children(t))
		p.extents = d.extents(t, 1)
		if has(t, dwarf.AttrDataLocation) {
			p.form = inDescriptor
		}
		if has(t, dwarf.AttrRank) || p.rank == maxRank { // as DWARF 4 shows an assumed rank
			p.rank = anyRank
		}
		p.pointer = has(t, dwarf.AttrAllocated) || has(t, dwarf.AttrAssociated)
		t, _ = d.typeOf(t)
	}
	p.element(t)
	switch {
	case p.class == record && text(t, dwarf.AttrName) == "": // the descriptor of x(lo:), as gfortran shows it
		p.class, p.form, p.rank = anyType, inDescriptor, anyRank
	case p.class == address: // TYPE(*) or TYPE(C_PTR)
		p.class = anyType
	case p.class == character && t.Tag == dwarf.TagBaseType && strings.HasPrefix(text(t, dwarf.AttrName), "integer"):
		p.class = integer
	}
	p.spelling = fortranSpelling(p.class, p.size)
	if p.class == record {
		p.spelling = "TYPE(" + text(t, dwarf.AttrName) + ")"
	}
}

// extents returns those of an array type as they are written, with 0 for one that is
// not a constant. Each language has its own default lower bound.
func (d *debugInfo) extents(array *dwarf.Entry, defaultLower int64) (extents []int) {
	for _, axis := range d.children(array) {
		lower, fixedLower := defaultLower, true
		if has(axis, dwarf.AttrLowerBound) {
			lower, fixedLower = axis.Val(dwarf.AttrLowerBound).(int64)
		}
		extent := number(axis, dwarf.AttrCount)
		if upper, fixed := axis.Val(dwarf.AttrUpperBound).(int64); fixed && fixedLower {
			extent = int(upper - lower + 1)
		}
		extents = append(extents, max(extent, 0))
	}
	return extents
}

// cDescriptor describes a dummy x of a BIND(C) routine that arrives as a
// CFI_cdesc_t. The argument is named _x, and only a local x has its type.
func (d *debugInfo) cDescriptor(name string, locals []*dwarf.Entry) param {
	p := param{name: name, form: inDescriptor, rank: anyRank, spelling: fortranSpelling(anyType, 0)}
	for _, e := range locals {
		if e.Tag == dwarf.TagVariable && text(e, dwarf.AttrName) == name {
			p = d.param(e, true)
		}
	}
	if p.form == sequence {
		p.form = inDescriptor
	}
	return p
}

func (d *debugInfo) cType(p *param, e *dwarf.Entry) {
	t, names := d.typeOf(e)
	if t == nil {
		p.form, p.spelling = scalarOrArray, "of any type"
		return
	}
	p.passing = byValue
	suffix := ""
	if isPointer(t) && !isCommunicator(names) {
		p.form, p.passing, suffix = scalarOrArray, byReference, " *"
		t, names = d.typeOf(t)
		for depth := 0; t != nil && t.Tag == dwarf.TagArrayType && depth < maxDepth; depth++ {
			p.extents = append(p.extents, d.extents(t, 0)...)
			t, names = d.typeOf(t)
		}
		if p.extents != nil {
			slices.Reverse(p.extents)
			p.extents = append(p.extents, 0) // the axis that became the pointer
		}
	}
	p.element(t)
	p.communicator = isCommunicator(names)
	switch {
	case p.class == procedure:
		p.spelling = "a pointer to a function"
	case len(names) > 0:
		p.spelling = names[0] + suffix
	case t == nil:
		p.spelling = "void" + suffix
	case p.class == address:
		p.spelling = "a pointer to a pointer"
	case p.class == record:
		p.spelling = strings.TrimSpace("struct "+text(t, dwarf.AttrName)) + suffix
	default:
		p.spelling = cmp.Or(text(t, dwarf.AttrName), "enum") + suffix
	}
	if p.class == record && strings.HasPrefix(p.spelling, "CFI_cdesc_t") {
		p.class, p.form, p.rank = anyType, inDescriptor, anyRank
	}
}

func isCommunicator(typedefs []string) bool { return slices.Contains(typedefs, "MPI_Comm") }
