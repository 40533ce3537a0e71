package source

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// The translator knows slices of numbers. A function whose arrays lie in structs, in slices of structs or in gonum's
// matrices is first copied, line for line, as a plain one that takes the slices, and so is each that it passes them to.

type unpacker struct {
	*Package
	prefix      string
	taken       map[string]bool
	origins     map[string]string   // of the names that it has made up
	used        map[*types.Var]bool // fields
	assigned    map[*types.Var]bool // likewise
	usedNumbers map[string]bool     // within records, by their type and path
	pointers    map[*types.Var]bool // the parameters that are passed an element
	records     map[types.Type]bool // the elements of its slices
	structs     map[types.Type]bool // to which it has pointers
	assigns     map[*ast.FuncDecl]bool
	swaps       map[ast.Node]fieldSwap // the statements that swap fields, or have a share in that
	measures    bool                   // it asks for a matrix's dimensions
	matrices    map[string]bool        // the names of those that it reads
	imports     map[string]string
	operands    map[types.Object]operand
	indices     map[types.Object]element // where pointers such as p := &ps[i] lead; they become indices
	copies      []*ast.FuncDecl
	chain       []*ast.FuncDecl // the copy in hand, and the functions that are being written out within it
	placed      int
}

// cannotUnpack is why a function stays as it is.
type cannotUnpack ir.Note

func (u *unpacker) fail(at ast.Node, format string, args ...any) {
	panic(cannotUnpack{Line: u.line(at), Text: fmt.Sprintf(format, args...)})
}

// name returns one that the package does not use.
func (u *unpacker) name(stem string) string {
	for u.taken[stem] {
		stem += "_"
	}
	return stem
}

// derived returns a name of its own for a field, such as ".X", or for a helper, such as " index".
func (u *unpacker) derived(stem, suffix string) string {
	name := stem + strings.NewReplacer(".", "_", " ", "_").Replace(suffix)
	for u.taken[name] || u.origins[name] != "" && u.origins[name] != stem+suffix {
		name += "_"
	}
	u.origins[name] = stem + suffix
	return name
}

func (u *unpacker) typeText(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == u.types {
			return ""
		}
		return u.imported(p.Name(), p, u.file)
	})
}

func (u *unpacker) imported(name string, p *types.Package, at ast.Node) string {
	if other, known := u.imports[name]; known && other != p.Path() || p.Path() == "C" {
		u.fail(at, "%s does not mean the same in all its files", name)
	}
	u.imports[name] = p.Path()
	return name
}

func inputs(s *types.Signature) []*types.Var {
	list := slices.Collect(s.Params().Variables())
	if s.Recv() != nil {
		return slices.Insert(list, 0, s.Recv())
	}
	return list
}

func (p *Package) signatureOf(d *ast.FuncDecl) *types.Signature {
	return p.info.Defs[d.Name].(*types.Func).Signature()
}

const maxTurns = 20

