// Package hpf reads interface files, and evaluates their expressions and mappings
// for a call. It is pure Go, and nothing in it is collective.
package hpf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/layout"
)

// A Pos is a place in an interface file. Lines and columns count from 1.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// An Error is a mistake at a place. Its message ends with a remedy.
type Error struct {
	Pos     Pos
	Message string
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Message }

// A File is a parsed interface file, with every rule checked that needs no call.
type File struct {
	Name     string
	Routines []*Routine
	Types    []*Derived      // all that it uses, each after its parent
	Data     []*Datum        // of its MODULE and COMMON blocks, and then the components of its objects
	Names    fsource.Answers // what the catalog said
}

// A Language is a calling convention.
type Language int

// The languages.
const (
	F77 Language = iota + 1
	Fortran
	C
)

// A Routine is one interface body, or the nested body of a callback.
type Routine struct {
	Name     string // as written
	Pos      Pos
	Language Language // of a callback: its host's
	Serial   bool
	BindC    bool
	// External is the name in the native code. It is the exact symbol for C and
	// BIND(C), and otherwise the Fortran name in lower case.
	External string
	Module   string // in lower case, or ""
	Args     []*Arg
	Result   *Arg // nil for a subroutine; its intent is Out
	// Positional is set for a routine that Go code describes, with no interface file. It
	// has no Pos, and the names of its arguments, if any, need not be the routine's.
	Positional bool
	Program    bool // it is a main program
	Elemental  bool
	Each       *Each // if it is called once for each column or element
	// Binding is the name by which it is called as a method of its argument Passed, or "".
	Binding string
	Passed  *Arg
	// Bindings are those of the type BoundIn that a method may stand for: several, for a generic name.
	Bindings []fsource.Binding
	BoundIn  *Derived
	asCallback
}

// A Type is a type with its kind.
type Type int

// The types.
const (
	Int32 Type = iota + 1
	Int64
	Real32
	Real64
	Complex64
	Complex128
	Logical // four bytes
	CBool   // one byte
	Character
	Procedure
	Byte   // INTEGER(1), which is Go's uint8
	Record // a plain derived type or struct, which Go holds by value
	Object // any other, of which each rank has an instance
)

// An Intent is Fortran's INTENT. A procedure argument has In.
type Intent int

// The intents.
const (
	In Intent = iota + 1
	Out
	InOut
)

// A Role says where an argument comes from.
type Role int

// The roles. The caller sees Given and Private arguments only.
const (
	Given Role = iota
	Supplied
	Scratch
	Private
	Status
	Message
)

// An Arg is a dummy argument, or a function's result.
type Arg struct {
	Name     string // as written in the argument list
	Pos      Pos    // of its declaration
	Index    int    // in Args; for a result, len(Args)
	Type     Type
	Intent   Intent
	Role     Role
	Dims     []Dim // nil for a scalar
	Optional bool
	// ByValue is set by VALUE, and for a scalar input to C that is a number or a logical.
	ByValue bool
	// Descriptor is set for an array that arrives as assumed-shape: its language is
	// Fortran and all its extents are ":".
	Descriptor bool
	Contiguous bool
	// RowMajor says that an array's last axis is the fastest in memory, as in C.
	RowMajor bool
	// OneCharacter is set for a CHARACTER that is declared with length 1, not "*".
	OneCharacter bool
	Length       int      // of a CHARACTER, or 0 for "*" and ":"
	Derived      *Derived // if the type is Record or Object
	Class        bool     // it is declared with CLASS
	Allocatable  bool
	Pointer      bool
	// IsComm is set for TYPE(MPI_Comm), whose type is that of the INTEGER handle in it.
	IsComm     bool
	IsResult   bool
	Frees      bool       // the routine destroys this object
	Creates    bool       // the caller owns what this pointer comes to
	LastDim    Dim        // of a list that the caller passes, as declared. In Dims it is open, since the slice gives it
	Status     *Condition // if it is on a STATUS line. Its role is Status unless it is also an input
	Supply     Expr       // if the role is Supplied
	Reduce     string     // "SUM", "MAX", "MIN", "AND", "OR" or ""
	Accumulate bool       // what the routine writes is added to the caller's array; the intent is InOut
	Callback   *Routine   // if the type is Procedure; it may be nil if that is Supplied
	Particles  *Particles // if the caller passes a list of them
	Each       *Cut       // if each call gets its own piece of it

	placement placement // what the mapping lines say
}

// A Dim is the bounds of one axis. Upper is nil for ":" and "*", which take any
// extent; Lower is nil for 1.
type Dim struct{ Lower, Upper Expr }

// An Expr is a checked expression.
type Expr interface {
	Pos() Pos
	// String returns the expression as Fortran source.
	String() string
}

// An Inquiry is an Expr that asks about an array or the team. GLOBAL_INDICES,
// DESCRIPTOR, HANDLE and COMM only ever stand alone, as a whole Supply.
type Inquiry struct {
	At    Pos
	Name  string // in upper case, such as "LOCAL_SIZE"
	Array *Arg   // nil for COMM, RANK and NRANKS
	Axis  int    // from 0, or -1 if none is given
}

