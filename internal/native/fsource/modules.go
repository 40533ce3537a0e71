package fsource

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ErrNoScope is wrapped by the error of a [Catalog] that does not know a module or a COMMON block.
var ErrNoScope = errors.New("is not known")

// A Folder is a place where the compiler looks for module files.
type Folder struct {
	Path string // for messages
	fs.FS
}

// Modules reads the module files in some folders, as they are asked for. It is a [Catalog]
// of modules alone, and is not safe for concurrent use.
type Modules struct {
	folders []Folder
	files   map[string]*moduleFile // nil for one that is missing
	scopes  Scopes
	// These are by "module.name": of the procedure itself, and of a type that binds it.
	procedures, bound map[string]*Procedure
	isDescribed       func(procedure *moduleSymbol) bool // in its entity
}

// NewModules returns the modules of some folders. An earlier one hides a later one.
func NewModules(folders ...Folder) *Modules {
	return &Modules{
		folders: folders, files: map[string]*moduleFile{}, scopes: Scopes{}, procedures: map[string]*Procedure{}, bound: map[string]*Procedure{},
		isDescribed: func(*moduleSymbol) bool { return true },
	}
}

// Modules returns the names of the modules in a folder, sorted.
func (f Folder) Modules() (names []string) {
	files, _ := fs.Glob(f, "*.mod") // the pattern is good
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file, ".mod"))
	}
	slices.Sort(names)
	return names
}

func (m *Modules) file(module string) (*moduleFile, error) {
	if _, tried := m.files[module]; !tried {
		var found *moduleFile
		for _, folder := range m.folders {
			packed, err := fs.ReadFile(folder, module+".mod")
			if errors.Is(err, fs.ErrPermission) {
				return nil, fmt.Errorf("cannot read module %s in %s: %w", module, folder.Path, err)
			} else if err != nil {
				continue
			}
			if found, err = readModuleFile(module, packed); err != nil {
				return nil, fmt.Errorf("%s %w", path.Join(folder.Path, module+".mod"), err)
			}
			break
		}
		m.files[module] = found
	}
	if m.files[module] == nil {
		return nil, fmt.Errorf("module %s %w; name its source too, or the directory of %[1]s.mod with -I among the Fortran flags", module, ErrNoScope)
	}
	return m.files[module], nil
}

// Lookup is that of a [Catalog].
func (m *Modules) Lookup(module, name string) (*Entity, error) {
	if err := m.add(module); errors.Is(err, ErrNoScope) {
		// A library may install only the module that its users name.
		return m.scopes.lookupOr(module, name, err)
	} else if err != nil {
		return nil, err
	}
	return m.scopes.Lookup(module, name)
}

// Public returns the public names of a module, sorted.
func (m *Modules) Public(module string) ([]string, error) {
	if err := m.add(module); err != nil {
		return nil, err
	}
	return m.scopes[module].names(), nil
}

// add describes all the public names of a module.
func (m *Modules) add(module string) error {
	if s := m.scopes[module]; s != nil && !s.Partial {
		return nil
	}
	f, err := m.file(module)
	if err != nil {
		return err
	}
	scope := m.scopes.of(module)
	scope.Partial = false
	present := func(name string, s *moduleSymbol) {
		if m.define(f, s); s.module != module || s.name != name {
			scope.Imports[name] = s.module + "." + s.name
		}
	}
	for name, s := range f.public {
		if s.flavor() != "MODULE" && (s.flavor() != "PROCEDURE" || s.is("PROC_POINTER")) {
			present(strings.ToLower(name), s)
		}
	}
	for _, name := range f.procedureNames() {
		if s := f.public[name]; f.generics[name] == nil && m.isDescribed(s) {
			present(name, s)
		} else {
			scope.Procedures = append(scope.Procedures, name)
		}
	}
	return nil
}

// Defined returns the public variables and types that a module itself defines, sorted.
func (m *Modules) Defined(module string) ([]string, error) {
	names, err := m.Public(module)
	return slices.DeleteFunc(names, func(name string) bool {
		e := m.scopes[module].Entities[name]
		return e == nil || e.Variable == nil && e.Type == nil
	}), err
}

