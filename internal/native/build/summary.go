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

// A view is what the compilers have shown of the sources so far.
type view struct {
	units []*fsource.Unit
	c     map[string]string // preprocessed
}

// inspect notes what a compiled source reads, and adds it to the view. For Fortran one
// run of the compiler does both, since parsing is most of what either costs.
func (c *compilation) inspect(wrapper string, flags []string, source string) error {
	if c.view != nil && languageOf(source) != cLanguage {
		name := filepath.Base(source)
		printed, err := c.noteIncludes(wrapper, slices.Concat(flags, fsource.DumpFlags), source)
		if err != nil {
			return fmt.Errorf("the compiler cannot show what %s declares and reads, so its calls could not be checked; "+
				"build it into a shared library yourself, and name that instead: %w", name, err)
		}
		for _, u := range fsource.ParseDump(printed.out, name, c.graph.statements(source)) {
			u.F2C = strings.Contains(printed.log, " -ff2c") // the log has the wrapper's flags too
			c.view.units = append(c.view.units, u)
		}
		return nil
	}
	if _, err := c.noteIncludes(wrapper, flags, source); err != nil {
		return fmt.Errorf("the compiler cannot list the files that it reads, as GCC does with -M: %w", err)
	} else if c.view == nil {
		return nil
	}
	const file = objectDir + "/preprocessed"
	if err := c.run(wrapper, slices.Concat(flags, []string{"-E", asOperand(source), "-o", file})); err != nil {
		return err
	}
	c.view.c[filepath.Clean(source)] = c.read(file)
	return nil
}

// addSummary puts the summary into the linked library.
func (c *compilation) addSummary() error {
	if c.view == nil {
		return nil
	}
	text, err := json.Marshal(fsource.Summarize(c.view.units, c.view.c))
	if err != nil {
		return err
	}
	library := filepath.Join(c.dir, product)
	content, err := WithSections(library, map[string][]byte{fsource.Section: text})
	if err != nil {
		return err
	}
	return os.WriteFile(library, content, 0o755)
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
