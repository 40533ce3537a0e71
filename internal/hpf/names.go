package hpf

import (
	"fmt"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
)

func spell[T ~int](v T, names ...string) string {
	if v < 1 || int(v) > len(names) {
		return fmt.Sprintf("%T(%d)", v, int(v))
	}
	return names[v-1]
}

// String returns the type as Fortran declares it.
func (t Type) String() string {
	return spell(t, "INTEGER", "INTEGER(8)", "REAL", "REAL(8)", "COMPLEX", "COMPLEX(8)", "LOGICAL", "LOGICAL(1)", "CHARACTER(*)", "PROCEDURE", "BYTE")
}

// String returns "IN", "OUT" or "INOUT".
func (i Intent) String() string { return spell(i, "IN", "OUT", "INOUT") }

// String returns "F77", "FORTRAN" or "C".
func (l Language) String() string { return spell(l, "F77", "FORTRAN", "C") }

// directive returns the word that gives an argument a role other than Given.
func (r Role) directive() string { return spell(r, "SUPPLY", "SCRATCH", "PRIVATE", "STATUS") }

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
