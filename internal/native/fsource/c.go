package fsource

import (
	"cmp"
	"go/ast"
	"go/parser"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A cFunction is a function in preprocessed C or C++.
type cFunction struct {
	*Routine
	key  string // in the summary and in the graph of calls
	file *cFile
	at   token // its name
	// pointers and references hold the positions of such parameters, and callbacks the parameters of those that are functions.
	pointers, references map[string]int
	callbacks            map[int][]Dummy
	body                 []token
	calls                []cCall

	unreachable string   // see [CFunction]
	calledAs    []string // in C++
	isConst     bool     // as a method
}

// A cFile is what one source defines.
type cFile struct {
	name        string
	cxx         bool
	program     *cxxProgram
	definitions []cDefinition
	functions   map[string]*cFunction // of C only
	classes     map[string]*cFunction // each as a function that makes its bases and members
	variables   map[string]string     // how messages name each one
	callbacks   map[string][]Dummy    // the parameters of each typedef of a function
	static      map[string]bool       // the functions and variables that other sources do not see
}

func newCFile(name string) *cFile {
	return &cFile{
		name: name, cxx: path.Ext(name) != ".c",
		functions: map[string]*cFunction{}, classes: map[string]*cFunction{}, variables: map[string]string{}, static: map[string]bool{},
		callbacks: map[string][]Dummy{},
	}
}

// A cDefinition is a function or an initialised variable, with the names from outside that it uses.
type cDefinition struct {
	key, name string
	isData    bool
	uses      []token
}

func (s *Summary) addC(sources map[string]string) []*cFile {
	files, functions := s.readAllC(sources)
	for _, f := range functions {
		if f.file.cxx {
			s.Routines[AnyCXX] = cmp.Or(s.Routines[AnyCXX], &Routine{Name: AnyCXX, File: f.File})
			(&cFunction{Routine: s.Routines[AnyCXX]}).inherit(cCall{}, &Routine{Loads: f.Loads})
		}
	}
	return files
}

func (s *Summary) readAllC(sources map[string]string) (files []*cFile, all []*cFunction) {
	program := &cxxProgram{byName: map[string][]*cFunction{}, byPlace: map[string]bool{}, keys: map[string]int{}}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		read := readC
		if newCFile(name).cxx {
			read = readCXX
		}
		file, functions := read(name, sources[name])
		if file.program = program; file.cxx {
			functions = program.add(file, functions)
		}
		files, all = append(files, file), append(all, functions...)
	}
	for _, f := range all {
		if f.readBody(); f.unreachable == "" {
			s.Routines[f.key] = f.Routine
		}
	}
	for changed := true; changed; {
		changed = false
		for _, f := range all {
			for _, call := range f.calls {
				changed = f.inheritAll(call, s.Routines[call.name]) || changed
			}
		}
	}
	return files, all
}

// inheritAll is [cFunction.inherit] for each function that a call may reach, or else for external, which may be nil.
func (f *cFunction) inheritAll(call cCall, external *Routine) (changed bool) {
	callees := f.file.program.callees(f.file, call.name)
	if own := f.file.functions[call.name]; own != nil {
		callees = []*cFunction{own}
	}
	if len(callees) == 0 {
		return f.inherit(call, external)
	} else if len(callees) > 1 {
		call.addresses = nil // one overload may write what another only reads
	}
	for _, callee := range callees {
		changed = f.inherit(call, callee.Routine) || changed
	}
	return changed
}

func readC(name, text string) (file *cFile, functions []*cFunction) {
	file = newCFile(name)
	tokens := cTokens(text, func(string, bool) bool { return true })
	for start, i := 0, 0; i < len(tokens); i++ {
		switch {
		case tokens[i].text == "(":
			i = closing(tokens, i)
			body := bodyAfter(tokens, i)
			if body < 0 {
				continue
			}
			if f := file.newFunction(tokens[start : i+1]); f != nil {
				f.body, functions = tokens[body:closing(tokens, body)+1], append(functions, f)
				i = closing(tokens, body)
				start = i + 1
			}
		case tokens[i].nesting() > 0:
			i = closing(tokens, i)
		case tokens[i].text == ";":
			file.declare(tokens[start : i+1])
			start = i + 1
		}
	}
	return file, functions
}

