package elastic_test

import (
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/elastic"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

func statistic(pid int, file string, field int) int {
	text := runtime.Must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)))
	return runtime.Must(strconv.Atoi(strings.Fields(string(text))[field]))
}

func processorTime(pid int) time.Duration {
	return time.Duration(statistic(pid, "stat", 13)+statistic(pid, "stat", 14)) * 10 * time.Millisecond
}

// ownMemory counts a process's private pages and its shared file. Its resident size
// would include the pages of its peers that it has touched.
func ownMemory(pid int) int {
	bytes := (statistic(pid, "statm", 1) - statistic(pid, "statm", 2)) * os.Getpagesize()
	for _, path := range runtime.Must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
		var file syscall.Stat_t
		if name, _ := os.Readlink(path); strings.HasPrefix(name, "/memfd:trine") && syscall.Stat(path, &file) == nil {
			bytes += 512 * int(file.Blocks)
		}
	}
	return bytes
}

func TestAParkedRankCostsLittle(t *testing.T) {
	const part = 32 << 20
	type state struct {
		a           *runtime.Array[uint8]
		pid, memory int // of the rank that leaves
	}
	launch(t, 2, 0, func(all *runtime.Team, s *state) error {
		if all.Size() == 2 {
			s.a = runtime.Must(global.Full(all, line, []int{2 * part}, uint8(1)))
			scratch := runtime.Must(global.Full(all, line, []int{2 * part}, uint8(1)))
			facts := []int{os.Getpid(), ownMemory(os.Getpid())}
			assert.NoError(t, mpi.Bcast(all.Comm(), facts, 1))
			s.pid, s.memory = facts[0], facts[1]
			goruntime.KeepAlive(scratch)
			return elastic.Resize(all, 1)
		}
		if os.Getenv("TRINE_THREADS") == "" && os.Getenv("GOMAXPROCS") == "" {
			assert.Equal(t, min(goruntime.GOMAXPROCS(0), goruntime.NumCPU()), team.Threads(), "it has all the cores")
		}
		assert.Eventually(t, func() bool { return ownMemory(s.pid) < s.memory-3*part/2 },
			20*time.Second, 10*time.Millisecond, "it still holds an array")
		start, before := time.Now(), processorTime(s.pid)
		time.Sleep(time.Second)
		assert.Less(t, processorTime(s.pid)-before, time.Since(start)/4)
		return done(all)
	})
}

func TestResizesLeakNothing(t *testing.T) {
	type state struct {
		call int
		a    *matrix
	}
	type holdings struct{ teams, files, goroutines, heap int }
	measure := func() holdings {
		var memory goruntime.MemStats
		for range 3 { // finalizers hold their blocks for a cycle
			goruntime.GC()
		}
		goruntime.ReadMemStats(&memory)
		return holdings{team.Open(), len(runtime.Must(os.ReadDir("/proc/self/fd"))), goruntime.NumGoroutine(), int(memory.HeapAlloc)}
	}
	var early holdings
	var handle int32
	launch(t, 3, 3, func(all *runtime.Team, s *state) error {
		switch s.call++; s.call {
		case 1:
			s.a = runtime.Must(global.FromFunc(all, line, []int{1 << 19}, formula))
		case 5:
			early, handle = measure(), all.Comm().Fortran()
		case 45:
			late := measure()
			assert.Equal(t, early.teams, late.teams)
			assert.Less(t, late.files, early.files+20)
			assert.Less(t, late.goroutines, early.goroutines+20)
			assert.Less(t, late.heap, early.heap+16<<20)
			// Both MPIs number communicators in the low bits, and reuse the numbers.
			assert.Less(t, all.Comm().Fortran()&0xffff, handle&0xffff+30)
			checkValues(t, s.a)
			return done(all)
		}
		return elastic.Resize(all, 3-s.call%2)
	})
}