// unpack returns the package with a plain copy of a function, and how to call that; or else why there is none.
func (p *Package) unpack(d *ast.FuncDecl) (plain *Package, result *ir.Unpacked, failure *cannotUnpack) {
	stem := strings.ReplaceAll(FullName(d), ".", "")
	u := &unpacker{Package: p, prefix: "plain" + stem, taken: map[string]bool{}, used: map[*types.Var]bool{}, imports: map[string]string{}}
	u.assigned, u.assigns, u.swaps = map[*types.Var]bool{}, map[*ast.FuncDecl]bool{}, map[ast.Node]fieldSwap{}
	u.origins, u.usedNumbers, u.matrices, u.pointers = map[string]string{}, map[string]bool{}, map[string]bool{}, map[*types.Var]bool{}
	u.records, u.structs = map[types.Type]bool{}, map[types.Type]bool{}
	for _, f := range p.files {
		generated := ast.IsGenerated(f) // an earlier translation has the same names, within its own functions
		for n := range ast.Preorder(f) {
			if id, ok := n.(*ast.Ident); ok && (!generated || f == p.file || p.types.Scope().Lookup(id.Name) != nil) {
				u.taken[id.Name] = true
			}
		}
	}
	failure = catch[cannotUnpack](func() {
		var code, located string
		turns := 0
		u.findAssigned(d)
		for last := "none"; code != last; { // each turn may find more fields that are used
			last, code, located = code, "", ""
			u.copies, u.operands, u.indices = []*ast.FuncDecl{d}, map[types.Object]operand{}, map[types.Object]element{}
			if turns++; turns > maxTurns {
				u.fail(d, "it passes its elements through too many calls")
			}
			for i := 0; i < len(u.copies); i++ {
				at, text := p.line(u.copies[i].Body), u.declaration(u.copies[i])
				code += fmt.Sprintf("\n// %s is [%s] on plain slices.\n%s\n", u.copyName(u.copies[i]), FullName(u.copies[i]), lineMarks.ReplaceAllString(text, ""))
				located += fmt.Sprintf("\n//line %s:%d\n%s\n", at.File, at.Number, text)
			}
		}
		result = &ir.Unpacked{Name: d.Name.Name, Stem: stem, IsMethod: d.Recv != nil, Code: code}
		for i, v := range inputs(p.signatureOf(d)) {
			o := u.operandOf(v, i)
			if o.stateful {
				result.Outcomes, result.WriteBack = u.outcomes(o), u.writeBack(o)
			}
			result.Inputs, result.Parts = append(result.Inputs, [2]string{o.stem, u.typeText(v.Type())}), append(result.Parts, u.parts(o, o.stem)...)
		}
		header := "package " + p.types.Name() + "\n"
		for _, name := range slices.Sorted(maps.Keys(u.imports)) {
			header += "import " + name + " " + strconv.Quote(u.imports[name]) + "\n"
		}
		var err error
		if plain, err = p.with(p.line(d).File, []byte(header+located), false); err != nil {
			u.fail(d, "%v", err)
		}
		result.Imports = u.imports
		u.verify(plain, d)
	})
	return plain, result, failure
}

// verify gives up unless the copies compile, and nothing can change a field that they have taken the value of.
func (u *unpacker) verify(plain *Package, original *ast.FuncDecl) {
	copies := lists.Filter(plain.file.Decls, func(d ast.Decl) bool { _, ok := d.(*ast.FuncDecl); return ok })
	for i, decl := range copies {
		d := decl.(*ast.FuncDecl)
		if err := plain.typeError(d); err != nil {
			u.fail(u.copies[i], "%s takes the address of an element of a slice of structs or arrays, or assigns several whole ones at once", u.copies[i].Name.Name)
		}
		u.verifyOrder(plain, d)
		for _, v := range inputs(plain.signatureOf(d)) {
			isField := !u.taken[v.Name()]
			resliced := slices.ContainsFunc(d.Body.List, func(s ast.Stmt) bool { return plain.usage.reslices[s] && plain.mentions(s, v) })
			switch o := u.operands[u.structOf(u.copies[i])]; {
			case o.stateful && slices.ContainsFunc(u.assignedFields(o), func(f *types.Var) bool { return u.field(o, f).stem == v.Name() }):
			case isField && (!plain.usage.isImmutable(v) || plain.usage.swapped[v] || resliced):
				u.fail(u.copies[i], "%s assigns the field %s", u.copies[i].Name.Name, strings.ReplaceAll(v.Name(), "_", "."))
			case i == 0 && !isArray(v.Type()) && (!isPlainValue(v.Type()) || isField && basicInfo(v.Type()) == 0 && hasArray(v.Type())):
				u.fail(original, "it also uses %s, of type %s", strings.ReplaceAll(v.Name(), "_", "."), u.typeText(v.Type()))
			}
		}
	}
	e := plain.functionEffect(plain.info.Defs[copies[0].(*ast.FuncDecl).Name].(*types.Func))
	for _, v := range sortedVariables(e.reads) {
		t := v.Type()
		if v.Pkg() == plain.types { // the records have the original package's types
			t = u.types.Scope().Lookup(v.Name()).Type()
		}
		if !plain.isHandle(v.Type()) && !isError(t) && (!isPlainValue(t) || e.writes[v] || e.escapes[v] || u.mayMeetRecords(t, false)) {
			u.fail(original, "it uses the global %s, which may share memory with them", v.Name())
		}
	}
	if e.unknown {
		u.fail(original, "it calls code that cannot be read")
	}
	for t := range u.structs {
		if u.mayMeetRecords(t, true) {
			u.fail(original, "a pointer to a struct may lead into a slice of them")
		}
	}
	for t := range u.records {
		if p, ok := t.Underlying().(*types.Pointer); ok {
			for other := range u.records {
				if record, _ := recordType(types.NewSlice(other)); !types.Identical(t, other) && (holds(record, p.Elem()) || holds(p.Elem(), record)) {
					u.fail(original, "a slice of pointers may lead into another slice")
				}
			}
		}
	}
}

