package abi

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/trine-hpc/trine/internal/build"
	"github.com/trine-hpc/trine/internal/flavor"
	"github.com/trine-hpc/trine/internal/loader"
	"github.com/trine-hpc/trine/internal/outfile"
	"github.com/trine-hpc/trine/internal/solib"
)

// A stamp is a symbol that records part of what a library was built from. A symbol
// survives strip, and can be read without running any of the library.
type stamp struct{ symbol, otherwise string }

func (l *Library) stamps(sources *build.Tree) []stamp {
	var routines []string
	for _, r := range l.file.Routines {
		routines = append(routines, fingerprint(r))
	}
	slices.Sort(routines)
	const prefix = "trine_built_"
	return []stamp{
		{prefix + "ahead", "was not written by trine bind --prebuild"},
		{prefix + "for_" + flavor.Tag, "was built for another MPI than " + flavor.Name},
		{prefix + "from_" + sources.Digest(), "was built from other sources than this program's"},
		{prefix + "with_" + build.Digest(l.build.FortranFlags, l.build.CFlags, l.build.Libraries), "was built with other flags or libraries than this program's"},
		{prefix + "as_" + build.Digest(routines), "was built for another interface than this program's"},
	}
}

// Save builds the library and writes it to path, whole or not at all.
func (l *Library) Save(path string) error {
	if !l.compiles() {
		return fmt.Errorf("there is nothing to build beforehand: the routines of %s are called straight from their libraries, with no compiler; leave out --prebuild", l.file.Name)
	}
	if err := outfile.Check(path); err != nil {
		return err
	}
	sources, err := l.sources()
	if err != nil {
		return err
	}
	var flags []string
	for _, s := range l.stamps(sources) {
		flags = append(flags, "-Wl,--defsym="+s.symbol+"=1")
	}
	built, err := l.compile(sources, flags...)
	if err != nil {
		return err
	}
	trial := loader.Library{Locate: func() ([]string, string, error) { return []string{built}, builtLabel(sources), nil }}
	if err := trial.Load(); err != nil {
		return err
	}
	content, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	return outfile.Write(path, content)
}

// prebuilt returns the library that was built beforehand, or "" if there is none.
func (l *Library) prebuilt(sources *build.Tree) (string, error) {
	if l.build.Prebuilt == "" {
		return "", nil
	}
	dirs := filepath.SplitList(os.Getenv("TRINE_LIBRARY_PATH"))
	if self, err := os.Executable(); err == nil {
		dirs = append(dirs, filepath.Dir(self))
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, l.build.Prebuilt)
		if _, err := os.Stat(path); dir == "" || err != nil {
			continue
		}
		defined, _ := solib.Symbols(path)
		for _, s := range l.stamps(sources) {
			if !slices.Contains(defined, s.symbol) {
				return "", fmt.Errorf("%s %s; run trine bind --prebuild again and rebuild the program, or delete the file to compile on first use", path, s.otherwise)
			}
		}
		return filepath.Abs(path)
	}
	return "", nil
}
