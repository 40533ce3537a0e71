package fault_test

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

var (
	//go:embed testdata/faults.c testdata/faults.f90
	sources embed.FS
	//go:embed testdata/faults.hpf
	interfaceText string

	kernels   = fortranbridge.Compile(sources)
	described = &bound.Interface{File: "faults.hpf", Text: interfaceText, Sources: sources}
	line      = layout.Dist(layout.Block)
)

const interrupted = -1

// An ending is how a job must end.
type ending struct {
	status  int    // or 0 for any failure, or interrupted
	message string // a pattern for Trine's only report, or "" if the launcher alone speaks
}

// fails checks how body ends a job, and that it does so within the promised 5 s. A machine
// that is busy with other work can miss that, so a slow ending gets further tries.
func fails(t *testing.T, ranks int, want ending, body func(*runtime.Team) error, env ...string) {
	const promised, tries = 5 * time.Second, 3
	if !launches(t, body) {
		return
	}
	took := promised
	for try := 0; try < tries && took >= promised && !t.Failed(); try++ {
		took = judge(t, relaunch.Run(t, ranks, env...), ranks, want)
	}
	assert.Less(t, took, promised)
}

// launches is true in the test's own process. On a rank it runs body, in a job that holds
// shared memory and is half-way through replacing a file.
func launches(t *testing.T, body func(*runtime.Team) error) bool {
	t.Parallel()
	require.NoError(t, kernels.Load()) // so no rank waits for the compiler
	if relaunch.Chosen(t) {
		runtime.Main(func(team *runtime.Team) error {
			held := runtime.Must(runtime.NewArray[float64](team, line, 1<<16))
			defer held.Free()
			if err := team.Agree(errors.Join(beginFile(team), leaveRecord())); err != nil {
				return err
			}
			return body(team)
		})
	}
	return !relaunch.OnRank()
}

// judge checks the ending, and that the job has left nothing. It returns the time from the start of the body.
func judge(t *testing.T, o relaunch.Outcome, ranks int, want ending) (took time.Duration) {
	t.Log(o.Stderr[:min(len(o.Stderr), 3000)])
	switch {
	case mpibuild.MPICH && want.status == interrupted: // its launcher sometimes gives 0
	case mpibuild.MPICH || want.status <= 0: // or its own 1, or the signal by which it ended the other ranks
		assert.NotZero(t, o.Status)
	default:
		assert.Equal(t, want.status, o.Status)
	}
	// The launcher's own warnings may come before, after or in the middle of a line.
	if reports := strings.Split(o.Stderr, "trine: ")[1:]; want.message != "" && assert.Len(t, reports, 1) {
		assert.Regexp(t, "^"+want.message, reports[0])
	}
	assert.NotContains(t, o.Stderr, "Assertion failed", "MPI has been misused")
	records := runtime.Must(filepath.Glob(o.Dir + "/[0-9]*"))
	require.Len(t, records, ranks)
	took = time.Hour
	for _, record := range records {
		took = min(took, o.Ended.Sub(runtime.Must(os.Stat(record)).ModTime()))
	}
	assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.Empty(t, leftovers(o.Dir, records)) }, time.Minute, 10*time.Millisecond)
	assert.Equal(t, "old", string(runtime.Must(os.ReadFile(o.Dir+"/result"))))
	return took
}

var pending *atomicfile.Pending // kept from the collector

func beginFile(team *runtime.Team) error {
	if path := relaunch.Dir() + "/result"; team.Rank() == 0 {
		failed := os.WriteFile(path, []byte("old"), 0o600)
		pending = runtime.Must(atomicfile.Create(path))
		return errors.Join(failed, os.WriteFile(pending.Name(), []byte("half"), 0o600))
	}
	return nil
}

// leaveRecord saves this process's mappings under its number.
func leaveRecord() error {
	return os.WriteFile(fmt.Sprint(relaunch.Dir(), "/", os.Getpid()), runtime.Must(os.ReadFile("/proc/self/maps")), 0o600)
}

var (
	namedSegment   = regexp.MustCompile(`(?m)/dev/shm/\S+$`)
	systemVSegment = regexp.MustCompile(`(\d+) +/SYSV`)
)

func leftovers(dir string, records []string) []string {
	left := runtime.Must(filepath.Glob(dir + "/.*"))
	systemV, _ := os.ReadFile("/proc/sysvipc/shm") // a kernel without it has no such segments
	for _, record := range records {
		if _, err := os.Readlink("/proc/" + filepath.Base(record) + "/exe"); err == nil {
			left = append(left, "process "+filepath.Base(record))
		}
		maps := string(runtime.Must(os.ReadFile(record)))
		for _, name := range namedSegment.FindAllString(maps, -1) {
			if _, err := os.Stat(name); err == nil && (!strings.Contains(name, "/mpich_shm_") || os.Remove(name) != nil) { // MPICH 5 leaves its own
				left = append(left, name)
			}
		}
		for _, id := range systemVSegment.FindAllStringSubmatch(maps, -1) {
			if regexp.MustCompile(`(?m)^ *-?\d+ +` + id[1] + ` `).Match(systemV) {
				left = append(left, "System V segment "+id[1])
			}
		}
	}
	return left
}

// lineOf returns the place of the line that ends with a routine's name, in the source of its language.
func lineOf(name string) string {
	file := map[byte]string{'c': "testdata/faults.c", 'f': "testdata/faults.f90", 'g': "suite_test.go"}[name[0]]
	before, _, _ := strings.Cut(string(runtime.Must(os.ReadFile(file))), " "+name+"\n")
	return filepath.Base(file) + ":" + strconv.Itoa(1+strings.Count(before, "\n"))
}