func capitalized(name string) string {
	first := min(len(name), 1)
	return strings.ToUpper(name[:first]) + name[first:]
}

// define describes a symbol in the scope of the module that defines it.
func (m *Modules) define(f *moduleFile, s *moduleSymbol) {
	home := m.scopes.of(s.module)
	if home.Entities[s.name] != nil {
		return
	}
	e := new(Entity)
	home.Entities[s.name] = e // first, since a type may lead to itself
	switch s.flavor() {
	case "PARAMETER":
		e.Parameter = f.parameter(s)
	case "PROCEDURE":
		if e.Procedure = !s.is("PROC_POINTER"); e.Procedure {
			if proc := m.newProcedure(f, s); proc != nil {
				e.Interface = proc.declared()
			}
		}
	case "DERIVED":
		e.Type = m.derived(f, s)
	case "VARIABLE":
		v := m.variable(f, s.name, f.declared(s.typeSpec, s.arraySpec, s.attributes))
		v.Protected, v.Target = s.is("PROTECTED"), s.is("TARGET")
		if len(s.arraySpec.items) == 0 || s.arraySpec.at(1).text == "0" { // not a coarray
			e.Variable = &v
		}
	}
}

// typeName returns nil for a type that is private.
func (m *Modules) typeName(f *moduleFile, s *moduleSymbol) *TypeName {
	if s == nil || s.module == "" {
		return nil
	}
	if home, err := m.file(s.module); err == nil {
		if own := home.public[capitalized(s.name)]; own == nil || own.module != s.module {
			return nil
		}
	}
	m.define(f, s)
	return &TypeName{s.module, s.name}
}

func (m *Modules) variable(f *moduleFile, name string, d declared) Variable {
	v := Variable{Name: name, Type: d.Type, Derived: m.typeName(f, d.derived), Rank: d.rank(), Allocatable: d.allocatable, Pointer: d.pointer}
	for axis := range v.Rank {
		first, last := d.bounds(axis)
		lower, hasLower := integerOf(first)
		upper, hasUpper := integerOf(last)
		if !hasLower || !hasUpper {
			v.Lower, v.Extents = nil, nil
			break
		}
		v.Lower, v.Extents = append(v.Lower, lower), append(v.Extents, max(upper-lower+1, 0))
	}
	return v
}

// ancestry returns a type and those that it extends, the nearest first.
func (f *moduleFile) ancestry(s *moduleSymbol) []*moduleSymbol {
	line := []*moduleSymbol{s}
	for s.isExtension() && len(line) <= 256 { // gfortran's limit
		s = f.symbol(s.components.at(0).at(2).at(1))
		line = append(line, s)
	}
	return line
}

func (s *moduleSymbol) isExtension() bool {
	return s.attributes.at(6).text != "0" && len(s.components.items) > 0
}

func (m *Modules) derived(f *moduleFile, s *moduleSymbol) *Derived {
	d := &Derived{
		TypeName: TypeName{s.module, s.name}, Abstract: s.is("ABSTRACT"), Sealed: s.is("SEQUENCE") || s.is("IS_BIND_C"),
		Opaque: s.is("PDT_TEMPLATE") || s.is("PDT_TYPE") || s.module == "iso_c_binding",
	}
	line := f.ancestry(s)
	own := 1 // what a private ancestor binds can be reached only through this type
	for ; own < len(line); own++ {
		if d.Parent = m.typeName(f, line[own]); d.Parent != nil {
			break
		}
	}
	for _, t := range slices.Backward(line) {
		d.HasProcedures = d.HasProcedures || slices.ContainsFunc(t.bindings.items, func(list term) bool { return len(list.items) > 0 })
		for i, c := range t.components.items {
			name, attributes, access := c.at(1).text, c.at(6), c.at(7).text
			switch {
			case i == 0 && t.isExtension(), strings.HasPrefix(name, "_"): // its parent, or the length of a string
			case access == "PRIVATE" || access != "PUBLIC" && t.privateComponents,
				hasAttribute(attributes, "PROC_POINTER"), hasAttribute(attributes, "CODIMENSION"), c.at(2).at(0).text == "UNION":
				d.Opaque = true
			default:
				d.Components = append(d.Components, m.variable(f, name, f.declared(c.at(2), c.at(3), attributes)))
			}
		}
	}
	for _, b := range f.bindings(line, own) {
		d.Bindings = append(d.Bindings, b.Binding)
		if proc := m.procedure(f, b.symbol); proc != nil {
			m.bound[s.module+"."+b.Procedure] = proc
		}
	}
	return d
}