// bodyAfter returns where a function's body starts, if its parameters may end at i, and otherwise -1.
func bodyAfter(tokens []token, i int) int {
	if i < 2 || i+1 == len(tokens) {
		return -1
	}
	// An old-style definition lists only names, and then declares them: f(a, b) int a, b; {
	next := tokens[i+1]
	oldStyle := strings.Contains("(,", tokens[i-2].text) && tokens[i-1].isName() && next.isName() && !strings.HasPrefix(next.text, "__")
	for at := i + 1; at < len(tokens) && (at == i+1 || oldStyle); at++ {
		if tokens[at].text == "{" && (at == i+1 || tokens[at-1].text == ";") {
			return at
		} else if tokens[at].text == "{" || tokens[at].text == "=" {
			break
		}
	}
	return -1
}

// declare notes the variables of a declaration outside any function.
func (file *cFile) declare(declaration []token) {
	if mentions(declaration, "typedef") {
		if f := file.withParameters(declaration[:len(declaration)-1]); f.callbacks[0] != nil {
			file.callbacks[f.Dummies[0].Name] = f.callbacks[0]
		}
		return
	}
	for _, at := range declarators(declaration) {
		name := declaration[at].text
		file.variables[name] = "the C variable " + name
		if mentions(declaration[:at], "static") {
			file.variables[name] += " of " + file.name
		}
	}
	for _, item := range commaSeparated(declaration) {
		equals := slices.IndexFunc(item, func(t token) bool { return t.text == "=" })
		if name := declaredName(item[:max(equals, 0)]); name != "" {
			file.static[name] = mentions(declaration, "static")
			file.definitions = append(file.definitions, cDefinition{name, name, true, file.uses(item[equals:], func(int) bool { return false })})
		}
	}
}

// declaredName returns the x of "T x[n]" or of "T (*x)(int)", or "".
func declaredName(tokens []token) (name string) {
	depth := 0
	for i, t := range tokens {
		depth += t.nesting()
		isPointer := i > 1 && tokens[i-1].text == "*" && tokens[i-2].text == "("
		if t.isName() && (depth == 0 || isPointer) && !strings.HasPrefix(t.text, "__attr") {
			name = t.text
		}
	}
	return name
}

// closing returns the index of the bracket that closes the one at i.
func closing(tokens []token, i int) int {
	for depth := 0; i < len(tokens); i++ {
		if depth += tokens[i].nesting(); depth == 0 {
			break
		}
	}
	return min(i, len(tokens)-1)
}

func mentions(tokens []token, text string) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return t.text == text })
}

// commaSeparated splits a list, but not within brackets.
func commaSeparated(tokens []token) (items [][]token) {
	start := 0
	for i := 0; i < len(tokens); i++ {
		if tokens[i].nesting() > 0 {
			i = closing(tokens, i)
		} else if tokens[i].text == "," {
			items, start = append(items, tokens[start:i]), i+1
		}
	}
	if start < len(tokens) {
		items = append(items, tokens[start:])
	}
	return items
}

var statementKeywords = []string{"return", "else", "do", "case", "goto", "sizeof", "default", "delete", "throw"}

// declarators returns the indices of the variables that the statement at the start of tokens declares.
func declarators(tokens []token) (found []int) {
	if len(tokens) < 3 || !tokens[0].isName() || slices.Contains(statementKeywords, tokens[0].text) ||
		!tokens[1].isName() && (tokens[1].text != "*" && tokens[1].text != "&" || tokens[2].text == "=") {
		return nil
	}
	inValue := false
	for i := 1; i+1 < len(tokens) && tokens[i].text != ";"; i++ {
		switch t := tokens[i]; {
		case t.nesting() > 0:
			i = closing(tokens, i)
		case t.nesting() < 0:
			return found
		case t.text == "=" || t.text == ",":
			inValue = t.text == "="
		case !inValue && t.isName() && strings.Contains("=,;[", tokens[i+1].text):
			found = append(found, i)
		}
	}
	return found
}

