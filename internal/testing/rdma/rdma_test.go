// Package rdma tests Trine under a model of a network card that caches its registrations.
package rdma

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

const n, rounds = 1 << 16, 6

var (
	sources     = os.DirFS("testdata/native")
	library     = fortranbridge.Compile(sources)
	sendPointer = (&bound.Interface{File: "pointers.hpf", Sources: sources, Text: `INTERFACE
  EXTRINSIC(FORTRAN_LOCAL) SUBROUTINE send(x, rank)
    DOUBLE PRECISION, POINTER, CONTIGUOUS, INTENT(IN) :: x(:)
    INTEGER, INTENT(IN) :: rank
    !HPF$ DISTRIBUTE x(BLOCK)
    !TRINE$ MODULE pointers
    !TRINE$ SUPPLY rank = RANK()
  END SUBROUTINE
END INTERFACE
`}).Routine("send")
)

func passInGo(t *runtime.Team, x []float64) (err error) {
	if t.Rank() == 0 {
		return mpi.Send(t.Comm(), x, 1, 0)
	}
	_, err = mpi.Recv(t.Comm(), x, 0, 0)
	return err
}

// ways each take rank 0's values to rank 1.
var ways = map[string]func(t *runtime.Team, x []float64) error{
	"a slice": passInGo,
	"native code": func(_ *runtime.Team, x []float64) error {
		return library.C("pass").Call(fortranbridge.Int(n), fortranbridge.Slice(x))
	},
	"a POINTER": func(t *runtime.Team, x []float64) error {
		var arrival *mpi.Request
		arrived := slices.Clone(x)
		if t.Rank() == 1 {
			arrival = runtime.Must(mpi.Irecv(mpi.World(), arrived, 0, 0))
		}
		runtime.Check(sendPointer.Call(t, bound.Array(runtime.Must(runtime.Wrap(t, x, layout.Dist(layout.Block), 2*n)))))
		defer copy(x, arrived)
		return mpi.WaitAll(arrival)
	},
	"a small array's address": func(t *runtime.Team, x []float64) error {
		defer func(usual int) { shm.MinBytes = usual }(shm.MinBytes)
		shm.MinBytes = 1 << 30 // the model registers nothing that is really small
		part := runtime.Must(runtime.NewArray[float64](t, layout.Replicated, n)).Local().Data()
		copy(part, x)
		defer copy(x, part)
		return library.C("pass_address").Call(fortranbridge.Int(n), fortranbridge.Value(int64(uintptr(unsafe.Pointer(&part[0])))))
	},
	"a wrapped array": func(t *runtime.Team, x []float64) error {
		whole := runtime.Must(runtime.NewArray[float64](t, layout.Replicated, 2*n))
		defer whole.Free()
		err := global.Copy(whole, runtime.Must(runtime.Wrap(t, x, layout.Dist(layout.Block), 2*n)))
		copy(x, whole.Local().Data())
		return err
	},
}

// reuseAddresses sends from pages that Go has given back to the system since the last send from their addresses.
func reuseAddresses(t *runtime.Team) error {
	for _, way := range slices.Sorted(maps.Keys(ways)) {
		for round := 1; round <= rounds; round++ {
			x := slices.Repeat([]float64{float64(round * (1 - t.Rank()))}, n)
			runtime.Check(ways[way](t, x))
			if low, high := slices.Min(x), slices.Max(x); low != high || low != float64(round) {
				return fmt.Errorf("%s: round %d brought values from %v to %v", way, round, low, high)
			}
			debug.FreeOSMemory()
		}
	}
	return nil
}

// keepBuffers has one slice and one array, and only the slice needs a new registration after a collection.
func keepBuffers(t *runtime.Team) error {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	slice, array := make([]float64, n), runtime.Must(runtime.NewArray[float64](t, layout.Replicated, n))
	for round := range rounds {
		runtime.Check(passInGo(t, slice[round:n-round]))
	}
	for range rounds {
		runtime.Check(passInGo(t, array.Local().Data()))
		debug.FreeOSMemory()
	}
	return nil
}

// card returns the setting that loads the model.
func card(t *testing.T) string {
	if relaunch.OnRank() {
		return ""
	}
	if _, _, err := unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0); err == unix.ENOSYS || err == unix.EPERM {
		t.Skip("the model pins pages by io_uring:", err)
	}
	path := filepath.Join(t.TempDir(), "card.so")
	output, err := exec.CommandContext(t.Context(), runtime.Must(mpibuild.C()), "-shared", "-fPIC", "testdata/card.c", "-o", path,
		"-luring", "-Wl,--no-as-needed", "-lucm", "-lucs").CombinedOutput()
	if regexp.MustCompile(`(liburing|ucm)\.h: No such file`).Match(output) {
		t.Skip("the model needs liburing and UCX")
	}
	require.NoError(t, err, "%s", output)
	return "LD_PRELOAD=" + path
}

func TestNoRegistrationIsStale(t *testing.T) {
	relaunch.Job(t, 2, func() { runtime.Main(reuseAddresses) }, func(o relaunch.Outcome) {
		require.Zero(t, o.Status, o.Stderr)
		reports := regexp.MustCompile(`card: (\d+) large sends.* 0 WRONG`).FindAllStringSubmatch(o.Stderr, -1)
		require.Len(t, reports, 2, o.Stderr)
		assert.GreaterOrEqual(t, runtime.Must(strconv.Atoi(reports[0][1]))+runtime.Must(strconv.Atoi(reports[1][1])), len(ways)*rounds)
	}, card(t), "TRINE_SHARED=0")
}

func TestRegistrationsAreUsedAgain(t *testing.T) {
	relaunch.Job(t, 2, func() { runtime.Main(keepBuffers) }, func(o relaunch.Outcome) {
		require.Zero(t, o.Status, o.Stderr)
		assert.Contains(t, o.Stderr, fmt.Sprintf("card: %d large sends, %d cache hits", 2*rounds, 2*rounds-2))
	}, card(t))
}
