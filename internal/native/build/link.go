package build

import (
	"cmp"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// link links the objects. It returns those that it took, and all that the build read.
func (c *compilation) link(objects []*object) ([]*object, inputs, error) {
	objects = c.separateRivals(objects)
	support, wraps, err := c.supportPrograms(objects)
	if err != nil {
		return nil, nil, err
	}
	l := linker{compilation: c, objects: append(objects, support...), flags: wraps}
	for _, o := range l.objects {
		if err := c.applyRenames(o); err != nil {
			return nil, nil, err
		}
		c.renames = append(c.renames, o.path, o.source)
	}
	if slices.ContainsFunc(objects, (*object).lenient) {
		l.flags = append(l.flags, "-Wl,-z,defs")
	}
	if err := c.linkAndNote(l.wrapper(), l.args(nil)); err != nil {
		if err := l.dropUnlinkable(err); err != nil {
			return nil, nil, withRemedy(err)
		}
	}
	c.noteSettings(c.options.allFlags())
	read := c.inputs(c.options.base)
	if contents := read.usersContents(); len(contents) > 0 && c.options.shared {
		err = c.run(l.wrapper(), l.args(contents))
	}
	return l.objects, read, err
}

func withRemedy(err error) error {
	if strings.Contains(err.Error(), "recompile with -fPIC") {
		return fmt.Errorf("%w\na static library must be position-independent: build it again with cmake -DCMAKE_POSITION_INDEPENDENT_CODE=ON, "+
			"with fpm build --flag -fPIC, or with -fPIC; or give its sources with --src", err)
	}
	return fmt.Errorf("%w\neach routine called must be defined once, in the sources or in a library named with --lib or Link", err)
}

// A linker is the command that makes the library.
type linker struct {
	*compilation
	objects []*object
	flags   []string
}

func (l *linker) wrapper() string { return cmp.Or(l.fortran, l.cxx, l.c) }

func (l *linker) args(usersContents []string) []string {
	args := slices.Concat(linkFlags, l.options.LinkFlags, l.flags)
	for _, o := range l.objects {
		args = append(args, o.path)
	}
	if l.options.base != "" {
		// A shim that uses a module must not get its own copy of that module's COMMON blocks and EQUIVALENCEs.
		args = append(args, l.options.base, "-Wl,--no-define-common")
	}
	args = slices.Concat(args, l.options.allFlags(), l.libraries, runtimeFlags(l.objects))
	if l.cxx != "" {
		args = append(args, "-lstdc++")
	}
	// A linker with a root of its own, as conda's is, would not find the system's MPI. By way of -Wl, these come last.
	for _, dir := range slices.DeleteFunc(slices.Clone(solib.SystemDirs()), func(dir string) bool { return !exists(dir) }) {
		args = append(args, "-Wl,-L"+dir)
	}
	return append(args, "-lm", "-o", product, "-Wl,-soname,"+l.options.soname(l.built(), usersContents))
}

var undefinedReference = regexp.MustCompile("undefined reference to [`']([^']+)'")

// dropUnlinkable links again after a failure, without what reaches an undefined symbol. The linker
// discards that once it is not exported, so no call can get there. It returns the failure if a source that must build is at fault.
func (l *linker) dropUnlinkable(failure error) error {
	if !slices.ContainsFunc(l.objects, (*object).lenient) {
		return failure
	}
	undefined := l.undefined()
	lacking, err := l.reaching(l.objects, undefined)
	if err != nil {
		return err
	}
	hidden := map[string]bool{}
	var omitted []Omission
	for _, s := range lacking {
		o, why := s.object, l.whyUndefined(s.lacks)
		if !o.lenient() && l.options.LinkFlags == nil {
			if reason := l.unsettled[s.lacks]; reason != "" {
				return fmt.Errorf("%s needs a routine, but %s", o.source, reason)
			}
			return failure
		}
		if s.runsAtLoad() {
			l.objects = l.without(l.objects, func(other *object) string {
				if other != o {
					return ""
				}
				return "its static data cannot be set up: " + why
			})
			if err := l.linkAndNote(l.wrapper(), l.args(nil)); err != nil {
				return l.dropUnlinkable(err)
			}
			return nil
		}
		for _, symbol := range s.symbols {
			hidden[symbol.Name] = true
			if !strings.Contains(symbol.Name, privateMark) && !strings.HasPrefix(symbol.Name, programPrefix) && !strings.Contains(symbol.Name, "_MOD___") &&
				(elf.ST_BIND(symbol.Info) == elf.STB_GLOBAL && elf.ST_TYPE(symbol.Info) == elf.STT_FUNC) {
				omitted = append(omitted, Omission{File: o.source, Routine: routineName(symbol.Name), Symbol: entrySymbol(symbol.Name), Why: why})
			}
		}
	}
	l.omitted = append(l.omitted, omitted...)
	if len(hidden) > 0 {
		script := l.scratchFile(".map")
		text := fmt.Sprintf("{ local: \"%s\"; };\n", strings.Join(slices.Sorted(maps.Keys(hidden)), "\";\n\""))
		if err := os.WriteFile(filepath.Join(l.dir, script), []byte(text), 0o644); err != nil {
			return err
		}
		l.flags = append(l.flags, "-Wl,--version-script="+script)
	}
	l.flags = append(l.flags, "-Wl,--gc-sections")
	return l.linkAndNote(l.wrapper(), l.args(nil))
}

// undefined returns the symbols that nothing defines. Those of the local library are in the program.
func (l *linker) undefined() (symbols []string) {
	printed, _ := l.output(l.wrapper(), append(l.args(nil), "-Wl,--no-demangle,--warn-unresolved-symbols,--no-fatal-warnings")) // the next link reports any other fault
	for _, m := range undefinedReference.FindAllStringSubmatch(printed.log, -1) {
		symbols = append(symbols, m[1])
	}
	slices.Sort(symbols)
	return slices.DeleteFunc(slices.Compact(symbols), func(symbol string) bool {
		isLocal := l.options.LinkFlags != nil && strings.HasPrefix(symbol, "trine_")
		if isLocal {
			l.flags = append(l.flags, "-Wl,--ignore-unresolved-symbol="+symbol)
		}
		return isLocal
	})
}

// whyUndefined returns a clause for a routine that reaches the symbol.
func (l *linker) whyUndefined(symbol string) string {
	name := routineName(symbol)
	if reason := l.unsettled[symbol]; reason != "" {
		return "it reaches a routine that is in doubt: " + reason
	}
	for _, o := range l.baseLacks {
		if o.Symbol == symbol && !o.Duplicate {
			return o.Why
		}
	}
	if o, ok := Definer(slices.Concat(l.omitted, l.baseLacks), name[strings.IndexByte(name, '.')+1:]); ok {
		return fmt.Sprintf("it reaches %s of %s, which is left out", name, o.File)
	}
	return fmt.Sprintf("it reaches %s, which no source or library defines; add that with --src or --lib", name)
}
