package abi

import (
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/locallib"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/storage"
)

func TestMain(m *testing.M) {
	if relaunch.OnRank() {
		m.Run() // with the parent's cache
		return
	}
	cache, err := os.MkdirTemp("", "abi")
	if err != nil {
		log.Fatal(err)
	}
	if err := os.Setenv("TRINE_CACHE", cache); err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := os.RemoveAll(cache); err != nil {
		log.Fatal(err)
	}
}

// files maps names to contents.
type files map[string]string

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

// binary builds the files into a library that knows nothing of any interface.
func (f files) binary(t *testing.T, options build.Options) string {
	t.Helper()
	tree, err := build.Read(f.fs())
	require.NoError(t, err)
	path, err := build.Cached(tree, options)
	require.NoError(t, err)
	return path
}

// declare returns the library behind some interface bodies.
func declare(t *testing.T, bodies string, b Build) *Library {
	t.Helper()
	file, err := hpf.Parse("test.hpf", []byte("INTERFACE\n"+bodies+"\nEND INTERFACE\n"), nil)
	require.NoError(t, err)
	b.LocalLibrary = locallib.Sources()
	return New(file, b)
}

// sample returns the library in a directory of testdata.
func sample(t *testing.T, dir string, fortranFlags ...string) *Library {
	t.Helper()
	dir = filepath.Join("testdata", dir)
	text, err := os.ReadFile(dir + ".hpf")
	require.NoError(t, err)
	file, err := hpf.Parse(dir+".hpf", text, nil)
	require.NoError(t, err)
	return New(file, Build{Sources: os.DirFS(dir), FortranFlags: fortranFlags})
}

// eachBuild runs test on a sample as optimised, and with every run-time check.
func eachBuild(t *testing.T, dir string, test func(t *testing.T, l *Library)) {
	t.Run("optimised", func(t *testing.T) { test(t, sample(t, dir)) })
	t.Run("checked", func(t *testing.T) { test(t, sample(t, dir, "-O0", "-fcheck=all")) })
}

func (l *Library) named(name string) *Routine {
	for _, r := range l.file.Routines {
		if strings.EqualFold(r.Name, name) {
			return l.Routine(r)
		}
	}
	panic("no routine " + name)
}

func run(t *testing.T, l *Library, name string, args ...Value) {
	t.Helper()
	require.NoError(t, l.named(name).Call(args, nil))
}

func result[T any](t *testing.T, l *Library, name string, args ...Value) (value T) {
	t.Helper()
	run(t, l, name, append(args, ref(&value))...)
	return value
}

// bareResult is the argument list of a bare call of a function that takes nothing.
func bareResult[T storage.Element](p *T) []Value {
	return []Value{{Form: Form{AsResult, uint8(TypeOf[T]())}, Data: unsafe.Pointer(p)}}
}

var leftOut = Value{Absent: true}

func ref[T any](p *T) Value { return Value{Data: unsafe.Pointer(p)} }
func in[T any](v T) Value   { return ref(&v) }
func integer(n int32) Value { return in(n) }
func str(s string) Value    { return Text(s) }

// dense passes s in column-major order, as a vector unless extents are given.
func dense[T any](s []T, extents ...int) (v Value) {
	if extents == nil {
		extents = []int{len(s)}
	}
	stride := 1
	v.Shape = new(Shape)
	for k, n := range extents {
		v.Shape.Extents[k], v.Shape.Strides[k], stride = n, stride, stride*n
	}
	if ffi.KeepOffStack(unsafe.Pointer(unsafe.SliceData(s))); len(s) > 0 {
		v.Data = unsafe.Pointer(&s[0])
	}
	return v
}

// strided passes a matrix whose first element is *first.
func strided[T any](first *T, rows, rowStride, columns, columnStride int) Value {
	v := ref(first)
	v.Shape = new(Shape)
	v.Shape.Extents[0], v.Shape.Strides[0], v.Shape.Extents[1], v.Shape.Strides[1] = rows, rowStride, columns, columnStride
	return v
}
