package abi

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
)

func TestBoundsFromComponentsAndModules(t *testing.T) {
	b := Build{Sources: files{"a.f90": `module grids
integer, parameter :: ghosts = 2
integer :: sizes(0:2) = [1, 5, 9]
type box; logical(1) :: pad; integer(8) :: n = 3; integer :: extent(0:1) = [7, 4]; end type
type band; real, allocatable :: w(:); integer :: half = 2; type(box) :: boxes(2); end type
type, extends(band) :: wide; integer :: more = 6; end type
contains
subroutine by_record(g, a); type(box), intent(in) :: g; real(8) a(g%n+ghosts, g%extent(1)); end
subroutine by_object(g, a); type(band), intent(in) :: g; real(8) a(-g%half:g%half, g%boxes(2)%extent(1)); end
subroutine by_class(g, a); class(wide), intent(in) :: g; real(8) a(sizes(1), g%more-g%half); end
end module`}.fs()}
	text := "INTERFACE\n"
	for _, r := range [][2]string{{"by_record", "TYPE(box)"}, {"by_object", "TYPE(band)"}, {"by_class", "CLASS(wide)"}} {
		text += "EXTRINSIC(FORTRAN_SERIAL) SUBROUTINE " + r[0] + "(g, a)\nUSE grids\n!TRINE$ MODULE grids\n" + r[1] + ", INTENT(IN) :: g\nREAL(8), INTENT(INOUT) :: a(*,*)\nEND\n"
	}
	file, err := hpf.Parse("test.hpf", []byte(text+"END INTERFACE\n"), b.Catalog())
	require.NoError(t, err)
	l := New(file, b)
	for _, decl := range file.Routines {
		r, g, block := l.Routine(decl), decl.Args[0], &Block{Exists: true}
		require.NoError(t, r.Load())
		if g.Type == hpf.Record {
			layout, err := l.Layout(g.Derived)
			require.NoError(t, err)
			block.Bytes = layout.Default()
		} else {
			block.Resize(1, InstanceSize)
			*block.Instance(0), err = l.Create(g.Derived)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, l.Destroy(g.Derived, *block.Instance(0))) })
		}
		accepts := func(shape ...int) error {
			return r.Accepts([]Value{{Block: block}, dense(make([]float64, 30), shape...)})
		}
		assert.NoError(t, accepts(5, 4), decl.Name)
		assert.ErrorContains(t, accepts(4, 5), "axis 1 has extent 5", decl.Name)
		assert.ErrorContains(t, accepts(5, 3), "at least 20 elements", decl.Name)
		if g.Type == hpf.Record {
			*(*int64)(unsafe.Pointer(&block.Bytes[1])) = 4
			assert.ErrorContains(t, accepts(5, 4), "axis 1 has extent 6, or correct g%n (4) or g%extent(1) (4)")
		}
	}
}
