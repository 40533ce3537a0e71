package fsource

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// This file finds the functions of C++, and the prototypes of C. It matches brackets, and knows no types.

// A cScope is a file, a namespace or a class.
type cScope struct {
	prefix string // such as "ns::"
	class  string
	hidden bool // it is, or is within, a namespace with no name
	depth  int
}

// mostScopes bounds their nesting. GCC's own limit for namespaces is 255.
const mostScopes = 256

// operands are the words whose parentheses are not parameters.
var operands = []string{
	"__attribute__", "__attribute", "decltype", "alignas", "_Alignas", "__typeof__", "__typeof", "typeof",
	"static_assert", "_Static_assert", "explicit", "__asm__", "asm", "requires",
}

// readScope notes what a sequence of declarations defines, and returns all its functions.
func (file *cFile) readScope(tokens []token, scope cScope) (functions []*cFunction) {
	if scope.depth++; scope.depth > mostScopes {
		return nil
	}
	for start, i, inValue := 0, 0, false; i < len(tokens); i++ {
		head, t := tokens[start:i], tokens[i]
		switch {
		case t.text == ";":
			file.declareIn(scope, tokens[start:i+1])
			start, inValue = i+1, false
		case t.text == ":" && len(head) == 1 && scope.class != "": // as after "public"
			start = i + 1
		case t.text == "=":
			inValue = true
		case inValue || len(head) > 0 && slices.Contains(operands, tokens[i-1].text):
			if t.nesting() > 0 {
				i = closing(tokens, i)
			}
		case t.text == "operator", t.text == "(" && file.opensParameters(head, tokens[i:]):
			f, end := file.readFunction(tokens[start:], i-start, scope)
			functions, i, start = append(functions, f), start+end, start+end+1
		case t.text == "{":
			end := closing(tokens, i)
			inner, ok := scope.inner(head)
			if ok {
				functions = append(functions, file.readScope(tokens[i+1:max(end, i+1)], inner)...)
			}
			if i = end; ok && inner.class == "" {
				start = end + 1
			} else if ok {
				file.addPart(inner.class, head) // its bases
			}
		case t.nesting() > 0:
			i = closing(tokens, i)
		}
	}
	return functions
}

// opensParameters tells a function from a pointer to one, and from a variable with a constructor.
func (file *cFile) opensParameters(head, rest []token) bool {
	if len(head) == 0 || len(rest) < 2 || !head[len(head)-1].isName() || mentions(head, "typedef") {
		return false
	}
	first := rest[1]
	return first.text == ")" || first.text == "." || first.text == "[" || first.isName() && file.variables[first.text] == ""
}

// inner returns the scope that a brace after head opens, if it opens one.
func (s cScope) inner(head []token) (_ cScope, ok bool) {
	if len(head) == 2 && head[0].text == "extern" {
		return s, true
	}
	at := slices.IndexFunc(head, func(t token) bool { return slices.Contains([]string{"namespace", "class", "struct", "union"}, t.text) })
	if at < 0 || mentions(head, "enum") {
		return s, false
	}
	var name token
	for i := at + 1; i < len(head) && head[i].text != ":"; i++ {
		if head[i].nesting() > 0 {
			i = closing(head, i)
		} else if head[i].text != "final" && !slices.Contains(operands, head[i].text) {
			name = head[i]
		}
	}
	if name.text != "" {
		s.prefix += name.qualifier + name.text + "::"
	}
	if head[at].text != "namespace" {
		s.class = cmp.Or(name.text, "a class")
	} else if name.text == "" {
		s.hidden = true
	}
	return s, true
}

// addPart notes that making an object of a class makes one of each class that tokens name.
func (file *cFile) addPart(class string, tokens []token) {
	if file.classes[class] == nil {
		file.classes[class] = &cFunction{Routine: &Routine{Name: class, File: file.name}, file: file, calledAs: []string{class}, unreachable: "a class"}
	}
	f := file.classes[class]
	f.body = append(f.body, slices.DeleteFunc(slices.Clone(tokens), func(t token) bool { return t.text == class })...)
}

