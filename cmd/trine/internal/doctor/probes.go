package doctor

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/native/optional"
	"github.com/trine-hpc/trine/internal/native/program"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

type probe struct {
	name, needs string
	ranks       int
	run         func(*runtime.Team) (Check, error)
	remedy      string
}

const reinstall = "install " + mpibuild.Name + " (Debian: " + mpibuild.Packages + ")"

var probes = append([]probe{
	// name, needs, ranks, run, remedy
	{"mpi", "", 1, probeMPI, reinstall + ", and unset any of its variables that are wrong"},
	{"launcher", "mpi", 2, probeLauncher, reinstall + ", or name its mpirun in TRINE_MPIRUN"},
	{"shared-memory", "launcher", 2, probeSharing, "unset TRINE_SHARED, and let a host's ranks see each other in /proc"},
	{"fortran", "mpi", 1, probeFortran, reinstall + ", or name its mpifort in TRINE_FC"},
	{"c", "mpi", 1, probeC, "install gcc and " + mpibuild.Name + ", or name its mpicc in TRINE_CC"},
	{"scalapack", "mpi", 1, probeScaLAPACK, "install one built for " + mpibuild.Name + " (Debian: libscalapack-" + mpibuild.Tag + "-dev), and rebuild trine"},
	{"blas", "mpi", 1, probeBLAS, "install OpenBLAS (Debian: libopenblas-dev), and see that LD_LIBRARY_PATH puts no other first"},
}, optionalProbes()...)

// optionalProbes load each optional library. The lack of one is only a warning.
func optionalProbes() (probes []probe) {
	for _, library := range optional.All {
		run := func(*runtime.Team) (Check, error) {
			_, err := library.Load()
			var lack *optional.Error
			if errors.As(err, &lack) {
				return Check{Status: Warning, Detail: lack.Problem, Remedy: lack.Remedy}, nil
			}
			path, err := library.Find()
			return Check{Status: OK, Detail: path + " loads, for " + library.NeededBy}, err
		}
		probes = append(probes, probe{name: strings.ToLower(library.Name), needs: "mpi", ranks: 1, run: run})
	}
	return probes
}

// Probe does the work of one check, in a job that [Examine] started. Collective.
func Probe(t *runtime.Team, name string) (Check, error) {
	for _, p := range probes {
		if p.name == name {
			return p.run(t)
		}
	}
	return Check{}, fmt.Errorf("there is no check named %q", name)
}

func passed(detail string) (Check, error) { return Check{Status: OK, Detail: detail}, nil }

func probeMPI(*runtime.Team) (Check, error) { return passed(mpi.Version()) }

func probeLauncher(t *runtime.Team) (Check, error) {
	count := []int{1}
	if err := mpi.Allreduce(t.Comm(), count, mpi.Sum); err != nil {
		return Check{}, err
	}
	launcher, err := mpibuild.Launcher()
	if err != nil {
		return Check{}, err
	}
	if count[0] != 2 {
		return Check{}, fmt.Errorf("%s was asked for 2 ranks, and gave a world of %d", launcher, count[0])
	}
	return passed(launcher + " starts 2 ranks in one world")
}

func probeSharing(t *runtime.Team) (Check, error) {
	host, err := t.Comm().SplitByHost()
	if err != nil {
		return Check{}, err
	}
	together := host.Size() == t.Size()
	if err := host.Free(); err != nil {
		return Check{}, err
	}
	if !together {
		return Check{Status: Skipped, Detail: "the launcher put the 2 ranks on different hosts"}, nil
	}
	// Small arrays always go as messages.
	m := timing.Redistribute(t, []int{1024, 1024}, layout.Dist(layout.Block, layout.Whole), layout.Dist(layout.Whole, layout.Block), 1)
	if m.Traffic.Shared == 0 {
		return Check{Status: Warning, Detail: "ranks of one host exchange arrays as messages, which is slower"}, nil
	}
	return passed("ranks of one host copy straight between their arrays")
}

//go:embed kernels
var kernels embed.FS

func probeFortran(t *runtime.Team) (Check, error) {
	return probeCompiler(t, "fortran", mpibuild.Fortran, (*fortranbridge.Library).Fortran)
}

func probeC(t *runtime.Team) (Check, error) {
	return probeCompiler(t, "c", mpibuild.C, (*fortranbridge.Library).C)
}

func probeCompiler(t *runtime.Team, language string, find func() (string, error),
	routine func(*fortranbridge.Library, string) *fortranbridge.Routine,
) (Check, error) {
	compiler, err := find()
	if err != nil {
		return Check{}, err
	}
	sources, err := fs.Sub(kernels, "kernels/"+language)
	if err != nil {
		return Check{}, err
	}
	// A cached build would prove nothing about the compiler.
	cache, err := program.Scratch()
	if err != nil {
		return Check{}, err
	}
	defer func() { _ = os.RemoveAll(cache) }() // what is left is only cache
	if err := os.Setenv("TRINE_CACHE", cache); err != nil {
		return Check{}, err
	}
	sum := extrinsic.Scalar[float64]("total", extrinsic.Out)
	var got float64
	call := extrinsic.NativeLocal(routine(fortranbridge.Compile(sources), "halves"), sum, extrinsic.Comm())
	if err := call.Call(t, sum.Into(&got)); err != nil {
		return Check{}, err
	}
	if want := float64(t.Size()) / 2; got != want {
		return Check{}, fmt.Errorf("a routine built by %s returned %v, not %v", compiler, got, want)
	}
	return passed(compiler + " builds a routine that calls MPI")
}

func probeScaLAPACK(t *runtime.Team) (Check, error) {
	// The matrix is not symmetric and needs pivoting: row i has ones, and n more at column i+1.
	const n = 100
	a := runtime.Must(global.FromFunc(t, layout.Dist(layout.Block, layout.Whole), []int{n, n}, func(i []int) float64 {
		if i[1] == (i[0]+1)%n {
			return n + 1
		}
		return 1
	}))
	vector := layout.Dist(layout.Block)
	b := runtime.Must(global.FromFunc(t, vector, []int{n}, func(i []int) float64 { return float64(n*(n-1)/2 + n*((i[0]+1)%n)) }))
	x, err := lapack.Solve(a, b)
	if err != nil {
		return Check{}, err
	}
	for local, i := range x.Part().Indices(0).All() {
		if got := x.Local().At(local); !(math.Abs(got-float64(i)) < 1e-9) {
			return Check{}, fmt.Errorf("pdgesv gave x[%d] = %v, not %[1]d", i, got)
		}
	}
	return passed(fmt.Sprintf("%s solves %d equations", libraryOf("pdgesv_"), n))
}
