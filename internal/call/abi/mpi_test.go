package abi

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/mpi"
)

// asBinary returns l's code as a library without sources.
func asBinary(t *testing.T, l *Library) *Library {
	require.NoError(t, l.code.Load())
	return New(l.file, Build{Libraries: l.code.Paths()})
}

func TestOnlyOutsideAProcedureDoesMPIStartAndEnd(t *testing.T) {
	relaunch.Job(t, 2, func() {
		compiled := sample(t, "lifetime")
		run(t, compiled, "start")
		require.NoError(t, mpi.Init())
		fault.SetProcedure("test")
		for _, l := range []*Library{compiled, asBinary(t, compiled)} {
			for _, name := range []string{"by_header", "by_module", "by_f08", "by_c"} {
				const threadMultiple = 3
				assert.EqualValues(t, threadMultiple, result[int32](t, l, name), name)
			}
			var world int64
			require.NoError(t, l.External(hpf.C, "world_handle").Call(bareResult(&world)))
			assert.EqualValues(t, 2, result[int32](t, l, "ranks", in(world)))
		}
		assert.False(t, result[bool](t, compiled, "finish"))
		fault.SetProcedure("")
		assert.True(t, result[bool](t, compiled, "finish"))
	}, func(o relaunch.Outcome) {
		assert.Zero(t, o.Status, o.Stdout+o.Stderr)
	})
}

func TestNeedsWorld(t *testing.T) {
	compiled := sample(t, "lifetime")
	assert.Contains(t, compiled.named("world").NeedsWorld(), "MPI_COMM_WORLD at ranks.c:16")
	assert.Empty(t, compiled.named("ranks").NeedsWorld())
	assert.Empty(t, compiled.named("by_header").NeedsWorld())

	assert.Contains(t, asBinary(t, compiled).named("world").NeedsWorld(), "MPI_COMM_WORLD at ranks.c:16") // from its summary

	sources, err := compiled.build.tree()
	require.NoError(t, err)
	withoutSummary, err := build.Cached(sources, build.Options{})
	require.NoError(t, err)
	binary := New(compiled.file, Build{Libraries: []string{withoutSummary}})
	assert.Contains(t, binary.named("world").NeedsWorld(), "communicates (it calls MPI_Allreduce)")
	assert.Empty(t, binary.named("ranks").NeedsWorld())
	assert.Empty(t, asBinary(t, sample(t, "plain")).named("tick").NeedsWorld())
}

func TestWhichSymbolsCommunicate(t *testing.T) {
	for _, symbol := range []string{"MPI_Send", "mpi_isend_", "mpi_allreduce_f08ts_", "MPI_Reduce", "mpi_reduce_", "PMPI_Alltoallv", "MPI_Comm_split", "Cblacs_gridinfo", "blacs_gridinit_"} {
		assert.True(t, fsource.Communicating.MatchString(symbol), symbol)
	}
	for _, symbol := range []string{"MPI_Wtime", "mpi_abort_", "MPI_Reduce_local", "MPI_Comm_rank", "MPI_Comm_create_keyval", "send"} {
		assert.False(t, fsource.Communicating.MatchString(symbol), symbol)
	}
}
