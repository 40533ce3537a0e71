package sourceset

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/build"
)

// mostEntries stops the search of a directory that was named by mistake, such as a home.
const mostEntries = 100_000

// list returns the files below a directory, less hidden ones and CMake's own. Unless builds
// is set, it leaves out other CMake build directories. It follows no link to a directory but the first.
func list(dir string, builds bool) (files []string, err error) {
	entries := 0
	err = filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
		if entries++; entries > mostEntries {
			return fmt.Errorf("%s holds more than %d files; name the folders of the code", dir, mostEntries)
		}
		switch {
		case err != nil || entries == 1:
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "CMakeFiles" || !builds && isFile(filepath.Join(path, cmakeCache))):
			return fs.SkipDir
		case entry.Name()[0] != '.' && (entry.Type().IsRegular() || isFile(path)):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

func keep(files []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !wanted(file) })
}

func isModule(file string) bool {
	return filepath.Ext(file) == ".mod" && filepath.Base(file) != "go.mod"
}

// addDirectory adds what a project's own build would compile, or else every source. The user knows dir as given.
func (c *collector) addDirectory(dir, given string) error {
	if c.directories[dir] {
		return nil
	}
	c.directories[dir] = true
	if database, err := findDatabase(dir); err != nil || database != "" {
		if err != nil {
			return err
		}
		return c.addDatabase(database)
	}
	if isFile(filepath.Join(dir, fpmManifest)) {
		c.searched[dir] = true // so that its folders are below the root
		return c.addPackage(dir, dir)
	}
	files, err := list(dir, false)
	if err != nil {
		return fmt.Errorf("cannot read the sources: %w", err)
	}
	isBuild := isFile(filepath.Join(dir, cmakeCache))
	switch modules, headers := keep(files, isModule), keep(files, build.IsHeader); {
	case slices.ContainsFunc(files, build.IsSource) && !isBuild:
		c.addFiles(files, source{})
	case len(modules) > 0:
		c.Modules = append(c.Modules, modules...)
	case isBuild:
		return fmt.Errorf("%s is a CMake build directory with no %s; run cmake there again with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON", given, compileCommands)
	case len(headers) > 0:
		c.offer(files)
		for _, header := range headers {
			c.add(source{path: header})
		}
	default:
		return fmt.Errorf("%s holds no Fortran, C or C++ source, no header and no .mod file", given)
	}
	return nil
}

// offer lets sources include the files.
func (c *collector) offer(files []string) {
	for _, file := range files {
		c.byBase[filepath.Base(file)] = append(c.byBase[filepath.Base(file)], file)
	}
}

// addFiles adds the sources among the files, each with the flags of like.
func (c *collector) addFiles(files []string, like source) {
	c.offer(files)
	for _, file := range files {
		stem := strings.TrimSuffix(file, filepath.Ext(file))
		switch ext := filepath.Ext(file); {
		case build.IsSource(file):
			like.path = file
			c.add(like)
		case ext == ".in" && build.IsSource(stem) && c.byBase[filepath.Base(stem)] == nil:
			c.skip(file, "it is a template; run CMake with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON and give its build directory, or fill it in")
		case ext == ".fypp" && c.byBase[filepath.Base(stem)+".f90"] == nil && c.byBase[filepath.Base(stem)+".F90"] == nil:
			c.skip(file, "it is a template; expand it with fypp into a .f90 file of the same name")
		}
	}
}

func (c *collector) skip(path, why string) {
	c.skipped = append(c.skipped, build.Omission{File: path, Why: why})
}

// mpiHeaders must be those of the real MPI, though many codes bring a stand-in for serial builds.
var mpiHeaders = []string{"mpi.h", "mpif.h"}

// folderOf returns the folder of the directories from which a source can include a name, or "". It
// takes the nearest, and none if two that differ are as near or the system has such a file.
func (c *collector) folderOf(name string, s *source) (folder string) {
	candidates := c.byBase[filepath.Base(name)]
	inSystem := func(dir string) bool { return isFile(filepath.Join(dir, name)) }
	if candidates == nil || slices.Contains(mpiHeaders, name) || slices.ContainsFunc(slices.Concat(s.systemDirs, c.absolute, []string{"/usr/include"}), inSystem) {
		return ""
	}
	best, tied := -1, false
	for _, file := range candidates {
		dir, ok := strings.CutSuffix(file, "/"+filepath.Clean(name))
		if nearness := build.SharedFolders(file, s.path); ok && nearness > best {
			best, folder, tied = nearness, dir, false
		} else if ok && nearness == best && !sameContent(file, filepath.Join(folder, name)) {
			tied = true
		}
	}
	if tied {
		return ""
	}
	return folder
}

func sameContent(a, b string) bool {
	x, errA := os.ReadFile(a)
	y, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}
