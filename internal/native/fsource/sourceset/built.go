package sourceset

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/solib"
)

var (
	libraryFile  = regexp.MustCompile(`^lib(.+)\.(so|a)$`)
	fpmFolder    = regexp.MustCompile(`^[\w.-]+_[0-9A-F]{16}$`)
	moduleFolder = regexp.MustCompile(`(?i)^(f?include|mods?|modules?|mod_?files)$`)
)

// Libraries returns the names with each directory replaced by the libraries that were built or
// installed in it, and -I flags for the .mod files that belong to those that are given by a path.
func Libraries(names []string) (libraries, flags []string, _ error) {
	var modules []string
	for _, name := range names {
		info, err := os.Stat(name)
		// A bare name is a directory only if it is no library's.
		if _, absent := solib.Find(name); err != nil || !strings.Contains(name, "/") && (!info.IsDir() || absent == nil) {
			libraries = append(libraries, name)
			continue
		}
		whole, err := filepath.Abs(name)
		if err != nil {
			return nil, nil, err
		}
		if !info.IsDir() {
			libraries, modules = append(libraries, name), append(modules, modulesNear(filepath.Dir(whole))...)
			continue
		}
		files, err := list(whole, true)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read the libraries: %w", err)
		}
		found, err := librariesAmong(files, name)
		if err != nil {
			return nil, nil, err
		}
		libraries, modules = append(libraries, found...), slices.Concat(modules, keep(files, isModule), modulesNear(whole))
	}
	return libraries, includeFlags(withoutRivals(modules)), nil
}

// withoutRivals drops the folders that hold different modules of one name, as two builds with other flags leave.
func withoutRivals(modules []string) []string {
	first, doubtful := map[string]string{}, map[string]bool{}
	for _, module := range modules {
		if other := first[filepath.Base(module)]; other == "" {
			first[filepath.Base(module)] = module
		} else if other != module && !sameContent(other, module) {
			doubtful[filepath.Dir(other)], doubtful[filepath.Dir(module)] = true, true
		}
	}
	return keep(modules, func(module string) bool { return !doubtful[filepath.Dir(module)] })
}

// librariesAmong prefers a shared library to an archive of the same name.
func librariesAmong(files []string, dir string) (found []string, _ error) {
	byBase := map[string]string{}
	for _, file := range files {
		if base := filepath.Base(file); libraryFile.MatchString(base) {
			if other := byBase[base]; other != "" {
				return nil, fmt.Errorf("%s holds two builds of a library; give one of %s and %s", dir, other, file)
			}
			byBase[base], found = file, append(found, file)
		}
	}
	if found == nil {
		return nil, fmt.Errorf("%s holds no lib*.so or lib*.a; build it first, or give its sources with --src", dir)
	}
	return slices.DeleteFunc(found, func(file string) bool {
		stem, isArchive := strings.CutSuffix(filepath.Base(file), ".a")
		return isArchive && byBase[stem+".so"] != ""
	}), nil
}

// modulesNear returns the .mod files where CMake, fpm and an installation put them for a library in dir.
func modulesNear(dir string) (modules []string) {
	if slices.Contains(solib.SystemDirs(), dir) {
		return nil
	}
	for top := dir; top != "/"; top = filepath.Dir(top) {
		if isFile(filepath.Join(top, cmakeCache)) {
			files, _ := list(top, true) // a shim that needs one that is unreadable says so
			return keep(files, isModule)
		}
	}
	folders := []string{dir}
	if parent := filepath.Dir(dir); fpmFolder.MatchString(filepath.Base(parent)) {
		builds, _ := os.ReadDir(filepath.Dir(parent)) // fpm keeps them apart from the library
		for _, entry := range builds {
			if fpmFolder.MatchString(entry.Name()) {
				folders = append(folders, filepath.Join(filepath.Dir(parent), entry.Name()))
			}
		}
	} else if strings.HasPrefix(filepath.Base(dir), "lib") {
		folders = append(folders, parent)
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); isModule(path) {
				modules = append(modules, path)
			} else if entry.IsDir() && moduleFolder.MatchString(entry.Name()) {
				files, _ := list(path, true)
				modules = append(modules, keep(files, isModule)...)
			}
		}
	}
	return modules
}
