module fields
  use iso_c_binding
  implicit none
  type point
    real :: x
  end type
  interface norm
    module procedure norm, norm8
  end interface
  interface total
    module procedure norm8
  end interface
contains
  subroutine smooth(u, weight)
    real(8), intent(inout) :: u(:, :)
    real(8), intent(in), optional :: weight
    if (present(weight)) u = u*weight
  end subroutine

  real function norm(x)
    real, intent(in) :: x(:)
    norm = sum(abs(x))
  end function

  real(8) function norm8(x)
    real(8), intent(in) :: x(:)
    norm8 = sum(abs(x))
  end function

  elemental subroutine clip(k)
    integer, intent(inout) :: k
    k = max(k, 0)
  end subroutine

  subroutine fill(u, n, label, flag) bind(c, name='Fill')
    real(c_double), intent(out) :: u(:, :)
    integer(c_int), value :: n
    character(*), intent(in) :: label
    logical(c_bool), intent(in) :: flag
    u = merge(n, len(label), flag)
  end subroutine

  subroutine move(p)
    type(point) :: p
    p%x = 0
  end subroutine
end module

subroutine shaped(a, b)
  real :: a(:, :), b(3)
  a = b(1)
end subroutine

subroutine values(i, j, x, y, k1, k2, k3, k4, k5, k6)
  integer, value :: i, k5
  real, value :: x
  j = i + k1 + k2 + k3 + k4 + k5 + k6
  y = x
  print *, i, j
end subroutine

subroutine maybe(j)
  integer, optional :: j
  if (present(j)) j = 1
end subroutine

subroutine initial(c) bind(c)
  character :: c
  print *, c
end subroutine

subroutine untyped(buffer, anyrank)
  type(*) :: buffer(*)
  real :: anyrank(..)
  print *, rank(anyrank)
end subroutine

subroutine grow(a)
  real, allocatable :: a(:)
  a = [a, 1.0]
end subroutine

subroutine aim(p)
  real, pointer :: p
  p = 1
end subroutine
