module kinds
  implicit none
  integer, parameter :: wp = kind(1d0)
  abstract interface
    function objective(n, x) result(y)
      import
      integer, intent(in) :: n
      real(wp), intent(in) :: x(n)
      real(wp) :: y
    end function
  end interface
contains
  subroutine reset
  end subroutine
end module
