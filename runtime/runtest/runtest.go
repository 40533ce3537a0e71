// Package runtest runs tests on real MPI ranks under plain go test, with
// coverage and the race detector. It needs no TestMain.
//
//	func TestSum(t *testing.T) {
//		runtest.Run(t, []int{1, 2, 3, 4, 6}, func(t *testing.T, team *runtime.Team) {
//			a := runtime.Must(global.Full(team, layout.Dist(layout.Block), []int{5}, 2.0))
//			if sum := runtime.Must(global.Sum(a)); sum != 10 {
//				t.Errorf("the sum is %v, want 10", sum)
//			}
//		})
//	}
package runtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Run runs body once for each rank count, as subtests named "ranks=N". Each
// starts the test binary again under mpirun, so the test's code outside body runs
// on every rank too, and what body stores in variables does not come back.
//
// The test fails if body fails on any rank. A rank may stop alone, by t.Fatal or
// runtime.Must: the others then get an error from their next operation, or are
// ended within seconds. Ranks still running near go test's timeout are ended too.
//
// Not collective: call it from an ordinary test.
func Run(t *testing.T, ranks []int, body func(t *testing.T, team *runtime.Team)) {
	t.Helper()
	for _, n := range ranks {
		t.Run("ranks="+strconv.Itoa(n), func(t *testing.T) {
			if relaunch.Chosen(t) {
				runRank(t, body)
			} else if !relaunch.OnRank() {
				judge(t, relaunch.Run(t, n), n)
			}
		})
	}
}

// Dir returns a directory, empty at first, that the ranks running a body share,
// unlike t.TempDir. It is removed when the test ends.
//
// Not collective.
func Dir() string { return relaunch.Dir() }

// verdict is a file that rank 0 writes at the very end, so that a launch in
// which body never ran cannot pass.
func verdict(dir string) string { return filepath.Join(dir, ".runtest") }

func judge(t *testing.T, o relaunch.Outcome, ranks int) {
	t.Helper()
	output := withoutProgress(o.Stdout) + o.Stderr
	result, _ := os.ReadFile(verdict(o.Dir)) // its absence is a failure below
	switch {
	case o.Status != 0:
		t.Fatalf("the job ended with status %d:\n%s", o.Status, output)
	case string(result) == fmt.Sprint(ranks, true):
		t.Skip(output)
	case string(result) != fmt.Sprint(ranks, false):
		t.Fatalf("the body did not finish on %d ranks; the test's name must be the same in every run, "+
			"and mpirun must belong to the linked MPI:\n%s", ranks, output)
	case output != "":
		t.Log(output)
	}
}

// withoutProgress drops the lines that every rank prints about the test itself.
func withoutProgress(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch word {
		case "===", "---", "PASS", "FAIL", "coverage:":
		default:
			kept.WriteString(line)
		}
	}
	return kept.String()
}

var testFrames = regexp.MustCompile(`\S+_test\.go:\d+`)

func runRank(t *testing.T, body func(*testing.T, *runtime.Team)) {
	if err := mpi.Init(); err != nil {
		t.Fatal(err)
	}
	harness, err := runtime.Join(mpi.World())
	if err != nil {
		t.Fatal(err)
	}
	// A cleanup, so that it comes after the body's own, and after t.Fatal.
	t.Cleanup(func() {
		var failure error
		if t.Failed() {
			failure = errors.New("the test failed here")
		}
		rank, ranks := harness.Rank(), harness.Size()
		if inner := (*team.Team)(harness); !inner.Closed() {
			failure = inner.Finish("the test", failure)
		}
		if failure != nil && rank == 0 {
			t.Error(failure)
		}
		err := errors.Join(harness.Close(), mpi.Finalize())
		if err == nil && rank == 0 {
			err = os.WriteFile(verdict(Dir()), fmt.Append(nil, ranks, t.Skipped()), 0o600)
		}
		if err != nil {
			t.Error(err)
		}
	})
	defer func() {
		switch p := recover().(type) {
		case nil:
		case fault.Thrown:
			t.Errorf("%v\n%s", p, strings.Join(testFrames.FindAllString(string(debug.Stack()), -1), "\n"))
		default:
			fault.Abort(2, fmt.Sprintf("panic in the test: %v\n\n%s", p, debug.Stack()))
		}
	}()
	body(t, harness)
}
