package fault_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/runtime"
)

// These touch only the far end of a large frame.
var leaps = fstest.MapFS{"leap.c": {Data: []byte(`
#include <omp.h>
static void __attribute__((noinline)) touch(volatile char *p) { *p = 1; }
void alone(int mebibytes) { char frame[(long)mebibytes << 20]; touch(frame); }
void threaded(int mebibytes) {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) alone(mebibytes);
}`)}}

func TestOneHugeFrameIsReported(t *testing.T) {
	for _, c := range []struct {
		routine, probes string
		mebibytes       int
	}{
		{"alone", "-fstack-clash-protection", 100},
		{"threaded", "-fstack-clash-protection", 100},
		{"alone", "-fno-stack-clash-protection", 100}, // as a binary library may be built
		{"alone", "-fno-stack-clash-protection", 100_000},
	} {
		t.Run(fmt.Sprint(c.routine, c.probes, c.mebibytes), func(t *testing.T) {
			library := fortranbridge.Compile(leaps, fortranbridge.CFlags("-fopenmp", c.probes))
			require.NoError(t, library.Load())
			want := ending{70, "rank 0: " + c.routine + ` crashed at leap.c:\d+: its stack overflowed.* TRINE_STACK from 16.0 MiB`}
			fails(t, 1, want, func(team *runtime.Team) error {
				size := integer("mebibytes")
				return extrinsic.NativeSerial(library.C(c.routine), size).Call(team, size.Is(c.mebibytes))
			}, "TRINE_STACK=16M")
		})
	}
}
