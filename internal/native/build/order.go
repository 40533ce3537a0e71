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
	pastColumn72       = regexp.MustCompile(`(?m)^([^#\n].{71}).+`)
)

// A graph records which sources need which. A submodule is named
// "module@submodule", like the file that the compiler writes for it.
type graph struct {
	tree        *Tree
	includeDirs []string
	definers    map[string][]string // by module
	needs       map[string][]string // by source
	included    map[string]bool
}

func newGraph(t *Tree, fortranFlags []string) *graph {
	g := &graph{
		tree:        t,
		includeDirs: append([]string{"."}, flagValues(fortranFlags, "-I")...),
		definers:    map[string][]string{},
		needs:       map[string][]string{},
		included:    map[string]bool{},
	}
	for _, source := range t.sources {
		if t.isGenerated(source) {
			g.scan(source, source, freeForm, map[string]bool{})
		} else if language := languageOf(source); language != cLanguage {
			g.scan(source, source, formOf(language, fortranFlags), map[string]bool{})
		}
	}
	return g
}

func formOf(form language, flags []string) language {
	for _, flag := range flags {
		switch flag {
		case "-ffixed-form":
			form = fixedForm
		case "-ffree-form":
			form = freeForm
		}
	}
	return form
}

// scan credits source with the statements in file, and in what that includes.
func (g *graph) scan(source, file string, form language, seen map[string]bool) {
	seen[file] = true
	text := string(g.tree.files[file])
	if form == fixedForm {
		text = pastColumn72.ReplaceAllString(text, "$1")
	}
	for _, s := range statement.Split(text, form == fixedForm) {
		if m := useStatement.FindStringSubmatch(s.Text); m != nil {
			g.needs[source] = append(g.needs[source], m[1])
		} else if m := moduleStatement.FindStringSubmatch(s.Text); m != nil {
			g.definers[m[1]] = append(g.definers[m[1]], source)
		} else if m := submoduleStatement.FindStringSubmatch(s.Text); m != nil {
			name, parent := m[1]+"@"+m[3], strings.TrimSuffix(m[1]+"@"+m[2], "@")
			g.definers[name] = append(g.definers[name], source)
			g.needs[source] = append(g.needs[source], parent)
		} else if name := s.Include(); name != "" {
			if target, ok := g.resolve(name, file, source); ok && !seen[target] {
				g.included[target] = true
				g.scan(source, target, form, seen)
			}
		}
	}
}

func (g *graph) resolve(include, file, source string) (string, bool) {
	for _, dir := range slices.Concat([]string{path.Dir(file), path.Dir(source)}, g.includeDirs) {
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
