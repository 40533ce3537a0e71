package signature

import (
	"debug/dwarf"
	"debug/elf"
	"slices"

	"github.com/trine-hpc/trine/internal/native/debuginfo"
)

const systemDebugDir = debuginfo.SystemDir

var separateFile = debuginfo.SeparateFile

// debugInfo is one library's DWARF, with the address of the routine in question.
type debugInfo struct {
	*debuginfo.File
	address uint64
}

// definition returns what the first library to define symbol says of it, or else what a header
// among the sources does. It returns nil if neither can be read: the loader reports a bad library.
func definition(symbol string, libraries []string, debugDir string) *routine {
	for _, path := range libraries {
		file := debuginfo.Open(path, debugDir)
		s, defined := file.Symbols[symbol]
		if !defined {
			continue
		}
		// An indirect function's address is that of its resolver.
		if file.Data != nil && elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			if found := (&debugInfo{file, s.Value}).find(symbol); found != nil {
				return found
			}
		}
		break
	}
	for _, path := range libraries {
		for _, declared := range debuginfo.Open(path, debugDir).Declared(func(other string) bool { return other == symbol }) {
			if declared.Prototyped {
				return cRoutine(declared)
			}
		}
	}
	return nil
}

// find describes symbol, or returns nil.
func (d *debugInfo) find(symbol string) *routine {
	start, err := d.Reader().SeekPC(d.address)
	if err != nil {
		return nil
	}
	var source, code *dwarf.Entry
	for _, e := range d.UnitOf(start).Subprograms() {
		origin := d.Origin(e)
		declaration := d.Declaration(origin)
		if debuginfo.Symbol(declaration) == symbol && debuginfo.Has(declaration, dwarf.AttrExternal) && !debuginfo.Has(origin, dwarf.AttrDeclaration) {
			source = origin
			if d.startsAt(e, d.address) { // and so is not a clone with arguments of its own
				code = e
			}
		}
	}
	if source == nil {
		return nil
	}
	switch unit := d.UnitOf(source); { // another one, after link-time optimisation
	case unit.Language == 0 || !unit.HasTypes():
		return nil
	case unit.Language == debuginfo.Fortran:
		return d.fortranRoutine(unit.Entry, source, code)
	}
	return cRoutine(d.Function(source))
}

func (d *debugInfo) startsAt(e *dwarf.Entry, address uint64) bool {
	ranges, _ := d.Ranges(e)
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] == address })
}
