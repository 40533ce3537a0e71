package signature

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/debuginfo"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A routine is the calling sequence of a compiled routine, from the summary of its sources or from its debug information.
type routine struct {
	place    string // "relax.f:3", or ""
	fortran  bool
	params   []param // without the hidden ones
	hidden   int     // string lengths and presence flags
	result   *param  // nil for a subroutine
	made     *param  // the result as its source declares it, where that is hidden
	variadic bool
	// mayBeElemental is exact from sources. Debug information does not record the attribute.
	mayBeElemental bool
	// Callers of an old-style C definition pass float as double.
	oldStyle bool
	c        *debuginfo.Function // nil for Fortran
}

// names returns those of the parameters, or their types where they have none.
func (r *routine) names() (names []string) {
	for _, p := range r.params {
		names = append(names, cmp.Or(p.name, p.spelling))
	}
	return names
}

// A class is a type without its size.
type class int

const (
	anyType class = iota // void *, TYPE(*), or not recorded
	integer
	float
	complexFloat
	logical
	character
	procedure
	record
	address // a pointer's target that is itself a pointer
	other
)

// A form says how an argument's elements are found.
type form int

const (
	scalar        form = iota
	sequence           // explicit shape or assumed size
	inDescriptor       // assumed shape or rank
	scalarOrArray      // a C pointer
)

type passing int

const (
	passingUnknown passing = iota
	byValue
	byReference
)

const anyRank, maxRank = -1, 15

// A param is an argument or the result of a compiled routine.
type param struct {
	name     string
	class    class
	size     int // in bytes; of a string, its fixed length or 0
	form     form
	rank     int
	extents  []int // the fastest in memory first, with 0 for one that is not a constant
	passing  passing
	spelling string // the type, in the routine's language
	// pointer is set for Fortran's POINTER and ALLOCATABLE.
	pointer bool
	// These are known only from sources.
	dummy                     *fsource.Dummy
	attribute                 string // "POINTER", "ALLOCATABLE" or ""
	derived                   *fsource.TypeName
	isAddress, addressByValue bool // TYPE(C_PTR)
	// communicator is set for C's MPI_Comm, which may be a pointer or an int.
	communicator bool
	signature    *routine        // of a C function pointer
	c            *debuginfo.Type // nil for Fortran
}

func fortranSpelling(c class, size int) string {
	switch c {
	case integer:
		return fmt.Sprintf("INTEGER(%d)", size)
	case float:
		return fmt.Sprintf("REAL(%d)", size)
	case complexFloat:
		return fmt.Sprintf("COMPLEX(%d)", size/2)
	case logical:
		return fmt.Sprintf("LOGICAL(%d)", size)
	case character:
		if size == 0 {
			return "CHARACTER(*)"
		}
		return fmt.Sprintf("CHARACTER(%d)", size)
	case procedure:
		return "a procedure"
	case anyType:
		return "of any type"
	default:
		return "of another type"
	}
}

// compiled returns the calling sequence. Only where the summary lacks it does it
// read the debug information of the libraries. It returns nil if that lacks it too.
func (s Source) compiled(r *hpf.Routine, libraries []string, debugDir string) *routine {
	source := s.routine
	if s.c != nil && s.c.compiled != nil {
		return s.c.compiled
	} else if source == nil || !source.Typed {
		return definition(cmp.Or(s.symbol, symbol(r)), libraries, debugDir)
	}
	found := &routine{place: source.Place, fortran: true, mayBeElemental: source.Elemental}
	for _, d := range source.Dummies {
		found.params = append(found.params, paramOf(d))
		if !source.BindC && (d.Type.Base == "CHARACTER" || d.ByValue && d.Optional) {
			found.hidden++
		}
	}
	if d := source.Result; d != nil {
		result, made := paramOf(*d), paramOf(*d)
		found.made = &made
		if d.Rank != 0 || result.class == character && !source.BindC {
			result = hiddenResult
		}
		found.result, result.passing = &result, passingUnknown
	}
	return found
}

// hiddenResult is one that the caller must pass the memory for.
var hiddenResult = param{class: other, spelling: "an array or a string"}

// classes has those of the dump's types. TYPE(*) is absent.
var classes = map[string]class{
	"INTEGER": integer, "REAL": float, "COMPLEX": complexFloat, "LOGICAL": logical, "CHARACTER": character, "DERIVED": record, "CLASS": record,
}

func paramOf(d fsource.Dummy) param {
	p := param{name: d.Name, class: classes[d.Type.Base], rank: d.Rank, pointer: d.Pointer || d.Allocatable, dummy: &d, derived: d.Derived}
	p.attribute, p.isAddress, p.addressByValue = attributeOf(d.Allocatable, d.Pointer), d.Type.Kind == "c_ptr", d.ByValue
	isAddress := d.Type.Kind == "c_ptr" || d.Type.Kind == "c_funptr"
	if d.Procedure || d.ByValue && d.Type.Kind == "c_funptr" {
		p.class = procedure
	} else if isAddress {
		p.class, p.size = anyType, 8
	}
	kind, _ := strconv.Atoi(d.Type.Kind) // that of a derived type is its name
	switch p.class {
	case integer, float, logical:
		p.size = kind
	case complexFloat:
		p.size = 2 * kind
	case character:
		length, _ := strconv.Atoi(d.Type.Length) // 0 unless it is fixed
		p.size = kind * length
	}
	if p.spelling = fortranSpelling(p.class, p.size); p.class == record {
		p.spelling = spell(d.Type)
	} else if p.isAddress {
		p.spelling = "TYPE(C_PTR)"
	}
	if d.Type.Kind == "*" && d.Class {
		p.class = anyType
	}
	switch {
	case d.AssumedShape || d.Rank == anyRank || d.Rank > 0 && p.pointer:
		p.form = inDescriptor
	case d.Rank > 0:
		p.form = sequence
	case isAddress && d.ByValue: // as C's void *
		p.form, p.passing = scalarOrArray, byReference
	case p.class == anyType:
		p.form = scalarOrArray
	case d.ByValue:
		p.passing = byValue
	default:
		p.passing = byReference
	}
	return p
}
