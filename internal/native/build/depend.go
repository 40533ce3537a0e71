package build

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// This file asks the tools which files they read, and where else they looked for them.

var (
	// GCC's -v prints these.
	searchList = regexp.MustCompile(`(?s)#include "\.\.\." search starts here:\n(.*?)End of search list`)
	listedDir  = regexp.MustCompile(`(?m)^ (.+)$`)
	missingDir = regexp.MustCompile(`(?im)nonexistent (?:include )?directory ["'](.*)["']`)
	toolRun    = regexp.MustCompile(`(?m)^(?:COLLECT_GCC=(.+)| (/.*?/(?:cc1|cc1plus|f951)) )`)
	// The linker's --verbose prints these.
	linkerAttempt = regexp.MustCompile(`(?im)(?:attempt to open (.+) (?:failed|succeeded)|(?:opened|cannot find) script file (.+))$`)
	// Its --trace, given twice, names a thin archive's members.
	linkerTrace = regexp.MustCompile(`(?m)^(/.+)$`)

	ruleWord = regexp.MustCompile(`(?:\\[ #]|\S)+`)
	// These may match text that the compiler skips, which only adds a path.
	quotedInclude = regexp.MustCompile(`(?im)^[ \t]*#?[ \t]*include[ \t]*['"]([^'"\r\n]+)['"]`)
	hasInclude    = regexp.MustCompile(`__has_include(?:_next)?\s*\(\s*[<"]([^>"\r\n]+)`)
	diagnosedFile = regexp.MustCompile(`(?m)^(/[^:\n]+):\d+`)
	flagWord      = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

// note adds a path to the inputs. A relative one is among the sources.
func (c *compilation) note(path string) {
	if _, known := c.dependencies[path]; !known && filepath.IsAbs(path) {
		c.dependencies[path] = ""
	}
}

func (c *compilation) read(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.dir, path)
	}
	text, _ := os.ReadFile(path) // what cannot be read names no other file
	return string(text)
}

// noteIncludes notes the headers, included files and modules of a source that has been compiled.
// It returns all that the compiler printed.
func (c *compilation) noteIncludes(wrapper string, flags []string, source string) (printout, error) {
	rule := c.scratchFile(".d")
	printed, err := c.listIncludes(wrapper, flags, source, rule)
	if err == nil {
		c.noteRule(rule, printed.log)
	}
	return printed, err
}

// noteRule notes the files of a rule that the compiler wrote for make, given what it printed with -v.
func (c *compilation) noteRule(rule, report string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range toolRun.FindAllStringSubmatch(report, -1) {
		c.dependencies[cmp.Or(m[1], m[2])] = binary
		if m[1] != "" {
			c.dependencies[filepath.Base(m[1])] = binary // a change of PATH may select another
		}
	}
	for _, m := range missingDir.FindAllStringSubmatch(report, -1) {
		c.note(m[1])
	}
	var dirs []string
	if list := searchList.FindStringSubmatch(report); list != nil {
		for _, m := range listedDir.FindAllStringSubmatch(list[1], -1) {
			dirs = append(dirs, strings.TrimRight(m[1], "/"))
		}
	}
	search := strings.Join(dirs, "\n")
	for _, file := range prerequisites(c.read(rule)) {
		if key := [2]string{file, search}; !c.noted[key] {
			c.noted[key] = true
			c.note(file)
			c.noteEarlierCandidates(file, dirs)
		}
	}
}

