package fsource

import (
	"slices"
	"strings"
)

// A CFunction is what the text of a C or C++ function shows. Its types are in the debug information.
type CFunction struct {
	*Routine // whose Name has its namespaces. In a prototype, a Dummy with no name has that of its type
	// Unreachable says what it is if no library exports it as a plain function, such as "static" or "a template".
	Unreachable string
	Path        string // of the file that has it, as the preprocessor gives that
	Line        int
	// Pointers describes the arguments that are pointers or arrays, by position, if the function has a body.
	Pointers map[int]PointerUse
	// Allocator is "malloc" or "new" if all that it returns is fresh from that, and it keeps none.
	Allocator string
	// Callbacks holds the arguments of those that are functions, where their types are written out.
	Callbacks map[int][]Dummy
}

// A PointerUse is what a body does with a pointer.
type PointerUse struct {
	Single   bool   // it only ever follows it, as in *p or p->x
	SetFirst bool   // every call begins its use with *p = x
	Length   string // the argument n, if it only has p[i] in loops of i from 0 up to n
	Freed    bool   // it is given to free or delete, on every path on which it is not null
	// Indexed is set if it is seen to reach more than one element, and Escapes if it is copied or passed on.
	Indexed, Escapes bool
}

// DefinedInC returns the functions of preprocessed sources, which are given by their names.
func DefinedInC(sources map[string]string) (defined []CFunction) {
	_, functions := (&Summary{Routines: map[string]*Routine{}}).readAllC(sources)
	for _, f := range functions {
		described := f.describe()
		for name, position := range f.pointers {
			described.Pointers[position] = f.pointerUse(name)
		}
		described.Allocator = f.allocator()
		defined = append(defined, described)
	}
	return defined
}

// DeclaredInC returns the functions that some of the files in a preprocessed source declare.
func DeclaredInC(source, text string, wanted func(path string) bool) (declared []CFunction) {
	file, tokens := newCFile(source), cTokens(text, func(path string, isSystem bool) bool { return !isSystem || wanted(path) })
	if file.cxx {
		tokens = simplify(tokens)
	}
	for _, f := range file.readScope(tokens, cScope{}) {
		if wanted(f.at.file) {
			declared = append(declared, f.describe())
		}
	}
	return declared
}

func (f *cFunction) describe() CFunction {
	return CFunction{Routine: f.Routine, Unreachable: f.unreachable, Path: f.at.file, Line: f.at.line, Pointers: map[int]PointerUse{}, Callbacks: f.callbacks}
}

func (f *cFunction) text(i int) string {
	if i < 0 || i >= len(f.body) {
		return ";"
	}
	return f.body[i].text
}

// spelled returns the tokens from i on, up to n of them, with a space after each.
func (f *cFunction) spelled(i, n int) string {
	var text strings.Builder
	for ; n > 0; i, n = i+1, n-1 {
		text.WriteString(f.text(i) + " ")
	}
	return text.String()
}

// A countedLoop is "for (index = 0; index < limit; index++)".
type countedLoop struct {
	index, limit string
	end          int
}

func (f *cFunction) pointerUse(name string) (use PointerUse) {
	var loops []countedLoop
	lengths, followed, depth := map[string]bool{}, false, 0
	for i, t := range f.body {
		if t.text == "{" || t.text == "}" {
			depth += t.nesting()
		}
		loops = slices.DeleteFunc(loops, func(l countedLoop) bool { return l.end < i })
		if loop, ok := f.countedLoop(i); ok {
			loops = append(loops, loop)
		}
		before, after := f.text(i-1), f.text(i+1)
		switch {
		case t.text != name || before == "." || before == "->":
		case after == "[":
			at := slices.IndexFunc(loops, func(l countedLoop) bool { return f.spelled(i+2, 2) == l.index+" ] " })
			if use.Indexed = true; at < 0 || f.text(i-1) == "&" {
				lengths[""] = true
			} else {
				lengths[loops[at].limit] = true
			}
		case after == "->", before == "*" && f.text(i-2) != "&" && f.spelled(i+1, 2) != "+ + " && f.spelled(i+1, 2) != "- - ":
			if !followed && !use.Indexed && !use.Escapes {
				use.SetFirst = depth == 1 && f.setsAfresh(i)
			}
			followed = true
		case f.isTested(i):
		default:
			use.Escapes = true
			use.Freed = use.Freed || depth == 1 && f.frees(i)
		}
	}
	use.Single = followed && !use.Indexed && !use.Escapes
	for length := range lengths {
		if len(lengths) == 1 && !followed && !use.Escapes {
			use.Length = length
		}
	}
	return use
}

// isTested reports whether the name at i is only compared, measured, or taken as a condition.
func (f *cFunction) isTested(i int) bool {
	after := f.text(i+1) + f.text(i+2)
	return f.text(i-1) == "!" || after == "==" || after == "!=" || after == "&&" || f.spelled(i-2, 2) == "if ( " && f.text(i+1) == ")"
}

// allocatorAt returns "malloc" or "new" if the expression at i is a call of that, or "".
func (f *cFunction) allocatorAt(i int) string {
	if f.text(i) == "(" && f.text(closing(f.body, i)-1) == "*" { // a cast
		i = closing(f.body, i) + 1
	}
	if name := f.text(i); (name == "malloc" || name == "calloc") && f.text(closing(f.body, i+1)+1) == ";" {
		return "malloc"
	} else if name == "new" && f.text(i+1) != "(" {
		return name
	}
	return ""
}

