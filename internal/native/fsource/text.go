package fsource

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

// The dump leaves out line numbers, interface bodies, the POINTER attribute of a dummy procedure, and
// the names of constants, for which it has their values. So each unit also gets its statements' text.
// That is only ever searched; what a name means still comes from the dump.

var (
	procedureHeader = regexp.MustCompile(`^[\w*(),=.:+-]*?(?:subroutine|function)([\w$]+)(?:\(|$)`)
	moduleHeader    = regexp.MustCompile(`^(?:moduleprocedure|submodule\((\w+)(?::\w+)?\))(\w+)$`)
	unitEnd         = regexp.MustCompile(`^end(?:(?:subroutine|function|procedure|module|submodule|program|blockdata)[\w$]*)?$`)
	interfaceStart  = regexp.MustCompile(`^(?:abstract)?interface\w*(?:\([^)]*\))?$`)
	procedureDummy  = regexp.MustCompile(`^procedure\((.*?)\)(.*::)?([\w,]+)$`)
	macroDefinition = regexp.MustCompile(`^#\s*define\s+(\w+)(.*)`)
)

// attachText divides the statements of a source among the units in its dump.
func attachText(top []*Unit, statements []statement.Statement) {
	byName, macros := map[string][]*Unit{}, map[string]string{}
	for _, u := range allUnits(top) {
		byName[u.ownName()], u.macros = append(byName[u.ownName()], u), macros
	}
	var current *Unit
	for i := 0; i < len(statements); i++ {
		s := statements[i]
		switch started := startedUnit(s.Text, current, byName); {
		case s.Directive != "":
			if m := macroDefinition.FindStringSubmatch(s.Directive); m != nil {
				for _, part := range statement.Split(m[2], statement.Form{}) {
					macros[strings.ToLower(m[1])] += part.Text + ";"
				}
			}
		case started != nil:
			current, started.Position = started, i
			current.text = append(current.text, s)
		case interfaceStart.MatchString(s.Text):
			i += current.readInterfaces(statements[i+1:])
		case current == nil && byName[namelessMain] != nil && !unitEnd.MatchString(s.Text):
			current = byName[namelessMain][0]
			i-- // it has no first statement of its own
		case current == nil:
		case unitEnd.MatchString(s.Text):
			current = current.Parent
		default:
			current.text = append(current.text, s)
			current.noteProcedurePointers(s.Text)
			current.noteBlankCommon(s.Text)
		}
	}
}

func (u *Unit) noteProcedurePointers(text string) {
	if m := procedureDummy.FindStringSubmatch(text); m != nil && strings.Contains(m[2], ",pointer") {
		for name := range strings.SplitSeq(m[3], ",") {
			if s := u.Symbols[name]; s != nil {
				s.attributes = append(s.attributes, "PROC-POINTER")
			}
		}
	}
}

// startedUnit returns the unit whose first statement is text, or nil. It prefers one that host contains,
// but does not depend on that, since the text also has the branches that the preprocessor dropped.
func startedUnit(text string, host *Unit, byName map[string][]*Unit) *Unit {
	candidates := byName[procedureName(text)]
	if m := moduleHeader.FindStringSubmatch(text); m != nil {
		candidates = append(slices.Clip(candidates), byName[strings.TrimPrefix(m[1]+"."+m[2], ".")]...)
	}
	for _, keyword := range []string{"module", "program", "blockdata"} {
		if name, ok := strings.CutPrefix(text, keyword); ok && candidates == nil {
			candidates = byName[name]
		}
	}
	if candidates == nil {
		return nil
	}
	return candidates[max(0, slices.IndexFunc(candidates, func(u *Unit) bool { return u.Parent == host }))]
}

