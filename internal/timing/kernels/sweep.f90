! One Jacobi sweep over a rank's columns, which have a rim of shadows.
subroutine sweep(n, cols, old, new)
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  integer, intent(in) :: n, cols
  real(dp), intent(in) :: old(0:n + 1, 0:cols + 1)
  real(dp), intent(inout) :: new(0:n + 1, 0:cols + 1)
  integer :: i, j
  do j = 1, cols
    do i = 1, n
      new(i, j) = 0.25_dp*((old(i - 1, j) + old(i + 1, j)) + (old(i, j - 1) + old(i, j + 1)))
    end do
  end do
end subroutine
