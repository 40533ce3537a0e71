package exchange_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/profile/report"
	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/sparse"
)

func TestARankThatCannotMapItsPeersSendsMessages(t *testing.T) {
	env.RequireAddressLimits(t)
	t.Setenv("TRINE_SHARED", "0") // or the team's votes would have mapped the peers already
	runtest.Run(t, []int{3}, func(t *testing.T, job *runtime.Team) {
		shm.Enabled = true
		if job.Rank() == 1 {
			// Too little address space for a peer's memory, as under ulimit -v.
			env.LimitAddresses(t, 900<<20)
		}
		x, rank := (*team.Team)(job).Exchange(), job.Rank()
		arrived := exchange.Send(exchange.ByCounts(x, []int{1, 1, 1}), nil, []int{10 * rank, 10*rank + 1, 10*rank + 2})
		assert.Equal(t, []int{rank, 10 + rank, 20 + rank}, arrived)
		want := exchange.Traffic{Local: 8, Shared: 8, Messages: 8}
		if rank == 1 {
			want = exchange.Traffic{Local: 8, Shared: 16}
		}
		assert.Equal(t, want, x.Traffic())
	})
}

// afterAFailure has rank 0 fail in a procedure in which ranks 1 and 2 use the exchange.
func afterAFailure(others func(x *exchange.Transport, peer int)) func() {
	return func() {
		runtime.Main(func(job *runtime.Team) error {
			x := (*team.Team)(job).Exchange()
			job.Printf("returned: %v\n", extrinsic.Local("step", func(f *local.Frame) error {
				if f.Comm().Rank() == 0 {
					return errors.New("broken")
				}
				others(x, 3-f.Comm().Rank())
				return nil
			}).Call(job))
			return nil
		})
	}
}

func awaitRank0(x *exchange.Transport, _ int) { x.WaitAll(exchange.Irecv(x, []int{0}, 0)) }

func TestWaitingForAFailedRankEndsTheJob(t *testing.T) {
	relaunch.Job(t, 3, afterAFailure(awaitRank0), func(o relaunch.Outcome) {
		assert.Equal(t, 1, o.Status)
		assert.Contains(t, o.Stderr, "failed: broken")
		assert.NotContains(t, o.Stdout, "returned")
	}, "TRINE_GRACE=100ms")
}

func TestExchangingCountsAsWork(t *testing.T) {
	relaunch.Job(t, 3, afterAFailure(func(x *exchange.Transport, peer int) {
		for start, more, theirs := time.Now(), []bool{true}, []bool{true}; more[0] && theirs[0]; {
			more[0] = time.Since(start) < time.Second
			x.WaitAll(exchange.Irecv(x, theirs, peer), exchange.Isend(x, more, peer))
		}
	}), func(o relaunch.Outcome) {
		assert.Zero(t, o.Status, o.Stderr)
		assert.Regexp(t, "returned: .*broken", o.Stdout)
	}, "TRINE_GRACE=100ms")
}

func TestTheTimeoutEndsAWait(t *testing.T) {
	relaunch.Job(t, 2, func() {
		runtime.Main(func(job *runtime.Team) error {
			if x := (*team.Team)(job).Exchange(); job.Rank() == 1 {
				awaitRank0(x, 0)
			}
			time.Sleep(time.Minute)
			return nil
		})
	}, func(o relaunch.Outcome) {
		assert.Equal(t, heartbeat.TimeoutStatus, o.Status, o.Stderr)
	}, "TRINE_TIMEOUT=2s")
}

// solveAndSearch runs CG, PageRank and BFS on 3 ranks, and prints the bytes that rank 0 gets in each.
func solveAndSearch(t *testing.T, job *runtime.Team) error {
	const vertices = 30
	// Each edge of the cycle leads to the next rank.
	g := runtime.Must(graph.FromFunc(job, vertices, vertices/3, func(k int) (int, int, float64) {
		from := 3*k + job.Rank()
		return from, (from + 1) % vertices, 1
	}))
	a := runtime.Must(timing.Laplacian(job, [3]int{4, 5, 6}))
	x := runtime.Must(global.Full(job, a.Layout().Mapping(), a.Layout().Shape(), 0.0))
	b := runtime.Must(global.Full(job, a.Layout().Mapping(), a.Layout().Shape(), 1.0))
	transport := (*team.Team)(job).Exchange()
	measure := func(name string, work func()) {
		before := transport.Traffic()
		work()
		after := transport.Traffic()
		job.Printf("%s: shared %v, messages %v\n", name, after.Shared > before.Shared, after.Messages > before.Messages)
	}
	measure("CG", func() { runtime.Must(sparse.CG(t.Context(), x, a, b)) })
	measure("PageRank", func() {
		_, _, err := graph.PageRank(t.Context(), g, 0.85, 7)
		runtime.Check(err)
	})
	measure("BFS", func() {
		_, _, err := graph.BFS(t.Context(), g, 0)
		runtime.Check(err)
	})
	return nil
}

func TestSolversAndGraphsShareMemoryAndShowInTheProfile(t *testing.T) {
	for setting, path := range map[string]string{"1": "shared true, messages false", "0": "shared false, messages true"} {
		t.Run("TRINE_SHARED="+setting, func(t *testing.T) {
			relaunch.Job(t, 3, func() {
				require.NoError(t, os.Chdir(relaunch.Dir()))
				runtime.Main(func(job *runtime.Team) error { return solveAndSearch(t, job) })
			}, func(o relaunch.Outcome) {
				assert.Contains(t, o.Stdout, fmt.Sprintf("CG: %s\nPageRank: %[1]s\nBFS: %[1]s\n", path))
				data, err := os.ReadFile(filepath.Join(o.Dir, "p.json"))
				require.NoError(t, err, o.Stderr)
				var file struct{ Trine report.Summary }
				require.NoError(t, json.Unmarshal(data, &file))
				between := map[string]int{}
				for _, row := range file.Trine.Rows {
					between[row.Name] += row.Between
				}
				// A product sends two planes of 4x5 each way.
				const product = 4 * 4 * 5 * 8
				assert.Positive(t, between["sparse.CG"])
				assert.Zero(t, between["sparse.CG"]%product)
				// In an iteration each rank sends both others a header, and one of them 10 addresses and values.
				assert.Equal(t, 7*3*(2*8+10*(4+8)), between["graph.PageRank"])
				assert.Positive(t, between["graph.BFS"])
			}, "TRINE_PROFILE=p.json", "TRINE_SHARED="+setting)
		})
	}
}
