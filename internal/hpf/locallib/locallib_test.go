package locallib_test

import (
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/hpf/locallib"
)

func TestSubgridsThatAreStridedIrregularOrEmpty(t *testing.T) {
	p := on(t, parsed(t, "(CYCLIC,CYCLIC(2)) ONTO (3,2)", 6, 10, 9), 2)
	p.gives("0 | 0 | 2 | 8 | 3 | 2 | 8 | 1", "subgrid_info", 1)
	p.gives("1 | 1 | 2 1 | 8 9 | 3 0 | 2 1 | 8 9 | 1 2", "subgrid_info", -1)

	p = on(t, parsed(t, "(BLOCK) SHADOW (1)", 4, 3), 3)
	p.gives("0 | 0 | 4 | 3 | 1 | 3 | 4 | 1", "subgrid_info", 1)
	p.gives("0", "local_blkcnt", 1, -1)
	p.gives("", "local_lindex", 1, -1)
}

func TestArraysWithNoGrid(t *testing.T) {
	p := on(t, parsed(t, "REPLICATED", 3, 5), 2)
	p.gives("4 | 1 | 3 | 0 1 2", "global_to_local", 4)
	p.gives("COLLAPSED | 0 | 0 |  | 1 | 1 | 1 | 0 | 0", "global_distribution")
	p.gives("", "physical_to_abstract", 1)

	p = on(t, parsed(t, "SERIAL ON (1)", 3), 0)
	p.gives("", "global_shape")
	p.gives("1", "global_size", -1)
	p.gives("1", "abstract_to_physical")
	p.gives(" | 0 | 1 | 1", "global_to_local")
}

func TestTheModuleTakesStridedArguments(t *testing.T) {
	p := on(t, parsed(t, "(BLOCK,CYCLIC) ONTO (2,2)", 4, 10, 20), 3)
	assert.Equal(t, "7 10 | 6 20", ask(t, "module", "strided", p.handle, column, 2, 3))
}

func TestAxesTooLongToList(t *testing.T) {
	on(t, parsed(t, "(BLOCK)", 2, 3_000_000_000), 1).gives("2147483647", "local_to_global", 647_483_647)
	on(t, parsed(t, "(CYCLIC,*)", 2, 2_000_000_000, 3), 1).gives("1999999998 3", "local_to_global", 999_999_999, 3)
}

func TestManyHandlesAtOnce(t *testing.T) {
	const ranks = 200
	l := parsed(t, "(BLOCK)", ranks, 1000)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			var handles [ranks]int32
			for rank := range handles {
				handles[rank] = locallib.Register(l.Part(rank), rank)
			}
			for rank, handle := range handles {
				assert.Equal(t, list([]int{rank}), ask(t, "c", "my_processor", handle, column))
				assert.Equal(t, list([]int{5*rank + 2}), ask(t, "c", "local_to_global", handle, column, 2))
				locallib.Release(handle)
			}
		})
	}
	all.Wait()
}

func TestTheHeaderServesCPlusPlus(t *testing.T) {
	compiler, err := exec.LookPath("g++")
	if err != nil {
		t.Skip("needs g++")
	}
	output, err := exec.CommandContext(t.Context(), compiler, "-xc++", "-Wall", "-Werror", "-pedantic", "-Isources", "-S", "-o-", "testdata/ask/ask.c").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Regexp(t, `\btrine_local_to_global\b`, string(output), "the name must not be mangled")
}

func BenchmarkLocalToGlobal(b *testing.B) {
	library, err := kernels()
	require.NoError(b, err)
	sweep := library.Fortran("sweep")
	require.NoError(b, sweep.Load())
	for _, text := range []string{"(BLOCK,BLOCK)", "(CYCLIC(64),CYCLIC(64))"} {
		b.Run(text, func(b *testing.B) {
			handle := locallib.Register(parsed(b, text, 4, 10000, 10000).Part(3), 3)
			defer locallib.Release(handle)
			var total int64
			b.ReportAllocs()
			require.NoError(b, sweep.Call(fortranbridge.Const(handle), fortranbridge.Int(b.N), fortranbridge.Ref(&total)))
		})
	}
}

func BenchmarkRegister(b *testing.B) {
	part := parsed(b, "(BLOCK,BLOCK)", 4, 100, 100).Part(3)
	for b.Loop() {
		locallib.Release(locallib.Register(part, 3))
	}
}

func TestFoldedArrangements(t *testing.T) {
	// Rank 0 has two of the four processors, and so blocks of 4 where the others have 2.
	p := on(t, parsed(t, "(CYCLIC(2)) ONTO (4)", 3, 10), 0)
	p.gives("9", "local_to_global", 5)
	p.gives("INDIRECT | 0 | 1 | 3 | 1 | 3 | 1 | 0 | 0", "global_distribution")
	p.gives("1 1 1 1 2 2 3 3 1 1", "map_array", 1)
	p.gives("6 2 2", "number_mapped", 1)

	p = on(t, parsed(t, "(BLOCK,BLOCK) ONTO (4,4)", 4, 10, 10), 3)
	p.gives("7 8", "local_to_global", 1, 2)
	p.gives("BLOCK BLOCK | 6 6 | 2 | 2 2 | 1 1 | 2 2 | 1 1 | 0 0 | 0 0", "global_distribution")
}