// procedureName returns the name in a SUBROUTINE or FUNCTION statement, and "" for any other.
func procedureName(text string) string {
	if !strings.Contains(text, "subroutine") && !strings.Contains(text, "function") ||
		strings.HasPrefix(text, "call") || strings.HasPrefix(text, "end") || statement.Index(text, "=") >= 0 {
		return ""
	}
	if m := procedureHeader.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

// readInterfaces keeps the bodies of an interface block, unless u is nil. It returns
// how many statements the block has after its first.
func (u *Unit) readInterfaces(statements []statement.Statement) int {
	var body []string
	depth := 0
	for i, s := range statements {
		if s.Text != "" && (body != nil || procedureName(s.Text) != "") {
			body = append(body, s.Text)
		}
		switch {
		case interfaceStart.MatchString(s.Text):
			depth++
		case strings.HasPrefix(s.Text, "endinterface"):
			if depth--; depth < 0 {
				return i + 1
			}
		case depth == 0 && body != nil && unitEnd.MatchString(s.Text):
			if u != nil {
				u.Interfaces[procedureName(body[0])] = body
			}
			body = nil
		}
	}
	return 0 // the preprocessor must have dropped its first statement
}

// InterfaceName returns the name in u's statement PROCEDURE(name) :: dummy, or "".
func (u *Unit) InterfaceName(dummy string) string {
	for _, s := range u.text {
		if m := procedureDummy.FindStringSubmatch(s.Text); m != nil && slices.Contains(strings.Split(m[3], ","), dummy) {
			return m[1]
		}
	}
	return ""
}

// hasInterface reports whether a dummy procedure has an explicit one.
func (u *Unit) hasInterface(dummy *Symbol) bool {
	if dummy.explicit != nil {
		return dummy.explicit() != nil
	}
	named := u.Lookup(u.InterfaceName(dummy.Name))
	return u.Interfaces[dummy.Name] != nil || named != nil && named.IsProcedure() && !named.Is("INTRINSIC-PROC")
}

// placeOf returns "file:line" for u's first statement that has some text, or else just the file.
func (u *Unit) placeOf(text string) string {
	for _, s := range u.text {
		if strings.Contains(s.Text, text) {
			return place(s.File, s.Line)
		}
	}
	return u.File
}

func place(file string, line int) string { return fmt.Sprintf("%s:%d", file, line) }

// An initializer is the text that gives a constant or a variable its value.
type initializer struct{ name, value string }

// nameList matches the declarations that may list a constant or a variable without "::".
var nameList = regexp.MustCompile(`^(?:use|import|public|private|protected|save|common|namelist|equivalence|dimension|target|volatile|integer|type\()`)

// initializers returns those of a declaration. It reports whether text is one.
func initializers(text string) (found []initializer, isDeclaration bool) {
	var list string
	switch colons, assigns := statement.Index(text, "::"), statement.Index(text, "="); {
	case colons >= 0:
		list = text[colons+len("::"):]
	case assigns != statement.Index(text, "=>"):
		return nil, false
	case strings.HasPrefix(text, "parameter("):
		list = strings.TrimSuffix(strings.TrimPrefix(text, "parameter("), ")")
	case strings.HasPrefix(text, "data"):
		// Such as "a,b/1,2/,c/3/".
		for pair := range slices.Chunk(strings.Split(strings.TrimPrefix(text, "data"), "/"), 2) {
			values := statement.List(pair[len(pair)-1])
			for i, name := range statement.List(strings.TrimPrefix(pair[0], ",")) {
				found = append(found, initializer{name[:wordEnd(name, 0)], values[min(i, len(values)-1)]})
			}
		}
		return found, true
	default:
		return nil, nameList.MatchString(text)
	}
	for _, item := range statement.List(list) {
		if i := statement.Index(item, "="); i >= 0 {
			found = append(found, initializer{item[:wordEnd(item, 0)], item[i+1:]})
		}
	}
	return found, true
}

// mentions visits the names whose values text uses, itself or through macros. It
// leaves out components, and the arguments of MPI_ABORT, which waits for no rank.
func (u *Unit) mentions(text string, expanded map[string]bool, visit func(name string)) {
	for end := 0; end < len(text); {
		start := end
		end = max(wordEnd(text, start), start+1)
		name, rest := text[start:end], text[end:]
		switch {
		case !isLetter(name[0]) || start > 0 && text[start-1] == '%':
		case strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "=="): // a keyword, or what is assigned
		case strings.HasSuffix(name, "mpi_abort") && strings.HasPrefix(rest, "("):
			end += 1 + max(statement.Index(rest[1:], ")"), 0)
		case u.macros[name] != "" && !expanded[name]:
			expanded[name] = true
			u.mentions(u.macros[name], expanded, visit)
			fallthrough
		default:
			visit(name)
		}
	}
}
