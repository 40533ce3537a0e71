package shm_test

import (
	"testing"
	"testing/fstest"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/shm"
)

// The child looks at the last byte only after its parent has written it, and returns what it saw.
var forker = fortranbridge.Compile(fstest.MapFS{"fork.c": {Data: []byte(`
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int snapshot(int n, char *u) {
    int gate[2], status;
    if (pipe(gate) != 0 || system("exit 3") != 3 << 8) return -1;
    pid_t child = fork();
    if (child != 0) u[n - 1] = 9;
    close(gate[1]);
    if (child == 0) {
        u[0] = 5;
        _exit(read(gate[0], &status, 1) + u[n - 1]);
    }
    close(gate[0]);
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}`)}})

func TestAForkedChildHasItsOwnCopy(t *testing.T) {
	shm.Enabled = true
	var blocks [3][]byte
	for i := range blocks {
		var err error
		blocks[i], err = shm.Alloc(100_000 * (i + 1))
		require.NoError(t, err)
	}
	shm.Free(blocks[0])
	for _, memory := range blocks[1:] {
		last := len(memory) - 1
		memory[0], memory[last] = 1, 7
		var seen int32
		require.NoError(t, forker.C("snapshot").Call(fortranbridge.Int(len(memory)), fortranbridge.Slice(raw.Cast[int32](memory)), fortranbridge.Result(&seen)))
		assert.EqualValues(t, 7, seen)
		assert.EqualValues(t, 1, memory[0])
		assert.EqualValues(t, 9, *(*byte)(shm.Attach(shm.Locate(unsafe.Pointer(&memory[last])))), "the parent's is still shared")
		shm.Free(memory)
	}
}
