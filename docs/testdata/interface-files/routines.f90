subroutine smooth(u, m, n, change, info)
  integer, intent(in) :: m, n
  real(8), intent(inout) :: u(m, 0:n + 1)
  real(8), intent(out) :: change
  integer, intent(out) :: info
  change = maxval(u(:, n + 1))
  info = 0
end subroutine

subroutine minimise(cost, n, x)
  real(8), external :: cost
  integer, intent(in) :: n
  real(8), intent(inout) :: x(n)
  if (cost(n, -x) < cost(n, x)) x = -x
end subroutine
