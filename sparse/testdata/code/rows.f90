! Multiplies this rank's rows by the whole of x.
subroutine multiply(n, starts, columns, values, x, y)
  implicit none
  integer, intent(in) :: n, starts(n + 1), columns(*)
  real(8), intent(in) :: values(*), x(*)
  real(8), intent(out) :: y(n)
  integer :: i
  do i = 1, n
    associate (lo => starts(i), hi => starts(i + 1) - 1)
      y(i) = dot_product(values(lo:hi), x(columns(lo:hi)))
    end associate
  end do
end subroutine

! Makes a Gauss-Seidel sweep each way over this rank's diagonal block, from zero.
subroutine sweep(n, starts, columns, values, r, z)
  implicit none
  integer, intent(in) :: n, starts(n + 1), columns(*)
  real(8), intent(in) :: values(*), r(n)
  real(8), intent(out) :: z(n)
  integer :: step, i
  z = 0
  do step = 1, 2*n
    i = min(step, 2*n + 1 - step)
    associate (j => columns(starts(i):starts(i + 1) - 1), a => values(starts(i):starts(i + 1) - 1))
      z(i) = z(i) + (r(i) - dot_product(a, z(j)))/sum(a, mask=j == i)
    end associate
  end do
end subroutine
