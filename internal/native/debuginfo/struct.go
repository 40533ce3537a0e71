package debuginfo

import (
	"debug/dwarf"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// mostAlignment is what malloc gives.
const mostAlignment = 16

// Derived describes a Struct.
func (t *Type) Derived() *fsource.Derived { return t.layout(0).Derived }

// PassesAsMembers reports whether a Struct is passed by value as any struct with its Components would be.
// A packed or aligned one is not, nor a class with its own way of being copied.
func (t *Type) PassesAsMembers() bool {
	l := t.layout(0)
	return !l.Opaque && !l.HasProcedures && !l.irregular
}

// A layout is a struct while its members are added.
type layout struct {
	*fsource.Derived
	end, alignment int // that C's usual rules would give
	irregular      bool
	constructed    bool
}

func (t *Type) layout(depth int) *layout {
	f := t.file
	l := &layout{Derived: &fsource.Derived{TypeName: fsource.TypeName{Name: t.Name}, Size: t.Size, Sealed: true}, alignment: 1}
	if l.irregular = Has(t.entry, dwarf.AttrAlignment); Number(t.entry, dwarf.AttrAlignment) > mostAlignment || depth > MaxDepth {
		l.Size = 0
	}
	if l.Size == 0 || t.entry.Tag == dwarf.TagUnionType {
		l.Opaque = true
		return l
	} else if strings.HasPrefix(t.Name, "std::") {
		l.Opaque, l.HasProcedures = true, true
		return l
	}
	for _, e := range f.Children(t.entry) {
		switch {
		case e.Tag == dwarf.TagInheritance:
			l.Opaque, l.HasProcedures = true, true
		case e.Tag == dwarf.TagSubprogram:
			l.addMethod(t, e)
		case e.Tag != dwarf.TagMember || Has(e, dwarf.AttrDeclaration): // which is static
		case !l.addMember(t, e, depth):
			l.Opaque = true
		}
	}
	l.Opaque = l.Opaque || len(l.Components) == 0
	l.HasProcedures = l.HasProcedures || l.Opaque && l.constructed // zeros would not make one
	l.irregular = l.irregular || roundUp(l.end, l.alignment) != l.Size
	return l
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func (l *layout) addMethod(class *Type, e *dwarf.Entry) {
	const defaultedInClass = 1 // DW_DEFAULTED
	own, _, _ := strings.Cut(Text(class.entry, dwarf.AttrName), "<")
	switch name := Text(e, dwarf.AttrName); {
	case Number(e, dwarf.AttrVirtuality) != 0:
		l.HasProcedures = true
	case Number(e, dwarf.AttrDefaulted) == defaultedInClass:
	case strings.HasPrefix(name, "~"):
		l.HasProcedures = true
	case name == own:
		l.constructed = true
		if params := class.file.signature(e, 0).Params; len(params) > 1 && params[1].Type.Reference && params[1].Type.Elem.Name == class.Name {
			l.HasProcedures = true
		}
	}
}

// addMember reports whether Go can hold the member.
func (l *layout) addMember(parent *Type, e *dwarf.Entry, depth int) bool {
	const public = 1 // DW_ACCESS
	t := parent.file.typeOf(e, 0)
	v := fsource.Variable{Name: Text(e, dwarf.AttrName), Offset: Number(e, dwarf.AttrDataMemberLoc)}
	count := 1
	if t.Kind == Array {
		v.Extents, t = slices.Clone(t.Extents), t.Elem
		for _, extent := range v.Extents {
			count *= extent
		}
		slices.Reverse(v.Extents)
	}
	if count == 0 { // it runs on beyond the struct
		l.Size = 0
		return false
	}
	alignment := max(t.Size, 1)
	scalar, held := t.Scalar()
	switch v.Type = scalar; {
	case t.IsText() && v.Extents != nil:
		v.Type, v.Extents = fsource.Type{Base: "CHARACTER", Kind: "1", Length: strconv.Itoa(v.Extents[0])}, v.Extents[1:]
	case t.Kind == Complex:
		alignment /= 2
	case t.Kind == Struct:
		inner := t.layout(depth + 1)
		v.Type, v.Derived = fsource.Type{Base: "DERIVED", Kind: t.Name}, &inner.TypeName
		alignment, held = inner.alignment, t.Name != "" && !inner.Opaque && !inner.HasProcedures
		l.irregular, l.HasProcedures = l.irregular || inner.irregular, l.HasProcedures || inner.HasProcedures
	}
	l.irregular = l.irregular || v.Offset != roundUp(l.end, alignment) || Has(e, dwarf.AttrAlignment)
	l.end, l.alignment = v.Offset+count*t.Size, max(l.alignment, alignment)

	isPublic := Number(e, dwarf.AttrAccessibility) == public || !Has(e, dwarf.AttrAccessibility) && parent.entry.Tag != dwarf.TagClassType
	_, isPlaced := e.Val(dwarf.AttrDataMemberLoc).(int64)
	if !held || !isPublic || !isPlaced || v.Name == "" || Has(e, dwarf.AttrBitSize) ||
		slices.ContainsFunc(l.Components, func(other fsource.Variable) bool { return strings.EqualFold(other.Name, v.Name) }) {
		return false
	}
	if v.Rank = len(v.Extents); v.Rank > 0 {
		v.Lower = slices.Repeat([]int{1}, v.Rank)
	} else {
		v.Extents = nil
	}
	l.Components = append(l.Components, v)
	return true
}

// Scalar returns the Fortran type of a number or a bool, if an interface has one.
func (t *Type) Scalar() (_ fsource.Type, ok bool) {
	base, kind := "", t.Size
	switch {
	case (t.Kind == Integer || t.Kind == Char) && (kind == 1 || kind == 4 || kind == 8):
		base = "INTEGER"
	case t.Kind == Float && (kind == 4 || kind == 8):
		base = "REAL"
	case t.Kind == Complex && (kind == 8 || kind == 16):
		base, kind = "COMPLEX", kind/2
	case t.Kind == Bool && kind == 1:
		base = "LOGICAL"
	}
	return fsource.Type{Base: base, Kind: strconv.Itoa(kind)}, base != ""
}
