package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// The compilers run in sourceDir, so that they print the user's own file names.
// The other paths are relative to it.
const (
	sourceDir = "sources"
	moduleDir = "../modules"
	objectDir = "../objects"
	product   = "../library.so"
)

// A compilation is one build in a directory of its own.
type compilation struct {
	*toolchain
	ctx     context.Context
	options Options
	graph   *graph
	dir     string
	renames []string // pairs: what a tool prints, and what the user knows it as

	processors     *processors
	hasSIMDLoops   func() bool
	scratchFiles   atomic.Int64
	unpreprocessed sync.Map // the kinds of Fortran source that the preprocessor does not see

	mu           sync.Mutex
	dependencies map[string]kind    // the paths of its inputs, with [binary] for a tool
	noted        map[[2]string]bool // a file that was read, and the directories that were searched
	omitted      []Omission
	baseLacks    []Omission
	unsettled    map[string]string // why, for each symbol that could mean several routines
}

// newCompilation writes t under workDir.
func newCompilation(ctx context.Context, t *Tree, options Options, tc *toolchain, workDir string) (*compilation, error) {
	workDir, err := filepath.EvalSymlinks(workDir) // as the tools will print it
	if err != nil {
		return nil, err
	}
	c := &compilation{
		toolchain: tc, ctx: ctx, options: options, graph: newGraph(t, options.FortranFlags), dir: filepath.Join(workDir, sourceDir),
		dependencies: map[string]kind{}, noted: map[[2]string]bool{}, unsettled: map[string]string{},
		processors: findProcessors(), baseLacks: Omissions(options.base),
	}
	c.hasSIMDLoops = sync.OnceValue(func() bool { return t.Mentions(simdLoop) })
	c.renames = []string{c.dir + "/", "", workDir + "/", "", "././", ""}
	for _, dir := range []string{".", moduleDir, objectDir} {
		if err := os.Mkdir(filepath.Join(c.dir, dir), 0o755); err != nil {
			return nil, err
		}
	}
	return c, t.write(c.dir, c.graph.isStaleModule)
}

// compile builds t under workDir. It returns the tree less the sources that it left out, and what else it read.
func compile(t *Tree, options Options, tc *toolchain, workDir string) (*Tree, inputs, error) {
	c, err := newCompilation(context.Background(), t, options, tc, workDir)
	if err != nil {
		return nil, nil, err
	}
	if options.inlined {
		read, err := c.compileInlined()
		return t, read, err
	}
	objects, err := c.translateAll()
	if err != nil {
		return nil, nil, err
	}
	objects, read, err := c.link(objects)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot link %s: %w", t, err)
	}
	return c.built(), read, c.addSections(objects)
}

// built returns the tree less the sources that are left out.
func (c *compilation) built() *Tree { return c.graph.tree.without(OmittedFiles(c.omitted)) }

func (c *compilation) translateAll() (objects []*object, _ error) {
	order, bySource := c.graph.order(), map[string]*object{}
	for i, source := range order {
		bySource[source] = &object{source: source, path: fmt.Sprintf("%s/%d.o", objectDir, i), optional: c.graph.tree.mayOmit(source)}
	}
	if err := c.eachSource(func(source string) error { return c.translate(bySource[source]) }); err != nil {
		return nil, err
	}
	for _, source := range OmittedFiles(c.omitted) {
		delete(bySource, source)
	}
	for _, source := range order {
		if o := bySource[source]; o != nil {
			objects = append(objects, o)
		}
	}
	members, err := c.unpackArchives()
	if err != nil {
		return nil, err
	}
	shims, err := c.translateUnits()
	return slices.Concat(objects, members, shims), err
}

// command returns the compiler of a source, and its flags.
func (c *compilation) command(source string) (wrapper string, flags []string) {
	t, language := c.graph.tree, languageOf(source)
	wrapper, flags = c.fortran, c.options.FortranFlags
	switch language {
	case cLanguage:
		wrapper, flags = c.c, c.options.CFlags
	case cxxLanguage:
		wrapper, flags = c.cxx, c.options.CFlags
	}
	if t.isGenerated(source) && IsFortran(source) {
		flags = slices.Concat(flags, generatedFlags)
	}
	if c.options.base != "" {
		flags = slices.Concat([]string{"-I" + ModulesOf(c.options.base)}, flags)
	}
	return wrapper, slices.Concat(languageFlags[language], []string{"-ffile-prefix-map=" + c.dir + "=."}, t.layout.flagsOf(source), flags)
}

func (c *compilation) translate(o *object) error {
	if _, err := c.completeProbe(o.source); err != nil {
		return err
	}
	wrapper, flags := c.command(o.source)
	translate := func(tuning []string) error {
		if err := c.run(wrapper, slices.Concat(tuning, flags, []string{"-c", asOperand(o.source), "-o", o.path})); err != nil {
			return err
		}
		return errors.Join(c.exportBindC(o), c.readSymbols(o))
	}
	tuning := c.tuning(flags)
	err := translate(tuning)
	if err == nil && tuning != nil && slices.ContainsFunc(o.needs, isVectorMath) {
		tuning, err = nil, translate(nil)
	}
	if err != nil {
		return err
	}
	return c.inspect(wrapper, slices.Concat(tuning, flags), o)
}

// scratchFile returns a new name among the objects.
func (c *compilation) scratchFile(suffix string) string {
	return fmt.Sprintf("%s/t%d%s", objectDir, c.scratchFiles.Add(1), suffix)
}

// asOperand keeps a compiler from taking a file's name for an option, or for a file of options.
func asOperand(file string) string {
	if file[0] == '-' || file[0] == '@' {
		return "./" + file
	}
	return file
}

// run returns a failed tool's output, in words that are the same on every rank.
func (c *compilation) run(wrapper string, args []string) error {
	_, err := c.output(wrapper, args)
	return err
}

// A printout is a tool's standard output and standard error.
type printout struct{ out, log string }

// output is run that also returns what a tool prints when it succeeds.
func (c *compilation) output(wrapper string, args []string) (printout, error) {
	wrapper, err := exec.LookPath(wrapper)
	if err == nil {
		wrapper, err = filepath.Abs(wrapper)
	}
	if err != nil {
		return printout{}, err
	}
	cmd := exec.CommandContext(c.ctx, wrapper, args...)
	cmd.Dir = c.dir
	cmd.Env = append(cmd.Environ(), "LC_ALL=C", "TMPDIR="+filepath.Join(c.dir, objectDir))
	var out, log strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := c.processors.run(cmd); err != nil {
		text := strings.NewReplacer(c.renames...).Replace(strings.TrimSpace(cmp.Or(log.String(), out.String())))
		if mixture := unreadableMPIModule(wrapper, text); mixture != nil {
			return printout{}, mixture
		}
		return printout{}, fmt.Errorf("%s: %w\n%s", filepath.Base(wrapper), err, text)
	}
	return printout{out.String(), log.String()}, nil
}
