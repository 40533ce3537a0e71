package sourceset

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/build"
)

const compileCommands, cmakeCache = "compile_commands.json", "CMakeCache.txt"

// findDatabase returns the compilation database in a directory or, for a CMake project, in one of its folders, or "".
func findDatabase(dir string) (string, error) {
	if path := filepath.Join(dir, compileCommands); isFile(path) {
		return filepath.EvalSymlinks(path)
	} else if !isFile(filepath.Join(dir, "CMakeLists.txt")) {
		return "", nil
	}
	entries, err := os.ReadDir(dir)
	var builds []string
	for _, entry := range entries {
		if folder := filepath.Join(dir, entry.Name()); isFile(filepath.Join(folder, compileCommands)) && isFile(filepath.Join(folder, cmakeCache)) {
			builds = append(builds, folder)
		}
	}
	if len(builds) > 1 {
		return "", fmt.Errorf("%s has several build directories; give one of %s", dir, strings.Join(builds, ", "))
	} else if len(builds) == 1 {
		return filepath.Join(builds[0], compileCommands), err
	}
	return "", err
}

// A command is an entry of a compilation database.
type command struct {
	Directory, File, Command string
	Arguments                []string
}

var homeDirectory = regexp.MustCompile(`(?m)^CMAKE_HOME_DIRECTORY:INTERNAL=([^\r\n]+)`)

// addDatabase adds each source that it lists, with the flags of its first command.
func (c *collector) addDatabase(path string) error {
	var commands []command
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(withoutByteOrderMark(text), &commands)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	project := []string{filepath.Dir(path)}
	cache, _ := os.ReadFile(filepath.Join(project[0], cmakeCache)) // other tools write such a database too
	if m := homeDirectory.FindSubmatch(cache); m != nil {
		project = append(project, string(m[1]))
	}
	found := false
	for _, command := range commands {
		if command.Command == "" && len(command.Arguments) == 0 {
			return fmt.Errorf("%s has no command for %q; write it again", path, command.File)
		}
		s := command.source(project)
		if !build.IsSource(s.path) {
			continue
		} else if !isFile(s.path) {
			c.skip(s.path, "it does not exist; if the build makes it, run that first")
			continue
		}
		c.add(s)
		found = true
	}
	if !found {
		return fmt.Errorf("%s lists no Fortran, C or C++ source that exists; write it again", path)
	}
	return nil
}

func withoutByteOrderMark(text []byte) []byte {
	return []byte(strings.TrimPrefix(string(text), "\ufeff"))
}

// meaningful matches the flags that change what a source means, as against how it is optimised or where the output goes.
var meaningful = regexp.MustCompile(`^-([DU].|cpp$|nocpp$|std=(c|gnu)(\+\+)?\d|f(no-)?(default-|real-|integer-4|free-form|fixed-form|fixed-line-length|convert=|record-marker|` +
	`openmp$|backslash|dollar-ok|cray-pointer|dec|range-check|automatic|recursive|init-|align-commons|common$|wrapv|(un)?signed-char|strict-aliasing|permissive|coarray=single))`)

func (cmd command) source(project []string) source {
	whole := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(cmd.Directory, path)
	}
	s, words := source{path: whole(cmd.File)}, cmd.Arguments
	if words == nil {
		words = shellWords(cmd.Command)
	}
	for i := 0; i < len(words); i++ {
		word := words[i]
		if slices.Contains([]string{"-D", "-U", "-I", "-isystem"}, word) && i+1 < len(words) {
			word, i = word+words[i+1], i+1
		}
		dir, isDir := strings.CutPrefix(strings.Replace(word, "-isystem", "-I", 1), "-I")
		switch dir = whole(dir); {
		case meaningful.MatchString(word):
			s.flags = append(s.flags, word)
		case !isDir:
		case slices.ContainsFunc(project, func(top string) bool { return strings.HasPrefix(dir+"/", top+"/") }):
			s.dirs = append(s.dirs, dir)
		case !isFile(dir+"/mpi.mod") && !isFile(dir+"/mpi.h"): // the wrappers know this program's MPI
			s.systemDirs = append(s.systemDirs, dir)
		}
	}
	return s
}

// shellWords splits a command as a shell would, but expands nothing.
func shellWords(command string) (words []string) {
	var word []byte
	var quote byte
	started := false
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(command) && (quote == 0 || strings.IndexByte("\"\\$`", command[i+1]) >= 0):
			i++
			word, started = append(word, command[i]), true
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, started = c, true
		case quote == 0 && (c == ' ' || c == '\t'):
			if started {
				words = append(words, string(word))
			}
			word, started = nil, false
		default:
			word, started = append(word, c), true
		}
	}
	if started {
		words = append(words, string(word))
	}
	return words
}
