package fsource

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The limits of a module file, once it is unpacked.
const (
	largestModule = 256 << 20 // bytes
	deepestModule = 10_000    // lists within lists
)

// A term is a part of a module file: a word, a quoted text or a list. Asking for a part
// that is not there gives the empty term, so a damaged file cannot crash its reader.
type term struct {
	text  string
	items []term
}

func (t term) at(i int) term {
	if i >= len(t.items) {
		return term{}
	}
	return t.items[i]
}

func (t term) from(i int) []term { return t.items[min(i, len(t.items)):] }

func (t term) has(word string) bool {
	return slices.ContainsFunc(t.items, func(item term) bool { return item.text == word })
}

// A moduleFile is what gfortran writes for a module. It describes all that the
// module's public names need, wherever that is defined.
type moduleFile struct {
	name, source string
	symbols      map[string]*moduleSymbol // by number
	public       map[string]*moduleSymbol // by the module's names for them, which start with a capital for types
	generics     map[string][]*moduleSymbol
	procedures   map[string]*moduleSymbol // its own, private ones too
	commons      []term
}

// A moduleSymbol is an entry in the table of a module file.
type moduleSymbol struct {
	name, module, label string

	attributes, components, typeSpec, formals, value, arraySpec, bindings term

	privateComponents bool   // unless they say otherwise
	nextInCommon      string // the number of a symbol
	result            string // likewise
}

func (s *moduleSymbol) flavor() string { return s.attributes.at(0).text }

// is reports whether s has an attribute, such as POINTER.
func (s *moduleSymbol) is(attribute string) bool { return hasAttribute(s.attributes, attribute) }

// hasAttribute skips the flavour, the intent and the other fields that every symbol has.
func hasAttribute(attributes term, word string) bool {
	return term{items: attributes.from(7)}.has(word)
}

var (
	moduleHeading = regexp.MustCompile(`^GFORTRAN module version '(\d+)' created from (.*)`)
	// How the module files of other compilers start.
	otherCompilers = []struct {
		name  string
		start *regexp.Regexp
	}{
		{"LLVM's flang", regexp.MustCompile(`^\x{feff}?!mod\$`)},
		{"NVIDIA's, PGI's or classic flang's compiler", regexp.MustCompile(`^V\d+ :0x`)},
		{"a gfortran older than 4.9", regexp.MustCompile(`^GFORTRAN module`)},
	}
)

const foreignRemedy = "build the library with gfortran 8 to 16, or call its BIND(C) and external routines without USE"

// readModuleFile reads versions 15 (gfortran 8 to 14) and 16. Its errors follow the file's name.
func readModuleFile(name string, packed []byte) (*moduleFile, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		compiler := "another compiler than gfortran, such as Intel's or Cray's"
		for _, other := range otherCompilers {
			if other.start.Match(packed) {
				compiler = other.name
			}
		}
		if len(packed) == 0 {
			return nil, errors.New("is empty; build its library again")
		}
		return nil, fmt.Errorf("was written by %s; %s", compiler, foreignRemedy)
	}
	text, err := io.ReadAll(io.LimitReader(reader, largestModule+1))
	if err != nil {
		return nil, fmt.Errorf("is damaged: %w; build its library again", err)
	} else if len(text) > largestModule {
		return nil, fmt.Errorf("holds more than the limit of %d MiB", largestModule>>20)
	}
	first, body, _ := strings.Cut(string(text), "\n")
	heading := moduleHeading.FindStringSubmatch(first)
	if heading == nil {
		return nil, errors.New("was not written by gfortran; " + foreignRemedy)
	} else if heading[1] != "15" && heading[1] != "16" {
		return nil, fmt.Errorf("has version %s of gfortran's format, and only 15 and 16 are known; %s", heading[1], foreignRemedy)
	}
	sections, err := parseTerms(body)
	if err == nil && len(sections) < 8 {
		err = errors.New("it ends early")
	}
	if err != nil {
		return nil, fmt.Errorf("is damaged: %w; build its library again", err)
	}
	return newModuleFile(name, strings.TrimSpace(heading[2]), sections), nil
}

// newModuleFile takes the sections: intrinsic and defined operators, generic names, COMMON blocks,
// equivalences, OpenMP's declarations, symbols, and public names.
func newModuleFile(name, source string, sections []term) *moduleFile {
	f := &moduleFile{
		name: name, source: source, commons: sections[3].items,
		symbols: map[string]*moduleSymbol{}, public: map[string]*moduleSymbol{}, generics: map[string][]*moduleSymbol{},
		procedures: map[string]*moduleSymbol{},
	}
	for entry := range slices.Chunk(sections[len(sections)-2].items, 6) {
		s := newModuleSymbol(term{items: entry})
		if f.symbols[entry[0].text] = s; s.module == name && s.flavor() == "PROCEDURE" && !s.is("DUMMY") && f.procedures[s.name] == nil {
			f.procedures[s.name] = s
		}
	}
	for entry := range slices.Chunk(sections[len(sections)-1].items, 3) {
		t := term{items: entry}
		if ambiguous := t.at(1).text != "0"; !ambiguous && !strings.HasPrefix(entry[0].text, "_") {
			f.public[entry[0].text] = f.symbol(t.at(2))
		}
	}
	for _, generic := range sections[2].items {
		for _, number := range generic.from(2) {
			if s := f.symbol(number); s.flavor() == "PROCEDURE" { // a type is listed as its own constructor
				f.generics[generic.at(0).text] = append(f.generics[generic.at(0).text], s)
			}
		}
	}
	return f
}