// A Value is the result of an expression. Type says which field holds it: Int for
// both integers, Complex for all reals and complexes, Bool or Text.
type Value struct {
	Type    Type
	Int     int
	Complex complex128
	Bool    bool
	Text    string
}

// An Env answers an expression's questions in one call on one rank.
type Env interface {
	// Scalar returns a Given or Supplied scalar's value.
	Scalar(*Arg) (Value, error)
	// Inquire answers SIZE, LOCAL_SIZE, STORED_SIZE, LOCAL_LBOUND, LOCAL_UBOUND, RANK
	// and NRANKS.
	Inquire(*Inquiry) (int, error)
}

// A MappingEnv also answers the questions that only a mapping asks.
type MappingEnv interface {
	Env
	// Integers returns a Given INTEGER array that GEN_BLOCK or INDIRECT names.
	Integers(*Arg) ([]int, error)
	// Layout returns the layout that the caller's array has, for INHERIT.
	Layout(*Arg) (*layout.Layout, error)
}

func spell[T ~int](v T, names ...string) string {
	if v < 1 || int(v) > len(names) {
		return fmt.Sprintf("%T(%d)", v, int(v))
	}
	return names[v-1]
}

// String returns the type as Fortran declares it.
func (t Type) String() string {
	return spell(t, "INTEGER", "INTEGER(8)", "REAL", "REAL(8)", "COMPLEX", "COMPLEX(8)", "LOGICAL", "LOGICAL(1)", "CHARACTER(*)", "PROCEDURE", "INTEGER(1)", "TYPE", "TYPE")
}

// String returns "IN", "OUT" or "INOUT".
func (i Intent) String() string { return spell(i, "IN", "OUT", "INOUT") }

// String returns "F77", "FORTRAN" or "C".
func (l Language) String() string { return spell(l, "F77", "FORTRAN", "C") }

// directive returns the word that gives an argument a role other than Given.
func (r Role) directive() string {
	return spell(r, "SUPPLY", "SCRATCH", "PRIVATE", "STATUS", "MESSAGE")
}

func (t Type) isInteger() bool { return t == Int32 || t == Int64 }
func (t Type) isReal() bool    { return t == Real32 || t == Real64 }
func (t Type) isComplex() bool { return t == Complex64 || t == Complex128 }
func (t Type) isNumber() bool  { return t.isInteger() || t.isReal() || t.isComplex() }
func (t Type) isLogical() bool { return t == Logical || t == CBool }

// family returns the type's name without its kind.
func (t Type) family() string {
	name, _, _ := strings.Cut(t.String(), "(")
	return name
}

// Visible reports whether the caller passes the argument.
func (a *Arg) Visible() bool { return a.Role == Given || a.Role == Private }

// IsDynamic reports whether a is ALLOCATABLE or a POINTER.
func (a *Arg) IsDynamic() bool { return a.Allocatable || a.Pointer }

// IsMade reports whether the routine makes a's value anew, in memory of its own choosing.
func (a *Arg) IsMade() bool {
	isAddress := a.Dims == nil && a.Derived != nil && a.Derived.IsAddress()
	return (a.IsDynamic() || isAddress) && a.Intent != In || a.IsResult && (a.Dims != nil || a.Type == Character || a.Derived != nil)
}

// IsList reports whether a is an array of strings, records or objects. Go holds it as a slice, and no line maps it.
func (a *Arg) IsList() bool { return a.Dims != nil && (a.Type == Character || a.Derived != nil) }

// IsDistributed reports whether the caller passes a as a distributed array.
func (a *Arg) IsDistributed() bool {
	return a.Role == Given && a.Dims != nil && !a.IsList() && (!a.IsMade() || a.Intent == InOut)
}

// Routine returns the routine of that name, in any letter case.
func (f *File) Routine(name string) (*Routine, error) {
	for _, r := range f.Routines {
		if strings.EqualFold(r.Name, name) {
			return r, nil
		}
	}
	names := human.Join(f.Routines, func(r *Routine) string { return r.Name }, ", ")
	return nil, fmt.Errorf("%s declares no routine %q; choose one of: %s", f.Name, name, names)
}

// All returns the arguments, then any result.
func (r *Routine) All() []*Arg {
	if r.Result == nil {
		return r.Args
	}
	return append(slices.Clip(r.Args), r.Result)
}

// Keyword returns "FUNCTION", "SUBROUTINE" or "PROGRAM".
func (r *Routine) Keyword() string {
	if r.Result != nil {
		return "FUNCTION"
	} else if r.Program {
		return "PROGRAM"
	}
	return "SUBROUTINE"
}

// Inquiry returns the name of the inquiry that is the whole of a's Supply, or "".
func (a *Arg) Inquiry() string {
	if q, ok := a.Supply.(*Inquiry); ok {
		return q.Name
	}
	return ""
}
