package signature

import (
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/debuginfo"
)

// cRoutine returns the calling sequence of a function of C or C++.
func cRoutine(fn *debuginfo.Function) *routine {
	r := &routine{place: fn.Place, variadic: fn.Variadic, oldStyle: !fn.Prototyped, c: fn}
	if fn.Result.Kind != debuginfo.Void {
		result := cParam("", fn.Result)
		r.result = &result
	}
	for _, p := range fn.Params {
		r.params = append(r.params, cParam(p.Name, p.Type))
	}
	return r
}

// cClasses lacks the kinds that stand for any type.
var cClasses = map[debuginfo.Kind]class{
	debuginfo.Integer: integer, debuginfo.Float: float, debuginfo.Complex: complexFloat, debuginfo.Bool: logical, debuginfo.Char: character,
	debuginfo.Pointer: address, debuginfo.Struct: record, debuginfo.Func: procedure, debuginfo.Other: other,
}

func cParam(name string, t *debuginfo.Type) param {
	p := param{name: name, passing: byValue, spelling: t.String(), c: t}
	if t.Kind == debuginfo.Unknown {
		return param{name: name, form: scalarOrArray, spelling: "of any type"}
	}
	if t.Kind == debuginfo.Pointer && !t.IsCommunicator() {
		p.form, p.passing = scalarOrArray, byReference
		isReference := t.Reference
		if t = t.Elem; t.Kind == debuginfo.Array {
			p.extents = slices.Clone(t.Extents)
			slices.Reverse(p.extents)
			if t = t.Elem; !isReference {
				p.extents = append(p.extents, 0) // the axis that became the pointer
			}
		} else if isReference {
			p.form = scalar
		}
	}
	p.class, p.size, p.communicator = cClasses[t.Kind], t.Size, t.IsCommunicator()
	switch {
	case p.class == address && !p.communicator && len(t.Typedefs) == 0 && t.Elem.Kind != debuginfo.Struct && t.Elem.Kind != debuginfo.Void:
		p.spelling = "a pointer to a pointer"
	case p.class == procedure && t.Function.Prototyped:
		p.signature = cRoutine(t.Function)
	case p.class == record && strings.HasPrefix(p.spelling, "CFI_cdesc_t"):
		p.class, p.form, p.rank = anyType, inDescriptor, anyRank
	}
	return p
}
