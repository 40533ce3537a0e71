// Package program turns what a user names on a command line into an executable.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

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
