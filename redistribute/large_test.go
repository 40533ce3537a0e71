package redistribute_test

import (
	"flag"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var large = flag.Bool("large", false, "run the tests that need 8 GB of memory, as make bench does")

// privateBytes returns the memory that this process alone has touched.
func privateBytes(t *testing.T) int {
	status := runtime.Must(os.ReadFile("/proc/self/status"))
	kib, err := strconv.Atoi(string(regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)[1]))
	require.NoError(t, err)
	return kib << 10
}

func TestLargeMovesPassTwoGiBInLittleMemory(t *testing.T) {
	if !*large {
		t.Skip("it needs -large")
	}
	for _, shared := range []string{"1", "0"} {
		t.Run("shared="+shared, func(t *testing.T) {
			t.Setenv("TRINE_SHARED", shared)
			runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
				const n = 17000
				a := runtime.Must(global.FromFunc(team, layout.Dist(layout.Cyclic(3), layout.Whole), []int{n, n}, func(i []int) float64 { return float64(i[0] + n*i[1]) }))
				b := runtime.Must(global.Full(team, layout.Dist(layout.Whole, layout.Block).Ordered(layout.RowMajor), []int{n, n}, -1.0))
				before := privateBytes(t)
				require.NoError(t, global.Copy(b, a))
				extra := privateBytes(t) - before
				t.Logf("rank %d took %d KiB more", team.Rank(), extra>>10)
				require.Less(t, extra, 8<<20)
				a.Free()

				whole, wrong := extrinsic.Array[float64]("whole", extrinsic.In, layout.Serial), 0
				require.NoError(t, extrinsic.Serial("check", func(f *serial.Frame) error {
					for position, x := range whole.Serial(f).Data() {
						if x != float64(position) {
							wrong++
						}
					}
					require.Len(t, whole.Serial(f).Data(), n*n)
					return nil
				}, whole).Call(team, whole.Is(b)))
				require.Zero(t, wrong)
			})
		})
	}
}

func TestLargeBroadcastArrivesWhole(t *testing.T) {
	if !*large {
		t.Skip("it needs -large")
	}
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		bytes := make([]byte, 1<<31+8)
		if team.Rank() == 0 {
			bytes[0], bytes[len(bytes)-1] = 3, 7
		}
		require.NoError(t, mpi.Bcast(team.Comm(), bytes, 0))
		require.Equal(t, []byte{3, 7}, []byte{bytes[0], bytes[len(bytes)-1]})
	})
}
