package arrayio_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/arrayio/testdata/malloc"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestAwkwardPaths(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(global.FromFunc(team, line, []int{5}, formula))
		deep := inDir(strings.Repeat(strings.Repeat("d", 200)+"/", 10))
		require.NoError(t, os.MkdirAll(deep, 0o700))
		t.Chdir(deep)
		for _, name := range []string{"ufs:a.npy", "12:30 %s.mtx", filepath.Join(deep, strings.Repeat("n", 251)+".npy")} {
			require.NoError(t, arrayio.Write(name, a))
			expect(t, team, line, name, []int{5}, formula)
		}
		require.ErrorIs(t, arrayio.Write(strings.Repeat("n", 252)+".npy", a), syscall.ENAMETOOLONG)
		require.Len(t, runtime.Must(os.ReadDir(deep)), 3)
	})
}

func TestNoRoomIsSaidOnce(t *testing.T) {
	relaunch.Job(t, 3, func() {
		runtime.Main(func(team *runtime.Team) error {
			a := runtime.Must(global.FromFunc(team, line, []int{200_000}, formula))
			require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 19, Max: 1 << 19}))
			require.ErrorIs(t, arrayio.Write(inDir("a.npy"), a), syscall.EFBIG)
			require.ErrorIs(t, arrayio.Write(inDir("a.mtx"), a), syscall.EFBIG)
			return arrayio.Save(team, inDir("state"), arrayio.Array("a", a))
		})
	}, func(o relaunch.Outcome) {
		require.Regexp(t, `^trine: arrayio.Save: \S+state: file too large\n$`, o.Stderr, o.Stdout)
		require.Empty(t, runtime.Must(os.ReadDir(o.Dir)))
	})
}

func TestEveryFormatShowsProgress(t *testing.T) {
	names := []string{"a.npy", "a.mtx", "a.mtx.gz"}
	relaunch.Job(t, 2, func() {
		runtime.Main(func(team *runtime.Team) error {
			progress.Delay = 0
			a := runtime.Must(global.FromFunc(team, line, []int{50}, formula))
			for _, name := range names {
				require.NoError(t, arrayio.Write(inDir(name), a))
				expect(t, team, line, inDir(name), []int{50}, formula)
			}
			require.NoError(t, arrayio.Save(team, inDir("state"), arrayio.Array("a", a)))
			return arrayio.Restore(team, inDir("state"), arrayio.Array("a", a))
		})
	}, func(o relaunch.Outcome) {
		require.Zero(t, o.Status, "%s%s", o.Stdout, o.Stderr)
		for _, name := range append(names, "state") {
			require.Regexp(t, "(?s)writing "+name+` +\d+%.*reading `+name+` +\d+%`, o.Stderr)
		}
		require.Regexp(t, `\r +\r$`, o.Stderr)
	}, "TRINE_TERMINAL=1")
}

func TestFilesLeakNothing(t *testing.T) {
	runtest.Run(t, []int{1}, func(t *testing.T, team *runtime.Team) {
		a, dir := runtime.Must(global.FromFunc(team, line, []int{10}, formula)), t.TempDir()
		repeat := func(times int) (descriptors, bytes int) {
			for range times {
				for _, name := range []string{dir + "/a.npy", dir + "/a.mtx.gz"} {
					require.NoError(t, arrayio.Write(name, a))
					runtime.Must(arrayio.Read[float64](team, line, name)).Free()
				}
				require.NoError(t, arrayio.Save(team, dir+"/state", arrayio.Array("a", a)))
				require.NoError(t, arrayio.Restore(team, dir+"/state", arrayio.Array("a", a)))
				require.Error(t, arrayio.Restore(team, dir+"/a.npy", arrayio.Array("a", a)))
			}
			return len(runtime.Must(os.ReadDir("/proc/self/fd"))), malloc.InUse()
		}
		descriptors, before := repeat(2)
		descriptorsAfter, after := repeat(20)
		require.Equal(t, descriptors, descriptorsAfter)
		require.Less(t, after-before, 100_000, "bytes of malloc after 60 writes and 80 reads")
		require.Len(t, runtime.Must(os.ReadDir(dir)), 3)
	})
}
