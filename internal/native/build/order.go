package build

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

var (
	moduleStatement    = regexp.MustCompile(`^module(\w+)$`)
	submoduleStatement = regexp.MustCompile(`^submodule\((\w+)(?::(\w+))?\)(\w+)$`)
	useStatement       = regexp.MustCompile(`^use(?:,non_intrinsic)?(?:::)?(\w+)(?:,|$)`)
	includeGuard       = regexp.MustCompile(`^#\s*if(?:ndef|\s*!\s*defined)`)
)

// A graph records which sources need which. A submodule is named
// "module@submodule", like the file that the compiler writes for it.
type graph struct {
	tree        *Tree
	flags       []string
	includeDirs []string
	definers    map[string][]string // by module
	needs       map[string][]string // by source
	included    map[string]bool
	texts       map[string][]statement.Statement // by source, with what it includes
	splits      map[split][]statement.Statement  // of included files
}

type split struct {
	file string
	form statement.Form
}

func newGraph(t *Tree, fortranFlags []string) *graph {
	g := &graph{
		tree:        t,
		flags:       fortranFlags,
		includeDirs: append([]string{"."}, flagValues(fortranFlags, "-I")...),
		definers:    map[string][]string{},
		needs:       map[string][]string{},
		included:    map[string]bool{},
		texts:       map[string][]statement.Statement{},
		splits:      map[split][]statement.Statement{},
	}
	for _, source := range t.sources {
		if IsFortran(source) {
			g.scan(source)
		} else {
			g.noteIncludedSources(source)
		}
	}
	return g
}

func (g *graph) formOf(source string) (form statement.Form) {
	if g.tree.isGenerated(source) {
		return form
	}
	form.Fixed = languageOf(source) == fixedForm
	for _, flag := range slices.Concat(g.tree.layout.flagsOf(source), g.flags) {
		if flag == "-ffixed-form" || flag == "-ffree-form" {
			form.Fixed = flag == "-ffixed-form"
		} else if length, ok := strings.CutPrefix(flag, "-ffixed-line-length-"); ok {
			form.LongLines = length != "72"
		}
	}
	return form
}

// scan notes the modules that a source defines and uses.
func (g *graph) scan(source string) {
	g.texts[source] = g.statements(source)
	for _, s := range g.texts[source] {
		if m := useStatement.FindStringSubmatch(s.Text); m != nil {
			g.needs[source] = append(g.needs[source], m[1])
		} else if name, parent := definedModule(s); name != "" {
			if !slices.Contains(g.definers[name], source) {
				g.definers[name] = append(g.definers[name], source)
			}
			if parent != "" {
				g.needs[source] = append(g.needs[source], parent)
			}
		}
	}
}

// definedModule returns the module or submodule that a statement starts, or "", and a submodule's parent.
func definedModule(s statement.Statement) (name, parent string) {
	if m := moduleStatement.FindStringSubmatch(s.Text); m != nil {
		return m[1], ""
	} else if m := submoduleStatement.FindStringSubmatch(s.Text); m != nil {
		return m[1] + "@" + m[3], strings.TrimSuffix(m[1]+"@"+m[2], "@")
	}
	return "", ""
}

// noteIncludedSources notes the sources of a directory that a C or C++ file includes.
func (g *graph) noteIncludedSources(source string) {
	if g.tree.layout == nil {
		return
	}
	for _, m := range quotedInclude.FindAllSubmatch(g.tree.files[source], -1) {
		if target, ok := g.resolve(string(m[1]), source, source); ok && target != source && g.tree.mayOmit(target) {
			g.included[target] = true
		}
	}
}

// statements returns those of a source, with those of each file in the tree that it includes.
func (g *graph) statements(source string) (all []statement.Statement) {
	form, skipped := g.formOf(source), map[string]bool{}
	var add func(file string, statements []statement.Statement)
	add = func(file string, statements []statement.Statement) {
		skipped[file] = true // within itself, and ever after if it has a guard
		for _, s := range statements {
			if name := s.Include(); name == "" {
				s.File = file
				all = append(all, s)
			} else if target, ok := g.resolve(name, file, source); ok && !skipped[target] {
				key := split{target, form}
				if g.included[target] = true; g.splits[key] == nil {
					g.splits[key] = statement.Split(string(g.tree.files[target]), form)
				}
				add(target, g.splits[key])
			}
		}
		skipped[file] = len(statements) > 0 && includeGuard.MatchString(statements[0].Directive)
	}
	add(source, statement.Split(string(g.tree.files[source]), form))
	return all
}

func (g *graph) resolve(include, file, source string) (string, bool) {
	for _, dir := range slices.Concat([]string{path.Dir(file), path.Dir(source)}, flagValues(g.tree.layout.flagsOf(source), "-I"), g.includeDirs) {
		name := path.Join(dir, include)
		if _, ok := g.tree.files[name]; ok {
			return name, true
		}
	}
	return "", false
}

// order returns the sources to compile, each after the modules it uses. A cycle
// is left to the compiler, since the preprocessor may yet remove it.
func (g *graph) order() (order []string) {
	visited := map[string]bool{}
	var visit func(source string)
	visit = func(source string) {
		if visited[source] || g.included[source] {
			return
		}
		visited[source] = true
		for _, module := range g.needs[source] {
			for _, definer := range g.definers[module] {
				visit(definer)
			}
		}
		order = append(order, source)
	}
	for _, source := range g.tree.sources {
		visit(source)
	}
	return order
}

// isStaleModule spots a leftover of the user's own build, which the compiler
// would prefer to the module that it has just written.
func (g *graph) isStaleModule(file string) bool {
	ext := path.Ext(file)
	return (ext == ".mod" || ext == ".smod") && g.definers[strings.TrimSuffix(path.Base(file), ext)] != nil
}
