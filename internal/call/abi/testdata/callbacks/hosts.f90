module hosts
contains
  real(8) function strict(f, g)
    interface
      pure real(8) function f(n, x)
        integer, intent(in) :: n
        real(8), intent(in) :: x(0:n,2)
      end function
      subroutine g(y)
        complex, intent(out) :: y
      end subroutine
    end interface
    optional :: g
    complex :: y
    strict = f(1, [1d0, 2d0, 3d0, 4d0])
    if (present(g)) then
      call g(y)
      strict = strict + aimag(y)
    end if
  end function

  integer function loose(choose)
    interface
      logical function choose(n, l, all)
        integer :: n
        logical :: l(*), all
      end function
    end interface
    logical :: l(3), all
    l = [.true., .false., .false.]
    all = .true.
    loose = merge(100, 0, choose(3, l, all))
    loose = loose + 10*count(l) + merge(1, 0, all)
  end function
end module

real(8) function mapped(f, a)
  real(8), external :: f
  real(8), intent(in) :: a(:)
  mapped = f(a(size(a)))
end function
