package dl_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/native/dl"
)

func TestPanicsSurviveALibraryThatTakesTheirSignal(t *testing.T) {
	path := filepath.Join(t.TempDir(), "libgreedy.so")
	cc := exec.CommandContext(t.Context(), "gcc", "-shared", "-fPIC", "-o", path, "-xc", "-")
	cc.Stdin = strings.NewReader("#include <signal.h>\n#include <unistd.h>\n__attribute__((constructor)) static void take(void) { signal(SIGSEGV, _exit); }")
	output, err := cc.CombinedOutput()
	require.NoError(t, err, "%s", output)
	_, err = dl.Open(path)
	require.NoError(t, err)
	var nowhere *int
	assert.Panics(t, func() { *nowhere = 1 })
}
