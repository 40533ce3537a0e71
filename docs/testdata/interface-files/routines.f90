subroutine smooth(u, m, n, change, info)
  integer, intent(in) :: m, n
  real(8), intent(inout) :: u(m, 0:n + 1)
  real(8), intent(out) :: change
  integer, intent(out) :: info
  change = maxval(u(:, n + 1))
  info = 0
end subroutine
