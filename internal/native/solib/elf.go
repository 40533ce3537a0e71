package solib

import (
	"debug/elf"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"
)

var machines = map[string]elf.Machine{
	"amd64":   elf.EM_X86_64,
	"arm64":   elf.EM_AARCH64,
	"loong64": elf.EM_LOONGARCH,
	"ppc64le": elf.EM_PPC64,
	"riscv64": elf.EM_RISCV,
}

// inspect returns what read makes of an object, or zero if that is unreadable: the loader reports a damaged file.
func inspect[T any](path string, read func(*elf.File) T) (result T) {
	f, err := elf.Open(path)
	if err != nil {
		return result
	}
	defer f.Close() //nolint:errcheck // only read
	return read(f)
}

// loadable passes over linker scripts and other processors' libraries.
func loadable(path string) bool {
	return inspect(path, func(f *elf.File) bool {
		return f.Type == elf.ET_DYN && f.Class == elf.ELFCLASS64 && f.Machine == machines[runtime.GOARCH]
	})
}

// IsLinked reports whether a file is a program or a shared library.
func IsLinked(path string) bool {
	return inspect(path, func(f *elf.File) bool { return f.Type != elf.ET_REL })
}

// SharedPrefix starts the soname of a library that Trine built from sources.
const SharedPrefix = "libtrine-"

// ShimsPrefix starts the soname of shims. All shims for the same sources and libraries share it, and nothing links to it.
const ShimsPrefix = "libtrineshims-"

// SharedName returns an object's soname if it starts with [SharedPrefix], or else "".
func SharedName(path string) string { return soname(path, SharedPrefix) }

// ShimsName is [SharedName] for [ShimsPrefix].
func ShimsName(path string) string { return soname(path, ShimsPrefix) }

func soname(path, prefix string) string {
	return inspect(path, func(f *elf.File) string {
		if names, _ := f.DynString(elf.DT_SONAME); len(names) > 0 && strings.HasPrefix(names[0], prefix) {
			return names[0]
		}
		return ""
	})
}

// Section returns the content of a section; nil if it is absent or unreadable.
func Section(path, name string) []byte {
	return inspect(path, func(f *elf.File) []byte { return SectionOf(f, name) })
}

// SectionOf is [Section] for an open file.
func SectionOf(f *elf.File, name string) []byte {
	if section := f.Section(name); section != nil {
		if data, err := section.Data(); err == nil {
			return data
		}
	}
	return nil
}

// Functions lists the functions that an object exports; none if it is unreadable. The caller must not change the list.
func Functions(path string) []string {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	key := version{path, info.Size(), info.ModTime().UnixNano()}
	if known, ok := functions.Load(key); ok {
		return known.([]string)
	}
	names := dynamicSymbols(path, func(s elf.Symbol) bool {
		kind := elf.ST_TYPE(s.Info)
		return s.Section != elf.SHN_UNDEF && (kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC)
	})
	functions.Store(key, names)
	return names
}

// functions is by version. Each of a file's thousands of routines asks for the same list.
var functions sync.Map

type version struct {
	path       string
	size, date int64
}

// Needed lists the names that an object needs from others; none if it is unreadable.
func Needed(path string) []string {
	return dynamicSymbols(path, func(s elf.Symbol) bool { return s.Section == elf.SHN_UNDEF })
}

func dynamicSymbols(path string, wanted func(elf.Symbol) bool) []string {
	return inspect(path, func(f *elf.File) (names []string) {
		symbols, _ := f.DynamicSymbols()
		for _, s := range symbols {
			if wanted(s) {
				names = append(names, s.Name)
			}
		}
		return names
	})
}

// notState matches writable data of the compiler's, and MPI's COMMON blocks, of which a process has one copy.
var notState = regexp.MustCompile(`(?i)__vtab_|__def_init_|^DW\.ref\.|^(completed|options|jumptable|is_recursive|[A-Z])\.\d|^__(dso_handle|TMC_END__|gcov|gomp)|^[._]+(gomp|GLOBAL_OFFSET|DYNAMIC)|^(mpi_fortran_|mpi[fp]|ompi_|trine_|__trine_)`)

// Variables lists the module variables, COMMON blocks and static variables that an object
// defines; none if it is unreadable. A name that is local to a source file follows that file's.
func Variables(path string) []string {
	return inspect(path, func(f *elf.File) (names []string) {
		symbols, err := f.Symbols()
		if err != nil { // it has been stripped
			symbols, _ = f.DynamicSymbols()
		}
		file := ""
		for _, s := range symbols {
			if elf.ST_TYPE(s.Info) == elf.STT_FILE {
				file = s.Name
			}
			if elf.ST_TYPE(s.Info) != elf.STT_OBJECT || int(s.Section) >= len(f.Sections) || notState.MatchString(s.Name) {
				continue
			}
			switch section := f.Sections[s.Section].Name; {
			case section != ".data" && section != ".bss":
			case elf.ST_BIND(s.Info) == elf.STB_LOCAL && strings.HasPrefix(file, "."): // only generated sources have such a name
			case elf.ST_BIND(s.Info) == elf.STB_LOCAL:
				names = append(names, s.Name+" of "+file)
			default:
				names = append(names, s.Name)
			}
		}
		return names
	})
}
