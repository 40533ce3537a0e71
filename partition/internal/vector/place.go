package vector

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/lanes"
)

// A place is a variable or a part of one. It lies at an offset in some storage, or else has a text that no iteration changes.
type place struct {
	typ     types.Type
	storage *storage
	offset  int
	text    string
	pointer string // that the text follows, if it does no more
	reach   reach
}

// A reach says under what other names a variable may go.
type reach int

const (
	private reach = iota // none
	shared               // a pointer may lead to it
	field                // it may be in a slice's element too
	element              // or be one
)

// A storage is a variable of the body; a variable outside it that the loop assigns; or a stream, which has a new element in each iteration.
type storage struct {
	id      int
	depth   int  // of the inlined call that declares it, or whose argument needs it
	counts  bool // it is a loop's counter
	outside *place
	stream  *stream
}

// A stream is the elements of a slice at one subscript, give or take a constant.
type stream struct {
	slice     string
	subscript affine.Expr // in the first access
	least     int         // of what the accesses add to that
	greatest  int
	element   types.Type
	pointer   int
	accesses  []access
}

// An access is a number's load or store.
type access struct {
	lanes.Access
	typ    *types.Basic
	writes bool
	order  int
	at     ast.Node
}

// A cell is where a value without parts lies.
type cell struct {
	*storage
	offset int
}

// A member is a part of a value.
type member struct {
	typ    types.Type
	offset int
	suffix string // that selects it, if code of this package can
}

// maxMembers is the most elements of an array that is taken apart.
const maxMembers = 32

func (r *reader) members(t types.Type) (list []member) {
	if is(t, types.IsComplex) {
		return []member{{partType(t), 0, ""}, {partType(t), sizeOf(t) / 2, ""}}
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		fields := slices.Collect(u.Fields())
		for i, offset := range sizes.Offsetsof(fields) {
			m := member{fields[i].Type(), int(offset), ""}
			if fields[i].Name() != "_" && (fields[i].Exported() || fields[i].Pkg() == r.Types) {
				m.suffix = "." + fields[i].Name()
			}
			list = append(list, m)
		}
	case *types.Array:
		for i := 0; i < int(u.Len()) && u.Len() <= maxMembers; i++ {
			list = append(list, member{u.Elem(), i * sizeOf(u.Elem()), fmt.Sprintf("[%d]", i)})
		}
	}
	return list
}

func (p place) member(m member) place {
	if p.typ, p.offset = m.typ, p.offset+m.offset; p.text == "" {
		return p
	}
	switch p.text, p.pointer, p.offset = cmp.Or(p.pointer, p.text)+m.suffix, "", 0; {
	case m.suffix == "":
		p.text = ""
	case m.suffix[0] == '[' && p.reach != private:
		p.reach = element
	case p.reach == element:
		p.reach = field
	}
	return p
}

// isSized reports whether a type is fully known.
func isSized(t types.Type) bool {
	if _, generic := types.Unalias(t).(*types.TypeParam); t == nil || generic {
		return false
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() != types.Invalid
	case *types.Array:
		return isSized(u.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return !isSized(f.Type()) })
	}
	return true
}

func (r *reader) typeOf(e ast.Expr) types.Type {
	t := r.Info.TypeOf(e)
	if _, several := t.(*types.Tuple); !several && !isSized(t) {
		r.refuse(e, "the type of %s is generic, or not known", r.Quote(e))
	}
	return t
}

func (r *reader) newStorage() *storage {
	r.storages++
	return &storage{id: r.storages, depth: max(r.depth, r.floor)}
}

// local returns a new variable of the body.
func (r *reader) local(v value, at ast.Node) place {
	p := place{typ: v.typ, storage: r.newStorage()}
	r.write(p, v, at)
	return p
}

func (r *reader) place(e ast.Expr) place {
	t := r.typeOf(e)
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return r.variable(e)
	case *ast.StarExpr:
		return r.pointee(r.value(e.X), e)
	case *ast.IndexExpr:
		return r.indexed(e)
	case *ast.SelectorExpr:
		if s := r.Info.Selections[e]; s != nil && s.Kind() == types.FieldVal {
			return r.selected(r.place(e.X), s.Index(), e)
		} else if s == nil && r.depth == 0 {
			return place{typ: t, text: r.Text(e.Pos(), e.End()), reach: shared}
		}
		r.refuse(e, "it has %s", r.Quote(e))
	}
	return r.local(r.value(e), e)
}

func (r *reader) variable(id *ast.Ident) place {
	o := r.Info.ObjectOf(id)
	if p, ok := r.locals[o]; ok {
		return p
	}
	if _, ok := o.(*types.Var); !ok || r.visible(id.Name) != o {
		r.refuse(id, "it uses %s", id.Name)
	}
	p := place{typ: o.Type(), text: id.Name}
	if !r.isPrivate(o) || slices.Contains(r.exposed, id.Name) {
		p.reach = shared
	}
	return p
}

