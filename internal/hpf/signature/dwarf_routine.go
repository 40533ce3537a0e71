package signature

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"path"
	"slices"
	"strings"
)

// DW_LANG codes.
var (
	fortranLanguages = []int{0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d}
	cLanguages       = []int{0x01, 0x02, 0x0c, 0x1d, 0x2c, 0x04, 0x19, 0x1a, 0x21, 0x2a, 0x2b}
)

// find describes symbol, or returns nil.
func (d *debugInfo) find(symbol string) *routine {
	unit, err := d.Reader().SeekPC(d.address)
	if err != nil {
		return nil
	}
	var source, code *dwarf.Entry
	for _, e := range d.subprograms(unit, 0) {
		origin := d.origin(e)
		name := cmp.Or(text(origin, dwarf.AttrLinkageName), text(origin, attrMIPSLinkageName), text(origin, dwarf.AttrName))
		if name == symbol && has(origin, dwarf.AttrExternal) && !has(origin, dwarf.AttrDeclaration) {
			source = origin
			if d.startsAt(e, d.address) { // and so is not a clone with arguments of its own
				code = e
			}
		}
	}
	if source == nil {
		return nil
	}
	unit = d.unitOf(source) // another one, after link-time optimisation
	r := d.describe(unit, source, code)
	if r != nil {
		r.place = d.place(unit, source)
	}
	return r
}

// attrMIPSLinkageName is the linkage name before DWARF 4.
const attrMIPSLinkageName dwarf.Attr = 0x2007

func (d *debugInfo) subprograms(scope *dwarf.Entry, depth int) (found []*dwarf.Entry) {
	for _, e := range d.children(scope) {
		if e.Tag == dwarf.TagSubprogram {
			found = append(found, e)
		} else if (e.Tag == dwarf.TagModule || e.Tag == dwarf.TagNamespace) && depth < maxDepth {
			found = append(found, d.subprograms(e, depth+1)...)
		}
	}
	return found
}

func (d *debugInfo) startsAt(e *dwarf.Entry, address uint64) bool {
	ranges, _ := d.Ranges(e)
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] == address })
}

// describe returns nil if the debug information does not list the arguments. The
// entry for the machine code may be nil.
func (d *debugInfo) describe(unit, source, code *dwarf.Entry) *routine {
	language := number(unit, dwarf.AttrLanguage)
	r := &routine{fortran: slices.Contains(fortranLanguages, language)}
	if !r.fortran && !slices.Contains(cLanguages, language) || !d.hasTypes(unit) {
		return nil
	}
	r.oldStyle = !r.fortran && !has(source, dwarf.AttrPrototyped) && !strings.Contains(text(unit, dwarf.AttrProducer), "++")
	if has(source, dwarf.AttrType) {
		result := d.param(source, r.fortran)
		r.result = &result
	}
	passings := d.passings(unit, code)
	children := d.children(source)
	for _, e := range children {
		name := text(e, dwarf.AttrName)
		artificial := has(e, dwarf.AttrArtificial)
		switch {
		case e.Tag == dwarf.TagUnspecifiedParameters:
			r.variadic = true
		case e.Tag != dwarf.TagFormalParameter:
		case artificial && name == "":
			return nil
		case artificial && name == "__result":
			r.result = &hiddenResult
		case artificial && (name[0] == '_' || name[0] == '.'):
			// Being artificial is not enough: so are descriptors, and all of an ENTRY's.
			r.hidden++
		case r.fortran && strings.HasPrefix(name, "_"):
			r.params = append(r.params, d.cDescriptor(name[1:], children))
		default:
			p := d.param(e, r.fortran)
			if p.class == procedure && !r.fortran && source.Tag == dwarf.TagSubprogram {
				p.signature = d.pointee(unit, e)
			}
			if r.fortran && p.passing == passingUnknown && p.form == scalar {
				p.passing = passings[e.Offset]
			}
			r.params = append(r.params, p)
		}
	}
	r.mayBeElemental = !slices.ContainsFunc(r.params, func(p param) bool { return p.form != scalar })
	return r
}

// pointee describes the function that a C parameter points to, or returns nil if it has no prototype.
func (d *debugInfo) pointee(unit, parameter *dwarf.Entry) *routine {
	pointer, _ := d.typeOf(parameter)
	if function, _ := d.typeOf(pointer); function != nil && has(function, dwarf.AttrPrototyped) {
		return d.describe(unit, function, nil)
	}
	return nil
}

// hasTypes is false after -g1, under which every routine seems to take nothing.
func (d *debugInfo) hasTypes(unit *dwarf.Entry) bool {
	flags := strings.Fields(text(unit, dwarf.AttrProducer))
	if slices.Contains(flags, "-g") && !slices.Contains(flags, "-g1") {
		return true
	}
	return slices.ContainsFunc(d.children(unit), func(e *dwarf.Entry) bool { return e.Tag == dwarf.TagBaseType })
}

// place leaves out the directory, which may differ from node to node.
func (d *debugInfo) place(unit, e *dwarf.Entry) string {
	lines, err := d.LineReader(unit)
	if err != nil || lines == nil || !has(e, dwarf.AttrDeclFile) {
		return ""
	}
	files, i := lines.Files(), number(e, dwarf.AttrDeclFile)
	if i < 0 || i >= len(files) || files[i] == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d", path.Base(files[i].Name), number(e, dwarf.AttrDeclLine))
}
