package signature

import (
	"debug/dwarf"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/debuginfo"
)

// fortranRoutine returns nil if the debug information does not list the arguments. The
// entry for the machine code may be nil.
func (d *debugInfo) fortranRoutine(unit, source, code *dwarf.Entry) *routine {
	r := &routine{fortran: true, place: d.Place(source)}
	if debuginfo.Has(source, dwarf.AttrType) {
		result := d.fortranParam(source)
		r.result, r.made = &result, &result
	}
	passings := d.passings(unit, code)
	children := d.Children(source)
	for _, e := range children {
		name := debuginfo.Text(e, dwarf.AttrName)
		artificial := debuginfo.Has(e, dwarf.AttrArtificial)
		switch {
		case e.Tag == dwarf.TagUnspecifiedParameters:
			r.variadic = true
		case e.Tag != dwarf.TagFormalParameter:
		case artificial && name == "":
			return nil
		case artificial && name == "__result":
			made := d.fortranParam(e)
			r.result, r.made = &hiddenResult, &made
		case artificial && (name[0] == '_' || name[0] == '.'):
			// Being artificial is not enough: so are descriptors, and all of an ENTRY's.
			r.hidden++
		case strings.HasPrefix(name, "_"):
			r.params = append(r.params, d.cDescriptor(name[1:], children))
		default:
			p := d.fortranParam(e)
			if p.passing == passingUnknown && p.form == scalar {
				p.passing = passings[e.Offset]
			}
			r.params = append(r.params, p)
		}
	}
	r.mayBeElemental = (r.made == nil || r.made.rank == 0) && !slices.ContainsFunc(r.params, func(p param) bool { return p.form != scalar })
	return r
}
