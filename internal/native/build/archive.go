package build

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// IsArchive reports whether a library is a static one that is given by its path.
func IsArchive(library string) bool {
	return strings.Contains(library, "/") && filepath.Ext(library) == ".a"
}

// archivesSource is empty. It has the archives linked as Fortran.
const archivesSource = "archives.f90"

// Whole returns the tree and options for a shared library of all the members of the archives among
// the libraries, so that each routine can be called and each variable has one copy.
func Whole(t *Tree, options Options) (*Tree, Options) {
	options.archives = slices.DeleteFunc(slices.Clone(options.Libraries), func(name string) bool { return !IsArchive(name) })
	options.Libraries = slices.DeleteFunc(slices.Clone(options.Libraries), IsArchive)
	for i, path := range options.archives {
		options.archives[i], _ = filepath.Abs(path) // an empty path is reported when it is read
	}
	return t.With(archivesSource, nil), options
}

// unpackArchives returns each member of the archives as an object.
func (c *compilation) unpackArchives() (objects []*object, _ error) {
	for _, archive := range c.options.archives {
		c.note(archive)
		members, err := readArchive(archive)
		if err != nil {
			return nil, fmt.Errorf("cannot read the library: %w", err)
		}
		for _, m := range members {
			o := &object{source: fmt.Sprintf("%s(%s)", filepath.Base(archive), m.name), path: c.scratchFile(".o"), optional: true}
			if err := os.WriteFile(filepath.Join(c.dir, o.path), m.content, 0o644); err != nil {
				return nil, err
			}
			if err := c.readSymbols(o); err != nil {
				return nil, err
			}
			objects = append(objects, o)
		}
	}
	return objects, nil
}

type member struct {
	name    string
	content []byte
}

// readArchive reads GNU's format. The command ar would extract only one of two members that have the same name.
func readArchive(path string) (members []member, _ error) {
	const nameEnd, sizeStart, sizeEnd, headerSize = 16, 48, 58, 60
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, isOrdinary := bytes.CutPrefix(data, []byte("!<arch>\n"))
	if !isOrdinary {
		return nil, fmt.Errorf("%s is not an archive that holds its objects; make it with ar rc, or link a shared library", path)
	}
	var longNames string
	for len(data) > 0 {
		size := -1
		if len(data) >= headerSize {
			size, err = strconv.Atoi(strings.TrimSpace(string(data[sizeStart:sizeEnd])))
		}
		if err != nil || size < 0 || size > len(data)-headerSize {
			return nil, fmt.Errorf("%s is damaged; build it again", path)
		}
		name, content := strings.TrimSpace(string(data[:nameEnd])), data[headerSize:headerSize+size]
		data = data[min(len(data), headerSize+size+size%2):]
		if at, err := strconv.Atoi(strings.TrimPrefix(name, "/")); err == nil && at >= 0 && at < len(longNames) {
			name, _, _ = strings.Cut(longNames[at:], "\n")
		}
		if name == "//" {
			longNames = string(content)
		} else if bytes.HasPrefix(content, []byte("\x7fELF")) {
			members = append(members, member{strings.TrimSuffix(name, "/"), content})
		}
	}
	return members, nil
}

// runtimes are the libraries that an object's own build would have linked, by the symbols that show it.
var runtimes = []struct {
	symbol *regexp.Regexp
	flag   string
}{
	{regexp.MustCompile(`^(_Z[NSTnd]|__gxx_|__cxa_)`), "-lstdc++"},
	{regexp.MustCompile(`^(GOMP_|omp_get_)`), "-lgomp"},
}

func runtimeFlags(objects []*object) (flags []string) {
	for _, r := range runtimes {
		if slices.ContainsFunc(objects, func(o *object) bool { return o.optional && slices.ContainsFunc(o.needs, r.symbol.MatchString) }) {
			flags = append(flags, r.flag)
		}
	}
	return flags
}
