// Package sharedtest finds sample data that is kept outside the repository.
package sharedtest

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the absolute path of name in ../shared/data, as seen from the
// repository's root. It skips the test if that directory is absent, and fails it
// if only the file is. Call it before runtest.Run, so that no job is started
// just to skip.
func Path(t testing.TB, name string) string {
	t.Helper()
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for !exists(filepath.Join(root, "go.mod")) {
		if root == filepath.Dir(root) {
			t.Skip("the sample data cannot be found: the test is not running inside the repository")
		}
		root = filepath.Dir(root)
	}
	dir := filepath.Join(root, "..", "shared", "data")
	if !exists(dir) {
		t.Skipf("the sample data is absent: there is no %s", dir)
	}
	path := filepath.Join(dir, name)
	if !exists(path) {
		t.Fatalf("the sample data has no %s", path)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
