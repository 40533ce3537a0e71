package env

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// RequireAddressLimits skips the test if [LimitAddresses] would do nothing. Call it on all ranks, or before runtest.Run.
func RequireAddressLimits(t testing.TB) {
	t.Helper()
	before := addressLimit(t)
	defer LimitAddresses(t, 1<<30)()
	if addressLimit(t) == before {
		t.Skip("it needs ulimit -v, which this system ignores, as qemu-user does")
	}
}

// LimitAddresses leaves the process only spare more bytes of address space, as ulimit -v would.
func LimitAddresses(t testing.TB, spare int) (lift func()) {
	text, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	var pages int
	_, err = fmt.Sscan(string(text), &pages)
	require.NoError(t, err)
	before := addressLimit(t)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: uint64(pages*os.Getpagesize() + spare), Max: before.Max}))
	return func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_AS, &before)) }
}

func addressLimit(t testing.TB) (limit syscall.Rlimit) {
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_AS, &limit))
	return limit
}
