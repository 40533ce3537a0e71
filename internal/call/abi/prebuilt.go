package abi

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/loader"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// A prebuilt file is the first object with these sections added. They survive strip,
// and can be read without running any of the library.
const (
	stampSection = ".trine.stamps"
	shimSection  = ".trine.shims" // a shared object of its own
	inputSection = ".trine.inputs"
)

// A stamp is a word that records part of what a library was built from.
type stamp struct{ word, otherwise string }

func (l *Library) stamps(sources *build.Tree) []stamp {
	var routines []string
	for _, r := range l.file.Routines {
		routines = append(routines, fingerprint(r))
	}
	slices.Sort(routines)
	const prefix = "trine_built_"
	return []stamp{
		{prefix + "ahead" + fsource.Section, "was not written by trine bind --prebuild, or not by this version"},
		{prefix + "for_" + mpibuild.Tag, "was built for another MPI than " + mpibuild.Name},
		{prefix + "from_" + sources.Digest(), "was built from other sources than this program's"},
		{prefix + "with_" + build.Digest(l.build.FortranFlags, l.build.CFlags, l.build.Libraries), "was built with other flags or libraries than this program's"},
		{prefix + "as_" + build.Digest(routines), "was built for another interface than this program's"},
	}
}

// unitStamp records the texts of the shims, which depend on the sources' library.
func (l *Library) unitStamp(first string) (stamp, error) {
	units, err := l.unitsOver(first)
	var texts []string
	for _, u := range units {
		texts = append(texts, build.Digest(u.Wordings))
	}
	slices.Sort(texts)
	return stamp{"trine_built_through_" + build.Digest(texts), "was built for another interface than this program's, or by another version"}, err
}

// Save builds the library and writes it to path, whole or not at all.
func (l *Library) Save(path string) error {
	if !l.compiles() {
		return fmt.Errorf("there is nothing to build beforehand: the routines of %s are called straight from their libraries, with no compiler; leave out --prebuild", l.file.Name)
	}
	if err := atomicfile.Check(path); err != nil {
		return err
	}
	sources, err := l.build.tree()
	if err != nil {
		return err
	}
	built, err := l.compile(sources)
	if err != nil {
		return err
	}
	if built.first == "" {
		return fmt.Errorf("there is nothing to build beforehand: each routine of %s that needs a compiler is refused; bind it without --prebuild to see why", l.file.Name)
	}
	trial := loader.Library{Shims: built.shims, Locate: func() ([]string, string, error) {
		return []string{built.first}, builtLabel(sources), nil
	}}
	if err := trial.Load(); err != nil {
		return err
	}
	sections := map[string][]byte{}
	for _, s := range l.stamps(sources) {
		sections[stampSection] = fmt.Appendln(sections[stampSection], s.word)
	}
	units, err := l.unitStamp(built.first)
	if err != nil {
		return err
	}
	sections[stampSection] = fmt.Appendln(sections[stampSection], units.word)
	if err := l.saveModules(sections, built.first); err != nil {
		return err
	}
	parts := []string{built.first}
	if built.shims != "" {
		parts = append(parts, built.shims)
		if sections[shimSection], err = os.ReadFile(built.shims); err != nil {
			return err
		}
	}
	if sections[inputSection], err = build.Inputs(parts...); err != nil {
		return err
	}
	content, err := build.WithSections(built.first, sections)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, content)
}

// prebuilt returns what was built beforehand, or no objects if there is nothing.
func (l *Library) prebuilt(sources *build.Tree) (objects, error) {
	if l.build.Prebuilt == "" {
		return objects{}, nil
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
		words := strings.Fields(string(solib.Section(path, stampSection)))
		check := func(s stamp) error {
			if slices.Contains(words, s.word) {
				return nil
			}
			return fmt.Errorf("%s %s; run trine bind --prebuild again and rebuild the program, or delete the file to compile on first use", path, s.otherwise)
		}
		for _, s := range l.stamps(sources) {
			if err := check(s); err != nil {
				return objects{}, err
			}
		}
		if units, err := l.unitStamp(path); err != nil || check(units) != nil {
			return objects{}, cmp.Or(err, check(units))
		}
		if err := build.CheckProcessor(path); err != nil {
			return objects{}, fmt.Errorf("%s %w", path, err)
		}
		if file := build.Edited(solib.Section(path, inputSection)); file != "" {
			return objects{}, fmt.Errorf("%s was built from another version of %s; run trine bind --prebuild again, or delete it to compile on first use", path, file)
		}
		return unpack(path)
	}
	return objects{}, nil
}

func unpack(path string) (built objects, err error) {
	if shims := solib.Section(path, shimSection); shims != nil {
		if built.shims, err = loader.InMemory(shims); err != nil {
			return built, fmt.Errorf("cannot unpack the shims of %s: %w", path, err)
		}
	}
	built.first, err = filepath.Abs(path)
	return built, err
}
