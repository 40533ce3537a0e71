// Package env gives tests what lies outside them: a user's module, sample data and libraries.
package env

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Folder is a directory whose failures are a test's.
type Folder struct {
	T   testing.TB
	Dir string
}

// Checkout returns the root of Trine's own module.
func Checkout(t testing.TB) Folder {
	path, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	require.NoError(t, err)
	return Folder{t, filepath.Dir(strings.TrimSpace(string(path)))}
}

// NewModule returns the empty module example.org/user.
func NewModule(t testing.TB) Folder {
	const module = "github.com/trine-hpc/trine"
	f, checkout := Folder{t, t.TempDir()}, Checkout(t)
	f.Write("go.sum", checkout.Read("go.sum"))
	f.Write("go.mod", strings.Replace(checkout.Read("go.mod"), module, "example.org/user", 1)+
		"require "+module+" v0.0.0\nreplace "+module+` => "`+checkout.Dir+"\"\n")
	return f
}

func (f Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

func (f Folder) Read(name string) string {
	text, err := os.ReadFile(f.Path(name))
	require.NoError(f.T, err)
	return string(text)
}

func (f Folder) Write(name, text string) {
	require.NoError(f.T, os.MkdirAll(filepath.Dir(f.Path(name)), 0o700))
	require.NoError(f.T, os.WriteFile(f.Path(name), []byte(text), 0o600))
}
