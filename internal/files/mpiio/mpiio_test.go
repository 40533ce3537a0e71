package mpiio_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/files/mpiio"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestShortTransfersAreErrors(t *testing.T) {
	const far = 5 << 30 // beyond 32 bits, in a file with a hole
	runtest.Run(t, []int{1}, func(t *testing.T, _ *runtime.Team) {
		path := filepath.Join(runtest.Dir(), "a")
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		w := runtime.Must(mpiio.Update(path))
		require.Equal(t, 5, runtime.Must(w.WriteAt([]byte("hello"), far)))

		// The file is already longer than this, so only MPI meets the limit.
		var limit syscall.Rlimit
		require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
		_, err := w.WriteAt(make([]byte, 100), 1<<20-50)
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		require.ErrorIs(t, err, syscall.EFBIG)
		require.NoError(t, w.Close())

		plain := runtime.Must(os.Open(path))
		r, buf := runtime.Must(mpiio.Reader(plain)), make([]byte, 10)
		require.EqualValues(t, far+5, runtime.Must(plain.Stat()).Size())
		n, err := r.ReadAt(buf, far+1)
		require.ErrorIs(t, err, io.EOF)
		require.Equal(t, "ello", string(buf[:n]))
		n, err = r.ReadAt(buf, far+100)
		require.ErrorIs(t, err, io.EOF)
		require.Zero(t, n)
		require.NoError(t, r.Close())
		require.NoError(t, plain.Close())
	})
}
