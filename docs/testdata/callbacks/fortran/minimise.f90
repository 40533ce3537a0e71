subroutine minimise(cost, n, x)
  real(8), external :: cost
  integer, intent(in) :: n
  real(8), intent(inout) :: x(n)
  if (cost(n, -x) < cost(n, x)) x = -x
end subroutine
