package team

import (
	"cmp"
	"fmt"
	"os"
	goruntime "runtime"
	"strconv"
	"syscall"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/cores"
	"github.com/trine-hpc/trine/internal/comm/watchdog"
	"github.com/trine-hpc/trine/internal/native/stack"
	"github.com/trine-hpc/trine/mpi"
)

const maxThreads = 1024

// Threads returns how many goroutines this rank's loops may keep busy.
func Threads() int { return cores.Share() }

// CheckSettings returns what is wrong with the environment's settings, if anything.
func CheckSettings() error {
	_, threads := threadsAsked()
	_, checking := checkAsked()
	_, stackSize := stack.Size()
	return cmp.Or(watchdog.CheckSettings(), threads, checking, stackSize)
}

func threadsAsked() (int, error) {
	text := os.Getenv("TRINE_THREADS")
	n, err := strconv.Atoi(text)
	if text != "" && (err != nil || n < 1 || n > maxThreads) {
		return 0, fmt.Errorf("TRINE_THREADS is %q; it must be a number from 1 to %d", text, maxThreads)
	}
	return n, nil
}

// shareCores divides the cores that this rank may run on among all the ranks
// that may run on them. Collective.
func shareCores(c *mpi.Comm) error {
	host, err := c.SplitByHost()
	if err != nil {
		return err
	}
	var mine [64]uint64 // a bit for each core
	_, _, errno := syscall.RawSyscall(syscall.SYS_SCHED_GETAFFINITY, 0, unsafe.Sizeof(mine), uintptr(unsafe.Pointer(&mine)))
	all := make([]uint64, len(mine)*host.Size())
	if err := cmp.Or(mpi.Allgather(host, mine[:], all), host.Free()); err != nil {
		return err
	}
	sharers := 0
	for ; len(all) > 0; all = all[len(mine):] {
		var common uint64
		for i, bits := range mine {
			common |= bits & all[i]
		}
		if common != 0 || errno != 0 {
			sharers++
		}
	}
	asked, _ := threadsAsked() // see CheckSettings
	cores.Set(cmp.Or(asked, min(goruntime.GOMAXPROCS(0), goruntime.NumCPU())/sharers))
	// With no processor to spare, Go's monitor wakes every 20 µs to take this one away
	// from calls to C, and each time it displaces them from the rank's one core.
	if goruntime.GOMAXPROCS(0) == 1 && os.Getenv("GOMAXPROCS") == "" {
		goruntime.GOMAXPROCS(2)
	}
	return nil
}

// CheckVariable turns the checking mode on, if it is 1.
const CheckVariable = "TRINE_CHECK"

// Checking reports whether the checking mode is on, alike on all ranks.
func (t *Team) Checking() bool { return t.checking }

func checkAsked() (bool, error) {
	text := os.Getenv(CheckVariable)
	if text != "" && text != "0" && text != "1" {
		return false, fmt.Errorf("%s is %q; it must be 0 or 1", CheckVariable, text)
	}
	return text == "1", nil
}
