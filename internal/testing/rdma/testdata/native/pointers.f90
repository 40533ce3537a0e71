module pointers
  use iso_c_binding
  implicit none
  interface
    subroutine pass(n, x) bind(c)
      import
      integer(c_int), value :: n
      real(c_double) :: x(*)
    end subroutine
  end interface
contains
  subroutine send(x, rank)
    real(c_double), pointer, contiguous, intent(in) :: x(:)
    integer, intent(in) :: rank
    if (rank == 0) call pass(size(x), x)
  end subroutine
end module
