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
	prefix   string
	taken    map[string]bool
	used     map[*types.Var]bool // fields
	assigned map[*types.Var]bool // likewise
	assigns  map[*ast.FuncDecl]bool
	measures bool // it asks for a matrix's dimensions
	imports  map[string]string
	operands map[types.Object]operand
	indices  map[types.Object]operand // the slices into which pointers such as p := &ps[i] lead; they become indices
	copies   []*ast.FuncDecl
	chain    []*ast.FuncDecl // the copy in hand, and the functions that are being written out within it
	placed   int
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

// unpack returns the package with a plain copy of a function, and how to call that; or else why there is none.
func (p *Package) unpack(d *ast.FuncDecl) (plain *Package, result *ir.Unpacked, failure *cannotUnpack) {
	stem := strings.ReplaceAll(FullName(d), ".", "")
	u := &unpacker{Package: p, prefix: "plain" + stem, taken: map[string]bool{}, used: map[*types.Var]bool{}, imports: map[string]string{}}
	u.assigned, u.assigns = map[*types.Var]bool{}, map[*ast.FuncDecl]bool{}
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
		u.findAssigned(d)
		for range 2 { // the first finds the fields that are used
			u.copies, u.operands, u.indices, code, located = []*ast.FuncDecl{d}, map[types.Object]operand{}, map[types.Object]operand{}, "", ""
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
			u.fail(u.copies[i], "%s assigns a whole element of a slice of structs or arrays, or calls a pointer's method on one", u.copies[i].Name.Name)
		}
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
		if !plain.isHandle(v.Type()) && !isError(v.Type()) && (!isPlainValue(v.Type()) || e.writes[v] || e.escapes[v]) {
			u.fail(original, "it uses the global %s, which may share memory with them", v.Name())
		}
	}
	if e.unknown {
		u.fail(original, "it calls code that cannot be read")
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
	o := operand{v.Name(), v.Type(), packing(v.Type()), len(u.assigned) > 0 && v == u.structOf(u.copies[0])}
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
		if parts = append(parts, u.parts(o, "")...); o.packing != ir.Plain {
			u.operands[v] = o
		}
	}
	results := lists.Map(slices.Collect(s.Results().Variables()), func(v *types.Var) string { return v.Name() + " " + u.typeText(v.Type()) })
	results, body := u.withOutcomes(d, results, u.rewrite(d.Body))
	parameters := human.Join(parts, func(p ir.Part) string { return p.Name + " " + p.Type }, ", ")
	return fmt.Sprintf("func %s(%s) (%s) %s", u.copyName(d), parameters, strings.Join(results, ", "), body)
}
