package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPendingFileHasNoName(t *testing.T) {
	dir := t.TempDir()
	p, err := Create(filepath.Join(dir, "a"))
	require.NoError(t, err)
	if p.named {
		t.Skip("the file system lacks O_TMPFILE")
	}
	require.NoError(t, os.WriteFile(p.Name(), []byte("new"), 0))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)

	require.NoError(t, p.Commit())
	text, err := os.ReadFile(filepath.Join(dir, "a"))
	require.NoError(t, err)
	require.Equal(t, "new", string(text))
}

func TestOnlyAbandonedFilesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a")
	start := func(path string) *Pending {
		p, err := CreateNamed(path)
		require.NoError(t, err)
		return p
	}
	living, dead, other := start(path), start(path), start(filepath.Join(dir, "b"))
	users := filepath.Join(dir, ".a1")
	require.NoError(t, os.WriteFile(users, nil, 0o600))
	for _, name := range []string{dead.Name(), other.Name(), users} {
		require.NoError(t, os.Chtimes(name, time.Time{}, time.Now().Add(-2*abandonedAfter)))
	}

	require.NoError(t, start(path).Commit())
	require.NoError(t, living.Commit())
	require.Error(t, dead.Commit())
	left, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.ElementsMatch(t, []string{path, users, other.Name()}, left)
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

func TestAPathMayLeaveALinkedDirectory(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"/far/linked", "/far/beside"} {
		require.NoError(t, os.MkdirAll(dir+name, 0o700))
	}
	require.NoError(t, os.Symlink("far/linked", dir+"/link"))
	require.NoError(t, Write(dir+"/link/../beside/a", []byte("new")))
	require.FileExists(t, dir+"/far/beside/a")
}
