package hpf

import (
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

const (
	datumForm = "REAL(8) :: kappa, u(:), density => chunk%tiles(1)%density(:,:)"
	maxParts  = 32 // in a designator
)

// A dataBlock is a MODULE or COMMON block while it is read.
type dataBlock struct {
	*parser
	file    *File
	keyword string // "MODULE" or "COMMON"
	home    string // its scope in the catalog
	data    map[*Arg]*Datum
	typed   map[*Datum]Pos
}

// dataBlock reads a MODULE or COMMON block, if one starts here.
func (p *parser) dataBlock(f *File) bool {
	if !p.sees("MODULE") && !p.sees("COMMON") {
		return false
	}
	start := p.take()
	b := &dataBlock{parser: p, file: f, keyword: start.key, data: map[*Arg]*Datum{}, typed: map[*Datum]Pos{}}
	// The mapping lines are read and checked as those of a LOCAL routine whose arguments are the data.
	body := &Routine{Pos: start.at, Language: Fortran}
	defer p.enter(body)()
	b.heading()
	body.Name = scopeTitle(b.home)
	for first := len(f.Data); ; {
		switch {
		case !p.statement():
			fail(start.at, "this block does not end; add END %s", b.keyword)
		case p.sentinel != "":
			b.directive()
		case p.acceptPair("END", b.keyword) || p.accept("END"):
			b.ending()
			b.checkData(f.Data[first:])
			return true
		case p.sees("INTERFACE") || p.sees("CONTAINS") || p.sees("MODULE") || p.sees("COMMON") || p.sees("EXTRINSIC"):
			fail(p.peek().at, "the block of %s has not ended; write END %s before this line, and put routines between INTERFACE and END INTERFACE", body.Name, b.keyword)
		default:
			b.declaration()
		}
	}
}

func (b *dataBlock) heading() {
	at := b.peek().at
	if b.keyword == "MODULE" {
		name := b.word("MODULE name")
		b.home, b.uses = strings.ToLower(name.key), []use{{module: name}}
		b.finish("MODULE name")
	} else {
		b.home = b.commonName()
	}
	must(b.ask(b.home, "", at)) // which fails if it is not known
	if b.peek().kind != endToken {
		b.list(func() { b.entity(typeSpec{}, nil) })
		b.finish("COMMON /name/ a, b")
	}
}

func (b *dataBlock) commonName() string {
	const form = "COMMON /name/, or COMMON // for the blank block"
	if !b.accept("/") || b.accept("/") {
		return "//"
	}
	name := b.word(form)
	b.expect("/", form)
	return "/" + strings.ToLower(name.key) + "/"
}

func (b *dataBlock) ending() {
	if at := b.peek().at; b.sees("/") && b.commonName() != b.home {
		fail(at, "this ends %s; write that name, or none", scopeTitle(b.home))
	}
	if b.home != "//" {
		b.accept(strings.ToUpper(strings.Trim(b.home, "/")))
	}
	b.finish("END " + b.keyword)
}

// dataAttributes are those that a variable's declaration can have. The source says whether it has them.
var dataAttributes = []string{"ALLOCATABLE", "ASYNCHRONOUS", "BIND", "CONTIGUOUS", "DIMENSION", "POINTER", "PROTECTED", "PUBLIC", "SAVE", "TARGET", "VOLATILE"}

func (b *dataBlock) dataAttribute() attribute {
	attr := attribute{name: b.take()}
	switch key := attr.name.key; {
	case key == "PRIVATE":
		fail(attr.name.at, "only a module's public variables can be reached; drop this, or write !TRINE$ PRIVATE for a value that differs between ranks")
	case !slices.Contains(dataAttributes, key):
		fail(attr.name.at, "%v is neither a type nor an attribute of a variable; write declarations such as %s", attr.name, datumForm)
	case key == "DIMENSION" && b.sees("("):
		attr.shape = b.shape()
	case key == "BIND":
		b.skipParentheses()
	}
	return attr
}

// declaration reads one Fortran statement of the block.
func (b *dataBlock) declaration() {
	isParameter := func(t token) bool { return t.key == "PARAMETER" }
	switch alone := len(b.tokens) == 2; {
	case b.sees("USE") || b.sees("IMPLICIT") || b.sees("PARAMETER", "("):
		b.specification()
		return
	case alone && (b.sees("SAVE") || b.sees("PUBLIC") || b.sees("PRIVATE")), b.sees("SAVE", "/"):
		return
	}
	var attributes []attribute
	spec := b.typeSpec()
	if colons := slices.IndexFunc(b.tokens, func(t token) bool { return t.key == "::" }); slices.ContainsFunc(b.tokens[:colons+1], isParameter) {
		b.tokens = b.tokens[colons+1:]
		b.parameters(spec.Type)
		b.finish(datumForm)
		return
	}
	if spec.Type == 0 {
		attributes = append(attributes, b.dataAttribute())
	}
	for spec.Type != 0 && b.accept(",") {
		attributes = append(attributes, b.dataAttribute())
	}
	b.accept("::")
	b.list(func() { b.entity(spec, attributes) })
	b.finish(datumForm)
}

// entity reads one variable of a declaration, and checks what that says of it.
func (b *dataBlock) entity(spec typeSpec, attributes []attribute) {
	var alias token
	if b.peek().kind == nameToken && len(b.tokens) > 4 && b.tokens[1].key == "=" && b.tokens[2].key == ">" && b.tokens[3].key != "NULL" {
		alias = b.take()
		b.accept("=", ">")
	}
	at := b.peek().at
	d := b.designated()
	if d.Owner != nil {
		fail(at, "%s is a type, whose components need no declarations; drop this one", d.Owner.Name)
	}
	if d.Hidden = false; alias.kind == nameToken {
		if other := b.args[alias.key]; other != nil && other != &d.Arg {
			fail(alias.at, "%v names another variable, on line %d; choose another name", alias, other.Pos.Line)
		}
		d.Name, b.args[alias.key] = alias.text, &d.Arg
	}
	var written shape
	for _, attr := range attributes {
		if attr.name.key == "DIMENSION" {
			written = attr.shape
		} else if attr.name.key == "ALLOCATABLE" && !d.Allocatable || attr.name.key == "POINTER" && !d.Pointer {
			fail(attr.name.at, "%v is not %s in the source; drop that", d, attr.name.key)
		}
	}
	if b.sees("(") {
		written = b.shape()
	}
	if spec.Type == Character && b.accept("*") {
		spec.length = b.starLength()
	}
	if written.dims != nil {
		b.checkShape(d, written, at)
	}
	if spec.Type != 0 {
		b.checkType(d, spec, at)
	}
	b.skipInitialValue()
}

// skipInitialValue passes over "= 0" or "=> NULL()", which the source has already applied.
func (b *dataBlock) skipInitialValue() {
	if !b.accept("=") {
		return
	}
	for depth := 0; b.peek().kind != endToken && (depth > 0 || !b.sees(",")); {
		switch b.take().key {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
	}
}

func (b *dataBlock) checkType(d *Datum, spec typeSpec, at Pos) {
	if first, twice := b.typed[d]; twice {
		fail(at, "%v has a type already, from line %d; keep one", d, first.Line)
	}
	b.typed[d] = at
	same := spec.Type == d.Type && spec.derived == d.Derived && (spec.length <= 0 || spec.length == d.Length)
	if spec.isComm {
		same = d.Derived != nil && d.Derived.Name == "mpi_comm"
	}
	if !same {
		fail(at, "%v is %s in the source; declare it so", d, d.Spelling())
	}
}

func (b *dataBlock) checkShape(d *Datum, written shape, at Pos) {
	source := d.Path[len(d.Path)-1].Declared
	if d.Dims == nil {
		fail(at, "%v is a scalar in the source; drop its extents", d)
	} else if len(written.dims) != len(d.Dims) {
		fail(at, "%v has %s in the source; write %s(%s)", d, countAxes(len(d.Dims)), d.Designator(), strings.Repeat(",:", len(d.Dims))[1:])
	}
	d.Dims = written.dims
	c := newChecker(b.scope)
	for k, dim := range d.Dims {
		lower := exprInfo{value: Value{Int: 1}}
		if dim.Lower != nil {
			lower = c.integer(dim.Lower)
		}
		if dim.Upper == nil || source.Extents == nil {
			continue
		}
		if upper := c.integer(dim.Upper); !lower.variable && !upper.variable && max(upper.value.Int-lower.value.Int+1, 0) != source.Extents[k] {
			fail(written.starts[k], `axis %d of %v has the bounds %d:%d in the source; write those, or ":"`, k+1, d, source.Lower[k], source.Lower[k]+source.Extents[k]-1)
		}
	}
}

// root returns what the first name of a designator means.
func (b *dataBlock) root(name token) (*fsource.Entity, string) {
	if b.keyword == "COMMON" {
		if e := must(b.ask(b.home, strings.ToLower(name.key), name.at)); e != nil {
			return e, b.home
		}
	}
	return b.lookup(name)
}

// designated reads a designator, up to any parentheses that end it, and returns its datum. A new one is hidden.
func (b *dataBlock) designated() *Datum {
	name := b.word(datumForm)
	d := new(Datum)
	if a := b.args[name.key]; a != nil { // which may be another name for a part
		known := b.data[a]
		d.Scope, d.Path = known.Scope, slices.Clone(known.Path)
	} else if e, scope := b.root(name); e != nil && e.Variable != nil {
		v := *e.Variable
		v.Name = strings.ToLower(b.original(name)) // as this module has it, which may have renamed another's
		d.Scope, d.Path = scope, []Part{{Field: b.reachable(v, name)}}
	} else if e != nil && e.Type != nil && b.sees("%") {
		d.Owner = b.derived(e.Type, name.at)
		d.Owner.Plain = false // only an object can differ between ranks
	} else if e != nil && e.Parameter != nil {
		fail(name.at, "%v is a constant, not a variable; add the attribute PARAMETER and its value, or drop it", name)
	} else {
		fail(name.at, "%s has no public variable %v; correct the name", scopeTitle(b.home), name)
	}
	for b.seesComponent() {
		of := d.Owner
		if d.Path != nil {
			last := &d.Path[len(d.Path)-1]
			if b.sees("(") || last.Dims != nil {
				b.subscripts(last)
			}
			if of = last.Derived; of == nil {
				fail(b.peek().at, "%s is %s, which has no components; correct the name", d.Designator(), last.Spelling())
			}
		}
		b.take()
		if d.Path = append(d.Path, b.component(of)); len(d.Path) > maxParts {
			fail(name.at, "this designator has more than %d names; name an object on the way, and reach the rest through its methods", maxParts)
		}
	}
	return b.intern(d, name.at)
}

func (b *dataBlock) reachable(v fsource.Variable, name token) *Field {
	why := Reachable(v)
	f := b.field(v, name.at)
	if why == "" && f == nil {
		why = "its type is not known"
	}
	if why != "" {
		fail(name.at, "%v cannot be reached from Go, as %s; drop it, and call a routine that gets or sets it", name, why)
	}
	return f
}

// seesComponent reports whether "%" comes next, or after one pair of parentheses.
func (b *dataBlock) seesComponent() bool {
	rest := scanner{tokens: b.tokens}
	rest.skipParentheses()
	return rest.sees("%")
}

func (b *dataBlock) component(of *Derived) Part {
	name := b.word(datumForm)
	for _, f := range of.Fields {
		if strings.EqualFold(f.Name, name.key) {
			return Part{Field: f, Of: of}
		}
	}
	for _, v := range of.Components {
		if strings.EqualFold(v.Name, name.key) {
			b.reachable(v, name)
		}
	}
	fail(name.at, "%v has no public component %v; choose one of: %s", of, name, human.Abridge(human.Join(of.Fields, func(f *Field) string { return f.Name }, ", ")))
	return Part{}
}

// subscripts reads those that pick one element of an array.
func (b *dataBlock) subscripts(part *Part) {
	at := b.peek().at
	if b.sees("(") {
		part.Subscripts = axes(&b.scanner, "one element, as in tiles(1)", func() int {
			v := b.constantExpression()
			if !v.Type.isInteger() {
				fail(at, "a subscript is an integer; write one element, as in tiles(1)")
			}
			return v.Int
		})
	}
	if len(part.Subscripts) != len(part.Dims) {
		fail(at, "%s has %s; give a constant subscript for each", part.Name, countAxes(len(part.Dims)))
	}
	for k, extent := range part.Declared.Extents {
		if lower := part.Declared.Lower[k]; part.Subscripts[k] < lower || part.Subscripts[k] >= lower+extent {
			fail(at, "axis %d of %s has the bounds %d:%d; keep the subscript within them", k+1, part.Name, lower, lower+extent-1)
		}
	}
}

// intern returns the block's one datum with d's path.
func (b *dataBlock) intern(d *Datum, at Pos) *Datum {
	key := d.Home() + " " + d.Designator()
	if a := b.args[key]; a != nil {
		return b.data[a]
	}
	last := d.Path[len(d.Path)-1]
	d.Arg, d.Hidden, d.operands = last.Arg, true, b.data
	if d.Name, d.Pos = d.Designator(), at; last.Subscripts != nil {
		d.Dims, d.Allocatable, d.Pointer = nil, false, false
	}
	if d.Derived != nil {
		b.types.typed = append(b.types.typed, &d.Arg)
	}
	b.args[key], b.data[&d.Arg], b.notes[&d.Arg] = &d.Arg, d, new(note)
	b.file.Data = append(b.file.Data, d)
	return d
}
