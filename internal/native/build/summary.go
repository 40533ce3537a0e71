package build

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
		dump, err := c.noteIncludes(wrapper, slices.Concat(flags, fsource.DumpFlags), source)
		if err != nil {
			return fmt.Errorf("the compiler cannot show what %s declares and reads, so its calls could not be checked; "+
				"build it into a shared library yourself, and name that instead: %w", name, err)
		}
		c.view.units = append(c.view.units, fsource.ParseDump(dump, name)...)
		return nil
	}
	if _, err := c.noteIncludes(wrapper, flags, source); err != nil {
		return fmt.Errorf("the compiler cannot list the files that it reads, as GCC does with -M: %w", err)
	} else if c.view == nil {
		return nil
	}
	const file = objectDir + "/preprocessed"
	if err := c.run(wrapper, slices.Concat(flags, []string{"-E", "-P", source, "-o", file})); err != nil {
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
	summary := fsource.NewProgram(c.view.units).Summary()
	summary.AddC(c.view.c)
	text, err := summary.Encode()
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
