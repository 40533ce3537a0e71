package build

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A main program's own symbol is renamed, so that several can share a library.
const mainPrefix = "trine_main_"

var programPrefix = ProgramSymbol("")

// ProgramSymbol returns the C function, with no arguments and no result, that runs a main program. One
// in C or C++, or with no PROGRAM statement, has the name of its file without the suffix.
func ProgramSymbol(name string) string { return fsource.ProgramSymbol(strings.ToLower(name)) }

// StartedSymbol returns the C int that is set once a program has been run.
func StartedSymbol(name string) string { return "trine_started_" + strings.ToLower(name) }

// entrySymbol returns the symbol by which a routine or a renamed main program is called.
func entrySymbol(symbol string) string {
	if name, ok := strings.CutPrefix(symbol, mainPrefix); ok {
		return ProgramSymbol(name)
	}
	return symbol
}

var (
	programStatement = regexp.MustCompile(`^program([a-z]\w*)$`)
	notInName        = regexp.MustCompile(`\W`)
)

// programName returns the name in a source's PROGRAM statement, or "".
func (g *graph) programName(source string) string {
	for _, s := range g.texts[source] {
		if m := programStatement.FindStringSubmatch(s.Text); m != nil {
			return m[1]
		}
	}
	return ""
}

func (g *graph) programOrFileName(source string) string {
	stem := strings.TrimSuffix(path.Base(source), path.Ext(source))
	return cmp.Or(g.programName(source), notInName.ReplaceAllString(strings.ToLower(stem), "_"))
}

//go:embed support/program.c
var programSupport string

// wrapped holds, for each routine that the support stands in front of, its macro there.
var wrapped = map[string]string{
	"_gfortran_set_options": "IGNORE",
	"_gfortran_stop_string": "STOP_STRING", "_gfortran_stop_numeric": "STOP_NUMERIC", "exit": "STOP_NUMERIC", "_gfortran_exit_i4": "EXIT",
	"_gfortran_st_read": "START_IO", "_gfortran_st_write": "START_IO", "_gfortran_st_read_done": "END_IO", "_gfortran_st_write_done": "END_IO",
	"MPI_Init": "START_MPI", "mpi_init_": "START_MPI", "mpi_init_f08_": "START_MPI",
	"MPI_Init_thread": "START_MPI", "mpi_init_thread_": "START_MPI", "mpi_init_thread_f08_": "START_MPI",
	"MPI_Finalize": "END_MPI", "mpi_finalize_": "END_MPI", "mpi_finalize_f08_": "END_MPI",
}

// supportPrograms compiles the function of each main program, if there are any, and returns it with its flags for the linker.
func (c *compilation) supportPrograms(objects []*object) (support []*object, flags []string, _ error) {
	var lines []string
	for _, o := range objects {
		if o.program != "" && o.renames["main"] == mainPrefix+o.program {
			lines = append(lines, fmt.Sprintf("PROGRAM(%s)\n", o.program))
		}
	}
	if lines == nil {
		return nil, nil, nil
	}
	for _, o := range objects {
		for _, symbol := range o.needs {
			if flag := "-Wl,--wrap=" + symbol; wrapped[symbol] != "" && !slices.Contains(flags, flag) {
				flags, lines = append(flags, flag), append(lines, fmt.Sprintf("%s(%s)\n", wrapped[symbol], symbol))
			}
		}
	}
	o := &object{source: "the main programs", path: c.scratchFile(".o"), optional: true}
	source := objectDir + "/program.c"
	if err := os.WriteFile(filepath.Join(c.dir, source), []byte(programSupport+strings.Join(lines, "")), 0o644); err != nil {
		return nil, nil, err
	}
	// Any of GCC's drivers compiles C.
	args := []string{"-O1", "-fPIC", "-fexceptions", "-ffunction-sections", "-w", "-x", "c", "-c", source, "-o", o.path}
	return []*object{o}, flags, c.run(cmp.Or(c.c, c.fortran, c.cxx), args)
}