func (r *reader) isPrivate(v types.Object) bool {
	return !r.Escapes(v) && v.Parent() != v.Pkg().Scope()
}

func (r *reader) pointee(v value, at ast.Node) place {
	if v.target != nil {
		return *v.target
	}
	t, ok := v.typ.Underlying().(*types.Pointer)
	if !ok || v.text == "" || !isSized(t.Elem()) {
		r.refuse(at, "%s follows a pointer that varies", r.Quote(at))
	}
	r.require(v.text + " != " + r.universal("nil"))
	return place{typ: t.Elem(), text: "(*" + v.text + ")", pointer: v.text, reach: element}
}

// selected follows a path of fields.
func (r *reader) selected(p place, path []int, at ast.Node) place {
	for _, i := range path {
		if _, indirect := p.typ.Underlying().(*types.Pointer); indirect {
			p = r.pointee(r.read(p, at), at)
		}
		if p = p.member(r.members(p.typ)[i]); p.storage == nil && p.text == "" {
			r.refuse(at, "%s lies in another package's field", r.Quote(at))
		}
	}
	return p
}

func (r *reader) indexed(e *ast.IndexExpr) place {
	p := r.place(e.X)
	if _, indirect := p.typ.Underlying().(*types.Pointer); indirect {
		p = r.pointee(r.read(p, e), e)
	}
	index := r.convert(r.value(e.Index), intType, e)
	switch t := p.typ.Underlying().(type) {
	case *types.Slice:
		return r.elementOf(r.read(p, e).text, t.Elem(), index, e)
	case *types.Array:
		if index.sum != nil && index.sum.IsConstant() && uint64(index.sum.Constant) < uint64(t.Len()) {
			k := index.sum.Constant
			return p.member(member{t.Elem(), k * sizeOf(t.Elem()), fmt.Sprintf("[%d]", k)})
		} else if !index.isConstant() {
			r.expose(p)
			return r.elementOf(p.text, t.Elem(), index, e)
		}
	}
	r.refuse(e, "it has %s", r.Quote(e))
	return p
}

// expose notes that an array has a subscript which is not constant, and so gives its elements other names.
func (r *reader) expose(array place) {
	if array.text != "" && array.reach == private {
		name := array.text[:strings.IndexAny(array.text+".", ".[")]
		r.exposed, r.again = append(r.exposed, name), true
	}
}

// maxOffset bounds strides and offsets, in bytes, so that addresses fit an instruction.
const maxOffset = 1 << 20

func (r *reader) elementOf(slice string, t types.Type, index value, at ast.Node) place {
	switch {
	case slice == "":
		r.refuse(at, "%s lies in another row in each iteration", r.Quote(at))
	case index.sum == nil || index.isConstant() && index.sum.Constant < 0:
		r.refuse(at, "the subscript of %s is not affine in %s", r.Quote(at), r.iterator.Name)
	case !index.sum.Has(r.iterator):
		r.require(r.inBounds(*index.sum, slice))
		return place{typ: t, text: slice + "[" + index.sum.String() + "]", reach: element}
	}
	step := index.sum.Coefficient(r.iterator).Scale(r.step * sizeOf(t))
	if !step.IsConstant() || step.Constant == 0 || max(step.Constant, -step.Constant) > maxOffset {
		r.refuse(at, "%s moves by a variable or a huge stride", r.Quote(at))
	}
	i := slices.IndexFunc(r.streams, func(s *storage) bool {
		gap := index.sum.Minus(s.stream.subscript)
		return s.stream.slice == slice && gap.IsConstant() && max(gap.Constant, -gap.Constant)*sizeOf(t) < maxOffset
	})
	if i < 0 {
		i, r.streams = len(r.streams), append(r.streams, r.newStorage())
		r.streams[i].stream = &stream{slice: slice, subscript: *index.sum, element: t, pointer: len(r.Strides)}
		r.Strides = append(r.Strides, step.Constant)
		if _, predeclared := t.(*types.Basic); !predeclared { // it may be edited later
			r.require(fmt.Sprintf("%s.Sizeof(%s[0]) == %d", r.names.free("unsafe"), slice, sizeOf(t)))
		}
	}
	s := r.streams[i].stream
	gap := index.sum.Minus(s.subscript).Constant
	s.least, s.greatest = min(s.least, gap), max(s.greatest, gap)
	return place{typ: t, storage: r.streams[i], offset: gap * sizeOf(t)}
}

func (r *reader) inBounds(index affine.Expr, slice string) string {
	return fmt.Sprintf("%s(%v) < %[1]s(%[3]s(%s))", r.universal("uint"), index, r.universal("len"), slice)
}

