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
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/flavor"
	"github.com/trine-hpc/trine/internal/outfile"
	"github.com/trine-hpc/trine/internal/relaunch"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

//go:embed testdata
var sources embed.FS

var (
	kernels = fortranbridge.Compile(sources)
	line    = layout.Dist(layout.Block)
)

// An ending is how a job must end.
type ending struct {
	status  int    // or 0 for any failure
	message string // a pattern for Trine's only report, or "" if the launcher alone speaks
	slow    bool   // it first waits for a limit
}

// fails runs body in a job that holds shared memory and is half-way through replacing a
// file. It checks the ending, and that the job leaves nothing behind.
func fails(t *testing.T, ranks int, want ending, body func(*runtime.Team) error, env ...string) {
	t.Parallel()
	relaunch.Job(t, ranks, func() {
		runtime.Main(func(team *runtime.Team) error {
			held := runtime.Must(runtime.NewArray[float64](team, line, 1<<16))
			defer held.Free()
			if err := team.Agree(errors.Join(kernels.Load(), beginFile(team), leaveRecord())); err != nil {
				return err
			}
			return body(team)
		})
	}, func(o relaunch.Outcome) {
		t.Log(o.Stderr[:min(len(o.Stderr), 3000)])
		// MPICH's launcher may give the signal by which it ended the other ranks instead.
		if assert.NotZero(t, o.Status); want.status != 0 && (!flavor.MPICH || o.Status != int(syscall.SIGKILL)) {
			assert.Equal(t, want.status, o.Status)
		}
		if reports := regexp.MustCompile(`(?m)^trine: `).FindAllStringIndex(o.Stderr, -1); want.message != "" && assert.Len(t, reports, 1) {
			assert.Regexp(t, "^trine: "+want.message, o.Stderr[reports[0][0]:])
		}
		assert.NotContains(t, o.Stderr, "Assertion failed", "MPI has been misused")
		records := runtime.Must(filepath.Glob(o.Dir + "/[0-9]*"))
		require.Len(t, records, ranks)
		var ready time.Time
		for _, record := range records {
			if at := runtime.Must(os.Stat(record)).ModTime(); at.After(ready) {
				ready = at
			}
		}
		if !want.slow {
			assert.Less(t, o.Ended.Sub(ready), 5*time.Second, "the promised bound")
		}
		assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.Empty(t, leftovers(o.Dir, records)) }, 20*time.Second, 10*time.Millisecond)
		assert.Equal(t, "old", string(runtime.Must(os.ReadFile(o.Dir+"/result"))))
	}, env...)
}

var pending *outfile.Pending // kept from the collector

func beginFile(team *runtime.Team) error {
	if path := relaunch.Dir() + "/result"; team.Rank() == 0 {
		failed := os.WriteFile(path, []byte("old"), 0o600)
		pending = runtime.Must(outfile.Create(path))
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
			if _, err := os.Stat(name); err == nil {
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

// lineOf returns the place of the line of a source that ends with a comment.
func lineOf(file, comment string) string {
	before, _, _ := strings.Cut(string(runtime.Must(os.ReadFile(file))), " "+comment+"\n")
	return filepath.Base(file) + ":" + strconv.Itoa(1+strings.Count(before, "\n"))
}
