// Package abi checks and makes every call of native code. A routine's interface comes from an
// interface file, from a declaration in Go, or from the arguments of a bare call. Each kind of
// argument has one passer, which serves all three.
//
// It knows nothing of distribution, does not link MPI, and nothing in it is collective.
package abi

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/loader"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// A Build says where the routines of an interface file come from.
type Build struct {
	Sources                         fs.FS // or nil
	Libraries, FortranFlags, CFlags []string
	// Prebuilt is the name of a file from [Library.Save], which is used if it is in a
	// directory of TRINE_LIBRARY_PATH or beside the executable.
	Prebuilt string
	// LocalLibrary holds its module and header, for sources that mention them. It is nil in
	// a program that does not link that library.
	LocalLibrary fs.FS
}

func (b Build) options() build.Options {
	return build.Options{FortranFlags: b.FortranFlags, CFlags: b.CFlags, Libraries: b.Libraries}
}

func (b Build) hasArchive() bool { return slices.ContainsFunc(b.Libraries, build.IsArchive) }

// A Library is the native code behind an interface file. It is safe for concurrent use.
type Library struct {
	file  *hpf.File
	build Build
	code  loader.Library

	// These are valid once the code is loaded.
	omitted  []build.Omission
	subjects map[string]string // what each unit is for, by its name

	resolved func() (*resolution, error) // valid once the code is loaded

	routines  map[*hpf.Routine]*Routine
	externals sync.Map
	layouts   sync.Map // by *hpf.Derived
	data      sync.Map // by *hpf.Datum
	locators  func() *locators
	checking  sync.Once
	checked   error
	hasComm   atomic.Bool // one of its routines may have been given a communicator
}

// New returns the library. Nothing is read, built or loaded until it is needed.
func New(file *hpf.File, b Build) *Library {
	l := &Library{file: file, build: b, routines: map[*hpf.Routine]*Routine{}}
	for _, d := range file.Routines {
		l.routines[d] = &Routine{library: l, decl: d, resultSlot: len(d.Args)}
	}
	l.locators = sync.OnceValue(func() *locators { return newLocators(file) })
	l.code.Locate = l.locate
	l.code.Refuse = func(symbol string, exists bool) error { return l.refuse(symbol, exists) }
	l.resolved = sync.OnceValues(func() (*resolution, error) { return l.resolve(l.code.Paths()) })
	return l
}

// Failed returns a library that fails to load, with err.
func Failed(err error) *Library {
	return &Library{code: loader.Library{Locate: func() ([]string, string, error) { return nil, "", err }}}
}

// Load builds or finds the library and loads it, once.
func (l *Library) Load() error { return l.code.Load() }

// Routine returns one of the file's routines.
func (l *Library) Routine(d *hpf.Routine) *Routine { return l.routines[d] }

func (l *Library) compiles() bool {
	return l.build.Sources != nil || l.build.hasArchive() || l.hasUnits()
}

func (l *Library) locate() (paths []string, label string, err error) {
	if !l.compiles() {
		return l.binaries()
	}
	sources, err := l.build.tree()
	if err != nil {
		return nil, "", err
	}
	if !sources.HasSources() && !l.hasUnits() && !l.build.hasArchive() && len(l.build.Libraries) > 0 { // only headers or .mod files
		return l.binaries()
	}
	built, err := l.prebuilt(sources)
	if err == nil && built.first == "" {
		built, err = l.compile(sources)
	}
	if err != nil {
		return nil, "", err
	}
	if built.first == "" { // every routine that needs a shim is refused
		return l.binaries()
	}
	l.code.Shims, l.omitted = built.shims, append(build.Omissions(built.first), build.Omissions(built.shims)...)
	return l.withLinked(built.first), builtLabel(sources), nil
}

func builtLabel(sources *build.Tree) string { return "the library built from " + sources.String() }

// binaries locates a library that has nothing to compile.
func (l *Library) binaries() (paths []string, label string, err error) {
	var names []string
	for _, name := range l.build.Libraries {
		path, err := solib.Find(name, l.build.options().LibraryDirs()...)
		if err != nil {
			return nil, "", err
		}
		paths, names = append(paths, path), append(names, fmt.Sprintf("%q", name))
	}
	if len(paths) == 0 {
		return nil, "", errors.New(l.file.Name + " has neither sources nor libraries to find its routines in; name at least one")
	}
	return paths, "library " + strings.Join(names, " + "), nil
}

