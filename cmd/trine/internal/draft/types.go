package draft

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

var typeNames = map[string]string{
	"INTEGER 1": "INTEGER(1)", "INTEGER 4": "INTEGER", "INTEGER 8": "INTEGER(8)", "REAL 4": "REAL", "REAL 8": "DOUBLE PRECISION",
	"COMPLEX 4": "COMPLEX", "COMPLEX 8": "COMPLEX(8)", "LOGICAL 4": "LOGICAL", "LOGICAL 1": "LOGICAL(c_bool)",
}

const (
	anyString   = "CHARACTER(*)"
	commType    = "TYPE(MPI_Comm)"
	addressType = "TYPE(c_ptr)"
)

// A useList is the derived types and kinds that an interface body or a block takes from modules.
type useList struct {
	catalog fsource.Catalog
	module  string // whose names need no USE
	types   []fsource.TypeName
}

// typeOf returns the type of s in an interface file. An error says what s is instead.
func (u *useList) typeOf(s *fsource.Symbol) (string, error) {
	switch {
	case s.Coarray:
		return "", errors.New("is a coarray")
	case s.ArrayKind != "" && s.Dims == nil:
		return "", errors.New("has no fixed rank")
	default:
		return u.spell(s.Type, s.Derived)
	}
}

func (u *useList) spell(t fsource.Type, derived *fsource.TypeName) (string, error) {
	switch name := typeNames[t.Base+" "+t.Kind]; {
	case name != "":
		return name, nil
	case t.Kind == "0" || t.Kind == "" || t.Kind == "*":
		return "", errors.New("has no fixed type")
	case t.Base == "CHARACTER" && t.Kind == "1":
		return "CHARACTER(" + cmp.Or(t.Length, "*") + ")", nil
	case t.Base != "DERIVED" && t.Base != "CLASS":
		return "", fmt.Errorf("is of type %s(%s), which Go does not have", t.Base, t.Kind)
	case t.Kind == "mpi_comm":
		return "TYPE(" + u.add(fsource.TypeName{Scope: "mpi_f08", Name: "MPI_Comm"}) + ")", nil
	case t.Kind == "c_ptr":
		return "TYPE(" + u.add(fsource.TypeName{Scope: "iso_c_binding", Name: "c_ptr"}) + ")", nil
	case t.Kind == "c_funptr":
		return "", errors.New("is TYPE(c_funptr), which does not show the procedure's arguments")
	case !u.isPublic(derived):
		return "", fmt.Errorf("is of the type %s, which no module makes public", t.Kind)
	case t.Base == "CLASS":
		return "CLASS(" + u.add(*derived) + ")", nil
	default:
		return "TYPE(" + u.add(*derived) + ")", nil
	}
}

// namedKind returns such as "REAL(wp)", or "" unless a module makes that constant public.
func (u *useList) namedKind(s *fsource.Symbol, in *fsource.Unit) string {
	kind := s.KindName(in)
	if kind == nil || in.Symbols[kind.Name] != nil && !in.Symbols[kind.Name].Is("PARAMETER") {
		return ""
	}
	if kind.Scope != "iso_c_binding" && kind.Scope != "iso_fortran_env" {
		if e, err := u.catalog.Lookup(kind.Scope, kind.Name); err != nil || e == nil || e.Parameter == nil {
			return ""
		}
	} else if !commonKinds.MatchString(kind.Name) {
		return ""
	}
	return s.Type.Base + "(" + u.add(*kind) + ")"
}

// commonKinds matches intrinsic kinds that interface files know.
var commonKinds = regexp.MustCompile(`^(?:(?:int|real)\d+|c_(?:bool|int|long|long_long|size_t|int\d+_t|(?:float|double)(?:_complex)?))$`)

func (u *useList) isPublic(t *fsource.TypeName) bool {
	if t == nil {
		return false
	}
	e, err := u.catalog.Lookup(t.Scope, t.Name)
	return err == nil && e != nil && e.Type != nil
}

// add returns the name by which the body knows a type.
func (u *useList) add(t fsource.TypeName) string {
	if !slices.Contains(u.types, t) {
		u.types = append(u.types, t)
	}
	if first := slices.IndexFunc(u.types, func(other fsource.TypeName) bool { return other.Name == t.Name }); u.types[first] != t {
		return t.Scope + "_" + t.Name
	}
	return t.Name
}

func (u *useList) lines() (lines []string) {
	var modules []string
	names := map[string][]string{}
	for _, t := range u.types {
		if names[t.Scope] == nil && t.Scope != u.module {
			modules = append(modules, t.Scope)
		}
		name := u.add(t)
		if name != t.Name {
			name += " => " + t.Name
		}
		names[t.Scope] = append(names[t.Scope], name)
	}
	for _, module := range modules {
		lines = append(lines, wrapList("USE "+module+", ONLY: ", names[module])...)
	}
	return lines
}
