package signature

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/hpf"
)

const writeWrapper = "an interface cannot express that, so call it through a small routine of your own"

var types = map[hpf.Type]param{
	hpf.Int32:      {class: integer, size: 4, spelling: "INTEGER(4)"},
	hpf.Int64:      {class: integer, size: 8, spelling: "INTEGER(8)"},
	hpf.Real32:     {class: float, size: 4, spelling: "REAL(4)"},
	hpf.Real64:     {class: float, size: 8, spelling: "REAL(8)"},
	hpf.Complex64:  {class: complexFloat, size: 8, spelling: "COMPLEX(4)"},
	hpf.Complex128: {class: complexFloat, size: 16, spelling: "COMPLEX(8)"},
	hpf.Logical:    {class: logical, size: 4, spelling: "LOGICAL(4)"},
	hpf.CBool:      {class: logical, size: 1, spelling: "LOGICAL(c_bool)"},
	hpf.Character:  {class: character, spelling: "CHARACTER(*)"},
	hpf.Byte:       {class: integer, size: 1, spelling: "INTEGER(1)"},
	hpf.Procedure:  {class: procedure, spelling: "a procedure"},
}

// suggestion returns p's type as an interface writes it, or "" if none can.
func (p param) suggestion() string {
	if p.isAddress || p.class == record {
		return p.derivedSuggestion()
	}
	for _, t := range types {
		if t.class == p.class && (t.size == p.size || t.class == character) {
			return t.spelling
		}
	}
	return ""
}

func (p param) remedy() string {
	switch {
	case p.class == procedure:
		return "declare it with a nested INTERFACE block"
	case p.communicator:
		return "declare it INTEGER and SUPPLY it with COMM()"
	case p.suggestion() == "":
		return writeWrapper
	default:
		return "declare it " + p.suggestion()
	}
}

func (c comparison) sameType(t hpf.Type, p param) bool {
	want := types[t]
	if p.class == anyType || p.class == want.class && (p.size == want.size || p.class == character || p.class == procedure) {
		return true
	}
	if c.compiled.fortran {
		return false
	}
	// C has other ways to write some of these types.
	switch want.class {
	case logical:
		return p.size == want.size && (p.class == integer || p.class == character)
	case complexFloat:
		return p.class == record && p.size == want.size || p.class == float && p.passing == byReference && 2*p.size == want.size
	default:
		return false
	}
}

// difference describes both sides of a mismatch. The remedy is "" if there is none.
func (c comparison) difference(arg *hpf.Arg, p param) (declared, compiled, remedy string) {
	if declared, compiled, remedy, settled := c.cDifference(arg, &p); settled {
		return declared, compiled, remedy
	}
	declared = spelling(arg)
	if c.declared.Language == hpf.C && arg.Inquiry() == "COMM" {
		if p.communicator && p.passing == byValue || p.class == anyType {
			return "", "", ""
		}
		return "an MPI_Comm, from COMM(),", p.spelling, "COMM() is for an argument that is an MPI_Comm in C"
	}
	if c.compiled.oldStyle && p.passing == byValue && p.class == float {
		p.size = max(p.size, 8)
	}
	if c.isCForFortran() && p.class == character && p.passing == byReference && arg.Type != hpf.Procedure {
		p.class = anyType // char * is the void * of old C
	}
	if c.compiled.fortran && arg.Type != hpf.Procedure {
		if declared, compiled, remedy := c.attributeDifference(arg, p); remedy != "" {
			return declared, compiled, remedy
		}
	}
	switch {
	case arg.Derived != nil && !c.compiled.fortran:
		return "", "", ""
	case arg.Derived != nil || arg.IsComm && c.compiled.fortran:
		if declared, compiled, remedy = c.derivedDifference(arg, p); remedy != "" || p.isAddress {
			return declared, compiled, remedy
		}
	case arg.Type == hpf.Procedure && p.class == procedure:
		return pointerDifference(arg, p)
	case p.communicator && arg.Inquiry() != "COMM" || !c.sameType(arg.NativeType(), p):
		if want := types[arg.Type]; arg.Dims != nil && want.class == complexFloat && p.class == float && want.size == 2*p.size {
			return declared, p.spelling, p.remedy() + ", or keep it COMPLEX and add !TRINE$ PAIRS " + arg.Name
		}
		return declared, p.spelling, p.remedy()
	case arg.Type == hpf.Procedure:
		return "", "", ""
	case arg.Type == hpf.Character:
		if declared, compiled, remedy = c.lengthDifference(arg, p); remedy != "" {
			return declared, compiled, remedy
		} else if arg.Dims == nil && (p.form != inDescriptor || p.dummy == nil) {
			return c.textDifference(arg, p)
		}
	}
	if declared, compiled, remedy = c.shapeDifference(arg, p); remedy != "" || arg.Dims != nil {
		return declared, compiled, remedy
	}
	return c.passingDifference(arg, p)
}

