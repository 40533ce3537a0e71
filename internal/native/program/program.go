// Package program turns what a user names on a command line into an executable.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

// Remove deletes the executable if Prepare built it.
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

	flags := []string{"build", "-o", p.Path, "-buildvcs=false", "-tags=" + tags(ctx), "--"}
	cmd := exec.CommandContext(ctx, "go", append(flags, targets...)...)
	cmd.Dir = dir
	if cmd.Env, err = environment(cmd.Environ()); err != nil {
		return p, err
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return p, context.Cause(ctx)
	}
	if err != nil {
		return p, fmt.Errorf("cannot build %s (%w):\n%s", name, err, strings.TrimSpace(string(output)))
	}
	// For a library, go writes an archive.
	if _, err := exec.LookPath(p.Path); err != nil {
		return p, fmt.Errorf("building %s gave nothing that can run: it must be a package main, and %s must allow programs",
			name, filepath.Dir(scratch))
	}
	return p, nil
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

// tags returns this command's build tags, which choose its MPI and so its
// launcher, and those in GOFLAGS, which a -tags flag would otherwise displace.
func tags(ctx context.Context) string {
	all := strings.FieldsFunc(setting("-tags"), func(r rune) bool { return r == ',' })
	goflags, _ := exec.CommandContext(ctx, "go", "env", "GOFLAGS").Output() // the build reports a broken go
	for _, flag := range strings.Fields(string(goflags)) {
		if list, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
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