// noteFailure notes the paths at which a new or changed file might mend a text that did not compile.
func (c *compilation) noteFailure(text string, modules, flags []string, failure error) {
	var names []string
	for _, module := range append(slices.Clip(modules), missingModule(failure)) {
		names = append(names, module+".mod")
	}
	for _, m := range slices.Concat(quotedInclude.FindAllStringSubmatch(text, -1), absentInclude.FindAllStringSubmatch(failure.Error(), -1)) {
		names = append(names, strings.Join(m[1:], ""))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, dir := range slices.Concat(flagValues(flags, "-I"), filepath.SplitList(os.Getenv("CPATH")), []string{"/usr/local/include", "/usr/include"}) {
		for _, name := range names {
			c.note(filepath.Join(dir, name))
		}
	}
	for _, m := range diagnosedFile.FindAllStringSubmatch(failure.Error(), -1) {
		c.note(m[1])
	}
}

// listRule is -M, for which Open MPI 5's Fortran wrapper would leave out the directory of its modules.
const listRule = "--dependencies"

// listIncludes writes a rule for make, and returns the compiler's account of its search.
//
// gfortran does that only with its preprocessor on, which would misread a source that was not
// written for it. Such a source is reached by an INCLUDE line, which the preprocessor does not follow.
func (c *compilation) listIncludes(wrapper string, flags []string, source, rule string) (printout, error) {
	flags = slices.Concat(flags, []string{"-v", "-c", listRule, "-MF", rule})
	// The copy has a name that is safe in an INCLUDE line and on a command line. No name in a Tree starts with a dot.
	dir, ext := "./"+filepath.Dir(source)+"/", filepath.Ext(source)
	alias, stub := ".source"+filepath.Base(rule)+ext, ".stub"+filepath.Base(rule)+ext
	if err := errors.Join(
		os.WriteFile(filepath.Join(c.dir, dir, alias), []byte(fsource.Dumpable(c.read(source))), 0o644),
		os.WriteFile(filepath.Join(c.dir, dir, stub), []byte("      include '"+alias+"'\n"), 0o644),
	); err != nil {
		return printout{}, err
	}
	kind := fmt.Sprint(ext, slices.Contains(flags, "-cpp"))
	if _, known := c.unpreprocessed.Load(kind); !known {
		printed, err := c.output(wrapper, append(flags, dir+alias))
		if err == nil || !strings.Contains(err.Error(), "To enable preprocessing") {
			return printed, err
		}
		c.unpreprocessed.Store(kind, true)
	}
	return c.output(wrapper, append(flags, "-w", "-cpp", dir+stub))
}

// prerequisites returns the files after the colon of a rule that GCC wrote.
func prerequisites(rule string) (files []string) {
	_, list, _ := strings.Cut(strings.ReplaceAll(rule, "\\\n", " "), ": ")
	list, _, _ = strings.Cut(list, "\n")
	unescape := strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$")
	for _, word := range ruleWord.FindAllString(list, -1) {
		files = append(files, unescape.Replace(word))
	}
	return files
}

// noteEarlierCandidates notes the paths at which a new file would be read in place of this one, or of one that it names.
func (c *compilation) noteEarlierCandidates(file string, dirs []string) {
	noteIn := func(dirs []string, name string) {
		for _, dir := range dirs {
			c.note(dir + "/" + name)
		}
	}
	if ext := filepath.Ext(file); ext == ".mod" || ext == ".smod" {
		noteIn(dirs, filepath.Base(file)) // modules have directories of their own, whose search order is not printed
		return
	}
	for i, dir := range dirs {
		if name, ok := strings.CutPrefix(file, dir+"/"); ok {
			noteIn(dirs[:i], name)
		}
	}
	if systemPath.MatchString(file) {
		return
	}
	text := c.read(file)
	for _, m := range quotedInclude.FindAllStringSubmatch(text, -1) {
		noteIn(dirs, m[1])
		c.note(file[:strings.LastIndexByte(file, '/')+1] + m[1])
	}
	for _, m := range hasInclude.FindAllStringSubmatch(text, -1) {
		noteIn(dirs, m[1])
	}
}

// linkAndNote links, and notes each file that the linker read or tried to.
func (c *compilation) linkAndNote(wrapper string, args []string) error {
	dependencyFile := c.scratchFile(".d")
	printed, err := c.output(wrapper, slices.Concat(args, []string{"-Wl,--verbose,--trace,--trace,--dependency-file=" + dependencyFile}))
	if err != nil {
		return cmp.Or(c.run(wrapper, args), err) // for the diagnostics alone
	}
	report := printed.out + printed.log
	for _, m := range slices.Concat(linkerAttempt.FindAllStringSubmatch(report, -1), linkerTrace.FindAllStringSubmatch(report, -1)) {
		if path := strings.Join(m[1:], ""); !strings.Contains(path, ": ") {
			c.note(path)
		}
	}
	// Unlike GCC, ld gives each file a line and escapes nothing.
	for line := range strings.Lines(c.read(dependencyFile)) {
		if strings.HasPrefix(line, " ") {
			c.note(strings.TrimSpace(strings.TrimSuffix(line, "\\\n")))
		}
	}
	return nil
}

// noteSettings notes what the tools read, or pass over, without saying so.
func (c *compilation) noteSettings(flags []string) {
	c.dependencies["as"], c.dependencies["ld"] = binary, binary
	for _, wrapper := range c.wrappers() {
		if program, err := filepath.EvalSymlinks(wrapper); err == nil && wrapper != "" {
			data, _ := filepath.Glob(filepath.Join(program, "../../share/openmpi/mpi[cf][co+]*-wrapper-data.txt")) // only Open MPI has any
			for _, file := range data {
				c.dependencies[file] = binary
			}
		}
	}
	for _, setting := range compilerSettings {
		value := os.Getenv(setting)
		if strings.HasSuffix(setting, "PATH") {
			flags = append(flags, filepath.SplitList(value)...)
		} else if strings.HasSuffix(setting, "FLAGS") {
			flags = append(flags, strings.Fields(value)...)
		}
	}
	c.noteFlags(flags, map[string]bool{})
}

// noteFlags notes the paths in flags such as -specs=FILE, and in the response files that they name.
func (c *compilation) noteFlags(flags []string, seen map[string]bool) {
	for _, flag := range flags {
		if strings.Contains(flag, "-Map") || strings.HasPrefix(flag, "-fopt-info") || strings.HasPrefix(flag, "-fdump") {
			continue // it names an output
		}
		for part := range strings.FieldsFuncSeq(flag, func(r rune) bool { return r == ',' || r == '=' }) {
			path, isResponse := strings.CutPrefix(part, "@")
			c.note(path)
			if isResponse && !seen[path] {
				seen[path] = true
				words := flagWord.FindAllString(c.read(path), -1)
				for i := range words {
					words[i] = strings.Trim(words[i], `"'`)
				}
				c.noteFlags(words, seen)
			}
		}
	}
}

// inputs returns the state of all that was noted. It leaves out the build's own files,
// and those of base, which the object's name covers.
func (c *compilation) inputs(base string) inputs {
	maps.DeleteFunc(c.dependencies, func(path string, _ kind) bool {
		return strings.HasPrefix(path, filepath.Dir(c.dir)+"/") || base != "" && strings.HasPrefix(path, filepath.Dir(base)+"/")
	})
	return observeAll(c.dependencies)
}
