package build

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/trine-hpc/trine/internal/flavor"
)

// Cached returns the path of the shared object built from t, building it if
// need be.
//
// A directory is named after what the user asked for, and each object in it
// after the toolchain that built it. A node without a compiler can thus still
// find the directory, and takes the newest object there.
func Cached(t *Tree, options Options) (string, error) {
	if err := cmp.Or(t.validate(), options.validate()); err != nil {
		return "", err
	}
	root, err := CacheRoot()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "native", requestKey(t, options))

	tc, err := findToolchain(t, options)
	if err != nil {
		if fallback := newest(dir); fallback != "" {
			return fallback, nil
		}
		return "", fmt.Errorf("cannot build %s: %w", t, err)
	}
	object := filepath.Join(dir, Digest(tc.identity, tc.libraries, []string{filepath.Base(options.base)})+".so")
	if exists(object) {
		return object, nil
	}
	// Probing costs a process on every rank, so it waits until it could help.
	if fallback := newest(dir); fallback != "" && tc.probe() != nil {
		return fallback, nil
	}
	err = produceOnce(object, func(workDir string) (string, error) {
		if err := tc.probe(); err != nil {
			return "", fmt.Errorf("cannot build %s: %w", t, err)
		}
		made, err := compile(t, options, tc, workDir)
		if err == nil && options.soname != "" {
			err = keepModules(workDir, object)
		}
		return made, err
	})
	return object, err
}

// CacheRoot returns the directory for builds, which all hosts of a job should see.
func CacheRoot() (string, error) {
	if dir := os.Getenv("TRINE_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", UnusableCache(err)
	}
	return filepath.Join(dir, "trine"), nil
}

// UnusableCache adds the remedy to a failure in the cache.
func UnusableCache(err error) error {
	return fmt.Errorf("cannot use the build cache: %w; set TRINE_CACHE to a writable directory", err)
}

func requestKey(t *Tree, options Options) string {
	return Digest([]string{flavor.Tag, runtime.GOOS, runtime.GOARCH, t.Digest()},
		languageFlags[fixedForm], languageFlags[freeForm], languageFlags[cLanguage], generatedFlags, linkFlags,
		options.FortranFlags, options.CFlags, options.Libraries, options.LinkFlags, []string{options.soname})
}

// Digest quotes its input, so that no two lists have the same text.
func Digest(lists ...[]string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", lists))
	return fmt.Sprintf("%x", sum[:16])
}

// newest returns the latest object in dir, if there is one.
func newest(dir string) (path string) {
	entries, _ := os.ReadDir(dir) // no directory means no object
	var latest time.Time
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && filepath.Ext(entry.Name()) == ".so" && info.ModTime().After(latest) {
			path, latest = filepath.Join(dir, entry.Name()), info.ModTime()
		}
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
