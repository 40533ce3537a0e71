package quarantine

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestTheListIsChangedOnOneThread(t *testing.T) {
	changeList(func(list []uintptr) []uintptr {
		thread := unix.Gettid()
		for range 20 {
			runtime.GC() // which parks this goroutine
			require.Equal(t, thread, unix.Gettid())
		}
		return list
	})
}
