! Apart from its caller, so that the compiler cannot see a scalar passed for an array.
subroutine poke(list, i)
  implicit none
  integer :: list(*), i
  list(i) = 0
end subroutine
