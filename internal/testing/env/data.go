package env

import (
	"os"
	"path/filepath"
	"testing"
)

// DataPath returns the absolute path of name in ../shared/data, as seen from the
// repository's root. It skips the test if that directory is absent, and fails it
// if only the file is. Call it before runtest.Run, so that no job is started
// just to skip.
func DataPath(t testing.TB, name string) string {
	t.Helper()
	dir := Checkout(t).Path("../shared/data")
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the sample data is absent: there is no %s", dir)
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("the sample data has no %s", path)
	}
	return path
}