// withLinked adds the libraries to what was built, because the linker drops those
// that only the interface calls. An archive is found by the linker alone.
func (l *Library) withLinked(built ...string) []string {
	for _, name := range l.build.Libraries {
		if path, err := solib.Find(name, l.build.options().LibraryDirs()...); err == nil && !build.IsArchive(path) {
			built = append(built, path)
		}
	}
	return built
}

// tree returns the user's files.
func (b Build) tree() (*build.Tree, error) {
	if b.Sources == nil {
		return new(build.Tree), nil
	}
	t, err := build.Read(b.Sources)
	if err != nil {
		return nil, err
	}
	return t.WithProbes(), nil
}

// request returns what the sources' own library is built from.
func (b Build) request(sources *build.Tree) (_ *build.Tree, options build.Options, err error) {
	options = b.options().Shared()
	if !sources.HasSources() && b.hasArchive() {
		sources, options = build.Whole(sources, options)
	}
	sources, options.LinkFlags, err = withLocalLibrary(sources, b.LocalLibrary)
	return sources, options, err
}

// compileSources builds the sources without any shims. The path is "" if there are none.
func (b Build) compileSources() (path string, err error) {
	sources, err := b.tree()
	if err != nil || !sources.HasSources() && !b.hasArchive() {
		return "", err
	}
	sources, options, err := b.request(sources)
	if err != nil {
		return "", err
	}
	return build.Cached(sources, options)
}

// Omissions builds the sources, and returns the files and routines that had to be left out.
func (b Build) Omissions() (omitted []build.Omission, _ error) {
	path, err := b.compileSources()
	if set, ok := b.Sources.(interface{ Skipped() []build.Omission }); ok {
		omitted = set.Skipped()
	}
	return slices.Concat(omitted, build.Omissions(path)), err
}

// objects are what an interface file is built into. The shims stand apart from the
// sources, so that other interface files can share those. With no sources, they are first.
type objects struct{ first, shims string }

// compile builds the sources, and then the shims.
func (l *Library) compile(sources *build.Tree) (built objects, err error) {
	plain, options, err := l.build.request(sources)
	if err != nil {
		return built, err
	}
	shims, shimOptions := plain, l.build.options()
	if plain.HasSources() || !l.hasUnits() {
		if built.first, err = build.Cached(plain, options); err != nil {
			return built, err
		}
		shims, shimOptions = build.Over(built.first, plain, options)
	}
	units, err := l.unitsOver(built.first)
	if err != nil || len(units) == 0 {
		return built, err
	}
	if len(units) == 0 {
		return built, l.firstRefusal()
	}
	if built.shims, err = build.Cached(shims.WithUnits(units), shimOptions); err != nil {
		return built, err
	}
	if built.first == "" {
		return objects{first: built.shims}, nil
	}
	return built, nil
}

// firstRefusal says why a library with no sources has no shims to build either.
func (l *Library) firstRefusal() error {
	resolved, err := l.resolve(l.withLinked())
	for i := 0; err == nil && i < len(l.file.Routines); i++ {
		d := l.file.Routines[i]
		if source, refusal := resolved.of(d); needsShim(d) {
			if err = refusal; err == nil {
				err = source.Check(d)
			}
		}
	}
	return cmp.Or(err, errors.New(l.file.Name+" has nothing to build"))
}

// A resolution is the source of each routine in an interface file.
type resolution struct {
	libraries []signature.Library
	uses      []signature.Use // of the routines that are not refused
	sources   map[*hpf.Routine]signature.Source
	refusals  map[*hpf.Routine]error
}

func (l *Library) resolve(paths []string) (*resolution, error) {
	libraries, err := l.summaries(paths)
	if err != nil {
		return nil, err
	}
	r := &resolution{libraries: libraries, sources: map[*hpf.Routine]signature.Source{}, refusals: map[*hpf.Routine]error{}}
	var binaries []binary
	for _, path := range paths {
		binaries = append(binaries, binary{path: path})
	}
	for _, d := range l.file.Routines {
		if r.sources[d], r.refusals[d] = l.sourceOf(d, libraries, paths); r.refusals[d] == nil && !r.sources[d].Known() {
			r.refusals[d] = checkCompiler(d, binaries)
		}
		if r.refusals[d] == nil {
			r.uses = append(r.uses, signature.Use{Name: d.Name, Serial: d.AsCalled().Serial, Each: d.Each != nil, Source: r.sources[d].WithSupplied(d, libraries)})
		}
	}
	return r, nil
}

func (r *resolution) of(d *hpf.Routine) (signature.Source, error) { return r.sources[d], r.refusals[d] }
