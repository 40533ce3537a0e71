// Package hypre calls BoomerAMG in a shared library that it finds at run time, so that
// Trine builds and runs without one.
package hypre

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	bridge "github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/native/optional"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// A Library is a hypre that this program can use.
type Library struct {
	routines map[string]*bridge.Routine
}

// Load finds, checks and starts hypre, once. Not collective.
func Load() (*Library, error) { return load() }

var load = sync.OnceValues(func() (*Library, error) { return open(optional.Hypre) })

func open(hypre *optional.Library) (*Library, error) {
	path, err := hypre.Find()
	if err != nil {
		return nil, err
	}
	l := &Library{routines: map[string]*bridge.Routine{}}
	if err := l.start(path); err != nil {
		return nil, hypre.Unusable(path, err)
	}
	return l, nil
}

func (l *Library) start(path string) error {
	code := bridge.Open(path)
	if err := cmp.Or(code.Load(), checkWidths(code)); err != nil {
		return err
	}
	// A routine that is found missing later could leave other ranks inside hypre.
	for _, name := range routines {
		l.routines[name] = code.C(name)
		if err := l.routines[name].Load(); err != nil {
			return err
		}
	}
	if slices.Contains(solib.Functions(path), "HYPRE_Initialize") { // its name from version 2.29
		return code.C("HYPRE_Initialize").Call()
	}
	return code.C("HYPRE_Init").Call()
}

// checkWidths has hypre swap the first two elements of an array of each of its types,
// which shows their size. A build says it nowhere else but in its headers.
func checkWidths(code *bridge.Library) error {
	for _, t := range []struct {
		name, swap string
		bytes      uint8
	}{{"HYPRE_Int", "hypre_swap", 4}, {"HYPRE_BigInt", "hypre_BigSwap", 4}, {"HYPRE_Real", "hypre_swap_d", 8}, {"HYPRE_Complex", "hypre_swap_c", 8}} {
		memory := make([]uint8, 64)
		for i := range memory {
			memory[i] = uint8(i)
		}
		if err := code.C(t.swap).Call(bridge.Slice(memory), bridge.Int(0), bridge.Int(1)); err != nil {
			return err
		}
		if memory[0] != t.bytes {
			return fmt.Errorf("its %s has %d bytes, not %d, as in a default build with 32-bit integers and real double precision", t.name, memory[0], t.bytes)
		}
	}
	return nil
}

var routines = []string{
	"hypre_MPI_Comm_f2c", "HYPRE_ClearAllErrors", "HYPRE_GetError",
	"HYPRE_IJMatrixCreate", "HYPRE_IJMatrixSetObjectType", "HYPRE_IJMatrixSetRowSizes", "HYPRE_IJMatrixInitialize",
	"HYPRE_IJMatrixSetValues", "HYPRE_IJMatrixAssemble", "HYPRE_IJMatrixGetObject", "HYPRE_IJMatrixDestroy",
	"HYPRE_IJVectorCreate", "HYPRE_IJVectorSetObjectType", "HYPRE_IJVectorInitialize", "HYPRE_IJVectorAssemble",
	"HYPRE_IJVectorSetValues", "HYPRE_IJVectorGetValues", "HYPRE_IJVectorGetObject", "HYPRE_IJVectorDestroy",
	"HYPRE_ParVectorSetConstantValues",
	"HYPRE_BoomerAMGCreate", "HYPRE_BoomerAMGSetTol", "HYPRE_BoomerAMGSetMaxIter", "HYPRE_BoomerAMGSetMinCoarseSize", "HYPRE_BoomerAMGSetCycleNumSweeps",
	"HYPRE_BoomerAMGSetCycleRelaxType", "HYPRE_BoomerAMGSetup", "HYPRE_BoomerAMGSolve", "HYPRE_BoomerAMGDestroy",
}

// A sequence is a run of calls. It goes on after a failure, as the other ranks will.
type sequence struct {
	*Library
	err error
}

func (l *Library) begin() *sequence {
	s := &sequence{Library: l}
	s.call("HYPRE_ClearAllErrors")
	return s
}

func (s *sequence) call(name string, args ...bridge.Arg) {
	s.err = cmp.Or(s.err, s.routines[name].Call(args...))
}

// end reads the flags in which hypre collects its errors.
func (s *sequence) end() error {
	var flags int32
	if s.call("HYPRE_GetError", bridge.Result(&flags)); flags != 0 {
		return fmt.Errorf("hypre failed with error flags %d; use another preconditioner", flags)
	}
	return s.err
}
