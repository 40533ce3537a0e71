package solib

import (
	"debug/elf"
	"regexp"
)

// notState matches writable data of the compiler's, and MPI's COMMON blocks, of which a process has one copy.
var notState = regexp.MustCompile(`(?i)__vtab_|__def_init_|^(completed|options|jumptable|is_recursive|[A-Z])\.\d|^__(dso_handle|TMC_END__|gcov|gomp)|^[._]+(gomp|GLOBAL_OFFSET|DYNAMIC)|^(mpi_fortran_|mpi[fp]|ompi_|trine_|__trine_)`)

// Variables lists the module variables, COMMON blocks and static variables that an object
// defines; none if it is unreadable. A name that is local to a source file follows that file's.
func Variables(path string) (names []string) {
	_ = inspect(path, func(f *elf.File) {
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
			case elf.ST_BIND(s.Info) == elf.STB_LOCAL:
				names = append(names, s.Name+" of "+file)
			default:
				names = append(names, s.Name)
			}
		}
	})
	return names
}
