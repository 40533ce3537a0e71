module tables
  real(8) :: factor
contains
  subroutine init(f)
    real(8), intent(in) :: f
    factor = f*tiny_step()
  end subroutine
  subroutine apply(x)
    real(8), intent(inout) :: x(:)
    x = factor*x + tiny_step()
  end subroutine
  ! Sets itself up on whichever rank calls it.
  real(8) function tiny_step()
    logical, save :: first = .true.
    real(8), save :: step
    if (first) step = epsilon(step)
    first = .false.
    tiny_step = step
  end function
end module

subroutine negate(n, c)
  real c(*)
  do i = 1, n
    c(i) = -c(i)
  end do
end subroutine

subroutine conjugate(n, c)
  real c(*)
  do i = 1, n
    c(2*i) = -c(2*i)
  end do
end subroutine

subroutine differences(n, c)
  real c(*)
  do i = 1, n
    c(i) = c(i + 1) - c(i)
  end do
end subroutine

subroutine advance(first, t, rwork, info)
  logical first
  real rwork(2)
  info = 0
  if (t < 0) return
  if (first) rwork = 0
  rwork(1) = rwork(1) + t
  info = 1
  if (rwork(1) > 1) info = 2
end subroutine

module slabs
  private
  public :: divide, ramp, double, turn
  type slab
    integer :: me, first, levels
  end type
  type(slab) :: mine
  integer :: last
contains
  subroutine divide(comm)
    integer :: comm, ierr
    call mpi_comm_rank(comm, mine%me, ierr)
    call limits(mine%me, mine%first, last)
    mine%levels = 4
  end subroutine
  subroutine limits(k, lo, hi)
    integer :: k, lo, hi
    lo = 10*k + 1; hi = lo + 9
  end subroutine
  subroutine ramp(x)
    real, intent(out) :: x(:)
    do i = mine%first, last
      x(i - mine%first + 1) = i
    end do
  end subroutine
  subroutine turn(rows, columns, nranks, comm)
    real, intent(in) :: rows(:, :)
    real, intent(out) :: columns(:, :)
    integer, intent(in) :: nranks, comm
    if (nranks == 1) then
      columns = rows
    else
      call mpi_alltoall(rows, size(rows)/nranks, 0, columns, size(rows)/nranks, 0, comm, ierr)
    end if
  end subroutine
  ! It is serial, though it knows the rank.
  subroutine double(x)
    real, intent(inout) :: x(:)
    x(:mine%levels) = 2*x(:mine%levels)
    if (mine%me == 0) x(1) = 0
  end subroutine
end module
