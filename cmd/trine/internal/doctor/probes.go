package doctor

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/dl"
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
	run         func(*runtime.Team) Check
	remedy      string
}

// reinstall is the remedy for a missing part of MPI. Debian's packages do not go with a site's.
var reinstall = func() string {
	if mpibuild.Site {
		return "load the modules or activate the environment of this " + mpibuild.Name
	}
	return "install " + mpibuild.Name + " (Debian: " + mpibuild.Packages + ")"
}()

var probes = append([]probe{
	// name, needs, ranks, run, remedy
	{"mpi", "", 1, probeMPI, reinstall + ", and unset any of its variables that are wrong"},
	{"launcher", "mpi", 2, probeLauncher, reinstall + ", or name its mpirun in TRINE_MPIRUN"},
	{"path", "mpi", 1, probePath, "load the modules or environment that trine was built in, or build it again in this one"},
	{"shared-memory", "launcher", 2, probeSharing, "unset TRINE_SHARED, and let a host's ranks see each other in /proc"},
	{"fortran", "mpi", 1, probeFortran, reinstall + ", or name its mpifort in TRINE_FC"},
	{"c", "mpi", 1, probeC, reinstall + ", or name its mpicc in TRINE_CC"},
	{"scalapack", "mpi", 1, probeScaLAPACK, "install one built for " + mpibuild.Name + " (Debian: libscalapack-" + mpibuild.Tag + "-dev), and rebuild trine"},
	{"blas", "mpi", 1, probeBLAS, "install OpenBLAS (Debian: libopenblas-dev), and see that LD_LIBRARY_PATH puts no other first"},
}, optionalProbes()...)

// optionalProbes load each optional library. The lack of one is only a warning.
func optionalProbes() (probes []probe) {
	for _, library := range optional.All {
		run := func(*runtime.Team) Check {
			_, err := library.Load()
			var lack *optional.Error
			if errors.As(err, &lack) {
				return Check{Status: Warning, Detail: lack.Problem, Remedy: lack.Remedy}
			}
			return passed(collective.Must(library.Find()) + " loads, for " + library.NeededBy)
		}
		probes = append(probes, probe{name: strings.ToLower(library.Name), needs: "mpi", ranks: 1, run: run})
	}
	return probes
}

// Probe does the work of one check, in a job that [Examine] started. Collective.
func Probe(t *runtime.Team, name string) (c Check, err error) {
	i := slices.IndexFunc(probes, func(p probe) bool { return p.name == name })
	if i < 0 {
		return c, fmt.Errorf("there is no check named %q", name)
	}
	err = collective.Attempt(func() { c = probes[i].run(t) })
	return c, err
}

func passed(detail string) Check { return Check{Status: OK, Detail: detail} }

func probeMPI(*runtime.Team) Check {
	text := strings.Join(append([]string{mpi.Version()}, mpibuild.Libraries()...), ", ")
	if !heartbeat.Threaded.Load() {
		text += "; below MPI_THREAD_MULTIPLE, so ranks cannot watch each other for hangs"
	}
	return passed(text)
}

// probePath compares the MPI that the user's own commands get with this one.
func probePath(*runtime.Team) Check {
	first, err := exec.LookPath(cmp.Or(os.Getenv("MPICC"), "mpicc"))
	own, absent := mpibuild.C()
	if err != nil || absent != nil {
		return Check{Status: Skipped, Detail: "there is no mpicc to compare"}
	}
	// A missing file is the same as no other.
	a, _ := os.Stat(first)
	if b, _ := os.Stat(own); !os.SameFile(a, b) {
		return Check{Status: Warning, Detail: fmt.Sprintf("%s is not this MPI's %s, so its mpirun will not start Trine's programs, and libraries built with it will not load", first, own)}
	}
	return passed(first + " belongs to this MPI")
}

func probeLauncher(t *runtime.Team) Check {
	count := []int{1}
	collective.Check(mpi.Allreduce(t.Comm(), count, mpi.Sum))
	launcher := collective.Must(mpibuild.Launcher())
	collective.Require(count[0] == 2, "%s was asked for 2 ranks, and gave a world of %d", launcher, count[0])
	return passed(launcher + " starts 2 ranks in one world")
}