// A boundProcedure is a binding with the symbol of its procedure.
type boundProcedure struct {
	Binding
	symbol      *moduleSymbol
	own, public bool
}

// bindings returns the public bindings that the first few types of an ancestry add or change.
func (f *moduleFile) bindings(line []*moduleSymbol, own int) (found []boundProcedure) {
	specifics, generics := map[string]boundProcedure{}, map[string]map[string]bool{}
	for i, t := range slices.Backward(line) {
		for _, entry := range t.bindings.at(1).items {
			name, b := entry.at(0).text, entry.at(1)
			public := b.at(0).text == "PUBLIC"
			if b.at(3).text == "SPECIFIC" {
				procedure := f.symbol(b.at(7))
				passed, _ := strconv.Atoi(b.at(6).text) // from 1
				if b.at(2).text == "NOPASS" {
					passed = 0
				}
				specifics[name] = boundProcedure{Binding{Name: name, Procedure: procedure.name, Passed: passed - 1}, procedure, i < own, public}
			} else if public {
				if generics[name] == nil {
					generics[name] = map[string]bool{}
				}
				for pair := range slices.Chunk(b.at(7).items, 2) {
					generics[name][pair[len(pair)-1].text] = i < own
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(specifics)) {
		if b := specifics[name]; b.own && b.public {
			found = append(found, b)
		}
	}
	for _, generic := range slices.Sorted(maps.Keys(generics)) {
		for _, name := range slices.Sorted(maps.Keys(generics[generic])) {
			if b, known := specifics[name]; known && (b.own || generics[generic][name]) {
				b.Name, b.Generic = generic, true
				found = append(found, b)
			}
		}
	}
	return found
}

var (
	hexadecimal = regexp.MustCompile(`^(-?)(0\.[0-9a-f]+)@(-?\d+)$`) // the exponent is of 16
	escaped     = regexp.MustCompile(`\\\\|\\U[0-9a-f]{8}`)
)

// parameter returns nil unless s is a scalar integer, real, logical or string.
func (f *moduleFile) parameter(s *moduleSymbol) *Parameter {
	if s.value.at(0).text != "CONSTANT" || len(s.arraySpec.items) > 0 {
		return nil
	}
	p := &Parameter{Type: f.declared(s.typeSpec, term{}, term{}).Type, Value: s.value.at(3).text}
	switch p.Type.Base {
	case "INTEGER":
	case "LOGICAL":
		p.Value = strconv.FormatBool(p.Value != "0")
	case "REAL":
		p.Value = strings.ReplaceAll(p.Value, "@Inf@", "Inf")
		p.Value = strings.ReplaceAll(p.Value, "@NaN@", "NaN")
		if m := hexadecimal.FindStringSubmatch(p.Value); m != nil {
			exponent, _ := strconv.Atoi(m[3])
			x, _ := strconv.ParseFloat(fmt.Sprintf("%s0x%sp%d", m[1], m[2], 4*exponent), 64)
			if math.IsInf(x, 0) { // it is of a longer kind
				return nil
			}
			p.Value = strconv.FormatFloat(x, 'g', -1, 64)
		}
	case "CHARACTER":
		p.Value = escaped.ReplaceAllStringFunc(s.value.at(4).text, func(escape string) string {
			code, err := strconv.ParseUint(escape[2:], 16, 31)
			if err != nil {
				return `\`
			} else if p.Type.Kind == "1" {
				return string([]byte{byte(code)})
			}
			return string(rune(code))
		})
	default:
		return nil
	}
	return p
}
