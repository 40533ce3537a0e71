! Jacobi's preconditioner.
subroutine sweep(n, starts, columns, values, r, z)
  integer, intent(in) :: n, starts(n + 1), columns(*)
  real(8), intent(in) :: values(*), r(n)
  real(8), intent(out) :: z(n)
  do i = 1, n
    do k = starts(i), starts(i + 1) - 1
      if (columns(k) == i) z(i) = r(i) / values(k)
    end do
  end do
end subroutine
