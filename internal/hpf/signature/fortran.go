package signature

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

const typeKeyword = `integer|real|doubleprecision|doublecomplex|complex|logical|character|byte`

var (
	unitStart          = regexp.MustCompile(`^(?:module(\w+)|submodule\((\w+)(?::(\w+))?\)(\w+)|program\w+|blockdata\w*)$`)
	unitEnd            = regexp.MustCompile(`^end(?:(?:subroutine|function|procedure|module|submodule|program|blockdata)\w*)?$`)
	interfaceStart     = regexp.MustCompile(`^(?:abstract)?interface(\w*)(?:\(.*\))?$`)
	typeStart          = regexp.MustCompile(`^type(?:(?:,.*)?::)?\w+$`)
	prefix             = regexp.MustCompile(`^(?:recursive|non_recursive|pure|impure|elemental|module|(?:` + typeKeyword + `|type|class)(?:\*\d*)?)`)
	declaration        = regexp.MustCompile(`^(?:(?:` + typeKeyword + `)(?:\*\d*)?|dimension|external|type\b|class\b|procedure\b)`)
	useStatement       = regexp.MustCompile(`^use(?:,\w+)?(?:::)?(\w+)(,only:|,|$)`)
	attributeStatement = regexp.MustCompile(`^(?:intent\(\w+\)|optional|contiguous)`)
	cppDefine          = regexp.MustCompile(`^#\s*define\s+(\w+)(.*)`)
)

// A block is a construct that is open while Fortran is read.
type block struct {
	scope       *scope
	owner       *entity // which the statements belong to: a procedure or a generic name
	module      string
	isInterface bool
	inType      bool
	contains    bool
}

type splitKey struct {
	file  string
	fixed bool
}

type fortranReader struct {
	*program
	split     map[splitKey][]statement.Statement
	blocks    []*block
	macros    *scope // of the source being read
	including map[string]bool
	file      string
}

func (f *fortranReader) read(source string, fixed bool) {
	f.macros, f.including = newScope(nil, false), map[string]bool{}
	f.blocks = []*block{{scope: f.macros, owner: &entity{}, contains: true}}
	f.readFile(source, fixed)
}

func (f *fortranReader) readFile(file string, fixed bool) {
	if file == "" || f.including[file] {
		return
	}
	f.including[file] = true
	defer delete(f.including, file)
	key := splitKey{file, fixed}
	if f.split[key] == nil {
		f.split[key] = statement.Split(f.files[file], fixed)
	}
	for _, s := range f.split[key] {
		f.file = file
		if name := s.Include(); name != "" {
			f.readFile(f.include(file, name), fixed)
		} else if s.Directive == "" {
			f.statement(s)
		} else if m := cppDefine.FindStringSubmatch(s.Directive); m != nil {
			f.define(m[1], m[2], int(s.Lines[0]))
		}
	}
}

func (f *fortranReader) define(name, body string, line int) {
	macro := f.declare(f.macros, strings.ToLower(name))
	macro.defined = true
	for _, s := range statement.Split(body, false) {
		for _, ref := range f.references(s) {
			ref.line = line
			macro.references = append(macro.references, ref)
		}
	}
}

func (f *fortranReader) top() *block { return f.blocks[len(f.blocks)-1] }

func (f *fortranReader) push(b *block) { f.blocks = append(f.blocks, b) }

func (f *fortranReader) statement(s statement.Statement) {
	b := f.top()
	if unitEnd.MatchString(s.Text) || b.isInterface && strings.HasPrefix(s.Text, "endinterface") {
		f.blocks = f.blocks[:max(1, len(f.blocks)-1)]
		return
	}
	if (b.contains || b.isInterface) && !b.inType && f.procedure(s) {
		return
	}
	if len(f.blocks) == 1 {
		if f.unit(s) {
			return
		}
		b = f.top()
	}
	colons := s.Index("::")
	if m := interfaceStart.FindStringSubmatch(s.Text); m != nil && s.Index("=") < 0 {
		generic := f.declare(b.scope, m[1])
		generic.defined, generic.procedure = true, true
		f.push(&block{scope: b.scope, owner: generic, module: b.module, isInterface: true})
		return
	}
	switch {
	case b.isInterface:
		list := strings.TrimPrefix(strings.TrimPrefix(s.Text, "module"), "procedure")
		f.refer(b.owner, s.From(len(s.Text)-len(list)))
	case s.Text == "contains":
		b.contains = true
	case b.inType:
		f.typeStatement(s, colons)
	case typeStart.MatchString(s.Text):
		b.inType = true
	case colons < 0 && s.Index("=") >= 0 && s.Index("=") != s.Index("=>"):
		f.refer(b.owner, s)
	case !f.specification(s, colons):
		f.refer(b.owner, s)
	}
}