// require notes a condition without which the code before the loop would panic.
func (r *reader) require(condition string) {
	if !slices.Contains(r.guards, condition) {
		r.guards = append(r.guards, condition)
	}
}

// assigned returns the storage of a number outside the loop, if the loop assigns it.
func (r *reader) assigned(p place) place {
	if p.storage != nil || !slices.Contains(r.written, p.text) {
		return p
	}
	i := slices.IndexFunc(r.outsiders, func(s *storage) bool { return s.outside.text == p.text })
	if i < 0 {
		i, r.outsiders = len(r.outsiders), append(r.outsiders, r.newStorage())
		r.outsiders[i].outside = &p
	}
	return place{typ: p.typ, storage: r.outsiders[i]}
}

func (r *reader) read(p place, at ast.Node) value {
	r.spend(at)
	number := basic(p.typ).Kind() != types.Invalid
	if p = r.assigned(p); p.storage == nil && p.text != "" && number {
		if p.reach != private && !slices.Contains(r.watched, p) {
			r.watched = append(r.watched, p)
		}
		if !types.Identical(p.typ, basic(p.typ)) {
			p.text = r.as(basic(p.typ), p.text)
		}
		return r.invariant(p.typ, p.text)
	}
	v := value{typ: p.typ}
	for _, m := range r.members(p.typ) {
		v.parts = append(v.parts, r.read(p.member(m), at))
	}
	switch _, array := p.typ.Underlying().(*types.Array); {
	case v.parts != nil || array:
		return v
	case p.storage == nil:
		v.text = p.text
		return v
	}
	c := cell{p.storage, p.offset}
	held, changed := r.state[c]
	if changed && held.mask.Is(true) {
		held.typ = p.typ
		return held.value
	}
	if v = r.initial(c, p.typ, at); changed {
		return r.choose(held.mask, held.value, v, at)
	}
	return v
}

// initial returns what a cell holds when an iteration starts.
func (r *reader) initial(c cell, t types.Type, at ast.Node) value {
	switch {
	case !isScalar(t):
	case c.outside != nil:
		return value{typ: t, node: r.Leaf(lanes.Carried, laneType(t), c.id<<4+c.offset)}
	case c.stream != nil:
		return value{typ: t, node: r.load(r.note(c, t, false, at), t)}
	}
	return value{typ: t}
}

func (r *reader) note(c cell, t types.Type, writes bool, at ast.Node) lanes.Access {
	a := lanes.Access{Pointer: c.stream.pointer, Offset: c.offset, Size: sizeOf(t)}
	c.stream.accesses = append(c.stream.accesses, access{a, basic(t), writes, r.spent, at})
	return a
}

func (r *reader) load(a lanes.Access, t types.Type) *lanes.Node {
	switch n := r.Load(laneType(t), a); {
	case is(t, types.IsBoolean):
		return r.Negate(n)
	case is(t, types.IsUnsigned):
		return n
	default:
		return r.wrap(n, t)
	}
}

// stored returns a node as memory holds it.
func (r *reader) stored(n *lanes.Node, t types.Type) *lanes.Node {
	if is(t, types.IsBoolean) {
		return r.Apply(lanes.And, r.Int(lanes.Int32, 1), r.Resize(n, lanes.Int32))
	}
	return n
}

func (r *reader) write(p place, v value, at ast.Node) {
	r.spend(at)
	number := basic(p.typ).Kind() != types.Invalid
	if p.storage == nil && p.text != "" && number && !slices.Contains(r.written, p.text) {
		r.written, r.again = append(r.written, p.text), true
	}
	p = r.assigned(p)
	members := r.members(p.typ)
	for i, m := range members {
		if v.parts == nil {
			r.refuse(at, "%s has a type or a value that vectors cannot hold", r.Quote(at))
		}
		r.write(p.member(m), v.parts[i], at)
	}
	inBody := p.storage != nil && p.storage.outside == nil && p.storage.stream == nil
	switch _, array := p.typ.Underlying().(*types.Array); {
	case members != nil || sizeOf(p.typ) == 0:
		return
	case array || !inBody && !number || p.storage == nil:
		r.refuse(at, "it assigns a %s", types.TypeString(p.typ, (*types.Package).Name))
	case p.storage.counts:
		r.refuse(at, "it assigns its counter")
	case r.floor > 0 && (!inBody || p.storage.depth < r.floor):
		r.refuse(at, "a call within an expression changes %s", r.Quote(at))
	case p.storage.stream != nil:
		r.note(cell{p.storage, p.offset}, p.typ, true, at)
	}
	if v.typ = p.typ; v.text == "nil" { // it would have no type where the variable stands
		v.text = ""
	}
	r.state[cell{p.storage, p.offset}] = slot{v, r.Bool(true)}
}
