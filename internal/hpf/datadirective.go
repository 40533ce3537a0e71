package hpf

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
)

// directive reads an !HPF$ or !TRINE$ line of a block.
func (b *dataBlock) directive() {
	first := b.peek()
	switch first.key {
	case "DISTRIBUTE", "PROCESSORS", "DIMENSION", "SHADOW", "PERIODIC", "REDUCE", "PRIVATE", "BOUNDS":
	default:
		fail(first.at, "%v is not a directive of a %s block; use DISTRIBUTE, PROCESSORS, SHADOW, PERIODIC, BOUNDS, REDUCE or PRIVATE", first, b.keyword)
	}
	b.nameData()
	const boundsForm = "BOUNDS u(first:last, :)"
	switch {
	case b.sentinel == hpfLine:
		b.hpfDirective()
	case b.accept("PRIVATE"):
		b.names("PRIVATE a, b", func(name token) { b.data[b.arg(name)].Private = true })
		b.finish("PRIVATE a, b")
	case b.accept("BOUNDS"):
		b.names(boundsForm, func(name token) { b.window(b.data[b.arg(name)], name) })
		b.finish(boundsForm)
	default:
		b.trineDirective()
	}
}

// nameData turns each designator on a directive's line into one name, by which its datum is an argument.
func (b *dataBlock) nameData() {
	var line []token
	depth, first := 0, b.peek().key
	declaresGrid := slices.ContainsFunc(b.tokens, func(t token) bool { return t.key == "PROCESSORS" })
	for b.peek().kind != endToken {
		t, previous := b.peek(), ""
		if line != nil {
			previous = line[len(line)-1].key
		}
		switch {
		case t.key == "(":
			depth++
		case t.key == ")":
			depth--
		case t.kind != nameToken || line == nil:
		case depth == 0 && (declaresGrid || previous == "ONTO" || t.key == "ONTO" || mapForms[t.key] != "" && b.tokens[1].key == "("):
		case depth == 0:
			line = append(line, b.nameOf(b.designated(), t))
			continue
		case first != "REDUCE" && !b.isOperandKeyword(first):
			line = append(line, b.nameOf(b.operand(), t))
			continue
		}
		line = append(line, b.take())
	}
	b.tokens = append(line, b.peek())
}

// isOperandKeyword reports whether the next name, which is in parentheses, is anything but a variable.
func (b *dataBlock) isOperandKeyword(directive string) bool {
	t, called := b.peek(), b.tokens[1].key == "("
	inquiry, isInquiry := inquiries[t.key]
	switch {
	case called && isInquiry && (inquiry.array || inquiry.alone):
		fail(t.at, "%s cannot be used in a %s block; use its integer variables, RANK() and NRANKS()", t.key, b.keyword)
	case called && (isInquiry || t.key == "MAX" || t.key == "MIN" || t.key == "MOD" || t.key == "NUMBER_OF_PROCESSORS"):
		return true
	case directive != "BOUNDS" && (t.key == "GEN_BLOCK" || t.key == "INDIRECT" || t.key == "BLOCK" && called):
		fail(t.at, "the native code chooses the sizes of the parts; write BLOCK, which takes them as they are allocated, or CYCLIC")
	case directive != "BOUNDS" && (t.key == "BLOCK" || t.key == "CYCLIC"):
		return true
	case b.args[t.key] != nil:
		return false
	}
	if e, _ := b.root(t); e != nil && (e.Variable != nil || e.Type != nil) {
		return false
	}
	_, isConstant := b.constant(t)
	return isConstant
}

// operand reads a variable in an expression, which may be an element of an array.
func (b *dataBlock) operand() *Datum {
	at := b.peek().at
	d := b.designated()
	if !b.sees("(") {
		return d
	}
	element := &Datum{Scope: d.Scope, Owner: d.Owner, Path: slices.Clone(d.Path)}
	b.subscripts(&element.Path[len(d.Path)-1])
	return b.intern(element, at)
}

