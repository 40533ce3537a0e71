package arrayio_test

import (
	"io/fs"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestBadPathsAndArguments(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(runtime.NewArray[float64](team, line, 5))
		for _, name := range []string{"a.npy", "a.mtx", "a.mtx.gz"} {
			missing, dir := inDir("missing/"+name), inDir(name)
			_, err := arrayio.Stat(team, missing)
			require.ErrorIs(t, err, fs.ErrNotExist)
			require.EqualError(t, err, "arrayio.Stat: "+missing+": no such file or directory")
			refused[float64](t, team, line, missing, 0, "no such file")
			err = arrayio.Write(missing, a)
			require.ErrorIs(t, err, fs.ErrNotExist)
			require.ErrorAs(t, err, new(*arrayio.Error))

			require.NoError(t, os.MkdirAll(dir, 0o700))
			refused[float64](t, team, line, dir, 0, "not a regular file")
			require.ErrorContains(t, arrayio.Write(dir, a), "not a regular file")
		}
		refused[float64](t, team, line, inDir("a.csv"), 0, "no known format")
		require.ErrorContains(t, arrayio.Write(inDir("b.mtx.bz2"), a), "read but not written")
		require.ErrorContains(t, arrayio.Write(inDir("b.mtx"), runtime.Must(runtime.NewArray[bool](team, layout.Serial, 1, 1, 1))), "3 axes")
		require.ErrorContains(t, arrayio.Write[bool](inDir("b.npy"), nil), "the array is nil")
		_, err := arrayio.Read[bool](nil, line, inDir("b.npy"))
		require.ErrorContains(t, err, "there is no team")
		if team.Size() > 1 {
			own := inDir(strconv.Itoa(team.Rank()) + ".npy")
			require.ErrorContains(t, arrayio.Write(own, a), "the ranks disagree")
			_, err = arrayio.Read[bool](team, line, own)
			require.ErrorContains(t, err, "the ranks disagree")
		}
		require.Len(t, runtime.Must(os.ReadDir(runtest.Dir())), 3)
	})
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(global.FromFunc(team, line, []int{200_000}, formula))
		var limit syscall.Rlimit
		require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
		// The last rank alone finds the disk full.
		if team.Rank() == team.Size()-1 {
			signal.Ignore(syscall.SIGXFSZ)
			require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: limit.Max}))
		}
		for k, name := range []string{"a.npy", "a.mtx", "a.mtx.gz"} {
			path := putRaw(t, team, name, "old")
			require.ErrorIs(t, arrayio.Write(path, a), syscall.EFBIG)
			require.Equal(t, "old", contents(t, path))
			require.Len(t, runtime.Must(os.ReadDir(runtest.Dir())), k+1)
		}
	})
}

func TestWriteRespectsPermissionsAndLinks(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		defer syscall.Umask(syscall.Umask(0o027))
		a := runtime.Must(global.FromFunc(team, line, []int{3}, formula))
		require.NoError(t, arrayio.Write(inDir("new.npy"), a))
		require.Equal(t, fs.FileMode(0o640), runtime.Must(os.Stat(inDir("new.npy"))).Mode())

		private := put(t, team, "private.npy", "old")
		if team.Rank() == 0 {
			require.NoError(t, os.Symlink(private, inDir("link.npy")))
		}
		require.NoError(t, arrayio.Write(inDir("link.npy"), a))
		require.Equal(t, npyList("<f8", 1.0, 2, 3), contents(t, private))
		require.Equal(t, fs.FileMode(0o600), runtime.Must(os.Stat(private)).Mode())
	})
}
