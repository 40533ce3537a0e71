package fault

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"path"
	"regexp"
	goruntime "runtime"
	"slices"
	"strings"
)

// A frame is an address in a program or shared library, as that file counts them.
type frame struct {
	object, symbol string
	pc             uint64
}

// A site is a line of a user's code, and the routine without source that it was in. Either may be unknown.
type site struct{ routine, source string }

func (s site) String() string {
	switch {
	case s.routine != "" && s.source != "":
		return "in " + s.routine + ", called at " + s.source
	case s.routine != "":
		return "in " + s.routine
	case s.source != "":
		return "at " + s.source
	}
	return ""
}

// prefixed returns a separator and the site, or nothing if that is unknown.
func (s site) prefixed(separator string) string {
	if s == (site{}) {
		return ""
	}
	return separator + s.String()
}

var (
	// system matches libraries whose source, if it is there, would not help.
	system     = regexp.MustCompile(`^(lib(c|m|pthread|gomp|gfortran|ffi|mpi\w*|open-\w+|uc[mpst]|pmix)\.so|mca_|ld-linux)`)
	mpiRoutine = regexp.MustCompile(`(?i)^[po]?mpi_([a-z])([a-z_]*?)(_f|_f08|_f08ts)?_*$`)
)

// siteOf finds the innermost frame that has a line of the user's, and what that called.
func siteOf(frames []frame) (s site) {
	lines := lineTables{}
	inMPI := false
	for _, f := range frames {
		library := path.Base(f.object)
		if !system.MatchString(library) {
			if file, line := lines.at(f); line > 0 && !isOurs(file) {
				s.source = fmt.Sprintf("%s:%d", path.Base(file), line)
				return s
			}
		}
		switch m := mpiRoutine.FindStringSubmatch(f.symbol); {
		case m != nil:
			s.routine, inMPI = "MPI_"+strings.ToUpper(m[1])+strings.ToLower(m[2]), true
		case f.symbol == "" || library == "exe" || strings.HasPrefix(library, "libffi"):
		case !system.MatchString(library) && !inMPI:
			s.routine = f.symbol + " of " + library
		case !inMPI && !strings.Contains(s.routine, " of "):
			s.routine = f.symbol
		}
	}
	return s
}

// isOurs reports whether a source file is Trine's C, or cgo's.
func isOurs(file string) bool {
	_, self, _, _ := goruntime.Caller(0)
	root := strings.TrimSuffix(self, "internal/comm/fault/site.go")
	return slices.ContainsFunc([]string{root + "internal/", root + "mpi/", root + "runtime/", "cgo-", ".cgo2.", "runtime/cgo/"},
		func(part string) bool { return strings.Contains(file, part) })
}

// lineTables holds each object's debug information, or nil.
type lineTables map[string]*dwarf.Data

func (t lineTables) at(f frame) (file string, line int) {
	data, known := t[f.object]
	if !known {
		if object, err := elf.Open(f.object); err == nil {
			data, _ = object.DWARF() // without it there is no line
			_ = object.Close()       // it was only read
		}
		t[f.object] = data
	}
	if data == nil {
		return "", 0
	}
	unit, err := data.Reader().SeekPC(f.pc)
	if err != nil {
		return "", 0
	}
	rows, _ := data.LineReader(unit)
	// LineReader.SeekPC assumes rising addresses, but cold code, such as a call of abort, lies apart.
	last := dwarf.LineEntry{EndSequence: true}
	for row := (dwarf.LineEntry{}); rows != nil && rows.Next(&row) == nil; last = row {
		if !last.EndSequence && last.File != nil && last.Address <= f.pc && f.pc < row.Address {
			return last.File.Name, last.Line
		}
	}
	return "", 0
}
