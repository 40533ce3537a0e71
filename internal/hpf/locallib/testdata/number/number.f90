! Gives each element its place in the whole array's element order.
subroutine number(a, handle)
  use trine_local
  implicit none
  integer, intent(in) :: handle
  integer, intent(out) :: a(trine_size(handle, 1), trine_size(handle, 2))
  integer :: i, j, g(2)

  do j = 1, size(a, 2)
    do i = 1, size(a, 1)
      call trine_local_to_global(handle, [i, j], g)
      a(i, j) = g(1) + trine_global_size(handle, 1) * (g(2) - 1)
    end do
  end do
end subroutine
