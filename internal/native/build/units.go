package build

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

// A Unit is code of Trine's making that needs no other Unit. One that does not compile is an [Omission].
type Unit struct {
	// Name is a word, for free-form Fortran, or the name of a C or C++ file.
	Name string
	// Wordings are texts of which the first that compiles is taken.
	Wordings []string
}

func (u Unit) file() string {
	if IsSource(u.Name) {
		return u.Name
	}
	return u.Name + ".f90"
}

// WithUnits returns the tree and more units.
func (t *Tree) WithUnits(units []Unit) *Tree {
	u := *t
	u.units = slices.Concat(t.units, units)
	return &u
}

// The Fortran units are compiled in batches, since a small one takes less time than a compiler takes to start.
const leastBatch, mostBatch = 24, 200

func (c *compilation) translateUnits() ([]*object, error) {
	var fortran []Unit
	var batches [][]Unit
	for _, u := range c.graph.tree.units {
		if IsFortran(u.file()) {
			fortran = append(fortran, u)
		} else {
			batches = append(batches, []Unit{u})
		}
	}
	size := min(max(len(fortran)/cap(c.processors.turns)+1, leastBatch), mostBatch)
	batches = slices.AppendSeq(batches, slices.Chunk(fortran, size))
	objects, failures := make([][]*object, len(batches)), make([]error, len(batches))
	var all sync.WaitGroup
	for i, batch := range batches {
		all.Go(func() { c.processors.inTurn(func() { objects[i], failures[i] = c.translateBatch(batch) }) })
	}
	all.Wait()
	if err := cmp.Or(failures...); err != nil {
		return nil, fmt.Errorf("cannot compile the interface: %w", err)
	}
	return slices.Concat(objects...), nil
}

// translateBatch tries the first wordings together. Then it tries alone each unit that the compiler
// blames, since one mistake can make it misread the next unit.
func (c *compilation) translateBatch(units []Unit) (objects []*object, _ error) {
	if len(units) == 1 {
		return c.translateAlone(units[0])
	}
	o, failure := c.translateTogether(units)
	if failure == nil {
		return []*object{o}, nil
	} else if !isSourcesFault(failure) {
		return nil, failure
	}
	var batches [][]Unit
	var rest []Unit
	for _, u := range units {
		if strings.Contains(failure.Error(), "."+u.file()+":") {
			batches = append(batches, []Unit{u})
		} else {
			rest = append(rest, u)
		}
	}
	size := len(units)
	if len(batches) == 0 { // it blames none, so halve them
		size = (size + 1) / 2
	}
	for _, batch := range slices.AppendSeq(batches, slices.Chunk(rest, size)) {
		more, err := c.translateBatch(batch)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	return objects, nil
}

func (c *compilation) translateAlone(u Unit) ([]*object, error) {
	var first error
	for i := range u.Wordings {
		o, failure := c.translateTogether([]Unit{{u.Name, u.Wordings[i:]}})
		if failure == nil {
			return []*object{o}, nil
		} else if !isSourcesFault(failure) {
			return nil, failure
		}
		first = cmp.Or(first, failure)
	}
	var modules []string
	for _, s := range statement.Split(u.Wordings[0], statement.Form{}) {
		if m := useStatement.FindStringSubmatch(s.Text); m != nil {
			modules = append(modules, m[1])
		}
	}
	_, flags := c.command(u.file())
	c.noteFailure(u.Wordings[0], modules, flags, first)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.omitted = append(c.omitted, Omission{File: u.Name, Why: c.explain(first, false)})
	return nil, nil
}

// translateTogether compiles the first wording of each unit in one run, which also lists what it reads.
// Fortran is reached by INCLUDE lines, so that messages name the unit and the preprocessor leaves it alone.
func (c *compilation) translateTogether(units []Unit) (*object, error) {
	o := &object{source: "the interface", path: c.scratchFile(".o"), optional: true}
	source, rule := "."+units[0].file(), o.path+".d" // no name in a Tree starts with a dot
	files, includes := map[string]string{}, ""
	for _, u := range units {
		files["."+u.file()] = u.Wordings[0]
		includes += fmt.Sprintf("include '.%s'\n", u.file())
	}
	wrapper, flags := c.command(source)
	if IsFortran(source) {
		source = ".batch" + source
		files[source], flags = includes, slices.Concat(flags, generatedFlags, []string{"-cpp", "-fmax-errors=0"})
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o644); err != nil {
			return nil, err
		}
	}
	printed, err := c.output(wrapper, slices.Concat(flags, []string{"-v", "-MD", "-MF", rule, "-c", source, "-o", o.path}))
	if err != nil {
		return nil, err
	}
	c.noteRule(rule, printed.log)
	return o, nil
}