func newModuleSymbol(entry term) *moduleSymbol {
	// The intrinsic module iso_c_binding has underscores before its name.
	s := &moduleSymbol{name: strings.ToLower(entry.at(1).text), module: strings.TrimLeft(entry.at(2).text, "_"), label: entry.at(3).text}
	fields, i := entry.at(5), -1
	next := func() term { i++; return fields.at(i) }
	s.attributes, s.components = next(), next()
	if len(s.components.items) > 0 {
		s.privateComponents = next().text == "PRIVATE"
	}
	s.typeSpec = next()
	next() // the scope of its arguments
	s.nextInCommon, s.formals = next().text, next()
	if s.flavor() == "PARAMETER" {
		s.value = next()
	}
	s.arraySpec, s.result, s.bindings = next(), next().text, next()
	return s
}

// symbol returns the symbol that a number refers to, or one of which nothing is known.
func (f *moduleFile) symbol(number term) *moduleSymbol {
	if s := f.symbols[number.text]; s != nil {
		return s
	}
	return new(moduleSymbol)
}

func parseTerms(text string) ([]term, error) {
	var pending []term // the items so far of all open lists
	var starts []int
	for i := 0; i < len(text); {
		switch text[i] {
		case ' ', '\n', '\r':
			i++
		case '(':
			if starts, i = append(starts, len(pending)), i+1; len(starts) > deepestModule {
				return nil, fmt.Errorf("it nests more than %d deep", deepestModule)
			}
		case ')':
			if len(starts) == 0 {
				return nil, errors.New("it closes a list that is not open")
			}
			start := starts[len(starts)-1]
			list := term{items: append([]term(nil), pending[start:]...)}
			pending, starts, i = append(pending[:start], list), starts[:len(starts)-1], i+1
		case '\'':
			end := closingQuote(text, i+1)
			if end < 0 {
				return nil, errors.New("it ends early")
			}
			pending, i = append(pending, term{text: strings.ReplaceAll(text[i+1:end], "''", "'")}), end+1
		default:
			start := i
			for i < len(text) && strings.IndexByte(" \n\r()'", text[i]) < 0 {
				i++
			}
			pending = append(pending, term{text: text[start:i]})
		}
	}
	if len(starts) > 0 {
		return nil, errors.New("it ends early")
	}
	return pending, nil
}

func closingQuote(text string, i int) int {
	for ; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "''") {
			i++
		} else if text[i] == '\'' {
			return i
		}
	}
	return -1
}

// A declared is the part of a declaration that variables, components and arguments have in common.
type declared struct {
	Type
	derived              *moduleSymbol // nil for CLASS(*)
	arraySpec            term
	allocatable, pointer bool
}

// declared undoes the way in which gfortran describes CLASS: as a type that holds the data and a table of procedures.
func (f *moduleFile) declared(typeSpec, arraySpec, attributes term) declared {
	d := declared{
		Type: Type{Base: typeSpec.at(0).text, Kind: typeSpec.at(1).text}, arraySpec: arraySpec,
		allocatable: hasAttribute(attributes, "ALLOCATABLE"), pointer: hasAttribute(attributes, "POINTER"),
	}
	switch d.Base {
	case "CHARACTER":
		if n, ok := integerOf(typeSpec.at(6).at(0)); ok {
			d.Length = strconv.Itoa(max(n, 0))
		} else if typeSpec.has("DEFERRED_CL") {
			d.Length = ":"
		}
	case "DERIVED":
		d.derived = f.symbol(typeSpec.at(1))
		d.Kind = d.derived.name
	case "CLASS":
		if d.derived = f.symbol(typeSpec.at(1)); d.derived.is("IS_CLASS") {
			data := d.derived.components.at(0)
			d.derived, d.arraySpec = f.symbol(data.at(2).at(1)), data.at(3)
			d.allocatable, d.pointer = hasAttribute(data.at(6), "ALLOCATABLE"), hasAttribute(data.at(6), "CLASS_POINTER")
		}
		if d.Kind = d.derived.name; d.derived.is("UNLIMITED_POLY") {
			d.Kind, d.derived = "*", nil
		}
	}
	return d
}

// integerOf returns the value of an expression that is an integer constant.
func integerOf(expression term) (int, bool) {
	n, err := strconv.Atoi(expression.at(3).text)
	return n, err == nil && expression.at(0).text == "CONSTANT"
}

// rank returns -1 for any.
func (d declared) rank() int {
	if d.arraySpec.at(2).text == "ASSUMED_RANK" {
		return -1
	}
	n, _ := strconv.Atoi(d.arraySpec.at(0).text) // a scalar has none
	return min(max(n, 0), len(d.arraySpec.items)/2)
}

func (d declared) bounds(axis int) (lower, upper term) {
	return d.arraySpec.at(3 + 2*axis), d.arraySpec.at(4 + 2*axis)
}
