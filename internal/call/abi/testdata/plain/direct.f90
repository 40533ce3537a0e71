subroutine negate_bytes(n, l, trues)
  use iso_c_binding
  integer :: n, trues
  logical(c_bool) :: l(n)
  trues = count(l)
  l = .not. l
end subroutine

real function by_value(i, x, z, l)
  integer, value :: i
  real, value :: x
  complex(8), value :: z
  logical, value :: l
  by_value = merge(1, -1, l)*(i + x + real(aimag(z)))
end function

integer function given(s, n, a, t)
  character(*), optional :: s
  integer, optional :: n
  real(8), optional :: a(*)
  character(*) :: t
  given = 1000*len(t) + merge(100, 0, present(s)) + merge(10, 0, present(n)) + merge(1, 0, present(a))
end function
