subroutine strings(a, n, b, seen)
  character(*) :: a, b
  integer :: n, seen(4)
  seen = [len(a), n, len(b), index(b, 'per')]
  a = 'overwritten'
  b = 'overwritten'
end subroutine

subroutine negate(n, flags, trues)
  integer :: n, trues
  logical :: flags(n)
  trues = count(flags)
  flags = .not. flags
end subroutine

subroutine negate_bytes(n, flags, trues)
  use iso_c_binding
  integer :: n, trues
  logical(c_bool) :: flags(n)
  trues = count(flags)
  flags = .not. flags
end subroutine

subroutine mark(first, label, second)
  logical :: first(2), second(2)
  character(*) :: label
  first(1) = label == 'a label' .and. second(2)
end subroutine

real function half(x)
  real :: x
  half = x / 2
end function

function scaled(x, n, label) result(y)
  double precision, value :: x
  integer, value :: n
  character(*) :: label
  double precision :: y
  y = x * n + len(label)
end function

function successor(n) bind(c, name='Successor')
  use iso_c_binding
  integer(c_int64_t), value :: n
  integer(c_int64_t) :: successor
  successor = n + 1
end function

subroutine say(text)
  character(*) :: text
  print '(a)', text
end subroutine

subroutine say_part(text)
  character(*) :: text
  write (*, '(a)', advance='no') text
end subroutine

module hidden
contains
  subroutine smooth()
  end subroutine
end module
