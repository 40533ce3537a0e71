package build

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	entryScript = "trine_entry.map"
	// mostInlined bounds the sources that are compiled again. Routines in others are called as usual.
	mostInlined = 32
)

var (
	word = regexp.MustCompile(`[A-Za-z]\w*`)
	// With these flags a vector and a scalar may round differently, so a result would depend on its place in the loop.
	looseMath = regexp.MustCompile(`^-(Ofast|ffast-math|fassociative-math|funsafe-math|mrecip)`)
	// A loop round one call gains most by having all of it inlined, which lets it be vectorised.
	inliningFlags = []string{"-flto", "-flto-partition=none", "--param=max-inline-insns-auto=1000", "--param=large-function-insns=20000", "--param=inline-unit-growth=1000"}
)

// Inlined returns a library that exports one unit, optimised together with its own copy of the sources that it
// reaches. Those must use no static data. The object is what [Cached] made of t, and it must be loaded first.
// Files has the base names of the files that define each routine or module, of which first is the one that the unit calls.
func Inlined(object string, t *Tree, options Options, u Unit, first string, files map[string][]string) (string, error) {
	if slices.ContainsFunc(Omissions(object), func(o Omission) bool { return o.Duplicate }) {
		return "", errors.New("some names stand for several routines")
	}
	rest, options := Over(object, t, options)
	rest.sources, rest.layout, options.inlined = t.reachedFrom(first, files), t.layout, true
	for _, source := range rest.sources {
		if slices.ContainsFunc(slices.Concat(options.FortranFlags, t.layout.flagsOf(source)), looseMath.MatchString) {
			return "", errors.New("its flags let vectors change the rounding")
		}
	}
	return Cached(rest.With(u.file(), []byte(u.Wordings[0])).With(entryScript, fmt.Appendf(nil, "{ global: %s; local: *; };\n", u.Name)), options)
}

// reachedFrom returns a Fortran source, and those that define any word in it, and so on. One too many only takes time.
func (t *Tree) reachedFrom(first string, files map[string][]string) (reached []string) {
	byBase := map[string][]string{}
	for _, source := range t.sources {
		byBase[path.Base(source)] = append(byBase[path.Base(source)], source)
	}
	add := func(base string) {
		if found := byBase[base]; len(found) == 1 && IsFortran(base) && len(reached) < mostInlined && !slices.Contains(reached, found[0]) {
			reached = append(reached, found[0])
		}
	}
	add(first)
	for i := 0; i < len(reached); i++ {
		for line := range strings.Lines(strings.ToLower(string(t.files[reached[i]]))) {
			code, _, _ := strings.Cut(line, "!")
			for _, name := range word.FindAllString(code, -1) {
				for _, base := range files[name] {
					add(base)
				}
			}
		}
	}
	return reached
}

// compileInlined is compile for [Inlined].
func (c *compilation) compileInlined() (inputs, error) {
	order, objects := c.graph.order(), []string(nil)
	for i := range order {
		objects = append(objects, fmt.Sprintf("%s/%d.o", objectDir, i))
	}
	err := c.eachSource(func(source string) error {
		wrapper, flags := c.command(source)
		return c.run(wrapper, slices.Concat(c.tuning(flags), flags, inliningFlags, []string{"-c", asOperand(source), "-o", objects[slices.Index(order, source)]}))
	})
	if err == nil && len(c.omitted) > 0 {
		err = errors.New(c.omitted[0].Why)
	}
	if err != nil {
		return nil, err
	}
	flags := slices.Concat(commonFlags, c.tuning(c.options.FortranFlags), inliningFlags, linkFlags, objects, []string{c.options.base}, c.options.FortranFlags, c.libraries)
	if err := c.run(c.fortran, append(flags, "-lm", "-Wl,--version-script="+entryScript, "-o", product)); err != nil {
		return nil, err
	}
	linked := &object{path: product}
	if err := c.readSymbols(linked); err != nil {
		return nil, err
	} else if slices.ContainsFunc(linked.needs, isVectorMath) {
		return nil, errors.New("its vectors would call routines that round in their own way")
	}
	// All else that it reads is an input of the base, whose name is part of its own.
	return c.inputs(c.options.base), c.addSections(nil)
}
