// Package program turns what a user names on a command line into an executable.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/native/build"
)

// A Program is ready to start.
type Program struct {
	Path    string
	Args    []string
	scratch string
}

// Remove deletes this run's link to the executable, if Prepare built it.
func (p Program) Remove() {
	_ = os.RemoveAll(p.scratch) // what is left is only cache
}

// Prepare takes a binary, a Go package or some .go files from the front of
// words, and builds it if need be. The other words are its arguments.
func Prepare(ctx context.Context, words []string) (Program, error) {
	name := words[0]
	if strings.HasSuffix(name, ".go") {
		n := slices.IndexFunc(words, func(word string) bool { return !strings.HasSuffix(word, ".go") || strings.HasPrefix(word, "-") })
		if n < 0 {
			n = len(words)
		}
		if n > 0 {
			return compile(ctx, strings.TrimSuffix(name, ".go"), "", words[:n], words[n:])
		}
	}
	path, err := exec.LookPath(name)
	info, missing := os.Stat(name)
	if err != nil && missing == nil {
		path, err = exec.LookPath("./" + name)
	}
	switch first, _, nested := strings.Cut(name, "/"); {
	case err == nil:
		// A launcher would take a relative name that starts with a dash for a flag.
		path, err = filepath.Abs(path)
		return Program{Path: path, Args: words[1:]}, err
	case missing == nil && info.IsDir():
		// From inside, so that the package may belong to any module.
		return compile(ctx, name, name, []string{"."}, words[1:])
	case missing == nil:
		return Program{}, fmt.Errorf("%s is not executable; name a binary, a Go package or .go files", name)
	case !errors.Is(missing, os.ErrNotExist):
		return Program{}, missing
	case nested && first != "" && first[0] != '.':
		return compile(ctx, name, "", words[:1], words[1:]) // an import path
	}
	return Program{}, fmt.Errorf("%q is not a file, a directory or a program on PATH; name a binary, a Go package or .go files", name)
}

// Scratch makes a directory in Trine's cache. Unlike /tmp, that is usually
// visible on all hosts of a cluster.
func Scratch() (dir string, err error) {
	root, err := build.CacheRoot()
	if err != nil {
		return "", err
	}
	if err = os.MkdirAll(root, 0o700); err == nil {
		dir, err = os.MkdirTemp(root, "run-")
	}
	if err != nil {
		return "", build.UnusableCache(err)
	}
	return dir, nil
}

func compile(ctx context.Context, name, dir string, targets, args []string) (p Program, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return p, fmt.Errorf("building %s needs go on PATH; install Go, or name a binary", name)
	}
	whole, err := filepath.Abs(name) // gives "." a name
	if err != nil {
		return p, err
	}
	scratch, err := Scratch()
	if err != nil {
		return p, err
	}
	p = Program{Path: filepath.Join(scratch, filepath.Base(whole)), Args: args, scratch: scratch}
	defer func() {
		if err != nil {
			p.Remove()
		}
	}()

	b := builder{name: name, targets: targets, output: p.Path}
	if err := b.build(ctx, dir, filepath.Dir(scratch)); err != nil {
		return p, err
	}
	// For a library, go writes an archive.
	if _, err := exec.LookPath(p.Path); err != nil {
		return p, fmt.Errorf("building %s gave nothing that can run: it must be a package main, and %s must allow programs",
			name, filepath.Dir(scratch))
	}
	return p, nil
}

// A builder runs the go command for one program.
type builder struct {
	name, output string
	targets      []string
	dir          string
	env          []string
}

// build makes the output, from the one that is kept under root if that is up to date.
func (b *builder) build(ctx context.Context, dir, root string) (err error) {
	if b.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if b.env, err = environment(os.Environ()); err != nil {
		return err
	}
	own := goflags(ctx)
	flags := []string{"-buildvcs=false", "-tags=" + tags(own)}
	if trace := tracing(own); trace != "" {
		traced := append(slices.Clip(flags), trace)
		s := newShelf(root, b.dir, slices.Concat(traced, b.targets), b.env)
		lent, start := s.lend(b.output), time.Now()
		printed, err := b.run(ctx, traced, "LANGUAGE=C")
		if err == nil {
			if built, err := os.Stat(b.output); err == nil && built.Mode()&0o100 != 0 && (lent == nil || !os.SameFile(lent, built)) {
				s.keep(b.output, start, printed)
			}
			return nil
		} else if !strings.Contains(printed, "--verbose") { // or else the trace hides the linker's complaint, or is its cause
			return err
		}
	}
	_, err = b.run(ctx, flags)
	return err
}

func (b *builder) run(ctx context.Context, flags []string, env ...string) (printed string, err error) {
	cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-o", b.output}, flags, []string{"--"}, b.targets)...)
	cmd.Dir, cmd.Env = b.dir, slices.Concat(b.env, env, []string{"PWD=" + b.dir})
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	output, err := cmd.CombinedOutput()
	printed = strings.TrimSpace(string(output))
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		err = fmt.Errorf("cannot build %s (%w):\n%s", b.name, err, printed)
	}
	return printed, err
}

// environment adds to env what the go command needs to build with this program's MPI and ScaLAPACK.
func environment(env []string) ([]string, error) {
	built, given := setting("CGO_LDFLAGS"), os.Getenv("CGO_LDFLAGS")
	if built != "" && strings.Contains(built, given) { // which an activated environment may have set
		env = append(env, "CGO_LDFLAGS="+built)
	}
	if !mpibuild.Site {
		return env, nil
	}
	wrapper, err := mpibuild.C()
	return append(env, "CC="+wrapper), err
}

var word = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// goflags returns those of GOFLAGS, without their quotes and leading dashes.
func goflags(ctx context.Context) (flags []string) {
	text, _ := exec.CommandContext(ctx, "go", "env", "GOFLAGS").Output() // the build reports a broken go
	for _, match := range word.FindAllStringSubmatch(string(text), -1) {
		flags = append(flags, strings.TrimLeft(strings.Join(match[1:], ""), "-"))
	}
	return flags
}

// tags returns this command's build tags, which choose its MPI and so its
// launcher, and those in GOFLAGS, which a -tags flag would otherwise displace.
func tags(goflags []string) string {
	all := strings.FieldsFunc(setting("-tags"), func(r rune) bool { return r == ',' })
	for _, flag := range goflags {
		if list, ok := strings.CutPrefix(flag, "tags="); ok {
			all = append(all, list)
		}
	}
	return strings.Join(all, ",")
}

// setting returns one of the settings that this command was built with.
func setting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}
