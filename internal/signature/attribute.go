package signature

import (
	"regexp"
	"strings"

	"github.com/trine-hpc/trine/internal/statement"
)

// attributes are what the source declares of a dummy, and debug information omits.
type attributes struct {
	intent               string // "IN", "OUT", "INOUT" or ""
	optional, contiguous bool
	typed                bool   // by a statement that was understood
	obscure              bool   // a macro may hide an attribute
	file                 string // of its first declaration
	line                 int
}

var (
	attributeStatement = regexp.MustCompile(`^(intent\(\w+\)|optional|contiguous)(?:::)?`)
	otherAttribute     = regexp.MustCompile(`^(?:dimension\(.*|value|target|volatile|asynchronous|external|pointer|allocatable)$`)
)

// attribute gives one attribute, as it is written, to the dummies in a list.
func (f *fortranReader) attribute(word string, list statement.Statement) {
	for _, item := range list.List() {
		e := f.top().scope.entities[item.Name()]
		if e == nil || !e.dummy || item.Text == "" {
			continue
		}
		a := &e.attributes
		if a.file == "" {
			a.file, a.line = f.file, int(item.Lines[0])
		}
		switch {
		case word == "intent(in)", word == "intent(out)", word == "intent(inout)":
			a.intent = strings.ToUpper(word[len("intent(") : len(word)-1])
		case word == "optional":
			a.optional = true
		case word == "contiguous":
			a.contiguous = true
		case otherAttribute.MatchString(word):
		case declaration.MatchString(word):
			a.typed = true
		default:
			a.obscure = true
		}
	}
}

// directive notes that the preprocessor may change the open procedure. Every branch
// of an #if is read, so their declarations cannot be told apart.
func (f *fortranReader) directive(text string) {
	f.preprocessed, f.top().owner.ambiguous = true, true
	switch name := strings.TrimLeft(text, "# \t"); {
	case strings.HasPrefix(name, "if"):
		f.conditions++
	case strings.HasPrefix(name, "endif"):
		f.conditions = max(0, f.conditions-1)
	}
}

// header records the dummies of one name of the open procedure, before that name is
// defined. A name that already has a meaning is a generic one, or is defined twice.
func (f *fortranReader) header(name, link string, dummies []statement.Statement) {
	e, host := f.top().owner, f.blocks[len(f.blocks)-2]
	generic := host.scope.entities[name]
	e.ambiguous = e.ambiguous || f.conditions > 0 || f.symbols[link] != nil || generic != nil && generic.procedure
	e.preprocessed = e.preprocessed || f.preprocessed
	if e.headers == nil {
		e.headers = map[string][]*entity{}
	}
	for _, dummy := range dummies {
		d := f.declare(e.scope, dummy.Text)
		d.dummy = true
		if dummy.Name() != "" { // and not an alternate return
			e.headers[link] = append(e.headers[link], d)
		}
	}
}
