package build

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A library carries the compiler's view of its sources in a section, so that a node
// with no compiler makes the same checks from the cache or from a prebuilt file.

// inspect notes what a compiled source reads, and how the compiler sees it. For Fortran one
// run of the compiler does both, since parsing is most of what either costs.
func (c *compilation) inspect(wrapper string, flags []string, o *object) error {
	if c.options.shared && IsFortran(o.source) {
		name := filepath.Base(o.source)
		printed, err := c.noteIncludes(wrapper, slices.Concat(flags, fsource.DumpFlags), o.source)
		if err != nil {
			return fmt.Errorf("the compiler cannot show what %s declares and reads, so its calls could not be checked; "+
				"build it into a shared library yourself, and name that instead: %w", name, err)
		}
		o.units = fsource.ParseDump(printed.out, name, c.graph.texts[o.source])
		for _, u := range o.units {
			u.F2C = strings.Contains(printed.log, " -ff2c") // the log has the wrapper's flags too
			u.PackedCommon = strings.Contains(printed.log, " -fno-align-commons")
		}
		return nil
	}
	if _, err := c.noteIncludes(wrapper, flags, o.source); err != nil {
		return fmt.Errorf("the compiler cannot list the files that it reads, as GCC does with -M: %w", err)
	} else if !c.options.shared {
		return nil
	}
	file := c.scratchFile(".i")
	err := c.run(wrapper, slices.Concat(flags, []string{"-g0", "-E", asOperand(o.source), "-o", file})) // -g3 would keep the macros
	o.preprocessed = c.read(file)
	return err
}

// addSections puts into the linked library its summary, what it lacks and what it needs of a processor.
func (c *compilation) addSections(objects []*object) (err error) {
	sections := map[string][]byte{}
	if c.options.shared {
		var units []*fsource.Unit
		texts := map[string]string{}
		for _, o := range objects {
			if units = append(units, o.units...); o.preprocessed != "" {
				texts[filepath.Clean(o.source)] = o.preprocessed
			}
		}
		summary := fsource.Summarize(units, texts, c.moduleFolders()...)
		if err := summary.AddModules(c.moduleFolders()...); err != nil {
			return err
		}
		if sections[fsource.Section], err = json.Marshal(summary); err != nil {
			return err
		}
	}
	if len(c.omitted) > 0 {
		sections[omissionSection], _ = json.Marshal(sortOmissions(c.omitted)) // they hold only strings
	}
	if len(c.target.features) > 0 {
		sections[featureSection] = []byte(strings.Join(c.target.features, " "))
	}
	if len(sections) == 0 {
		return nil
	}
	library := filepath.Join(c.dir, product)
	content, err := WithSections(library, sections)
	if err != nil {
		return err
	}
	return os.WriteFile(library, content, 0o755)
}

// moduleFolders returns the modules that were built, and then the directories given with -I.
func (c *compilation) moduleFolders() (folders []fsource.Folder) {
	for _, dir := range append([]string{moduleDir}, flagValues(c.options.FortranFlags, "-I")...) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(c.dir, dir)
		}
		folders = append(folders, fsource.Folder{FS: os.DirFS(dir)})
	}
	return folders
}

// WithSections returns a shared object's bytes with more sections, which the loader
// ignores and strip keeps.
func WithSections(object string, sections map[string][]byte) ([]byte, error) {
	dir, err := os.MkdirTemp("", "trine")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // leftovers only waste space
	var args []string
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		file := filepath.Join(dir, name)
		if err := os.WriteFile(file, sections[name], 0o644); err != nil {
			return nil, err
		}
		args = append(args, "--add-section", name+"="+file)
	}
	result := filepath.Join(dir, "library.so")
	if output, err := exec.Command("objcopy", append(args, object, result)...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cannot pack the library: %w; it needs a working objcopy (Debian: binutils)\n%s", err, output)
	}
	return os.ReadFile(result)
}
