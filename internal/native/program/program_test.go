package program

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProgramIsLinkedAgainOnlyIfItHasChanged(t *testing.T) {
	t.Setenv("TRINE_CACHE", t.TempDir())
	t.Chdir(t.TempDir())
	write := func(name, text string) { require.NoError(t, os.WriteFile(name, []byte(text), 0o600)) }
	source := func(word string) {
		write("main.go", `package main
// #cgo LDFLAGS: -L${SRCDIR}/first -L${SRCDIR}/second -lanswer
// int answer(void);
import "C"
func main() { print("`+word+`", C.answer()) }`)
	}
	archive := func(dir, function string) {
		script := `mkdir -p $0 && cd $0 && echo "$1" | cc -c -x c -o a.o - && ar rcs libanswer.a a.o`
		output, err := exec.CommandContext(t.Context(), "sh", "-c", script, dir, function).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	answering := func(n int) string { return fmt.Sprintf("int answer(void) { return %d; }", n) }
	prints := func(p Program) string {
		output, err := exec.CommandContext(t.Context(), p.Path).CombinedOutput()
		assert.NoError(t, err)
		return string(output)
	}
	prepare := func(want string) (Program, os.FileInfo) {
		p, err := Prepare(t.Context(), []string{"main.go"})
		assert.NoError(t, err)
		assert.Equal(t, want, prints(p))
		info, _ := os.Stat(p.Path)
		return p, info
	}

	source("a")
	archive("second", answering(1))
	first, linked := prepare("a1")
	_, again := prepare("a1")
	assert.True(t, os.SameFile(linked, again))

	source("b")
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() { prepare("b1") })
	}
	both.Wait()
	assert.Equal(t, "a1", prints(first), "a job keeps its executable")

	archive("second", answering(2))
	prepare("b2")
	archive("first", "extern int absent; int answer(void) { return absent; }") // it now comes first on the path
	_, err := Prepare(t.Context(), []string{"main.go"})
	require.ErrorContains(t, err, "absent")
	assert.NotContains(t, err.Error(), "attempt to open")
}

func TestTheOldestFilesGo(t *testing.T) {
	s := shelf{dir: t.TempDir()}
	for i, name := range []string{"c", "a", "d", "b"} {
		path, used := filepath.Join(s.dir, name), time.Now().Add(time.Duration(-i)*time.Hour)
		require.NoError(t, os.WriteFile(path, make([]byte, 10), 0o600))
		require.NoError(t, os.Chtimes(path, used, used))
	}
	left := func() (names string) {
		entries, _ := os.ReadDir(s.dir)
		for _, entry := range entries {
			names += entry.Name()
		}
		return names
	}
	s.trim(3, 100)
	assert.Equal(t, "acd", left())
	s.trim(3, 25)
	assert.Equal(t, "ac", left())
}

func TestTheUsersLinkerFlagsStay(t *testing.T) {
	t.Setenv("GOFLAGS", `-ldflags=-w '--ldflags=-s -X main.v=1' -tags=mine`)
	own := goflags(t.Context())
	assert.Equal(t, "-ldflags=-s -X main.v=1 -extldflags=-Wl,--verbose", tracing(own))
	assert.Contains(t, tags(own), "mine")
	assert.Empty(t, tracing([]string{"ldflags=all=-w"}))
	assert.Empty(t, tracing([]string{"ldflags=-extldflags=-static"}))
}
