module tables
  real(8) :: factor
contains
  subroutine init(f)
    real(8), intent(in) :: f
    factor = f*tiny_step()
  end subroutine
  subroutine apply(x)
    real(8), intent(inout) :: x(:)
    x = factor*x + tiny_step()
  end subroutine
  ! Sets itself up on whichever rank calls it.
  real(8) function tiny_step()
    logical, save :: first = .true.
    real(8), save :: step
    if (first) step = epsilon(step)
    first = .false.
    tiny_step = step
  end function
end module

subroutine negate(n, c)
  real c(*)
  do i = 1, n
    c(i) = -c(i)
  end do
end subroutine

subroutine conjugate(n, c)
  real c(*)
  do i = 1, n
    c(2*i) = -c(2*i)
  end do
end subroutine

subroutine differences(n, c)
  real c(*)
  do i = 1, n
    c(i) = c(i + 1) - c(i)
  end do
end subroutine

subroutine advance(first, t, rwork, info)
  logical first
  real rwork(2)
  info = 0
  if (t < 0) return
  if (first) rwork = 0
  rwork(1) = rwork(1) + t
  info = 1
  if (rwork(1) > 1) info = 2
end subroutine