func probeSharing(t *runtime.Team) Check {
	host := collective.Must(t.Comm().SplitByHost())
	together := host.Size() == t.Size()
	collective.Check(host.Free())
	if !together {
		return Check{Status: Skipped, Detail: "the launcher put the 2 ranks on different hosts"}
	}
	// Small arrays always go as messages.
	m := timing.Redistribute(t, []int{1024, 1024}, layout.Dist(layout.Block, layout.Whole), layout.Dist(layout.Whole, layout.Block), 1)
	if m.Traffic.Shared == 0 {
		return Check{Status: Warning, Detail: "ranks of one host exchange arrays as messages, which is slower"}
	}
	return passed("ranks of one host copy straight between their arrays")
}

//go:embed kernels
var kernels embed.FS

func probeFortran(t *runtime.Team) Check {
	return probeCompiler(t, "fortran", mpibuild.Fortran, (*fortranbridge.Library).Fortran)
}

func probeC(t *runtime.Team) Check {
	return probeCompiler(t, "c", mpibuild.C, (*fortranbridge.Library).C)
}

func probeCompiler(t *runtime.Team, language string, find func() (string, error),
	routine func(*fortranbridge.Library, string) *fortranbridge.Routine,
) Check {
	compiler := collective.Must(find())
	sources := collective.Must(fs.Sub(kernels, "kernels/"+language))
	// A cached build would prove nothing about the compiler.
	cache := collective.Must(program.Scratch())
	defer func() { _ = os.RemoveAll(cache) }() // what is left is only cache
	collective.Check(os.Setenv("TRINE_CACHE", cache))
	sum := extrinsic.Scalar[float64]("total", extrinsic.Out)
	var got float64
	library := fortranbridge.Compile(sources)
	var mixture *build.Mixture
	if errors.As(library.Load(), &mixture) { // the call reports any other failure
		return Check{Status: Failed, Detail: mixture.Problem, Remedy: mixture.Remedy}
	}
	call := extrinsic.NativeLocal(routine(library, "halves"), sum, extrinsic.Comm())
	collective.Check(call.Call(t, sum.Into(&got)))
	want := float64(t.Size()) / 2
	collective.Require(got == want, "a routine built by %s returned %v, not %v", compiler, got, want)
	return passed(compiler + " builds a routine that calls MPI")
}

func probeScaLAPACK(t *runtime.Team) Check {
	// The matrix is not symmetric and needs pivoting: row i has ones, and n more at column i+1.
	const n = 100
	a := collective.Must(global.FromFunc(t, layout.Dist(layout.Block, layout.Whole), []int{n, n}, func(i []int) float64 {
		if i[1] == (i[0]+1)%n {
			return n + 1
		}
		return 1
	}))
	vector := layout.Dist(layout.Block)
	b := collective.Must(global.FromFunc(t, vector, []int{n}, func(i []int) float64 { return float64(n*(n-1)/2 + n*((i[0]+1)%n)) }))
	x := collective.Must(lapack.Solve(a, b))
	for local, i := range x.Part().Indices(0).All() {
		got := x.Local().At(local)
		collective.Require(math.Abs(got-float64(i)) < 1e-9, "pdgesv gave x[%d] = %v, not %[1]d", i, got)
	}
	return passed(fmt.Sprintf("%s solves %d equations", libraryOf("pdgesv_"), n))
}

// Each tuned BLAS is known by a symbol of its own or, where it hides those, by its path.
var tunedBLAS = []struct{ name, symbol, path string }{
	{"OpenBLAS", "openblas_get_config", "openblas"},
	{"MKL", "MKL_Get_Version", "libmkl"},
	{"BLIS", "bli_info_get_version_str", "blis"},
	{"FlexiBLAS", "flexiblas_get_version", "flexiblas"},
	{"ATLAS", "ATL_buildinfo", "atlas"},
	{"Arm Performance Libraries", "armplinfo", "armpl"},
}

func probeBLAS(*runtime.Team) Check {
	library := libraryOf("dgemm_")
	if library == static {
		return Check{Status: Skipped, Detail: "it is linked statically, and cannot be identified"}
	}
	handle, loaded := dl.Loaded(library)
	for _, blas := range tunedBLAS {
		if loaded && handle.Symbol(blas.symbol) != nil || strings.Contains(library, blas.path) {
			return passed(blas.name + ", " + library)
		}
	}
	return Check{Status: Warning, Detail: library + " looks like the reference BLAS, which makes solves many times slower"}
}

const static = "a static library"

// libraryOf returns the file that a symbol comes from, past any links.
func libraryOf(symbol string) string {
	var program dl.Handle
	path := dl.ObjectOf(uintptr(program.Symbol(symbol)))
	if path == "" {
		return static
	}
	target, _ := filepath.EvalSymlinks(path) // the link's own name will do
	return cmp.Or(target, path)
}