// allocator returns a [CFunction]'s Allocator.
func (f *cFunction) allocator() (found string) {
	for i := range f.body {
		name := f.text(i + 1)
		if f.text(i) != "return" || slices.Contains([]string{"0", "__null", "nullptr"}, name) || f.spelled(i+1, 6) == "( ( void * ) 0 " {
			continue
		}
		allocator := f.allocatorAt(i + 1)
		if allocator == "" && f.text(i+2) == ";" && !mentions(f.body, "static") && f.file.variables[name] == "" {
			allocator = f.allocatorOf(name)
		}
		if allocator == "" || found != "" && found != allocator {
			return ""
		}
		found = allocator
	}
	return found
}

// allocatorOf returns what gives a local pointer its one value, if that goes nowhere but to the caller or to free.
func (f *cFunction) allocatorOf(name string) (allocator string) {
	for i := range f.body {
		before, after := f.text(i-1), f.text(i+1)
		switch {
		case f.text(i) != name || before == "." || before == "->" || before == "return" || after == "->" || f.isTested(i):
		case after == "=" && allocator == "":
			if allocator = f.allocatorAt(i + 2); allocator == "" {
				return ""
			}
		case before == "*" && after != "=", before == "(" && slices.Contains([]string{"free", "memset"}, f.text(i-2)):
		default:
			return ""
		}
	}
	return allocator
}

// setsAfresh reports whether a statement "*p = x" has its p at i, and nothing before can pass it over.
func (f *cFunction) setsAfresh(i int) bool {
	end := i + max(slices.IndexFunc(f.body[i:], func(t token) bool { return t.text == ";" }), 1)
	return strings.Contains(";{}", f.text(i-2)) && f.text(i+1) == "=" && f.text(i+2) != "=" &&
		!mentions(f.body[i+1:end], f.text(i)) && !mentions(f.body[:i], "return") && !mentions(f.body[:i], "goto")
}

// frees reports whether the pointer at i is freed by a statement that only a test for null can pass over.
func (f *cFunction) frees(i int) bool {
	name, start := f.text(i), i-2
	if f.spelled(i-1, 3) == "delete "+name+" ; " {
		start++
	} else if f.spelled(i-2, 5) != "free ( "+name+" ) ; " {
		return false
	}
	for at := range start + 1 {
		if at == start && strings.Contains(";{}", f.text(at-1)) || at < start && f.text(at) != "return" && f.text(at) != "goto" {
			continue
		}
		open := at - 1
		if f.text(open) == "{" {
			open--
		}
		for end := open; open >= 0 && (f.text(open) != "if" || closing(f.body, open+1) != end); open-- {
		}
		if open < 0 || slices.ContainsFunc(f.body[open+1:at], func(t token) bool {
			return t.isName() && !slices.Contains([]string{name, "void", "nullptr", "__null"}, t.text)
		}) {
			return false
		}
	}
	return true
}

// countedLoop recognises one at i whose limit is an argument, if nothing changes that or the index.
func (f *cFunction) countedLoop(i int) (loop countedLoop, ok bool) {
	if f.text(i) != "for" {
		return loop, false
	}
	last := closing(f.body, i+1)
	semicolon := i + slices.IndexFunc(f.body[i:last+1], func(t token) bool { return t.text == ";" })
	loop.index, loop.limit = f.text(semicolon-3), f.text(semicolon+3)
	if counts := loop.index + " = 0 ; " + loop.index + " < " + loop.limit + " ; "; !slices.Contains(
		[]string{counts + loop.index + " + + ) ", counts + "+ + " + loop.index + " ) "}, f.spelled(semicolon-3, 12)) {
		return loop, false
	}
	for loop.end = last + 1; f.text(loop.end) != ";"; loop.end++ {
		if t := f.body[loop.end]; t.nesting() > 0 {
			if loop.end = closing(f.body, loop.end); t.text == "{" {
				break
			}
		}
	}
	isArgument := slices.ContainsFunc(f.Dummies, func(d Dummy) bool { return d.Name == loop.limit })
	return loop, isArgument && !f.mayChange(loop.limit, 0, len(f.body)) && !f.mayChange(loop.index, last, loop.end)
}

func (f *cFunction) mayChange(name string, from, to int) bool {
	for i := from; i < to; i++ {
		if f.text(i) != name {
			continue
		}
		after, before := f.text(i+1)+f.text(i+2), f.text(i-2)+f.text(i-1)
		if after != "==" && f.text(i+1) == "=" || f.text(i-1) == "&" && before != "&&" || before == "++" || before == "--" ||
			slices.Contains([]string{"++", "--", "+=", "-=", "*=", "/=", "%=", "<<", ">>", "&=", "|=", "^="}, after) {
			return true
		}
	}
	return false
}

// FixedExtent returns the extent of an axis, if that is a number.
func (a Axis) FixedExtent() (n int, ok bool) { return Extent(a, noArguments{}) }

type noArguments struct{}

func (noArguments) Integer(int) (int, bool)     { return 0, false }
func (noArguments) Extent(int, int) (int, bool) { return 0, false }
func (noArguments) Static(*Static) (int, bool)  { return 0, false }
