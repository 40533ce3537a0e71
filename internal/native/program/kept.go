package program

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/native/build"
)

// The go command links nothing if its output already holds the program, so each build starts from a hard link to the
// last one's executable. It never writes into an old output, so jobs that run that file are safe, and no lock is needed.
//
// It does not look at the C libraries, though. So the linker is asked which files it tried, and an executable is kept
// under a name that depends on their state. The cache of go run has that blind spot, and strips the symbols too.

// The most that is kept. A program takes two files.
const (
	maxKeptFiles = 128
	maxKeptBytes = 1 << 30
)

// A shelf is where one program's executable is kept. All its failures only cost a link.
type shelf struct {
	dir, key string
	workDir  string // of the build
}

// toolSetting matches the variables that may steer the C compiler or its linker.
var toolSetting = regexp.MustCompile(`^(\w*(PATH|FLAGS|LIBS|PREFIX|CC|CXX)|(GCC|PKG_CONFIG)_\w+)=`)

func newShelf(root, workDir string, args, env []string) shelf {
	env = slices.DeleteFunc(slices.Clone(env), func(s string) bool { return !toolSetting.MatchString(s) })
	slices.Sort(env)
	return shelf{filepath.Join(root, "programs"), build.Digest([]string{workDir}, args, env), workDir}
}

func (s shelf) list() string { return filepath.Join(s.dir, s.key+".inputs") }

// executable returns the name for a program that was linked from the files as they are now, and when the latest changed.
func (s shelf) executable(inputs []string) (path string, changed time.Time) {
	states := make([]string, len(inputs))
	for i, name := range inputs {
		if !filepath.IsAbs(name) {
			name = s.workDir + "/" + name
		}
		var stat syscall.Stat_t
		if syscall.Stat(name, &stat) == nil {
			states[i] = fmt.Sprint(stat.Ino, stat.Size, stat.Mtim, stat.Ctim)
			if t := time.Unix(stat.Ctim.Unix()); t.After(changed) {
				changed = t
			}
		}
	}
	return filepath.Join(s.dir, s.key+"-"+build.Digest(inputs, states)), changed
}

// lend links the kept executable to a new path, and returns it, or nil.
func (s shelf) lend(path string) os.FileInfo {
	list, err := os.ReadFile(s.list())
	if err != nil {
		return nil
	}
	kept, _ := s.executable(strings.FieldsFunc(string(list), func(r rune) bool { return r == '\n' }))
	if os.Link(kept, path) != nil {
		return nil
	}
	now := time.Now()
	_, _ = os.Chtimes(kept, now, now), os.Chtimes(s.list(), now, now) // for trim
	info, _ := os.Stat(path)
	return info
}

var attempt = regexp.MustCompile(`(?im)attempt to open (.*) (?:failed|succeeded)$`)

// keep stores an executable whose build began at start, and printed a trace of the linker, or nothing if it needed none.
func (s shelf) keep(path string, start time.Time, trace string) {
	var inputs []string
	for _, match := range attempt.FindAllStringSubmatch(trace, -1) {
		inputs = append(inputs, match[1])
	}
	slices.Sort(inputs)
	inputs = slices.Compact(inputs)
	kept, changed := s.executable(inputs)
	if inputs == nil && trace != "" || changed.After(start) { // the linker speaks another language, or may have read an older file
		return
	}
	// A link cannot replace a file, so the second name is made first.
	if second := path + ".kept"; os.MkdirAll(s.dir, 0o700) == nil && flush(path) == nil && os.Link(path, second) == nil && os.Rename(second, kept) == nil {
		_ = atomicfile.Write(s.list(), []byte(strings.Join(inputs, "\n")))
		s.trim(maxKeptFiles, maxKeptBytes)
	}
}

// flush puts a file on the disk, since the go command trusts any whose first page is right.
func flush(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // it was not written
	return f.Sync()
}

// trim removes the files that were used longest ago, of all programs.
func (s shelf) trim(files int, bytes int64) {
	entries, _ := os.ReadDir(s.dir)
	var all []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			all = append(all, info)
		}
	}
	slices.SortFunc(all, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range all {
		if bytes -= info.Size(); bytes < 0 || i >= files {
			_ = os.Remove(filepath.Join(s.dir, info.Name()))
		}
	}
}

// tracing returns the flag with which the linker names the files that it tries, beside the user's own flags for it.
// It returns "" if the two cannot be joined.
func tracing(goflags []string) string {
	own := ""
	for _, flag := range goflags {
		if list, ok := strings.CutPrefix(flag, "ldflags="); ok {
			if own = list; list != "" && list[0] != '-' || strings.Contains(list, "-extldflags") { // the first is for a pattern of packages
				return ""
			}
		}
	}
	return "-ldflags=" + strings.TrimSpace(own+" -extldflags=-Wl,--verbose")
}
