package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/version"
	"github.com/trine-hpc/trine/internal/core/collective"
)

// generating is what the subcommands that translate a Go function have in common.
type generating struct {
	command, function, out string
	reassociate            bool
}

func (g *generating) addFlags(cmd *cobra.Command, reassociating string) {
	g.command = cmd.Name()
	cmd.Flags().StringVar(&g.function, "func", "", "the `name` of the function")
	cmd.Flags().StringVarP(&g.out, "out", "o", "", "the Go `file` to write")
	cmd.Flags().BoolVar(&g.reassociate, "reassociate", false, reassociating+" floating-point sums and products, which changes their last bits")
	requireFlags(cmd, "func", "out")
}

// list adds the source's package, but for some earlier outputs, and -o.
func (g *generating) list(f *fileList, source string, outputs ...string) {
	f.reads("the source", source)
	dir := filepath.Dir(source)
	others, _ := os.ReadDir(dir) // the translation reports a failure
	for _, entry := range others {
		path := filepath.Join(dir, entry.Name())
		// What an earlier run wrote is no input, and no other Go file is replaced.
		if filepath.Ext(path) == ".go" && !slices.ContainsFunc(append(outputs, g.out), func(out string) bool { return atomicfile.Same(path, out) }) {
			f.reads("a file of the source's package", path)
		}
	}
	f.writes("-o", g.out)
}

func (g *generating) check(cmd *cobra.Command, others ...string) error {
	if filepath.Ext(g.out) != ".go" {
		return usageError(cmd, fmt.Errorf("-o is %q; its name must end in .go", g.out))
	}
	return g.mayReplace(append(others, g.out))
}

func (g *generating) wrote(path string) bool {
	text, _ := os.ReadFile(path)
	return version.HasHeader(text, g.command)
}

func (g *generating) mayReplace(paths []string) error {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 && slices.Contains([]string{".go", ".s"}, filepath.Ext(path)) && !g.wrote(path) {
			return fmt.Errorf("%s exists, and trine %s did not write it; name another file, or remove it", path, g.command)
		}
	}
	return nil
}

// write writes the code and the files beside it, and returns their paths.
func (g *generating) write(code []byte, beside map[string][]byte) []string {
	files := map[string][]byte{g.out: code}
	for name, text := range beside {
		files[filepath.Join(filepath.Dir(g.out), name)] = text
	}
	paths := slices.Sorted(maps.Keys(files))
	collective.Check(g.mayReplace(paths))
	for _, path := range paths {
		collective.Check(os.MkdirAll(filepath.Dir(path), 0o777))
		collective.Check(atomicfile.Write(path, files[path]))
	}
	// An earlier run's assembly would no longer match.
	if old := filepath.Clean(strings.TrimSuffix(g.out, ".go") + ".s"); files[old] == nil && g.wrote(old) {
		collective.Check(os.Remove(old))
	}
	return paths
}