// textDifference catches a string that the routine would misread, or read beyond.
func (c comparison) textDifference(arg *hpf.Arg, p param) (declared, compiled, remedy string) {
	if !c.compiled.fortran {
		if p.passing == byValue {
			return "a string", p.spelling + ", passed by value,", writeWrapper
		}
		return "", "", ""
	}
	switch {
	case p.class != character:
		return "", "", ""
	case arg.OneCharacter && p.form == scalar && (p.size > 1 || p.size == 0 && c.declared.BindC):
		return "CHARACTER(1)", p.spelling, "declare it CHARACTER(*)"
	case !arg.OneCharacter && p.size == 1 && c.declared.BindC && p.form != inDescriptor:
		return "CHARACTER(*), which BIND(C) passes in a descriptor,", p.spelling, "declare it CHARACTER(1)"
	}
	return "", "", ""
}

func (c comparison) shapeDifference(arg *hpf.Arg, p param) (declared, compiled, remedy string) {
	rank := len(arg.Dims)
	colons := colons(p.rank)
	switch {
	case p.form == inDescriptor && p.rank == anyRank && (rank == 0 || c.shimmed()):
	case rank == 0 && p.form == sequence && !c.shimmed() && p.class == anyType:
	case rank == 0 && (p.form == sequence || p.form == inDescriptor):
		return "a scalar", "an array", "give it a shape, such as " + arg.Name + colons
	case p.form == scalar && mayHoldScalar(arg) && p.passing != byValue:
	case rank > 0 && p.form == scalar && !c.maybeElemental():
		return "an array", "a scalar", "declare it without a shape"
	case p.form == inDescriptor && p.rank != anyRank && p.rank != rank:
		return fmt.Sprintf("of rank %d", rank), fmt.Sprintf("assumed-shape of rank %d", p.rank), "declare it " + arg.Name + colons
	case c.shimmed(), arg.IsDynamic():
	case p.form == inDescriptor && !arg.Descriptor && c.declared.Language != hpf.Fortran:
		return "passed by address", "assumed-shape", "make the routine's kind FORTRAN_LOCAL or FORTRAN_SERIAL"
	case p.form == inDescriptor && !arg.Descriptor:
		return "explicit-shape", "assumed-shape", "declare it " + arg.Name + colons
	case arg.Descriptor && (p.form == sequence || p.form == scalarOrArray && p.class != anyType):
		return "assumed-shape", "explicit-shape or assumed-size", "write its last extent as *, or make the routine's kind F77_LOCAL or F77_SERIAL"
	}
	return "", "", ""
}

func (c comparison) passingDifference(arg *hpf.Arg, p param) (declared, compiled, remedy string) {
	if c.shimmed() || arg.IsDynamic() || p.passing == passingUnknown || arg.ByValue == (p.passing == byValue) {
		return "", "", ""
	}
	declared, compiled = "passed by reference", "by value"
	if arg.ByValue {
		declared, compiled = "passed by value", "by reference"
	}
	if !c.compiled.fortran {
		compiled += ", as " + p.spelling + ","
	}
	switch {
	case c.declared.Language == hpf.C && arg.ByValue:
		remedy = "C gets a pointer to an INOUT or OUT scalar or to an array, so declare it as one of these"
	case c.declared.Language == hpf.C:
		remedy = "declare it INTENT(IN), and not OPTIONAL"
	case arg.ByValue:
		remedy = "remove VALUE"
	case c.declared.Language == hpf.F77:
		remedy = "add VALUE, and make the routine's kind FORTRAN_LOCAL or FORTRAN_SERIAL"
	default:
		remedy = "add VALUE"
	}
	return declared, compiled, remedy
}
