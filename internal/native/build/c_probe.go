package build

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/native/debuginfo"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A compiler describes no function that is only declared. So a probe includes a header and refers to each of its functions.

// WithProbes returns a tree that has only headers with a probe of each, and any other tree as it is.
// A header that another includes is left to that one, since it may not stand alone.
func (t *Tree) WithProbes() *Tree {
	if t.HasSources() {
		return t
	}
	includer := map[string]string{}
	names := slices.Sorted(maps.Keys(t.files))
	for _, name := range names {
		for _, m := range includeLine.FindAllSubmatch(t.files[name], -1) {
			if base := path.Base(string(m[1])); base != path.Base(name) && includer[path.Base(name)] != base {
				includer[base] = path.Base(name)
			}
		}
	}
	for i, name := range names {
		if !IsHeader(name) || includer[path.Base(name)] != "" || strings.ContainsAny(name, "\"\n") {
			continue
		}
		suffix := ".c"
		if text := t.files[name]; path.Ext(name) != ".h" || onlyInCXX.Match(text) && !strings.Contains(string(text), "__cplusplus") {
			suffix = ".cpp"
		}
		t = t.With(fmt.Sprint(debuginfo.ProbeName, i, suffix), []byte(`#include "`+name+"\"\n"))
	}
	return t
}

var (
	includeLine = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\r\n]+)`)
	onlyInCXX   = regexp.MustCompile(`(?m)^[ \t]*(#[ \t]*include[ \t]*<\w+>|namespace\s+\w*\s*\{|class\s+\w+\s*[{:;]|template\s*<|extern\s+"C")|\bstd::|^\w[\w \t*]*\([\w \t,*]*&[\w \t,*&]*\);`)
	probeError  = regexp.MustCompile(`(?m)^` + debuginfo.ProbeName + `:(\d+):\d+: error`)
)

func (t *Tree) isProbe(source string) bool {
	return t.isGenerated(source) && strings.HasPrefix(source, debuginfo.ProbeName)
}

// preprocess returns a source of C or C++ as the compiler sees it.
func (c *compilation) preprocess(source string, more ...string) (string, error) {
	wrapper, flags := c.command(source)
	printed, err := c.output(wrapper, slices.Concat(flags, more, []string{"-g0", "-E", asOperand(source)})) // -g3 would keep the macros
	return printed.out, err
}

// completeProbe adds the references to a probe, and returns the functions of the tree's headers. It leaves any other source alone.
func (c *compilation) completeProbe(source string) ([]fsource.CFunction, error) {
	t := c.graph.tree
	if !t.isProbe(source) {
		return nil, nil
	}
	text, err := c.preprocess(source, "-C") // comments may name the arguments
	if err != nil {
		return nil, err
	}
	held := map[string]bool{} // one header may reach another's installed copy
	for name := range t.files {
		held[path.Base(name)] = true
	}
	declared := fsource.DeclaredInC(source, text, func(file string) bool { return held[path.Base(file)] })
	var lines []string
	seen := map[string]bool{}
	for i, f := range declared {
		if f.Unreachable != "" || seen[f.Name] {
			continue
		} else if seen[f.Name] = true; IsCXX(source) { // which shows every overload
			lines = append(lines, fmt.Sprintf("namespace %s%d { using ::%s; }", debuginfo.ProbePrefix, i, f.Name))
		} else {
			lines = append(lines, fmt.Sprintf("#undef %s\n#line %d %q\nstatic __typeof__(%[1]s) *%[4]s%[1]s __attribute__((used));", f.Name, f.Line, f.Path, debuginfo.ProbePrefix))
		}
	}
	write := func() error {
		text := fmt.Sprintf("%s#pragma GCC diagnostic ignored \"-Wdeprecated-declarations\"\n#line 1 %q\n%s\n", t.files[source], debuginfo.ProbeName, strings.Join(lines, "\n"))
		return os.WriteFile(filepath.Join(c.dir, source), []byte(text), 0o644)
	}
	if err := write(); err != nil || !IsCXX(source) {
		return declared, err
	}
	// What looks like a function in C++ may be something else. The compiler says which.
	wrapper, flags := c.command(source)
	if err := c.run(wrapper, slices.Concat(flags, []string{"-fsyntax-only", source})); err != nil {
		for _, m := range probeError.FindAllStringSubmatch(err.Error(), -1) {
			if line, _ := strconv.Atoi(m[1]); line >= 1 && line <= len(lines) {
				lines[line-1] = ""
			}
		}
	}
	return declared, write()
}

// A CView is how the compilers see a tree's C and C++.
type CView struct {
	Objects []string // with debug information
	// Functions are those that the sources define or, in a tree of headers, those that they declare.
	Functions []fsource.CFunction
	OfHeaders bool
}

// ViewC compiles the C and C++ of a tree below dir, which the caller removes. It passes over what a build may leave out.
func ViewC(ctx context.Context, t *Tree, cFlags []string, dir string) (view CView, err error) {
	view.OfHeaders, t = !t.HasSources(), t.WithProbes()
	if !t.has(cLanguage, cxxLanguage) {
		return view, nil
	}
	tc, err := findCompilers(t)
	if err != nil {
		return view, err
	}
	c, err := newCompilation(ctx, t, Options{CFlags: cFlags}, tc, dir)
	if err != nil {
		return view, err
	}
	objects, texts, declared := map[string]string{}, map[string]string{}, map[string][]fsource.CFunction{}
	err = c.eachSource(func(source string) error {
		if IsFortran(source) {
			return nil
		}
		functions, err := c.completeProbe(source)
		object, text := c.scratchFile(".o"), ""
		if wrapper, flags := c.command(source); err == nil {
			err = c.run(wrapper, slices.Concat(flags, []string{"-O0", "-w", "-fno-lto", "-c", asOperand(source), "-o", object}))
		}
		if err == nil && !view.OfHeaders {
			text, err = c.preprocess(source)
		}
		if err != nil {
			return err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		objects[source], texts[source], declared[source] = filepath.Join(c.dir, object), text, functions
		return nil
	})
	for _, source := range slices.Sorted(maps.Keys(objects)) {
		view.Objects, view.Functions = append(view.Objects, objects[source]), append(view.Functions, declared[source]...)
	}
	if !view.OfHeaders {
		view.Functions = fsource.DefinedInC(texts)
	}
	if err == nil && len(objects) == 0 && !t.has(fixedForm, freeForm) {
		err = fmt.Errorf("cannot compile any of the sources, such as %v", sortOmissions(c.omitted)[0])
	}
	return view, cmp.Or(ctx.Err(), err)
}