// mayMeetRecords reports whether a global, or else what a pointer leads to, may share memory with records. Those are copied, so the call cannot tell.
func (u *unpacker) mayMeetRecords(t types.Type, pointee bool) bool {
	for element := range u.records {
		if record, indirect := recordType(types.NewSlice(element)); pointee && holds(record, t) || (indirect || hasArray(t)) && holds(t, record) {
			return true
		}
	}
	return false
}

// verifyOrder gives up if a call may change a matrix that its statement reads. At is a call, and so has its turn, which a subscript does not.
func (u *unpacker) verifyOrder(plain *Package, d *ast.FuncDecl) {
	t := &translator{Package: plain}
	ast.PreorderStack(d.Body, nil, func(n ast.Node, stack []ast.Node) bool {
		if startsEvaluation(n, stack) && contains(n, func(e *ast.IndexExpr) bool { return u.matrices[types.ExprString(e.X)] }) {
			if call := t.orderSensitiveCall(n, func(*ast.CallExpr) bool { return false }); call != nil {
				u.fail(call, "a call may change a matrix that the same statement reads; give it a statement of its own")
			}
		}
		return true
	})
}

// requireUnhidden gives up if a function declares the name that an operand has in the copy.
func (u *unpacker) requireUnhidden(o operand, d *ast.FuncDecl) {
	for n := range ast.Preorder(d) {
		if id, ok := n.(*ast.Ident); ok && id.Name == o.stem && id != d.Name && u.info.Defs[id] != nil && u.operands[u.info.Defs[id]] != o && o.packing != ir.Fields && o.packing != ir.Records {
			u.fail(id, "%s has another %s; rename it", d.Name.Name, id.Name)
		}
	}
}

// hasArray reports whether a slice could show a part of a value.
func hasArray(t types.Type) bool {
	_, array := t.Underlying().(*types.Array)
	return array || slices.ContainsFunc(fieldsOf(t), func(f *types.Var) bool { return hasArray(f.Type()) })
}

func (u *unpacker) copyName(d *ast.FuncDecl) string {
	if d == u.copies[0] {
		return u.prefix
	}
	return u.name(u.prefix + "_" + strings.ReplaceAll(FullName(d), ".", "_"))
}

func (u *unpacker) operandOf(v *types.Var, position int) operand {
	o := operand{v.Name(), v.Type(), u.packing(v.Type()), len(u.assigned) > 0 && v == u.structOf(u.copies[0])}
	if o.stem == "" || o.stem == "_" {
		o.stem = u.name(fmt.Sprint("unused_", position))
	}
	return o
}

func (u *unpacker) declaration(d *ast.FuncDecl) string {
	s := u.signatureOf(d)
	if s.Variadic() || s.TypeParams() != nil || s.RecvTypeParams() != nil || d.Body == nil || u.typeError(d) != nil {
		u.fail(d, "%s is variadic or generic, or cannot be read", d.Name.Name)
	}
	var parts []ir.Part
	u.chain, u.placed = []*ast.FuncDecl{d}, 0
	for i, v := range inputs(s) {
		o := u.operandOf(v, i)
		if u.pointers[v] {
			all := u.slicesFor(v, o.stem)
			parts = append(append(parts, u.parts(all, "")...), ir.Part{Name: o.stem, Type: "int"})
			u.indices[v] = element{of: all, index: o.stem, member: member{typ: elementOf(v.Type())}}
		} else if parts = append(parts, u.parts(o, "")...); o.packing != ir.Plain {
			u.operands[v] = o
		}
	}
	results := lists.Map(slices.Collect(s.Results().Variables()), func(v *types.Var) string { return v.Name() + " " + u.typeText(v.Type()) })
	results, body := u.withOutcomes(d, results, u.rewrite(d.Body))
	parameters := human.Join(parts, func(p ir.Part) string { return p.Name + " " + p.Type }, ", ")
	return fmt.Sprintf("func %s(%s) (%s) %s", u.copyName(d), parameters, strings.Join(results, ", "), body)
}