// newFunction reads a header that ends with its parameters. It returns nil for anything else.
func (file *cFile) newFunction(header []token) *cFunction {
	open := 0
	for open < len(header) && (header[open].text != "(" || closing(header, open) != len(header)-1) {
		open++
	}
	if open == 0 || open == len(header) || !header[open-1].isName() || mentions(header[:open], "=") {
		return nil
	}
	name := header[open-1]
	f := &cFunction{
		Routine: &Routine{Name: name.text, File: file.name, Place: place(path.Base(name.file), name.line)}, key: name.text, file: file, at: name,
		pointers: map[string]int{}, references: map[string]int{},
	}
	if file.functions[f.Name], file.static[f.Name] = f, mentions(header[:open], "static"); file.static[f.Name] {
		f.unreachable = "static"
	}
	f.addParameters(header[open+1 : len(header)-1])
	return f
}

// withParameters returns a function that has nothing else.
func (file *cFile) withParameters(list []token) *cFunction {
	f := &cFunction{Routine: new(Routine), file: file, pointers: map[string]int{}, references: map[string]int{}}
	f.addParameters(list)
	return f
}

func (f *cFunction) addParameters(list []token) {
	f.callbacks = map[int][]Dummy{}
	for _, parameter := range commaSeparated(list) {
		if len(parameter) > 0 && parameter[0].text != "." && (len(parameter) > 1 || parameter[0].text != "void") {
			f.addParameter(parameter)
		}
	}
}

func (f *cFunction) addParameter(tokens []token) {
	var d Dummy
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case strings.HasPrefix(t.text, "__attr") && i+1 < len(tokens):
			i = closing(tokens, i+1)
		case t.text == "=": // its default
			tokens = tokens[:i]
		case t.text == "(" && i > 0 && tokens[i-1].text == ")":
			end := closing(tokens, i)
			d.Procedure, f.callbacks[len(f.Dummies)], i = true, f.file.withParameters(tokens[i+1:max(end, i+1)]).Dummies, end
		case f.file.callbacks[t.text] != nil:
			d.Name, f.callbacks[len(f.Dummies)] = t.text, f.file.callbacks[t.text]
		case t.text == "[":
			if i > 0 && tokens[i-1].text == ")" && mentions(tokens[:i], "*") { // a pointer to rows
				d.Axes = append(d.Axes, Axis{Lower: Constant(1)})
			}
			end := closing(tokens, i)
			d.Axes, i = append(d.Axes, Axis{Constant(1), f.extent(tokens[i+1 : max(end, i+1)])}), end
		case t.isName():
			d.Name = t.text
		}
	}
	if n := len(tokens); n > 0 && tokens[n-1].remark != "" && (n == 1 || !tokens[n-1].isName()) {
		d.Name = tokens[n-1].remark
	}
	slices.Reverse(d.Axes)
	d.Rank = len(d.Axes)
	if !d.Procedure && (d.Rank > 0 || mentions(tokens, "*")) {
		f.pointers[d.Name] = len(f.Dummies)
	} else if mentions(tokens, "&") && !mentions(tokens, "const") {
		f.references[d.Name] = len(f.Dummies)
	}
	f.Dummies = append(f.Dummies, d)
}

// extent translates what stands between an array's brackets. Such arithmetic is also Go.
func (f *cFunction) extent(tokens []token) *Expr {
	var words []string
	for _, t := range tokens {
		switch {
		case slices.Contains([]string{"static", "const", "restrict", "__restrict", "__restrict__"}, t.text):
		case t.isName():
			words = append(words, "_"+t.text) // which may be a keyword of Go
		default:
			words = append(words, strings.TrimRight(t.text, "uUlL"))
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
