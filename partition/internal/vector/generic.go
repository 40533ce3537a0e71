package vector

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/ir"
)

// generic copies a generic function once for each of its types, and reports whether it has any. The function of that name picks among
// the copies, or calls the original.
func (c *Copy) generic(d *ast.FuncDecl, name string) bool {
	s := c.syntax
	file, instances := s.Instantiate(d, name)
	if instances == nil {
		return false
	}
	earlier := c.Notes
	c.syntax, c.names.Syntax, c.Notes = file, file, nil
	defer func() { c.syntax, c.names.Syntax, c.Notes = s, s, append(earlier, c.Notes...) }()
	var parameters, arguments, typeNames []string
	for _, field := range d.Type.TypeParams.List {
		for _, id := range field.Names {
			typeNames = append(typeNames, id.Name)
		}
	}
	for _, field := range d.Type.Params.List {
		for range max(len(field.Names), 1) {
			argument := c.names.free(fmt.Sprint("x", len(arguments)))
			parameters = append(parameters, argument+" "+s.Text(field.Type.Pos(), field.Type.End()))
			if _, variadic := field.Type.(*ast.Ellipsis); variadic {
				argument += "..."
			}
			arguments = append(arguments, argument)
		}
	}
	signature := "(" + strings.Join(parameters, ", ") + ")" + s.Text(d.Type.Params.End(), d.Body.Pos())
	call := func(function string) string {
		if d.Type.Results != nil {
			function = "return " + function
		}
		return function + "(" + strings.Join(arguments, ", ") + ")\n"
	}
	var cases, code string
	var notes []typedNote
	for _, in := range instances {
		if in.Obstacle != "" {
			c.Notes = append(c.Notes, ir.Note{Line: s.Line(d), Text: d.Name.Name + " is left as it is: " + in.Obstacle})
		} else {
			cases += fmt.Sprintf("case func(%s):\n%s", in.Types, call("any("+in.Name+").(func"+signature+")"))
		}
		for _, f := range in.Functions {
			c.copies[f] = f.Name.Name
		}
		for _, f := range in.Functions {
			c.use(file, f)
			code += file.Text(f.Pos(), f.Body.Pos()) + c.rewrite(f.Body) + "\n\n"
		}
		notes, c.Notes = withTypes(notes, c.Notes, in.Types), nil
	}
	for _, n := range notes {
		c.Notes = append(c.Notes, ir.Note{Line: n.Line, Text: "for " + strings.Join(n.types, ", ") + " " + n.Text})
	}
	c.use(s, d.Type)
	list := strings.Join(typeNames, ", ")
	c.Code += fmt.Sprintf("// %s is [%s] with its loops vectorised.\nfunc %[1]s%[3]s%s {\nswitch any((func(%s))(nil)).(type) {\n%sdefault:\n%s}\n}\n\n",
		name, d.Name.Name, s.Text(d.Name.End(), d.Type.Params.Pos()), signature, list, cases, call(d.Name.Name+"["+list+"]")) + code
	return true
}

// A typedNote holds for some of a generic function's types.
type typedNote struct {
	ir.Note
	types []string
}

func withTypes(list []typedNote, notes []ir.Note, types string) []typedNote {
	if strings.Contains(types, ",") {
		types = "[" + types + "]"
	}
	for _, n := range notes {
		i := slices.IndexFunc(list, func(other typedNote) bool { return other.Note == n })
		if i < 0 {
			list = append(list, typedNote{n, []string{types}})
		} else if !slices.Contains(list[i].types, types) {
			list[i].types = append(list[i].types, types)
		}
	}
	return list
}