// declareIn notes the variables of a declaration that is not of a function.
func (file *cFile) declareIn(scope cScope, declaration []token) {
	if mentions(declaration[:1], "using") || mentions(declaration[:1], "friend") || len(declaration) < 3 {
		return
	}
	if scope.class != "" && !mentions(declaration, "static") {
		if !mentions(declaration, "{") || mentions(declaration, "=") {
			file.addPart(scope.class, declaration)
		}
		return
	}
	// "T x(1)" and "T x{1}" are as "T x = (1)".
	at := slices.IndexFunc(declaration, func(t token) bool { return t.text == "(" || t.text == "{" || t.text == "=" })
	if _, isType := scope.inner(declaration[:max(at, 0)]); at > 1 && !isType && declaration[at].text != "=" && declaration[at+1].text != "*" &&
		declaration[at-1].isName() && !mentions(declaration[:at], "enum") && !slices.Contains(operands, declaration[at-1].text) {
		declaration = slices.Insert(slices.Clone(declaration), at, token{text: "="})
	}
	if scope.class != "" { // a static member is the same in every source
		declaration = slices.DeleteFunc(slices.Clone(declaration), func(t token) bool { return t.text == "static" })
	}
	file.declare(declaration)
}

// readFunction reads a function whose parameters, or whose word "operator", are at open. It returns its last token too.
func (file *cFile) readFunction(tokens []token, open int, scope cScope) (f *cFunction, end int) {
	name, isOperator := tokens[max(open-1, 0)], tokens[open].text == "operator"
	if isOperator {
		for name, open = tokens[open], open+2; open < len(tokens) && tokens[open].text != "("; {
			open++
		}
		open = min(open, len(tokens)-1)
	}
	head, last := tokens[:open], closing(tokens, open)
	f = &cFunction{
		Routine: &Routine{Name: scope.prefix + name.qualifier + name.text, File: file.name, Place: place(path.Base(name.file), name.line)},
		file:    file, at: name, calledAs: []string{name.text}, pointers: map[string]int{}, references: map[string]int{},
	}
	parameters := tokens[min(open+1, last):last]
	f.addParameters(parameters)
	end, hasBody := functionEnd(tokens, last)
	tail := tokens[last : end+1]
	if hasBody {
		f.body = tail
	}

	// An operator, like a constructor or a destructor, is taken to run wherever its class is named.
	qualifiers := strings.Split("::"+name.qualifier, "::")
	class := cmp.Or(scope.class, qualifiers[len(qualifiers)-2])
	if isOperator {
		f.calledAs = []string{class}
	}
	for _, t := range parameters {
		if isOperator && class == "" && file.classes[t.text] != nil {
			f.calledAs = append(f.calledAs, t.text)
		}
	}
	f.isConst = len(tail) > 1 && tail[1].text == "const"
	switch {
	case scope.class != "" || file.classes[class] != nil || mentions(head, "~"):
		f.unreachable = "a method"
	case isOperator:
		f.unreachable = "an operator"
	case mentions(head, "template"):
		f.unreachable = "a template"
	case scope.hidden || mentions(head, "static"):
		f.unreachable = "static"
	case slices.ContainsFunc(head, func(t token) bool { return strings.Trim(t.text, "_") == "inline" || t.text == "constexpr" }):
		f.unreachable = "inline"
	case !hasBody && mentions(tail, "delete"):
		f.unreachable = "deleted"
	case !hasBody && mentions(tail, "__asm__") && !file.cxx:
		f.unreachable = "renamed by its header"
	}
	return f, end
}

// functionEnd returns the last token of the function whose parameters end at i.
func functionEnd(tokens []token, i int) (end int, hasBody bool) {
	initialising := false // a constructor's members
	for i++; i < len(tokens); i++ {
		switch t, before := tokens[i], tokens[i-1]; {
		case t.text == ";":
			return i, false
		case t.text == ":":
			initialising = true
		case t.text == "{" && (!initialising || !before.isName()):
			if i = closing(tokens, i); i+1 == len(tokens) || tokens[i+1].text != "catch" {
				return i, true
			}
			initialising = false
		case t.nesting() > 0:
			i = closing(tokens, i)
		}
	}
	return len(tokens) - 1, false
}

// readCXX returns the functions that a C++ source defines. It passes over the system's headers.
func readCXX(name, text string) (file *cFile, functions []*cFunction) {
	file = newCFile(name)
	functions = file.readScope(simplify(cTokens(text, func(_ string, isSystem bool) bool { return !isSystem })), cScope{})
	return file, slices.DeleteFunc(functions, func(f *cFunction) bool { return f.body == nil })
}
