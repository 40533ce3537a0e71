package hpf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A Datum is native data that Go can get and set: a variable of a MODULE or COMMON block, a part
// of one, or a component of an object. Its Arg has its type, its mapping and the name that Go's is made from.
type Datum struct {
	Arg
	Scope string   // the module or the COMMON block, as a Catalog names it; "" for a component
	Owner *Derived // the type of the objects whose component it is, or nil
	Path  []Part   // from the variable, or from the object
	// Private is set if each rank has its own value.
	Private bool
	// Hidden is set if only the expressions of other data use it.
	Hidden bool

	window   []Dim
	operands map[*Arg]*Datum
}

// A Part is one name in a designator such as chunk%tiles(1)%field.
type Part struct {
	*Field
	Of         *Derived // the type whose component it is; nil for a variable
	Subscripts []int    // as Fortran writes them; nil for a scalar or a whole array
}

// Designator returns the path as Fortran writes it.
func (d *Datum) Designator() string { return designator(d.Path) }

func designator(path []Part) string {
	names := make([]string, len(path))
	for i, part := range path {
		if names[i] = part.Declared.Name; part.Subscripts != nil {
			names[i] += "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(part.Subscripts), "[]"), " ", ",") + ")"
		}
	}
	return strings.Join(names, "%")
}

// InCommon reports whether d is in a COMMON block.
func (d *Datum) InCommon() bool { return strings.HasPrefix(d.Scope, "/") }

// Home returns "module m", "COMMON /c/" or "TYPE(t)".
func (d *Datum) Home() string {
	if d.Owner != nil {
		return d.Owner.String()
	}
	return scopeTitle(d.Scope)
}

func scopeTitle(scope string) string {
	if strings.HasPrefix(scope, "/") {
		return "COMMON " + scope
	}
	return "module " + scope
}

func (d *Datum) String() string { return d.Designator() + " of " + d.Home() }

// Key tells d from the file's other data.
func (d *Datum) Key() string {
	if d.Owner != nil {
		return d.Owner.Scope + "::" + d.Owner.Name + "%" + d.Name
	}
	return d.Scope + "::" + strings.ToLower(d.Name)
}

// Subject returns d as a directive names it.
func (d *Datum) Subject() string {
	if d.Owner != nil {
		return d.Owner.Name + "%" + d.Name
	}
	return d.Name
}

// Protected reports whether only d's module may set it. A pointer's target is not protected.
func (d *Datum) Protected() bool {
	return d.Path[0].Declared.Protected && !slices.ContainsFunc(d.Path[:len(d.Path)-1], func(p Part) bool { return p.Pointer })
}

// Distributed reports whether the ranks hold parts of d, and not copies.
func (d *Datum) Distributed() bool {
	return d.window != nil || d.placement.distribution != nil && d.spreadAxes() > 0
}

func (d *Datum) spreadAxes() (n int) {
	for _, f := range d.placement.distribution.formats {
		if f.name != "*" {
			n++
		}
	}
	return n
}

// HasGrid reports whether an ONTO clause says where each rank's part lies.
func (d *Datum) HasGrid() bool {
	return d.placement.distribution != nil && d.placement.distribution.grid != nil
}

// Window returns the global indices of a rank's part, as a BOUNDS line gives them, or nil. An axis that is whole has no Upper.
func (d *Datum) Window() []Dim { return d.window }

// Operand returns the datum that an expression of d refers to.
func (d *Datum) Operand(a *Arg) *Datum { return d.operands[a] }

// Datum returns the datum with that key.
func (f *File) Datum(key string) (*Datum, error) {
	for _, d := range f.Data {
		if !d.Hidden && d.Key() == key {
			return d, nil
		}
	}
	return nil, fmt.Errorf("%s declares no data %q", f.Name, key)
}

// Reachable returns why a block cannot hold a variable, or "".
func Reachable(v fsource.Variable) (why string) {
	derived := v.Type.Base == "DERIVED" || v.Type.Base == "CLASS"
	switch {
	case v.Rank > maxAxes:
		return fmt.Sprintf("it has more than %d axes", maxAxes)
	case v.Symbol != "" && (v.Offset < 0 || v.Pointer):
		return "its place in the COMMON block is not known"
	case derived && v.Derived == nil:
		return "no module makes its type public"
	case derived && v.Derived.Scope == addressType.Scope:
		return "it is a C pointer"
	case !derived && Intrinsic(v.Type.Base, v.Type.Kind) == 0:
		return fmt.Sprintf("Go has no type for %s(%s)", v.Type.Base, v.Type.Kind)
	}
	return ""
}

// addComponents gives each component of each object a datum, once the types are settled. It
// has the directives that a block gives to it, in that type or in an ancestor.
func (f *File) addComponents() {
	type component struct {
		of   fsource.TypeName
		name string
	}
	directed := map[component]*Datum{}
	for _, d := range f.Data {
		if d.Owner != nil && !d.Hidden {
			directed[component{d.Owner.TypeName, d.Name}], d.Hidden = d, true
		}
	}
	for _, t := range f.Types {
		if t.Plain {
			continue
		}
		for _, field := range t.Fields {
			d := Datum{Arg: field.Arg}
			for ancestor := t; ancestor != nil; ancestor = ancestor.Extends {
				if lines := directed[component{ancestor.TypeName, field.Name}]; lines != nil {
					d = *lines
					break
				}
			}
			d.Owner, d.Path, d.Hidden, d.RowMajor = t, []Part{{Field: field, Of: t}}, false, t.InC() && field.Dims != nil
			f.Data = append(f.Data, &d)
		}
	}
}
