! Converts n local indices of a matrix, as a kernel's loop would.
subroutine sweep(a, n, total)
  use trine_local
  implicit none
  integer, intent(in) :: a, n
  integer(8), intent(out) :: total
  integer :: i, extent(2), global(2)

  extent = trine_shape(a)
  total = 0
  do i = 0, n - 1
    call trine_local_to_global(a, [mod(i, extent(1)) + 1, extent(2)], global)
    total = total + global(1)
  end do
end subroutine
