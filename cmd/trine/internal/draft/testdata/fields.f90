module fields
  use kinds, only: wp, objective
  use iso_c_binding
  implicit none
  private
  public :: smooth, halo, tiles, minimise, norm, move, grow, reset, later
  type point
    real :: x
  end type
  interface norm
    module procedure norm8
  end interface
  interface
    module subroutine later(k)
      integer, intent(out) :: k
    end subroutine
  end interface
contains
  subroutine smooth(u, weight, steps)
    real(wp), intent(inout), contiguous :: u(:, :)
    real(wp), intent(in), optional :: weight
    integer, value :: steps
    if (present(weight)) u = u*weight**steps
  end subroutine

  subroutine halo(u, nloc, comm, ierr)
    use mpi
    integer :: nloc, comm, ierr
    real(wp) :: u(0:nloc + 1)
    call mpi_allreduce(MPI_IN_PLACE, u, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm, ierr)
  end subroutine

  subroutine tiles(u, v, w, ilo, ihi, jlo, jhi, comm, work)
    integer, intent(in) :: ilo, ihi, jlo, jhi, comm
    real(wp) :: u(ilo - 2:ihi + 1, jlo:jhi), v(ilo:ihi, jlo:jhi), w(3, jlo:jhi), work(ilo:ihi)
    integer :: i
    where (v > 0) v = u(ilo:ihi, :)
    do concurrent(i=jlo:jhi)
      w(1, i) = 0
    end do
    call inner
  contains
    subroutine inner
      work = 0
      print *, work
    end subroutine
  end subroutine

  subroutine minimise(f, report, x)
    procedure(objective) :: f
    interface
      subroutine report(k, best)
        import :: wp
        integer, intent(in) :: k
        real(wp), intent(in) :: best(2)
      end subroutine
    end interface
    optional :: report
    real(wp), intent(inout) :: x(:)
    x = f(size(x), x)
  end subroutine

  function norm8(x) result(r)
    real(wp), intent(in) :: x(:)
    real(wp) :: r
    r = sum(abs(x))
  end function

  subroutine fill(u, c, flag) bind(c, name='Fill')
    real(c_double), intent(out) :: u(:)
    character(kind=c_char), intent(in) :: c
    logical(c_bool), value :: flag
    u = merge(ichar(c), 0, flag)
  end subroutine

  subroutine reset
  end subroutine

  subroutine hidden
  end subroutine

  subroutine move(p)
    type(point) :: p
    p%x = 0
  end subroutine

  subroutine grow(a)
    real, allocatable :: a(:)
    a = [a, 1.0]
  end subroutine
end module

submodule(fields) parts
contains
  module procedure later
    k = 1
  end procedure
end submodule
