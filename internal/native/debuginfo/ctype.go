package debuginfo

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"slices"
	"strings"
)

// A Kind is a C type without its size.
type Kind int

// The kinds.
const (
	Unknown Kind = iota // it cannot be read
	Void
	Integer // or an enum
	Float
	Complex // or std::complex
	Bool
	Char // of any sign
	Pointer
	Array
	Struct // or a class or a union
	Func
	Other
)

// A Type is a type of C or C++.
type Type struct {
	Kind     Kind
	Size     int      // 0 for a struct that is only declared
	Name     string   // of a base type, an enum or a struct; a struct with no tag has that of its typedef
	Typedefs []string // the outermost first
	Const    bool
	// Reference is set for a Pointer that is written with &.
	Reference bool
	Elem      *Type     // of a Pointer or an Array
	Extents   []int     // of an Array as they are written, with 0 for one that is not a constant
	Function  *Function // of a Func

	file  *File
	entry *dwarf.Entry
}

// encodings maps DW_ATE codes.
var encodings = map[int]Kind{2: Bool, 3: Complex, 4: Float, 5: Integer, 6: Char, 7: Integer, 8: Char, 0x10: Integer}

// typeOf returns the type of e.
func (f *File) typeOf(e *dwarf.Entry, depth int) *Type {
	t := &Type{file: f}
	for ; depth < MaxDepth; depth++ {
		if !Has(e, dwarf.AttrType) {
			t.Kind, t.Name = Void, "void"
			break
		} else if e = f.Follow(e, dwarf.AttrType); e == nil {
			break
		}
		switch e.Tag {
		case dwarf.TagTypedef:
			t.Typedefs = append(t.Typedefs, Text(e, dwarf.AttrName))
		case dwarf.TagConstType:
			t.Const = true
		case dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
		default:
			t.read(e, depth+1)
			return t
		}
	}
	return t
}

// read fills in a type that is not another name for one.
func (t *Type) read(e *dwarf.Entry, depth int) {
	f := t.file
	t.entry, t.Size, t.Name = e, Number(e, dwarf.AttrByteSize), Text(e, dwarf.AttrName)
	switch e.Tag {
	case dwarf.TagBaseType:
		t.Kind = cmp.Or(encodings[Number(e, dwarf.AttrEncoding)], Other)
	case dwarf.TagEnumerationType:
		t.Kind, t.Name = Integer, strings.TrimSpace("enum "+t.Name)
	case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		t.Kind, t.Size, t.Reference, t.Elem = Pointer, 8, e.Tag != dwarf.TagPointerType, f.typeOf(e, depth)
	case dwarf.TagArrayType:
		t.Kind, t.Extents, t.Elem = Array, f.Extents(e, 0), f.typeOf(e, depth)
		t.Const = t.Const || t.Elem.Const
		if t.Elem.Kind == Array {
			t.Extents, t.Elem = append(t.Extents, t.Elem.Extents...), t.Elem.Elem
		}
		if Has(e, attrGNUVector) { // which goes in registers
			t.Kind, t.Name = Other, "a vector"
		}
	case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
		t.Kind, t.Name = Struct, cmp.Or(f.name(e), t.Name)
		if size := complexSizes[t.Name]; size > 0 {
			t.Kind, t.Size = Complex, size
		}
	case dwarf.TagSubroutineType:
		t.Kind, t.Function = Func, f.signature(e, depth+MaxDepth/4) // whose arguments each branch again
	default:
		t.Kind = Other
	}
}

const attrGNUVector dwarf.Attr = 0x2107

var complexSizes = map[string]int{"std::complex<float>": 8, "std::complex<double>": 16}

// IsCommunicator reports whether the type is MPI_Comm, which may be a pointer or an int.
func (t *Type) IsCommunicator() bool { return slices.Contains(t.Typedefs, "MPI_Comm") }

// IsText reports whether the type is plain char, which is for strings and not for numbers.
func (t *Type) IsText() bool { return t.Kind == Char && t.Name == "char" }

// IsPair reports whether the type is a struct that holds a complex number: two reals of one size and nothing else.
func (t *Type) IsPair() bool {
	if t.Kind != Struct {
		return false
	}
	d, reals := t.Derived(), 0
	for _, member := range d.Components {
		count := 1
		for _, extent := range member.Extents {
			count *= extent
		}
		if member.Type.Base == "COMPLEX" {
			count *= 2
		} else if member.Type.Base != "REAL" {
			return false
		}
		if reals += count; member.Type.Kind != fmt.Sprint(t.Size/2) {
			return false
		}
	}
	return reals == 2 && !d.Opaque && !d.HasProcedures
}

// String returns the type much as a declaration would have it.
func (t *Type) String() string {
	switch {
	case len(t.Typedefs) > 0:
		return t.Typedefs[0]
	case t.Kind == Pointer && t.Elem.Kind == Func:
		return "a pointer to a function"
	case t.Kind == Pointer && t.Reference:
		return t.Elem.String() + " &"
	case t.Kind == Pointer && strings.HasSuffix(t.Elem.String(), "*"):
		return t.Elem.String() + "*"
	case t.Kind == Pointer:
		return t.Elem.String() + " *"
	case t.Kind == Array:
		return t.Elem.String()
	case t.Kind == Struct && t.entry.Tag == dwarf.TagUnionType:
		return strings.TrimSpace("union " + t.Name)
	case t.Kind == Struct && t.file.UnitOf(t.entry).Language != CXX:
		return strings.TrimSpace("struct " + t.Name)
	}
	return cmp.Or(t.Name, "of an unknown type")
}

// Spelled returns the name by which an interface can refer to a Struct: its own, unless only a typedef starts with a letter.
func (t *Type) Spelled() string {
	if strings.HasPrefix(t.Name, "_") && len(t.Typedefs) > 0 {
		return t.Typedefs[0]
	}
	return t.Name
}

// Enumerators returns those of an enum, each as "name = value".
func (t *Type) Enumerators() (list []string) {
	if t.entry != nil && t.entry.Tag == dwarf.TagEnumerationType {
		for _, e := range t.file.Children(t.entry) {
			list = append(list, fmt.Sprint(Text(e, dwarf.AttrName), " = ", Number(e, dwarf.AttrConstValue)))
		}
	}
	return list
}
