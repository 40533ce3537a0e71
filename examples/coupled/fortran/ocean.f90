module ocean
  use mpi
  implicit none
contains

  ! One step of this rank's longitudes: heat diffuses, though not through the poles,
  ! and passes to or from the air. Sea and next have a neighbour's column on each side.
  ! Warmest is the highest new temperature on any rank.
  subroutine mix(sea, air, next, rate, coupling, warmest, comm)
    double precision, intent(in) :: sea(:, 0:), air(:, :), rate, coupling
    double precision, intent(out) :: next(:, 0:), warmest
    integer, intent(in) :: comm
    double precision :: around, mine
    integer :: i, j, m, ierr

    m = size(air, 1)
    mine = -huge(mine)
    do j = 1, size(air, 2)
      do i = 1, m
        around = sea(max(i - 1, 1), j) + sea(min(i + 1, m), j) + sea(i, j - 1) + sea(i, j + 1)
        next(i, j) = sea(i, j) + rate * (around - 4 * sea(i, j)) + coupling * (air(i, j) - sea(i, j))
        mine = max(mine, next(i, j))
      end do
    end do
    call mpi_allreduce(mine, warmest, 1, mpi_double_precision, mpi_max, comm, ierr)
  end subroutine

end module
