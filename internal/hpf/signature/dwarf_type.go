package signature

import (
	"cmp"
	"debug/dwarf"
	"regexp"
	"strings"

	"github.com/trine-hpc/trine/internal/native/debuginfo"
	"github.com/trine-hpc/trine/internal/native/fsource"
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
		p.pointer = t != nil && pointer.Tag == dwarf.TagPointerType &&
			(t.Tag == dwarf.TagBaseType || t.Tag == dwarf.TagStringType || t.Tag == dwarf.TagStructType && debuginfo.Has(t, dwarf.AttrName))
		if t == nil {
			p.form = scalarOrArray
		}
	}
	container := ""
	if t != nil && strings.HasPrefix(debuginfo.Text(t, dwarf.AttrName), classPrefix) {
		container, t = debuginfo.Text(t, dwarf.AttrName), d.classData(t)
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
	if p.spelling = fortranSpelling(p.class, p.size); p.class == character {
		p.dummy = &fsource.Dummy{Type: fsource.Type{Base: "CHARACTER", Kind: "1"}}
	}
	if container != "" {
		p.pointer = dynamicClass.MatchString(container)
		if p.form == inDescriptor && !p.pointer { // as is every array of a CLASS, whatever its declaration
			p.form = scalarOrArray
		}
	}
	if p.class == record {
		p.nameType(debuginfo.Text(t, dwarf.AttrName), container != "")
	}
	return p
}

// gfortran passes a CLASS in a struct, whose name ends in "a" if it is ALLOCATABLE and in "p" if it is a POINTER.
const classPrefix = "__class_"

var dynamicClass = regexp.MustCompile(`_[\d_]*[ap]$`)

// classData returns the declared type in such a struct, or nil for CLASS(*).
func (d *debugInfo) classData(container *dwarf.Entry) *dwarf.Entry {
	members := d.Children(container)
	if len(members) == 0 {
		return nil
	}
	t := d.typeOf(members[0])
	if isPointer(t) {
		return d.typeOf(t)
	}
	return t
}

// nameType describes a derived type. Debug information has its name, but not its module.
func (p *param) nameType(name string, isClass bool) {
	p.dummy = &fsource.Dummy{Type: fsource.Type{Base: "DERIVED", Kind: name}, Class: isClass}
	if p.spelling = "TYPE(" + name + ")"; isClass {
		p.dummy.Type.Base, p.spelling = "CLASS", "CLASS("+name+")"
	}
	p.derived = &fsource.TypeName{Scope: "its module", Name: name}
}

// cDescriptor describes a dummy x of a BIND(C) routine that arrives as a
// CFI_cdesc_t. The argument is named _x, and only a local x has its type.
func (d *debugInfo) cDescriptor(name string, locals []*dwarf.Entry) param {
	p := param{name: name, form: inDescriptor, rank: anyRank, spelling: fortranSpelling(anyType, 0)}
	for _, e := range locals {
		if e.Tag == dwarf.TagVariable && debuginfo.Text(e, dwarf.AttrName) == name {
			p = d.fortranParam(e)
			p.pointer = p.pointer && p.class != character // the local of any string is one
		}
	}
	if p.form == sequence {
		p.form = inDescriptor
	}
	return p
}
