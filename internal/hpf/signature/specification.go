package signature

import (
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

// specification reads s if it declares something, and reports whether it does. A
// name's initial value counts only where the name is used.
func (f *fortranReader) specification(s statement.Statement, colons int) bool {
	scope := f.top().scope
	switch keyword := declaration.FindString(s.Text); {
	case useStatement.MatchString(s.Text):
		f.use(s)
	case s.Text == "private":
		scope.private = true
	case strings.HasPrefix(s.Text, "private"), strings.HasPrefix(s.Text, "public"):
		names := strings.TrimPrefix(strings.TrimPrefix(s.Text, "private"), "public")
		for name := range strings.SplitSeq(strings.TrimPrefix(names, "::"), ",") {
			scope.public[name] = strings.HasPrefix(s.Text, "public")
		}
	case strings.HasPrefix(s.Text, "import"):
	case strings.HasPrefix(s.Text, "entry"):
		f.entry(s.From(len("entry")))
	case strings.HasPrefix(s.Text, "parameter("):
		list, _ := s.From(len("parameter")).Group()
		f.declareAll(list, "")
	case strings.HasPrefix(s.Text, "data") && s.Index("/") > 0:
		f.data(s.From(len("data")))
	case attributeStatement.MatchString(s.Text) && s.Index(":") == colons: // and not a construct's name
	case keyword == "":
		return false
	case colons >= 0:
		f.declareAll(s.From(colons+len("::")), s.Text[:colons])
	default:
		if s = s.From(len(keyword)); strings.HasPrefix(s.Text, "(") {
			_, s = s.Group()
		}
		f.declareAll(s, keyword)
	}
	return true
}

func (f *fortranReader) declareAll(list statement.Statement, attributes string) {
	scope := f.top().scope
	has := func(attribute string) bool { return strings.Contains(attributes, attribute) }
	array, public, private := has("dimension"), has(",public"), has(",private")
	external := has("external") || strings.HasPrefix(attributes, "procedure") && !has("pointer")
	for _, item := range list.List() {
		name := item.Name()
		e := f.declare(scope, name)
		if public || private {
			scope.public[name] = public
		}
		if external {
			e.symbol = name + "_"
		}
		rest := item.From(len(name))
		e.defined = e.defined || array || rest.Text != "" && rest.Text[0] != '*' || rest.Index("=") >= 0
		f.refer(e, rest)
	}
}

// data reads the pairs of lists in "a, b /1, 2/, c /3/".
func (f *fortranReader) data(s statement.Statement) {
	for open := s.Index("/"); open >= 0; open = s.Index("/") {
		names, rest := s.Slice(0, open), s.From(open+1)
		end := rest.Index("/")
		if end < 0 {
			return
		}
		if strings.HasPrefix(names.Text, ",") {
			names = names.From(1)
		}
		values := rest.Slice(0, end).List()
		for i, item := range names.List() {
			e := f.declare(f.top().scope, item.Name())
			e.defined = true
			f.refer(e, values[min(i, len(values)-1)])
		}
		s = rest.From(end + 1)
	}
}

func (f *fortranReader) use(s statement.Statement) {
	m := useStatement.FindStringSubmatch(s.Text)
	use := imported{module: m[1], only: m[2] == ",only:", renames: map[string]string{}}
	for item := range strings.SplitSeq(s.Text[len(m[0]):], ",") {
		local, remote, renamed := strings.Cut(item, "=>")
		if !renamed {
			remote = local
		}
		use.renames[local], f.shared[local] = remote, true
	}
	scope := f.top().scope
	scope.imports = append(scope.imports, use)
}

// references returns the names in s. A component or binding starts with "%".
func (f *fortranReader) references(s statement.Statement) (refs []reference) {
	depth := 0
	for i := 0; i < len(s.Text); {
		start, end := i, fsource.WordEnd(s.Text, i)
		i = max(end, i+1)
		switch s.Text[start] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if !fsource.IsLetter(s.Text[start]) {
			continue
		}
		ref := reference{name: s.Text[start:end], called: strings.HasPrefix(s.Text[end:], "("), file: f.file, line: int(s.Lines[start])}
		assigned := strings.HasPrefix(s.Text[end:], "=") && !strings.HasPrefix(s.Text[end:], "==")
		if start > 0 && s.Text[start-1] == '%' {
			ref.name = "%" + ref.name
		} else if name, ok := strings.CutPrefix(ref.name, "call"); ok && depth == 0 && !assigned && (start == 0 || s.Text[start-1] == ')') {
			ref.name, ref.called = name, !strings.HasPrefix(s.Text[end:], "%")
		}
		switch {
		case ref.name == "mpi_abort" && strings.HasPrefix(s.Text[end:], "("):
			_, rest := s.From(end).Group()
			i = len(s.Text) - len(rest.Text)
		case assigned && depth > 0: // a keyword
		default:
			refs = append(refs, ref)
		}
	}
	return refs
}