func (b *dataBlock) nameOf(d *Datum, first token) token {
	return token{nameToken, d.Subject(), d.Home() + " " + d.Designator(), first.at}
}

func (b *dataBlock) window(d *Datum, name token) {
	written := b.shape()
	if len(written.dims) != len(d.Dims) {
		fail(name.at, "%v has %s, but BOUNDS gives %s; give one for each axis", name, countAxes(len(d.Dims)), human.Count(len(written.dims), "range", "ranges"))
	} else if d.window != nil {
		fail(name.at, "%v has BOUNDS already; keep one", name)
	}
	for k, dim := range written.dims {
		if (dim.Lower == nil) != (dim.Upper == nil) {
			fail(written.starts[k], `BOUNDS needs the first and the last global index of a rank's part; write first:last, or ":" for an axis that is whole`)
		}
	}
	d.window = written.dims
}

// checkData enforces the rules of a block that has been read to its END.
func (b *dataBlock) checkData(data []*Datum) {
	c := newChecker(b.scope)
	for _, e := range b.entries {
		if a := b.args[e.name.key]; a != nil && (a.Dims == nil || a.IsList()) {
			fail(e.name.at, "%v is not an array of numbers or logicals, so it has no mapping; take it off this line, or name it on a !TRINE$ PRIVATE line", e.name)
		} else if e.inherit || e.template || e.alignment != nil {
			fail(e.name.at, "the native code lays out %v itself; describe that with DISTRIBUTE %s(BLOCK) or the like", e.name, e.name.text)
		}
	}
	c.checkMappings()
	keys := map[string]*Datum{}
	for _, d := range b.file.Data[:len(b.file.Data)-len(data)] {
		if !d.Hidden {
			keys[d.Key()] = d
		}
	}
	for _, d := range data {
		b.checkDirectives(c, d)
		if other := keys[d.Key()]; other != nil && !d.Hidden {
			fail(d.Pos, "%q is in the block on line %d too; keep it in one block, with its directives", d.Subject(), other.Pos.Line)
		}
	}
}

func (b *dataBlock) checkDirectives(c *checker, d *Datum) {
	mapped := d.placement.mapped() || d.placement.shadows != nil || d.window != nil
	d.Hidden = d.Hidden && !mapped && !d.Private && d.Reduce == ""
	switch {
	case d.Hidden:
	case d.Owner != nil && len(d.Path) > 1:
		fail(d.Pos, "a directive applies to a type's own component; write %s%%%s", d.Path[len(d.Path)-1].Of.Name, d.Path[len(d.Path)-1].Name)
	case d.Private && (mapped || d.Reduce != ""):
		fail(d.Pos, "%q is PRIVATE, so each rank has its own; take it off the other directives", d.Subject())
	case d.window != nil && d.IsList():
		fail(d.Pos, "%q is not an array of numbers or logicals, so it has no mapping; take it off the BOUNDS line", d.Subject())
	case d.Reduce != "" && (d.Dims != nil || !d.Type.isNumber() && !d.Type.isLogical()):
		fail(b.notes[&d.Arg].reduce, "REDUCE combines scalar numbers and logicals; name %q on a !TRINE$ PRIVATE line instead", d.Subject())
	case d.Reduce != "":
		d.Intent = Out // as it is for a getter
		b.checkReduce(&d.Arg)
		d.Intent = InOut
	}
	for _, dim := range d.window {
		if dim.Upper != nil {
			c.integer(dim.Lower)
			c.integer(dim.Upper)
		}
	}
	if d.window != nil && d.placement.distribution != nil && slices.ContainsFunc(d.placement.distribution.formats, func(f format) bool { return f.name == "CYCLIC" }) {
		fail(d.Pos, "BOUNDS gives %q one range of indices on each rank, which CYCLIC does not; drop one of them", d.Subject())
	}
}
