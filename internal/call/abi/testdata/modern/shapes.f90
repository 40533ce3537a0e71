module shapes
  use iso_c_binding
  implicit none
  private
  public :: number, flip, width, options, explicit, bound, bound_text, lower_case, tight
  interface width
    module procedure width_of_reals, width_of_matrix, width_of_integers
  end interface
contains
  subroutine number(a, where)
    real(8), intent(inout), target :: a(:,:)
    integer(8), intent(out) :: where
    integer :: i, j
    forall (i = 1:size(a,1), j = 1:size(a,2)) a(i,j) = a(i,j) + 10*i + j
    where = size(a)
    if (size(a) > 0) where = transfer(c_loc(a(1,1)), where)
  end subroutine

  subroutine bound(a, where) bind(c, name='Bound')
    real(c_double), intent(inout), target :: a(:,:)
    integer(c_int64_t), intent(out) :: where
    call number(a, where)
  end subroutine

  integer(c_int) function bound_text(s, c, z) bind(c)
    character(*), intent(in) :: s
    character, intent(in) :: c
    complex(c_float_complex), intent(in), optional :: z(:)
    bound_text = 10*len(s) + index(s, c)
    if (present(z)) bound_text = bound_text + 100*nint(aimag(z(size(z))))
  end function

  logical function flip(l, bytes)
    logical, intent(inout) :: l(:,:)
    logical(c_bool), intent(in) :: bytes(:)
    flip = l(1,2)
    l(:,1) = l(:,1) .neqv. bytes
  end function

  integer function width_of_reals(a)
    real(4), intent(in) :: a(:)
    width_of_reals = 100 + size(a)
  end function
  integer function width_of_matrix(a)
    real(4), intent(in) :: a(2,2)
    width_of_matrix = 200 + nint(a(1,2))
  end function
  integer function width_of_integers(a)
    integer, intent(in) :: a(:)
    width_of_integers = 300 + size(a)
  end function

  integer function options(s, n, a, b, t)
    character(*), intent(in), optional :: s
    integer, value :: n
    real(8), intent(in), optional :: a(:), b(2)
    logical, intent(out), optional :: t
    options = n
    if (present(s)) options = options + 10*(1 + len(s))
    if (present(a)) options = options + 100*(1 + size(a))
    if (present(b)) options = options + 1000*nint(b(2))
    if (present(t)) t = .true.
  end function

  subroutine explicit(n, a, where)
    integer, intent(in) :: n
    real(8), intent(in), target :: a(n,2)
    integer(8), intent(out) :: where
    where = transfer(c_loc(a), where)
  end subroutine

  integer(8) function tight(a, b)
    real(8), intent(inout), contiguous, target :: a(:,:)
    real(8), intent(inout), contiguous, target, optional :: b(:)
    tight = transfer(c_loc(a), tight)
    if (present(b)) tight = transfer(c_loc(b), tight)
  end function

  complex(8) function lower_case(z)
    complex(8), intent(in) :: z
    lower_case = conjg(z)
  end function
end module

subroutine outside(a, where)
  use shapes
  real(8), intent(inout), target :: a(:,:)
  integer(8), intent(out) :: where
  call number(a, where)
end subroutine
