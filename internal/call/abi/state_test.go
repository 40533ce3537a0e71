package abi

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
)

const (
	stateSource = `module st
  integer :: k = 0
contains
  subroutine setk(v)
    integer, intent(in) :: v
    common /block/ j
    k = v
    j = 100 * v
  end subroutine
  integer function getk()
    common /block/ j
    getk = j + k
  end function
end module
integer function peek()
  use st
  peek = getk()
end function
`
	setBody = "EXTRINSIC(FORTRAN_SERIAL) SUBROUTINE setk(v)\nINTEGER, INTENT(IN) :: v\n!TRINE$ MODULE st\nEND SUBROUTINE"
	getBody = "EXTRINSIC(FORTRAN_SERIAL) INTEGER FUNCTION getk()\n!TRINE$ MODULE st\nEND FUNCTION"
)

func TestTwoPathsToOneFileShareALock(t *testing.T) {
	path, alias := files{"a.c": "void next(void) {}"}.binary(t, build.Options{}), filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(path, alias))
	one, other := New(new(hpf.File), Build{Libraries: []string{path}}).External(hpf.C, "next"), New(new(hpf.File), Build{Libraries: []string{alias}}).External(hpf.C, "next")
	require.NoError(t, errors.Join(one.Load(), other.Load()))
	assert.Same(t, one.entry.Image(), other.entry.Image())
}

func TestInterfaceFilesShareState(t *testing.T) {
	// The comment makes the interface files' build differ from Compile's.
	for _, comment := range []string{"", "! trine_local"} {
		b := Build{Sources: files{"a.f90": stateSource + comment}.fs()}
		setter, getter := declare(t, setBody, b), declare(t, getBody, b)
		run(t, setter, "setk", integer(42))
		assert.EqualValues(t, 4242, result[int32](t, getter, "getk"))
		assert.Same(t, setter.named("setk").entry.Image(), getter.named("getk").entry.Image(), "they take turns")

		var seen int32
		require.NoError(t, New(new(hpf.File), Build{Sources: b.Sources}).External(hpf.F77, "peek").Call(bareResult(&seen)))
		assert.EqualValues(t, 4242, seen)

		b.FortranFlags = []string{"-O0"}
		assert.Zero(t, result[int32](t, declare(t, getBody, b), "getk"), "other flags make another library")
	}
}

func TestPrebuiltFilesShareState(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TRINE_LIBRARY_PATH", dir)
	b := Build{Sources: files{"prebuilt.f90": stateSource}.fs()}
	saved := func(body, name string) *Library {
		l := declare(t, body, Build{Sources: b.Sources, Prebuilt: name})
		require.NoError(t, l.Save(filepath.Join(dir, name)))
		require.NoError(t, exec.Command("strip", filepath.Join(dir, name)).Run())
		return l
	}
	setter, getter, cached := saved(setBody, "libx.so"), saved(getBody, "liby.so"), declare(t, getBody, b)
	require.NoError(t, cached.named("getk").Load())

	withoutCompilers(t)
	run(t, setter, "setk", integer(42))
	assert.EqualValues(t, 4242, result[int32](t, getter, "getk"))
	assert.EqualValues(t, 4242, result[int32](t, cached, "getk"))
}

func TestShimsReuseTheBuildOfTheSources(t *testing.T) {
	b := Build{Sources: files{"once.f90": stateSource}.fs()}
	tree, err := build.Read(b.Sources)
	require.NoError(t, err)
	x, err := declare(t, setBody, b).compile(tree)
	require.NoError(t, err)
	y, err := declare(t, getBody, b).compile(tree)
	require.NoError(t, err)
	assert.Equal(t, x.first, y.first)
	assert.NotEqual(t, x.shims, y.shims)
}
