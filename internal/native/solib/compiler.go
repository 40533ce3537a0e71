package solib

import (
	"debug/dwarf"
	"debug/elf"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Compiler is a Fortran compiler other than gfortran.
type Compiler struct {
	Name string
	// HidesComplexResult is set if a COMPLEX function returns its value through a first argument.
	HidesComplexResult bool

	// mark matches its run-time library, a symbol of that or of its modules, or how it signs or names an object.
	mark *regexp.Regexp
}

var compilers = []Compiler{
	{"Intel's ifx or ifort", true, regexp.MustCompile(`^libifcore|^for_(write_seq|stop_core|alloc_allocatable|check_mult)|^Intel\(R\) Fortran`)},
	{"NVIDIA's nvfortran, or classic flang", true, regexp.MustCompile(`^lib(nvf|pgf90\w*|flang)\.so|^(pgf90|f90io|pghpf)_|^(nvfortran|PGF90| ?F90 Flang)`)},
	{"LLVM's flang", false, regexp.MustCompile(`^lib(flang_rt|FortranRuntime)|^_Fortran[A-Z]|^_Q[MQ]|^flang|^FIRModule$`)},
	{"Cray's ftn", false, regexp.MustCompile(`^libfi\.so|^Cray Fortran`)},
}

// ForeignCompiler returns the compiler that left its mark on an object, or nil for gfortran, for C,
// and for stripped Fortran that needs no run-time library.
func ForeignCompiler(path string) *Compiler {
	return inspect(path, func(f *elf.File) *Compiler {
		marks, _ := f.ImportedLibraries() // the loader reports a damaged file
		symbols, _ := f.DynamicSymbols()
		for _, s := range symbols {
			if s.Section == elf.SHN_UNDEF || strings.HasPrefix(s.Name, "_Q") || strings.HasPrefix(s.Name, "_Fortran") {
				marks = append(marks, s.Name)
			}
		}
		symbols, _ = f.Symbols() // a stripped library has none
		for _, s := range symbols {
			if elf.ST_TYPE(s.Info) == elf.STT_FILE && filepath.Ext(s.Name) == "" {
				marks = append(marks, s.Name)
			}
		}
		marks = append(marks, strings.Split(string(SectionOf(f, ".comment")), "\x00")...)
		if data, err := f.DWARF(); err == nil {
			marks = append(marks, producers(data)...)
		}
		for i, c := range compilers {
			if slices.ContainsFunc(marks, c.mark.MatchString) {
				return &compilers[i]
			}
		}
		return nil
	})
}

func producers(data *dwarf.Data) (names []string) {
	for units := data.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if unit == nil || err != nil {
			return names
		}
		if name, ok := unit.Val(dwarf.AttrProducer).(string); ok {
			names = append(names, name)
		}
	}
}
