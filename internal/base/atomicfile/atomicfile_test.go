package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyDeadWritersAreSweptAway(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a")
	start := func(path string) *Pending {
		p, err := Create(path)
		require.NoError(t, err)
		return p
	}
	living, dead, other := start(path), start(path), start(filepath.Join(dir, "b"))
	require.NoError(t, dead.lock.Close()) // as a kill would
	require.NoError(t, other.lock.Close())
	users := filepath.Join(dir, ".a1")
	require.NoError(t, os.WriteFile(users, nil, 0o600))

	require.NoError(t, Write(path, []byte("new")))
	require.NoError(t, living.Commit())
	left, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.ElementsMatch(t, []string{path, users, other.Name(), other.lock.Name()}, left)
}

func TestRivalWritersAllSucceed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	var writers sync.WaitGroup
	for _, letter := range []string{"a", "b", "c", "d"} {
		writers.Go(func() {
			for range 20 {
				assert.NoError(t, Write(path, []byte(strings.Repeat(letter, 100))))
				text, _ := os.ReadFile(path)
				assert.Regexp(t, `^(a{100}|b{100}|c{100}|d{100})$`, string(text))
			}
		})
	}
	writers.Wait()
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, left, 1)
}

func TestALinkToNothingIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	require.NoError(t, os.Symlink("elsewhere", path))
	assert.ErrorContains(t, Write(path, nil), "a symbolic link to elsewhere, which does not exist")
}
