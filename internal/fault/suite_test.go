package fault_test

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/flavor"
	"github.com/trine-hpc/trine/internal/relaunch"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
)

const ranks = 3

// An injection makes one rank fail in a procedure, while the others wait in it.
type injection func(team *runtime.Team, name string, culprit int) error

func inGo(fail func() error) injection {
	return func(team *runtime.Team, name string, culprit int) error {
		return extrinsic.Local(name, func(f *local.Frame) error {
			if f.Rank() == culprit {
				return fail()
			}
			return f.Comm().Barrier()
		}).Call(team)
	}
}

func routine(name string) *fortranbridge.Routine {
	if strings.HasPrefix(name, "c_") {
		return kernels.C(name)
	}
	return kernels.Fortran(name)
}

func native(team *runtime.Team, name string, culprit int) error {
	p := extrinsic.Scalar[int]("culprit", extrinsic.In)
	return extrinsic.NativeLocal(routine(name), extrinsic.Comm(), p).Call(team, p.Is(culprit))
}

func descend(depth int) int {
	if depth < 0 {
		return 0
	}
	return descend(depth+1) + 1
}

func forEver() error { time.Sleep(time.Hour); return nil }

func signal(pid func() int, s syscall.Signal) injection {
	return inGo(func() error { return errors.Join(syscall.Kill(pid(), s), forEver()) })
}

func TestEachFaultOnEachRank(t *testing.T) {
	const (
		exited   = `NAME ended the process with status \d \(by STOP, exit or a run-time error\) instead of returning, at LINE; return a status`
		aborted  = `NAME crashed (in \w+, called )?at LINE: it called abort.*; look for`
		segfault = `NAME crashed at LINE: segmentation fault at address 0x\w+; check its indices`
		overflow = `NAME crashed at faults.\w+:\d+: its stack overflowed; look for endless recursion`
		fatal    = `NAME was ended by Go's runtime; its report above starts with the cause`
	)
	var nowhere *error
	for name, c := range map[string]struct {
		inject  injection
		status  int
		message string
	}{
		"go_error":     {inGo(func() error { return errors.New("broken") }), 1, `NAME failed: broken\n.*raise TRINE_GRACE`},
		"go_panic":     {inGo(func() error { panic("broken") }), 2, `panic in NAME: broken\n(?s:.*)suite_test.go:\d+`},
		"go_nil":       {inGo(func() error { return *nowhere }), 2, `panic in NAME: .*nil pointer dereference`},
		"go_goroutine": {inGo(func() error { go panic("broken"); return forEver() }), 2, fatal},
		"go_overflow":  {inGo(func() error { debug.SetMaxStack(16 << 20); return fmt.Errorf("%d", descend(0)) }), 2, fatal},
		"go_killed":    {signal(os.Getpid, syscall.SIGKILL), 0, ""},
		"c_exit":       {native, 71, exited},
		"c_abort":      {native, 70, aborted},
		"c_segfault":   {native, 70, segfault},
		"c_overflow":   {native, 70, overflow},
		"c_mpi_abort":  {native, 71, `NAME called MPI_Abort with code 0 at LINE; return a status`},
		"c_mpi_error":  {native, 1, `NAME met an MPI error (in MPI_Send, called )?at LINE: .*(?i:invalid rank); check that call's arguments`},
		"f_stop":       {native, 71, exited},
		"f_bad_read":   {native, 2, exited},
		"f_abort":      {native, 70, aborted},
		"f_segfault":   {native, 70, segfault},
		"f_overflow":   {native, 70, overflow},
	} {
		source := lineOf(map[bool]string{true: "testdata/faults.c", false: "testdata/faults.f90"}[name[0] == 'c'], name)
		for culprit := range ranks {
			t.Run(fmt.Sprint(name, "-", culprit), func(t *testing.T) {
				want := ending{status: c.status}
				if c.message != "" {
					want.message = fmt.Sprintf("rank %d: %s", culprit, strings.NewReplacer("NAME", name, "LINE", source).Replace(c.message))
				}
				fails(t, ranks, want, func(team *runtime.Team) error { return c.inject(team, name, culprit) }, "TRINE_GRACE=200ms")
			})
		}
	}
}

func TestASerialRoutineCannotEndTheJobWell(t *testing.T) {
	for _, name := range []string{"f_quit", "c_quit"} {
		for _, ranks := range []int{1, 4} {
			t.Run(fmt.Sprint(name, "-", ranks), func(t *testing.T) {
				fails(t, ranks, ending{status: 71, message: "rank 0: " + name + " ended the process with status 0"}, func(team *runtime.Team) error {
					return extrinsic.NativeSerial(routine(name)).Call(team)
				})
			})
		}
	}
}

func TestACrashOfAllRanksIsReportedOnce(t *testing.T) {
	fails(t, ranks, ending{status: 70, message: `rank \d: c_segfault crashed`}, func(team *runtime.Team) error {
		return extrinsic.NativeLocal(routine("c_segfault"), extrinsic.Comm(), extrinsic.Rank()).Call(team)
	})
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	fails(t, ranks, ending{}, func(team *runtime.Team) error { return signal(launcher, syscall.SIGINT)(team, "relax", 1) })
}

func TestTheTimeoutSeesIntoNativeCode(t *testing.T) {
	message := `an operation has outlasted.*\n  ranks 0, 2: in MPI_Barrier, called at faults.c:\d+, in procedure c_stuck at suite_test.go.*\n` +
		`> rank 1: in MPI_Recv, called at ` + lineOf("testdata/faults.c", "c_stuck")
	fails(t, ranks, ending{124, message, true}, func(team *runtime.Team) error { return native(team, "c_stuck", 1) }, "TRINE_TIMEOUT=2s")
}

func TestNativeCodeThatWaitsForAFailedTask(t *testing.T) {
	t.Parallel()
	relaunch.Job(t, 2, func() {
		runtime.Main(func(team *runtime.Team) error {
			wait := func(task *runtime.Team) error { return extrinsic.NativeSerial(routine("c_world")).Call(task) }
			fail := func(*runtime.Team) error { return errors.New("broken") }
			return errors.Join(kernels.Load(),
				team.RunTasks(runtime.Task{Name: "air", Ranks: []int{0}, Body: wait}, runtime.Task{Name: "sea", Ranks: []int{1}, Body: fail}))
		})
	}, func(o relaunch.Outcome) {
		assert.Equal(t, 1, o.Status)
		assert.Contains(t, o.Stderr, "trine: task \"sea\" on rank 1: broken\nThe other tasks have done nothing")
	}, "TRINE_GRACE=300ms")
}

// launcher returns the process to which a terminal would send Ctrl-C.
func launcher() int {
	if !flavor.MPICH {
		return os.Getppid()
	}
	stat := string(runtime.Must(os.ReadFile(fmt.Sprint("/proc/", os.Getppid(), "/stat")))) // of its proxy
	return runtime.Must(strconv.Atoi(strings.Fields(stat[strings.LastIndex(stat, ")"):])[2]))
}
