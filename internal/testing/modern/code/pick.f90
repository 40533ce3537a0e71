module pick
  implicit none
  real(8), target :: table(6) = [1, 2, 3, 4, 5, 6]
contains
  subroutine above(x, limit, kept, isabove)
    real(8), intent(in) :: x(:), limit
    real(8), allocatable, intent(out) :: kept(:)
    logical, allocatable, intent(out) :: isabove(:)
    if (any(x > limit)) kept = pack(x, x > limit)
    isabove = x > limit
  end subroutine
  function squares(x) result(y)
    real(8), intent(in) :: x(:,:)
    real(8) :: y(size(x, 1), size(x, 2))
    y = x*x
  end function
  subroutine append(list, item, more)
    integer, allocatable, intent(inout) :: list(:)
    integer, intent(in) :: item
    integer, allocatable, intent(in), optional :: more(:)
    if (.not. allocated(list)) allocate (list(0))
    list = [list, item]
    if (present(more)) list = [list, more]
  end subroutine
  function odd_entries() result(p)
    real(8), pointer :: p(:)
    p => table(::2)
  end function
  function ramp(n) result(y)
    integer, intent(in) :: n
    real(8) :: y(n, n)
    y = n
  end function
end module

function doubled(n, x) result(y)
  integer, intent(in) :: n
  real(8), intent(in) :: x(n)
  real(8) :: y(2*n)
  y = [x, x]
end function
