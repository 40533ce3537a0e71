package fsource

import (
	"go/ast"
	"go/parser"
	"slices"
	"strconv"
	"strings"
)

// A cFunction is a function definition in preprocessed C.
type cFunction struct {
	*Routine
	file     *cFile
	exported bool
	pointers map[string]int // the positions of its pointer parameters
	body     []Token
	calls    []cCall
}

// A cFile is what one source defines.
type cFile struct {
	functions map[string]*cFunction
	variables map[string]string // how messages name each one
}

// AddC adds the functions of C sources, whose preprocessed texts are given by their names.
func (s *Summary) AddC(sources map[string]string) {
	var all []*cFunction
	for name, text := range sources {
		all = append(all, readC(name, text)...)
	}
	slices.SortStableFunc(all, func(f, g *cFunction) int { return strings.Compare(f.File, g.File) })
	for _, f := range all {
		if f.readBody(); f.exported {
			s.Routines[f.Name] = f.Routine
		}
	}
	for changed := true; changed; {
		changed = false
		for _, f := range all {
			for _, call := range f.calls {
				callee := s.Routines[call.name]
				if own := f.file.functions[call.name]; own != nil {
					callee = own.Routine
				}
				changed = f.inherit(call, callee) || changed
			}
		}
	}
}

func readC(name, text string) (functions []*cFunction) {
	file := &cFile{functions: map[string]*cFunction{}, variables: map[string]string{}}
	tokens := slices.Concat(slices.DeleteFunc(CLines(text), func(line []Token) bool { return line[0].Text == "#" })...)
	for start, i := 0, 0; i < len(tokens); i++ {
		switch {
		case tokens[i].Text == "{" && i > start && tokens[i-1].Text == ")":
			end := closing(tokens, i)
			if f := newCFunction(tokens[start:i], name); f != nil {
				f.file, f.body, file.functions[f.Name] = file, tokens[i:min(end+1, len(tokens))], f
				functions = append(functions, f)
			}
			start, i = end+1, end
		case tokens[i].Nesting() > 0:
			i = closing(tokens, i)
		case tokens[i].Text == ";":
			declaration := tokens[start : i+1]
			for _, at := range declarators(declaration) {
				variable := "the C variable " + declaration[at].Text
				if mentions(declaration[:at], "static") {
					variable += " of " + name
				}
				if !mentions(declaration[:at], "typedef") {
					file.variables[declaration[at].Text] = variable
				}
			}
			start = i + 1
		}
	}
	return functions
}

// closing returns the index of the bracket that closes the one at i.
func closing(tokens []Token, i int) int {
	for depth := 0; i < len(tokens); i++ {
		if depth += tokens[i].Nesting(); depth == 0 {
			break
		}
	}
	return min(i, len(tokens)-1)
}

func mentions(tokens []Token, text string) bool {
	return slices.ContainsFunc(tokens, func(t Token) bool { return t.Text == text })
}

// commaSeparated splits a list, but not within brackets.
func commaSeparated(tokens []Token) (items [][]Token) {
	start := 0
	for i := 0; i < len(tokens); i++ {
		if tokens[i].Nesting() > 0 {
			i = closing(tokens, i)
		} else if tokens[i].Text == "," {
			items, start = append(items, tokens[start:i]), i+1
		}
	}
	if start < len(tokens) {
		items = append(items, tokens[start:])
	}
	return items
}

var statementKeywords = []string{"return", "else", "do", "case", "goto", "sizeof", "default"}

// declarators returns the indices of the variables that the statement at the start of tokens declares.
func declarators(tokens []Token) (found []int) {
	if len(tokens) < 3 || !tokens[0].IsName() || slices.Contains(statementKeywords, tokens[0].Text) ||
		!tokens[1].IsName() && (tokens[1].Text != "*" || tokens[2].Text == "=") {
		return nil
	}
	inValue := false
	for i := 1; i+1 < len(tokens) && tokens[i].Text != ";"; i++ {
		switch t := tokens[i]; {
		case t.Nesting() > 0:
			i = closing(tokens, i)
		case t.Nesting() < 0:
			return found
		case t.Text == "=" || t.Text == ",":
			inValue = t.Text == "="
		case !inValue && t.IsName() && strings.Contains("=,;[", tokens[i+1].Text):
			found = append(found, i)
		}
	}
	return found
}

// newCFunction reads a header that ends with its parameters. It returns nil for anything else.
func newCFunction(header []Token, file string) *cFunction {
	open := 0
	for open < len(header) && (header[open].Text != "(" || closing(header, open) != len(header)-1) {
		open++
	}
	if open == 0 || open == len(header) || !header[open-1].IsName() || mentions(header[:open], "=") {
		return nil
	}
	f := &cFunction{Routine: &Routine{Name: header[open-1].Text, File: file}, exported: !mentions(header[:open], "static"), pointers: map[string]int{}}
	for _, parameter := range commaSeparated(header[open+1 : len(header)-1]) {
		if len(parameter) > 1 && parameter[0].Text != "." {
			f.addParameter(parameter)
		}
	}
	return f
}

func (f *cFunction) addParameter(tokens []Token) {
	var d Dummy
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case strings.HasPrefix(t.Text, "__attr") && i+1 < len(tokens):
			i = closing(tokens, i+1)
		case t.Text == "(" && i > 0 && tokens[i-1].Text == ")":
			d.Procedure, i = true, closing(tokens, i)
		case t.Text == "[":
			if i > 0 && tokens[i-1].Text == ")" { // a pointer to rows
				d.Axes = append(d.Axes, Axis{Lower: Constant(1)})
			}
			end := closing(tokens, i)
			d.Axes, i = append(d.Axes, Axis{Constant(1), f.extent(tokens[i+1 : max(end, i+1)])}), end
		case t.IsName():
			d.Name = t.Text
		}
	}
	slices.Reverse(d.Axes)
	d.Rank = len(d.Axes)
	if !d.Procedure && (d.Rank > 0 || mentions(tokens, "*")) {
		f.pointers[d.Name] = len(f.Dummies)
	}
	f.Dummies = append(f.Dummies, d)
}

// extent translates what stands between an array's brackets. Such arithmetic is also Go.
func (f *cFunction) extent(tokens []Token) *Expr {
	var words []string
	for _, t := range tokens {
		switch {
		case slices.Contains([]string{"static", "const", "restrict", "__restrict", "__restrict__"}, t.Text):
		case t.IsName():
			words = append(words, "_"+t.Text) // which may be a keyword of Go
		default:
			words = append(words, strings.TrimRight(t.Text, "uUlL"))
		}
	}
	parsed, err := parser.ParseExpr(strings.Join(words, " "))
	if err != nil {
		return nil
	}
	return f.translate(parsed)
}

func (f *cFunction) translate(e ast.Expr) *Expr {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.translate(e.X)
	case *ast.StarExpr:
		return f.translate(e.X)
	case *ast.BasicLit:
		if n, err := strconv.ParseInt(e.Value, 0, 64); err == nil {
			return Constant(int(n))
		}
	case *ast.Ident:
		if i := slices.IndexFunc(f.Dummies, func(d Dummy) bool { return d.Name == e.Name[1:] }); i >= 0 {
			return &Expr{Op: scalarOp, N: i, Name: e.Name[1:]}
		}
	case *ast.BinaryExpr:
		if op, known := operations[strings.Replace(e.Op.String(), "%", "mod", 1)]; known {
			return combine(op, f.translate(e.X), f.translate(e.Y))
		}
	}
	return nil
}
