package mpi_test

import (
	"bytes"
	"errors"
	"os"
	goruntime "runtime"
	"runtime/pprof"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// make test-race runs this under GOEXPERIMENT=cgocheck2 as well.
func TestEightGoroutinesTransferWhileTheCollectorRuns(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		c, me, other := team.Comm(), team.Rank(), 1-team.Rank()
		var group sync.WaitGroup
		for g := range 8 {
			group.Go(func() {
				for _, n := range []int{-1, 0, 1, 100, 50_000} {
					var out, in []float64
					if n >= 0 {
						out, in = messageOf(oracle.Label[float64])(me, g, n), make([]float64, n)
					}
					receipt, err1 := mpi.Irecv(c, in, other, g)
					sending, err2 := mpi.Isend(c, out, other, g)
					goruntime.GC() // only the request refers to out now
					assert.NoError(t, errors.Join(err1, err2, mpi.WaitAll(sending, nil, receipt)))
					assert.Equal(t, messageOf(oracle.Label[float64])(other, g, max(n, 0)), append([]float64{}, in...))
				}
			})
		}
		group.Wait()

		// cgo would refuse this buffer if it looked at the struct around it.
		holder := &struct {
			pointer *int
			values  [2]int32
		}{new(int), [2]int32{1, int32(me)}}
		require.NoError(t, mpi.Allreduce(c, holder.values[:], mpi.Sum))
		assert.Equal(t, [2]int32{2, 1}, holder.values)
	})
}

// clash runs block twice at once on rank 0, and lets rank 1 release the one that
// was admitted only after the other was refused.
func clash(t *testing.T, team *runtime.Team, block, release func() error) {
	signal := runtest.Dir() + "/refused"
	if team.Rank() == 1 {
		awaitFile(t, signal)
		require.NoError(t, release())
		return
	}
	results := make(chan error)
	for range 2 {
		go func() { results <- block() }()
	}
	assert.ErrorIs(t, <-results, mpi.ErrConcurrent)
	require.NoError(t, os.WriteFile(signal, nil, 0o600))
	assert.NoError(t, <-results)
}

func awaitFile(t *testing.T, path string) {
	require.Eventually(t, func() bool { return os.Remove(path) == nil }, time.Minute, time.Millisecond)
}

func TestUnsupportedConcurrencyIsAnError(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		c := team.Comm()
		clash(t, team, c.Barrier, c.Barrier)

		send := func() error { return mpi.Send(c, []int{1}, 0, 0) }
		var receipt *mpi.Request
		if team.Rank() == 0 {
			receipt = runtime.Must(mpi.Irecv(c, make([]int, 1), 1, 0))
		}
		clash(t, team, func() error { return mpi.WaitAll(receipt) }, send)

		agree := func() error { return team.Agree(nil) }
		clash(t, team, agree, agree)

		mpi.SetExclusive(true)
		clash(t, team, func() error { _, err := mpi.Recv(c, make([]int, 1), 1, 0); return err }, send)
	})
}

func TestCollectivesSurviveTheProfilersSignals(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		var profile bytes.Buffer
		require.NoError(t, pprof.StartCPUProfile(&profile))
		for i := range 10_000 {
			sum := []int{i}
			require.NoError(t, mpi.Allreduce(team.Comm(), sum, mpi.Sum))
			require.Equal(t, 2*i, sum[0])
		}
		pprof.StopCPUProfile()
		assert.NotZero(t, profile.Len())
	})
}
