package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/cmd/trine/internal/draft"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
)

var (
	libraryName = regexp.MustCompile(`\.(?:a|so(?:\.\d+)*)$`)
	buildFile   = regexp.MustCompile(`\.mod$|^(?:compile_commands\.json|fpm\.toml)$`)
)

func isLibrary(name string) bool { return libraryName.MatchString(name) }

// isInterfaceFile takes any file that is not code for one, whatever its name.
func isInterfaceFile(path string) bool {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return err != nil && strings.EqualFold(filepath.Ext(path), ".hpf")
	}
	return !build.IsSource(path) && !build.IsHeader(path) && !isLibrary(path) && !buildFile.MatchString(filepath.Base(path))
}

// read adds the operands to the code that the flags name.
func (b *binding) read(operands []string) draft.Code {
	n := *b.code
	n.sources, n.libraries = nil, slices.Clone(n.libraries)
	for _, path := range operands {
		if isLibrary(path) {
			n.libraries = append(n.libraries, collective.Must(filepath.Abs(path)))
		} else {
			n.sources = append(n.sources, path)
		}
	}
	n.sources = append(n.sources, b.code.sources...)
	code := draft.Code{Build: collective.Must(n.build()), Set: new(sourceset.Set)}
	if set, ok := code.Sources.(*sourceset.Set); ok {
		code.Set = set
	}
	modules := code.Set.Modules
	if n.sources == nil {
		modules = modulesOf(n.libraries)
		collective.Require(modules != nil, "a library does not show how its routines are called; name its .mod files, its C headers or a module of interface blocks too")
	}
	for _, path := range modules {
		code.Modules = append(code.Modules, strings.TrimSuffix(filepath.Base(path), ".mod"))
	}
	slices.Sort(code.Modules)
	code.Modules = slices.Compact(code.Modules)
	if code.Libraries == nil && len(code.Set.Given) == 0 {
		code.Libraries = librariesIn(n.sources)
		collective.Require(code.Libraries != nil || b.drafting, "module files hold no code; name their library too")
	}
	return code
}

// modulesOf returns the module files that were built with some libraries.
func modulesOf(libraries []string) (modules []string) {
	_, flags, err := sourceset.Libraries(libraries)
	collective.Check(err)
	for _, dir := range build.IncludeDirs(flags) {
		for _, entry := range collective.Must(os.ReadDir(dir)) {
			if name := entry.Name(); filepath.Ext(name) == ".mod" && name != "go.mod" {
				modules = append(modules, filepath.Join(dir, name))
			}
		}
	}
	return modules
}

// librariesIn returns those that were built in any of the paths that are directories.
func librariesIn(paths []string) (libraries []string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			found, _, _ := sourceset.Libraries([]string{collective.Must(filepath.Abs(path))}) // it may have only modules
			libraries = append(libraries, found...)
		}
	}
	return libraries
}
