module stencil
  use mpi
  implicit none
contains

  ! One explicit step of the heat equation, from u to v. Both are this rank's block
  ! with a rim of one cell. Peak is the highest new temperature on any rank.
  subroutine diffuse(u, v, rate, peak, comm)
    double precision, intent(in) :: u(0:, 0:), rate
    double precision, intent(out) :: v(0:, 0:), peak
    integer, intent(in) :: comm
    double precision :: mine
    integer :: i, j, ierr

    mine = -huge(mine)
    do j = 1, ubound(u, 2) - 1
      do i = 1, ubound(u, 1) - 1
        v(i, j) = u(i, j) + rate * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4 * u(i, j))
        mine = max(mine, v(i, j))
      end do
    end do
    call mpi_allreduce(mine, peak, 1, mpi_double_precision, mpi_max, comm, ierr)
  end subroutine

end module
