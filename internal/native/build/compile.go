package build

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

	dependencies   map[string]kind // the paths of its inputs, with [binary] for a tool
	unpreprocessed map[string]bool // by extension
	view           *view           // nil if the library is not of the user's sources
}

// newCompilation writes t under workDir.
func newCompilation(ctx context.Context, t *Tree, options Options, tc *toolchain, workDir string) (*compilation, error) {
	workDir, err := filepath.EvalSymlinks(workDir) // as the tools will print it
	if err != nil {
		return nil, err
	}
	c := &compilation{
		toolchain: tc, ctx: ctx, options: options, graph: newGraph(t, options.FortranFlags), dir: filepath.Join(workDir, sourceDir),
		dependencies: map[string]kind{}, unpreprocessed: map[string]bool{},
	}
	c.renames = []string{c.dir + "/", "", workDir + "/", "", "././", ""}
	for _, dir := range []string{moduleDir, objectDir} {
		if err := os.Mkdir(filepath.Join(c.dir, dir), 0o755); err != nil {
			return nil, err
		}
	}
	return c, t.write(c.dir, c.graph.isStaleModule)
}

// compile builds t under workDir, and returns what else it read.
func compile(t *Tree, options Options, tc *toolchain, workDir string) (inputs, error) {
	c, err := newCompilation(context.Background(), t, options, tc, workDir)
	if err != nil {
		return nil, err
	}
	if options.soname != "" {
		c.view = &view{c: map[string]string{}}
	}
	var objects []string
	for i, source := range c.graph.order() {
		object := fmt.Sprintf("%s/%d.o", objectDir, i)
		if err := c.translate(source, object); err != nil {
			return nil, fmt.Errorf("cannot compile %s: %w", source, err)
		}
		objects = append(objects, object)
		c.renames = append(c.renames, object, source)
	}
	read, err := c.link(objects, options)
	if err != nil {
		return nil, fmt.Errorf("cannot link %s: %w\neach routine called must be defined once, in the sources or in a library named with Link", t, err)
	}
	return read, c.addSummary()
}

func (c *compilation) link(objects []string, options Options) (inputs, error) {
	if options.base != "" {
		objects = append(objects, options.base)
	}
	wrapper := cmp.Or(c.fortran, c.c)
	args := slices.Concat(linkFlags, options.LinkFlags, objects, options.allFlags(), c.libraries, []string{"-lm", "-o", product})
	named := func(contents []string) []string {
		if options.soname == "" {
			return append(slices.Clip(args), "-Wl,-soname,"+options.shimsName())
		}
		return append(slices.Clip(args), "-Wl,-soname,"+sonameWith(options.soname, contents))
	}
	if err := c.linkAndNote(wrapper, named(nil)); err != nil {
		return nil, err
	}
	c.noteSettings(options.allFlags())
	read := c.inputs(options.base)
	if contents := read.usersContents(); len(contents) > 0 && options.soname != "" {
		return read, c.run(wrapper, named(contents))
	}
	return read, nil
}

func (c *compilation) translate(source, object string) error {
	t, options := c.graph.tree, c.options
	language := languageOf(source)
	wrapper, flags := c.fortran, options.FortranFlags
	if language == cLanguage {
		wrapper, flags = c.c, options.CFlags
	}
	if t.isGenerated(source) {
		flags = slices.Concat(flags, generatedFlags)
	}
	if options.base != "" {
		flags = slices.Concat([]string{"-I" + modulesOf(options.base)}, flags)
	}
	flags = slices.Concat(languageFlags[language], []string{"-ffile-prefix-map=" + c.dir + "=."}, flags)
	args := slices.Concat(flags, []string{"-c", asOperand(source), "-o", object})
	err := c.run(wrapper, args)
	for _, text := range t.generated[source] {
		if err != nil && os.WriteFile(filepath.Join(c.dir, source), text, 0o644) == nil && c.run(wrapper, args) == nil {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	return c.inspect(wrapper, flags, source)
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
	wrapper, err := filepath.Abs(wrapper)
	if err != nil {
		return printout{}, err
	}
	cmd := exec.CommandContext(c.ctx, wrapper, args...)
	cmd.Dir = c.dir
	cmd.Env = append(cmd.Environ(), "LC_ALL=C", "TMPDIR="+filepath.Join(c.dir, objectDir))
	var out, log strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Run(); err != nil {
		text := strings.NewReplacer(c.renames...).Replace(strings.TrimSpace(cmp.Or(log.String(), out.String())))
		return printout{}, fmt.Errorf("%s: %w\n%s", filepath.Base(wrapper), err, text)
	}
	return printout{out.String(), log.String()}, nil
}
