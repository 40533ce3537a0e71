package fault_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

const ranks = 3

// An injection makes one rank fail in a procedure, while the others wait in it.
type injection func(team *runtime.Team, name string, culprit int) error

func inGo(fail func(*mpi.Comm) error) injection {
	return func(team *runtime.Team, name string, culprit int) error {
		return extrinsic.Local(name, func(f *local.Frame) error {
			if f.Rank() == culprit {
				return fail(f.Comm())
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

func integer(name string) *extrinsic.ScalarParam[int] {
	return extrinsic.Scalar[int](name, extrinsic.In)
}

func native(team *runtime.Team, name string, culprit int) error {
	p := integer("culprit")
	return extrinsic.NativeLocal(routine(name), extrinsic.Comm(), p).Call(team, p.Is(culprit))
}

func descend(depth int) int {
	if depth < 0 {
		return 0
	}
	return descend(depth+1) + 1
}

func forEver() error { time.Sleep(time.Hour); return nil }

func byStatus(team *runtime.Team, name string, culprit int) error {
	return described.Routine(name).Call(team, bound.Value(culprit))
}

// signals has the culprit send a signal to a process, or for 0 to itself.
func signals(process func() int, s syscall.Signal) injection {
	return func(team *runtime.Team, name string, culprit int) error {
		if strings.HasPrefix(name, "go_") {
			return inGo(func(*mpi.Comm) error {
				return errors.Join(syscall.Kill(cmp.Or(process(), os.Getpid()), s), forEver())
			})(team, name, culprit)
		}
		who, to, number := integer("culprit"), integer("process"), integer("signal")
		return extrinsic.NativeLocal(routine(name), extrinsic.Comm(), who, to, number).Call(team, who.Is(culprit), to.Is(process()), number.Is(int(s)))
	}
}

// In these patterns NAME is the procedure, LINE its marked line, and WHY a Go body's own words.
const (
	exited   = `NAME ended the process with status \d \(by STOP, exit or a run-time error\) instead of returning, at LINE; return a status`
	aborted  = `NAME crashed (in \w+, called )?at LINE: it called abort, as a failed assertion or a corrupted heap does; look for`
	segfault = `NAME crashed at LINE: segmentation fault at address 0x\w+; check its indices, pointers and argument list`
	overflow = `NAME crashed at \w+\.\w+:\d+: its stack overflowed; look for endless recursion`
	fatal    = `NAME was ended by Go's runtime; its report above starts with the cause`
	waited   = `\sThe other ranks did not finish it within \w+ and may be waiting for this one.*raise TRINE_GRACE`
	status   = `NAME failed: a STATUS argument means failure: info is 3` + waited
)

var (
	nowhere *error
	killed  = signals(func() int { return 0 }, syscall.SIGKILL)
)

var faults = map[string]struct {
	inject  injection
	status  int
	message string
}{
	"go_error":     {inGo(func(*mpi.Comm) error { return errors.New("broken") }), 1, `NAME failed: WHY` + waited},
	"go_panic":     {inGo(func(*mpi.Comm) error { panic("broken") }), 2, `panic in NAME: WHY(?s:.*)/LINE`}, // go_panic
	"go_nil":       {inGo(func(*mpi.Comm) error { return *nowhere }), 2, `panic in NAME: .*nil pointer dereference`},
	"go_goroutine": {inGo(func(*mpi.Comm) error { go panic("broken"); return forEver() }), 2, fatal},
	"go_segfault":  {inGo(touchForbiddenPage), 2, fatal},
	"go_overflow":  {inGo(func(*mpi.Comm) error { debug.SetMaxStack(1 << 20); return fmt.Errorf("%d", descend(0)) }), 2, fatal},
	"go_signal":    {killed, 0, ""},
	"c_status":     {byStatus, 1, status},
	"c_exit":       {native, 71, exited},
	"c_abort":      {native, 70, aborted},
	"c_segfault":   {native, 70, segfault},
	"c_overflow":   {native, 70, overflow},
	"c_mpi_abort":  {native, 71, `NAME called MPI_Abort with code \d+ at LINE; return a status`},
	"c_mpi_error":  {native, 1, `NAME met an MPI error (in MPI_Send, called )?at LINE: .*(?i:invalid rank); check that call's arguments`},
	"c_signal":     {killed, 0, ""},
	"f_status":     {byStatus, 1, status},
	"f_stop":       {native, 71, exited},
	"f_bad_read":   {native, 2, exited},
	"f_abort":      {native, 70, aborted},
	"f_segfault":   {native, 70, segfault},
	"f_overflow":   {native, 70, overflow},
	"f_signal":     {killed, 0, ""},
}

func touchForbiddenPage(*mpi.Comm) error {
	runtime.Must(syscall.Mmap(-1, 0, 1, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON))[0] = 1
	return nil
}

func TestEachFaultOnEachRank(t *testing.T) {
	for name, c := range faults {
		for culprit := range ranks {
			t.Run(fmt.Sprint(name, "-", culprit), func(t *testing.T) {
				want := ending{status: c.status}
				if c.message != "" {
					want.message = fmt.Sprintf("rank %d: %s", culprit, strings.NewReplacer("NAME", name, "LINE", lineOf(name), "WHY", "broken").Replace(c.message))
				}
				fails(t, ranks, want, func(team *runtime.Team) error { return c.inject(team, name, culprit) }, "TRINE_GRACE=50ms", "TRINE_STACK=16M")
			})
		}
	}
}

func TestTheManualShowsTheseMessages(t *testing.T) {
	page := strings.Join(strings.Fields(string(runtime.Must(os.ReadFile("../../../docs/troubleshooting.md")))), " ")
	loosen := strings.NewReplacer("NAME", `\w+`, "LINE", `\S+`, "WHY", `[^:]+`, "(?s:.*)/LINE", "")
	for name, c := range faults {
		assert.True(t, regexp.MustCompile(`trine: rank \d: `+loosen.Replace(c.message)).MatchString(page), name)
	}
}

func TestAHangOnEachRankIsLocated(t *testing.T) {
	receive := inGo(func(c *mpi.Comm) error {
		_, err := mpi.Recv(c, []int{0}, mpi.AnySource, 0) // go_stuck
		return err
	})
	for name, inject := range map[string]injection{"go_stuck": receive, "c_stuck": native, "f_stuck": native} {
		for culprit, others := range []string{"1-2", "0, 2", "0-1"} {
			t.Run(fmt.Sprint(name, "-", culprit), func(t *testing.T) {
				if !launches(t, func(team *runtime.Team) error { return inject(team, name, culprit) }) {
					return
				}
				message := fmt.Sprintf(`an operation has outlasted.*\n  ranks %s: in (MPI_|Comm\.)Barrier, .*in procedure %s at suite_test.go.*\n`+
					`> rank %d: in (MPI_|mpi\.)(Recv|Mprobe), .*at %s\b.*\nLook first at rank %[3]d,`, others, name, culprit, lineOf(name))
				o := relaunch.Run(t, ranks, "TRINE_TIMEOUT=300ms")
				if !regexp.MustCompile(message).MatchString(o.Stderr) {
					t.Log("a busy machine may not get that far in so short a time:", o.Stderr)
					o = relaunch.Run(t, ranks, "TRINE_TIMEOUT=10s")
				}
				judge(t, o, ranks, ending{124, message})
			})
		}
	}
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	for culprit, name := range []string{"go_signal", "c_signal", "f_signal"} {
		t.Run(name, func(t *testing.T) {
			fails(t, ranks, ending{status: interrupted}, func(team *runtime.Team) error { return signals(launcher, syscall.SIGINT)(team, name, culprit) })
		})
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

func TestAPanicBesideABarrierOfFour(t *testing.T) {
	fails(t, 4, ending{2, "rank 2: panic in kernel: broken"}, func(team *runtime.Team) error { return faults["go_panic"].inject(team, "kernel", 2) })
}

func TestACrashOfAllRanksIsReportedOnce(t *testing.T) {
	fails(t, ranks, ending{status: 70, message: `rank \d: c_segfault crashed`}, func(team *runtime.Team) error {
		return extrinsic.NativeLocal(routine("c_segfault"), extrinsic.Comm(), extrinsic.Rank()).Call(team)
	})
}

func TestNativeCodeThatWaitsForAFailedTask(t *testing.T) {
	t.Parallel()
	relaunch.Job(t, 2, func() {
		runtime.Main(func(team *runtime.Team) error {
			// A bare call, since NativeSerial would refuse a routine that uses MPI_COMM_WORLD.
			world := extrinsic.Serial("c_world", func(*serial.Frame) error { return routine("c_world").Call() })
			wait := func(task *runtime.Team) error { return world.Call(task) }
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
	if !mpibuild.MPICH {
		return os.Getppid()
	}
	stat := string(runtime.Must(os.ReadFile(fmt.Sprint("/proc/", os.Getppid(), "/stat")))) // of its proxy
	return runtime.Must(strconv.Atoi(strings.Fields(stat[strings.LastIndex(stat, ")"):])[2]))
}
