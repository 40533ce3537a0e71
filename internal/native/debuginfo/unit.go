package debuginfo

import (
	"debug/dwarf"
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"
	"sync"
)

// A Language is that of a unit. The zero Language is any other.
type Language int

// The languages.
const (
	Fortran Language = iota + 1
	C
	CXX
)

// languages maps DW_LANG codes.
var languages = map[int]Language{
	0x07: Fortran, 0x08: Fortran, 0x0e: Fortran, 0x22: Fortran, 0x23: Fortran, 0x2d: Fortran,
	0x01: C, 0x02: C, 0x0c: C, 0x1d: C, 0x2c: C, 0x3e: C,
	0x04: CXX, 0x19: CXX, 0x1a: CXX, 0x21: CXX, 0x2a: CXX, 0x2b: CXX, 0x3a: CXX,
}

// A Unit is what one source was compiled to.
type Unit struct {
	*dwarf.Entry
	Language Language

	contents func() *contents
	files    func() []*dwarf.LineFile
}

// contents are the entries of a unit that are not local to a routine.
type contents struct {
	subprograms, types, constants, probes []*dwarf.Entry
	names                                 map[dwarf.Offset]string // with their namespaces and classes
	hasBaseType                           bool
}

func (f *File) readUnits() (units []*Unit) {
	for reader := f.Reader(); ; reader.SkipChildren() {
		e, err := reader.Next()
		if err != nil || e == nil {
			return units
		}
		units = append(units, &Unit{
			Entry: e, Language: languages[Number(e, dwarf.AttrLanguage)],
			contents: sync.OnceValue(func() *contents { return f.readContents(e) }),
			files: sync.OnceValue(func() []*dwarf.LineFile {
				if lines, err := f.LineReader(e); err == nil && lines != nil {
					return lines.Files()
				}
				return nil
			}),
		})
	}
}

func (f *File) readContents(unit *dwarf.Entry) *contents {
	c := &contents{names: map[dwarf.Offset]string{}}
	f.readScope(c, unit, "", 0)
	// A struct with no tag takes the name of the first typedef of it, or else of a pointer to it.
	for _, pointers := range []int{0, 1} {
		for _, e := range c.types {
			if e.Tag != dwarf.TagTypedef {
				continue
			}
			target := f.Follow(e, dwarf.AttrType)
			if pointers == 1 && target != nil && target.Tag == dwarf.TagPointerType {
				target = f.Follow(target, dwarf.AttrType)
			}
			if target != nil && target.Tag == dwarf.TagConstType {
				target = f.Follow(target, dwarf.AttrType)
			}
			if target != nil && isRecord(target) && c.names[target.Offset] == "" {
				c.names[target.Offset] = c.names[e.Offset]
			}
		}
	}
	return c
}

func isRecord(e *dwarf.Entry) bool {
	return e.Tag == dwarf.TagStructType || e.Tag == dwarf.TagClassType || e.Tag == dwarf.TagUnionType
}

func (f *File) readScope(c *contents, scope *dwarf.Entry, prefix string, depth int) {
	if depth > MaxDepth {
		return
	}
	// The standard library is most of a C++ unit, and an interface can use nothing from inside its classes.
	isLibrary := strings.HasPrefix(prefix, "std::") || strings.HasPrefix(prefix, "__gnu")
	for _, e := range f.Children(scope) {
		name := Text(e, dwarf.AttrName)
		if name != "" {
			c.names[e.Offset] = prefix + name
		}
		switch {
		case e.Tag == dwarf.TagBaseType:
			c.hasBaseType = true
		case e.Tag == dwarf.TagModule, e.Tag == dwarf.TagNamespace && name == "":
			f.readScope(c, e, prefix, depth+1)
		case e.Tag == dwarf.TagNamespace:
			f.readScope(c, e, prefix+name+"::", depth+1)
		case isLibrary:
		case e.Tag == dwarf.TagSubprogram && isRecord(scope):
			delete(c.names, e.Offset) // which marks it as a method
		case e.Tag == dwarf.TagSubprogram:
			c.subprograms = append(c.subprograms, e)
		case e.Tag == dwarf.TagTypedef:
			c.types = append(c.types, e)
		case isRecord(e) && name != "":
			c.types = append(c.types, e)
			f.readScope(c, e, prefix+name+"::", depth+1)
		case e.Tag == dwarf.TagEnumerationType && Has(e, dwarf.AttrEnumClass):
			f.readScope(c, e, prefix+name+"::", depth+1)
		case e.Tag == dwarf.TagEnumerationType:
			f.readScope(c, e, prefix, depth+1)
		case name != "" && Has(e, dwarf.AttrConstValue):
			c.constants = append(c.constants, e)
		case strings.HasPrefix(name, ProbePrefix):
			c.probes = append(c.probes, e)
		}
	}
}

// UnitOf returns the unit that holds e.
func (f *File) UnitOf(e *dwarf.Entry) *Unit {
	units := f.units()
	return units[max(sort.Search(len(units), func(i int) bool { return units[i].Offset > e.Offset })-1, 0)]
}

// Subprograms returns the routines outside any other, and those of modules and namespaces.
func (u *Unit) Subprograms() []*dwarf.Entry { return u.contents().subprograms }

// HasTypes is false after -g1, under which every routine seems to take nothing.
func (u *Unit) HasTypes() bool {
	flags := strings.Fields(Text(u.Entry, dwarf.AttrProducer))
	return (slices.Contains(flags, "-g") || slices.Contains(flags, "-g3")) && !slices.Contains(flags, "-g1") || u.contents().hasBaseType
}

func (u *Unit) isC() bool { return u.Language == C || u.Language == CXX }

// name returns e's own with those of its namespaces and classes, or "".
func (f *File) name(e *dwarf.Entry) string { return f.UnitOf(e).contents().names[e.Offset] }

// Place returns where e is declared, or "". It leaves out the directory, which may differ from node to node.
func (f *File) Place(e *dwarf.Entry) string {
	at := func(attr dwarf.Attr) int { // a definition repeats only what differs from its declaration
		if Has(e, attr) {
			return Number(e, attr)
		} else if declaration := f.Declaration(e); Has(declaration, attr) {
			return Number(declaration, attr)
		}
		return -1
	}
	files, i := f.UnitOf(e).files(), at(dwarf.AttrDeclFile)
	if i < 0 || i >= len(files) || files[i] == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d", path.Base(files[i].Name), max(at(dwarf.AttrDeclLine), 0))
}
