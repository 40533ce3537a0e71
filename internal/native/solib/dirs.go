package solib

import (
	"debug/elf"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// SystemDirs returns the directories that the loader searches by default.
var SystemDirs = sync.OnceValue(func() []string {
	return append(configuredDirs("/etc/ld.so.conf", map[string]bool{}), "/lib64", "/usr/lib64", "/lib", "/usr/lib")
})

func configuredDirs(file string, seen map[string]bool) (dirs []string) {
	text, err := os.ReadFile(file)
	if err != nil || seen[file] {
		return nil
	}
	seen[file] = true
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if filepath.IsAbs(line) {
			dirs = append(dirs, filepath.Clean(line))
		} else if pattern, ok := strings.CutPrefix(line, "include"); ok {
			if pattern = strings.TrimSpace(pattern); !filepath.IsAbs(pattern) {
				pattern = filepath.Join(filepath.Dir(file), pattern)
			}
			included, _ := filepath.Glob(pattern) // a bad pattern includes nothing
			for _, file := range included {
				dirs = append(dirs, configuredDirs(file, seen)...)
			}
		}
	}
	return dirs
}

func environmentDirs() []string {
	return strings.FieldsFunc(os.Getenv("LD_LIBRARY_PATH"), func(r rune) bool { return r == ':' })
}

// programDirs returns the directories that were linked into this program.
var programDirs = sync.OnceValue(func() (dirs []string) {
	if path, err := os.Executable(); err == nil {
		_ = inspect(path, func(f *elf.File) { // an unreadable program names none
			dirs = append(embeddedDirs(f, elf.DT_RPATH, path), embeddedDirs(f, elf.DT_RUNPATH, path)...)
		})
	}
	return dirs
})

func embeddedDirs(f *elf.File, tag elf.DynTag, path string) (dirs []string) {
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(path), "${ORIGIN}", filepath.Dir(path))
	lists, _ := f.DynString(tag) // the loader reports a damaged file
	for _, list := range lists {
		dirs = append(dirs, filepath.SplitList(origin.Replace(list))...)
	}
	return dirs
}