func (f *fortranReader) refer(e *entity, s statement.Statement) {
	e.references = append(e.references, f.references(s)...)
}

// unit opens a program unit other than a procedure. It reports whether s is its
// first statement, which a main program may lack.
func (f *fortranReader) unit(s statement.Statement) bool {
	b := &block{scope: newScope(f.macros, false), owner: &entity{}}
	f.push(b)
	m := unitStart.FindStringSubmatch(s.Text)
	switch {
	case m == nil:
		return false
	case m[1] != "":
		b.module = m[1]
		f.modules[m[1]] = b.scope
	case m[2] != "":
		b.module = m[2]
		f.modules[m[2]+":"+m[4]] = b.scope
		b.scope.imports = []imported{{module: strings.TrimSuffix(m[2]+":"+m[3], ":"), host: true}}
	}
	return true
}

// procedure opens a procedure, if s starts one.
func (f *fortranReader) procedure(s statement.Statement) bool {
	host, separate := f.top(), false
	for word := prefix.FindString(s.Text); word != ""; word = prefix.FindString(s.Text) {
		separate = separate || word == "module"
		if s = s.From(len(word)); strings.HasPrefix(s.Text, "(") {
			_, s = s.Group()
		}
	}
	keyword := ""
	for _, k := range []string{"subroutine", "function", "procedure"} {
		if strings.HasPrefix(s.Text, k) {
			keyword = k
		}
	}
	if keyword == "" || s.Index("=") >= 0 || separate && len(f.blocks) == 1 || keyword == "procedure" && (host.isInterface || !separate) {
		return false
	}
	s = s.From(len(keyword))
	b := &block{scope: newScope(host.scope, false), module: host.module}
	b.owner = &entity{name: s.Name(), scope: b.scope, procedure: true, defined: true}
	f.push(b)
	if !host.isInterface {
		f.entry(s)
		return true
	}
	if host.owner.name != "" {
		f.refer(host.owner, s.Slice(0, len(s.Name())))
	}
	module := ""
	if separate {
		module = host.module
	}
	f.declare(host.scope, s.Name()).symbol = linkName(s, module)
	return true
}

// entry defines a name for the open procedure. s starts with the name.
func (f *fortranReader) entry(s statement.Statement) {
	if len(f.blocks) < 2 {
		return
	}
	b, host := f.top(), f.blocks[len(f.blocks)-2]
	if rest := s.From(len(s.Name())); strings.HasPrefix(rest.Text, "(") {
		list, _ := rest.Group()
		for _, dummy := range list.List() {
			f.declare(b.scope, dummy.Text).dummy = true
		}
	}
	if !host.owner.procedure {
		f.symbols[linkName(s, host.module)] = b.owner
	}
	if len(f.blocks) > 2 {
		host.scope.entities[s.Name()], f.shared[s.Name()] = b.owner, true
	}
}

func linkName(header statement.Statement, module string) string {
	switch {
	case strings.Contains(header.Text, "bind(c"):
		return cmp.Or(strings.TrimSpace(header.Literal), header.Name())
	case module != "":
		return "__" + module + "_MOD_" + header.Name()
	default:
		return header.Name() + "_"
	}
}

// typeStatement reads a line of a derived type, of which only bindings matter.
func (f *fortranReader) typeStatement(s statement.Statement, colons int) {
	b := f.top()
	if strings.HasPrefix(s.Text, "endtype") {
		b.inType, b.contains = false, false
		return
	}
	if colons >= 0 {
		s = s.From(colons + len("::"))
	} else if strings.HasPrefix(s.Text, "procedure") {
		s = s.From(len("procedure"))
	}
	if !b.contains {
		return
	}
	var binding *entity
	for _, item := range s.List() {
		arrow := item.Index("=>")
		if arrow >= 0 || binding == nil || s.Index("=>") < 0 {
			binding = f.declare(b.scope, "%"+item.Name())
			binding.defined, binding.procedure = true, true
		}
		if arrow >= 0 {
			item = item.From(arrow + len("=>"))
		}
		for _, ref := range f.references(item) {
			generic := ref // whose targets are bindings themselves
			generic.name = "%" + ref.name
			binding.references = append(binding.references, ref, generic)
		}
	}
}
