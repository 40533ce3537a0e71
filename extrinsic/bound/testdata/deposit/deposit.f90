! Each cell gives its number to the next, and is counted as odd or even.
subroutine deposit(lo, hi, rho, bins)
  integer, intent(in) :: lo, hi
  real(8), intent(inout) :: rho(lo-1:hi+1)
  integer, intent(inout) :: bins(0:1)
  integer :: i
  do i = lo, hi
    rho(i+1) = rho(i+1) + i
    bins(mod(i, 2)) = bins(mod(i, 2)) + 1
  end do
end subroutine
