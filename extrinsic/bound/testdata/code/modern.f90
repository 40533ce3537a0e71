module modern
  use iso_c_binding
  implicit none
contains
  subroutine label(a, where)
    real(8), intent(inout) :: a(:, :)
    integer(8), intent(out) :: where
    integer :: i, j
    forall (i = 1:size(a, 1), j = 1:size(a, 2)) a(i, j) = 10 * i + j
    where = loc(a(1, 1))
  end subroutine

  subroutine shift(x, by, mask, count)
    real(8), intent(inout) :: x(:)
    real(8), intent(in), optional :: by
    logical, intent(in), optional :: mask(:)
    integer, intent(out), optional :: count
    real(8) :: step
    step = 1
    if (present(by)) step = by
    if (present(mask)) then
      where (mask) x = x + step
    else
      x = x + step
    end if
    if (present(count)) count = size(x)
  end subroutine

  ! A matrix-vector product on any grid: y holds this rank's share of each row's sum.
  subroutine weigh(a, x, y, m, n)
    integer, intent(in) :: m, n
    real(8), intent(in) :: a(m, n), x(n)
    real(8), intent(out) :: y
    y = sum(matmul(a, x))
  end subroutine

  integer function measure(word, kept)
    character(*), intent(in), optional :: word
    integer, intent(inout), optional :: kept(2)
    measure = -1
    if (present(word)) measure = len(word)
    if (present(kept)) kept = measure
  end function
end module
