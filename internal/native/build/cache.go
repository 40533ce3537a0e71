package build

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// Cached returns the path of the shared object built from t, building it if
// need be.
//
// A directory is named after what the user asked for, and each object in it after
// the toolchain that built it and the other files that it read, which are listed
// beside it. A node without a compiler can thus still find the directory, and takes
// the newest object there whose inputs have not changed on that node.
func Cached(t *Tree, options Options) (string, error) {
	if err := cmp.Or(t.validate(), options.validate()); err != nil {
		return "", err
	}
	root, err := CacheRoot()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "native", requestKey(t, options))

	tc, err := findCompilers(t)
	if err != nil {
		return withoutCompiler(t, dir, options.base, err)
	}
	missing := tc.addOptions(options)
	stem := filepath.Join(dir, baseKey(options.base)+Digest(tc.identity, tc.libraries))
	find := func() string { return newest(stem, func(_ string, read inputs) bool { return read.current() }) }
	if object := find(); object != "" && missing == nil {
		return object, nil
	}
	// Running the compiler costs a process on every rank, so it is tried here only if another node's object could serve instead.
	if newest(dir+"/", func(string, inputs) bool { return true }) != "" {
		if err := tc.probe(); err != nil {
			return withoutCompiler(t, dir, options.base, err)
		}
	}
	if missing != nil {
		return "", fmt.Errorf("cannot build %s: %w", t, missing)
	}
	return produceOnce(stem, find, func(workDir string) (string, error) {
		if err := tc.probe(); err != nil {
			return "", fmt.Errorf("cannot build %s: %w", t, err)
		}
		return build(t, options, tc, workDir, stem)
	})
}

// build compiles t into the cache. If an input is written meanwhile, it cannot be
// known which version was read, so it starts again, once.
func build(t *Tree, options Options, tc *toolchain, workDir, stem string) (string, error) {
	var rewritten string
	for range 2 {
		dir, err := os.MkdirTemp(workDir, "")
		if err != nil {
			return "", UnusableCache(err)
		}
		start := time.Now()
		built, read, err := compile(t, options, tc, dir)
		if err != nil {
			return "", err
		}
		if rewritten = read.writtenSince(start); rewritten != "" {
			continue
		}
		object := stem + "-" + read.digest() + ".so"
		if err := keep(dir, read, object); err != nil {
			return "", UnusableCache(err)
		}
		if len(built.sources) < len(t.sources) {
			alias(object, filepath.Join(object, "../..", requestKey(built, options)))
		}
		return object, nil
	}
	return "", fmt.Errorf("cannot build %s: %s was written during the build; run again once it is finished", t, rewritten)
}

// alias files an object under a second request: that of only the sources that went into it, which
// is what a generated package carries. If it fails, they are built again when they are asked for.
func alias(object, dir string) {
	twin := filepath.Join(dir, filepath.Base(object))
	_ = os.MkdirAll(ModulesOf(twin), 0o755) // the links below would fail
	modules, err := os.ReadDir(ModulesOf(object))
	for _, module := range modules {
		err = cmp.Or(err, os.Link(filepath.Join(ModulesOf(object), module.Name()), filepath.Join(ModulesOf(twin), module.Name())))
	}
	if err == nil && os.Link(inputsFile(object), inputsFile(twin)) == nil {
		_ = os.Link(object, twin)
	}
}

// baseKey starts the names of the objects that are built over base, or over nothing.
func baseKey(base string) string { return Digest([]string{filepath.Base(base)})[:16] + "-" }

// withoutCompiler returns an object that another node built, or else why this one cannot build.
func withoutCompiler(t *Tree, dir, base string, why error) (string, error) {
	var edited string
	var unfit error
	object := newest(filepath.Join(dir, baseKey(base)), func(object string, read inputs) bool {
		file, err := read.edited(), CheckProcessor(object)
		edited, unfit = cmp.Or(edited, file), cmp.Or(unfit, err)
		return file == "" && err == nil
	})
	switch {
	case object != "":
		return object, nil
	case unfit != nil && edited == "":
		return "", fmt.Errorf("the build of %s in the cache %w, since here %w", t, unfit, why)
	case edited != "":
		return "", fmt.Errorf("%s has changed since %s was built; run once on a node with a compiler, since here %w", edited, t, why)
	}
	return "", fmt.Errorf("cannot build %s: %w", t, why)
}

// keep publishes the object last, so that it never lacks its modules or its list of inputs.
func keep(workDir string, read inputs, object string) error {
	if err := keepModules(workDir, object); err != nil {
		return err
	}
	list := filepath.Join(workDir, "inputs")
	text, _ := json.Marshal(read) // it holds only strings
	if err := os.WriteFile(list, text, 0o644); err != nil {
		return err
	}
	if err := publish(list, inputsFile(object)); err != nil {
		return err
	}
	return publish(filepath.Join(workDir, sourceDir, product), object)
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
	return Digest([]string{mpibuild.Tag, runtime.GOOS, runtime.GOARCH, t.Digest()},
		languageFlags[fixedForm], languageFlags[freeForm], languageFlags[cLanguage], languageFlags[cxxLanguage], generatedFlags, linkFlags,
		options.FortranFlags, options.CFlags, options.Libraries, options.archives, options.LinkFlags, []string{fmt.Sprint(options.shared), fsource.Section, programSupport})
}

// Digest quotes its input, so that no two lists have the same text.
func Digest(lists ...[]string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", lists))
	return fmt.Sprintf("%x", sum[:16])
}

// newest returns the latest object whose path starts with prefix and whose inputs fit, or "".
func newest(prefix string, fit func(object string, read inputs) bool) string {
	dir, start := filepath.Split(prefix)
	entries, _ := os.ReadDir(dir) // no directory means no object
	var objects []os.FileInfo
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, start) && filepath.Ext(name) == ".so" {
			if info, err := entry.Info(); err == nil {
				objects = append(objects, info)
			}
		}
	}
	slices.SortStableFunc(objects, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range objects {
		if read, err := readInputs(dir + info.Name()); err == nil && fit(dir+info.Name(), read) {
			return dir + info.Name()
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
