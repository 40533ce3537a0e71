package build

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func orderOf(t *testing.T, files map[string]string, flags ...string) []string {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	tree, err := Read(fsys)
	require.NoError(t, err)
	return newGraph(tree, flags).order()
}

func TestUseIsRecognised(t *testing.T) {
	for _, c := range []struct {
		file, text string
		uses       bool
	}{
		{"a.f90", "USE Zed", true},
		{"a.f90", "use :: zed, only: x => y\r\n", true},
		{"a.f90", "use, non_intrinsic :: zed ! why", true},
		{"a.f90", "subroutine s; use zed; end", true},
		{"a.f90", "use & ! first\n! between\n\n  & z&\n&ed", true},
		{"a.f90", "!$ use zed", true},
		{"a.f90", "include 'uses.inc'", true},
		{"a.F90", "#  include \"uses.inc\"", true},
		{"a.f90", "INCLUDE 'My Uses.inc'", true},
		{"a.f90", "! use zed", false},
		{"a.f90", "print *, 'a; use zed, it''s good'", false},
		{"a.f90", "usezed = 1", false},
		{"a.f90", "use, intrinsic :: zed", false},
		{"a.f", "      U S E ZED", true},
		{"a.f", "      USE\nC     between\n     1 ZED", true},
		{"a.f", "\tUSE\n\t1ZED", true},
		{"a.f", "      USE ZED                                                           ABC00010", true},
		{"a.f", "      USE ZED                                                           LIBRARY", true},
		{"a.f", "C$    USE ZED", true},
		{"a.f", "C     USE ZED", false},
		{"a.f", "  !   USE ZED", false},
		{"a.f", "      X =\n     & USE ZED", false},
	} {
		order := orderOf(t, map[string]string{c.file: c.text, "z.f90": "module zed\nend module zed", "uses.inc": "use zed", "My Uses.inc": "use zed"})
		assert.Equal(t, c.uses, order[0] == "z.f90", "%q", c.text)
	}
}

func TestFormFlagOverridesExtension(t *testing.T) {
	assert.Equal(t, []string{"z.f", "a.f"}, orderOf(t, map[string]string{"a.f": "use zed", "z.f": "module zed"}, "-ffree-form"))
}

func TestCyclesEnd(t *testing.T) {
	assert.Equal(t, []string{"b.f90", "a.f90"}, orderOf(t, map[string]string{
		"a.f90": "module a\nuse b\ninclude 'self.inc'", "b.f90": "module b\nuse a", "self.inc": "include 'self.inc'",
	}))
}

func TestIncludedSourceIsNotCompiledAlone(t *testing.T) {
	assert.Equal(t, []string{"main.f"}, orderOf(t, map[string]string{
		"main.f": "      INCLUDE 'common.f'", "inc/common.f": "      COMMON /C/ X",
	}, "-Iinc"))
}
