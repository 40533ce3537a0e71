! Mixes unstable neighbours of one column until it is stable, and counts the passes.
subroutine adjust(nz, t, depth, passes, info)
  integer, intent(in) :: nz, depth
  real(8), intent(inout) :: t(nz)
  integer, intent(out) :: passes, info
  logical :: mixed
  info = merge(depth, 0, depth > nz); passes = 0
  if (info /= 0) return
  do
    mixed = .false.
    do k = 1, depth - 1
      if (t(k+1) > t(k) + 0.5d0) then
        t(k:k+1) = (t(k) + t(k+1))/2; mixed = .true.
      end if
    end do
    if (.not. mixed) exit
    passes = passes + 1
  end do
end subroutine

integer function head(n, x)
  integer, intent(in) :: n, x(n)
  head = sum(x)
end function

module columns
  implicit none
  type gas_t
    real(8) :: gamma = 1.4d0
  end type
contains
  ! Marks each element of a slab with its place, in the way of a routine for blocks of columns.
  subroutine slab(j, ncol, u, weight, wet, extra)
    integer, intent(in) :: j, ncol
    integer(8), intent(inout) :: u(:,:,:)
    integer(8), intent(in) :: weight(ncol)
    logical, intent(out) :: wet
    integer(8), intent(in), optional :: extra
    integer :: k, l
    do l = 1, size(u, 3)
      do k = 1, size(u, 2)
        u(ncol, k, l) = u(ncol, k, l) + 1000*(k + 10*l) + weight(1) + j
      end do
    end do
    if (present(extra)) u = u + extra
    wet = mod(j, 2) == 0
  end subroutine

  ! Keeps its state in its arguments, as ODE solvers do.
  subroutine march(f, y, t, table, work, state, text, gas, message)
    interface
      real(8) function f(x)
        real(8), intent(in) :: x
      end function
    end interface
    real(8), intent(inout) :: y, t, table(2), work(3)
    integer, intent(inout) :: state
    character(*), intent(inout) :: text
    type(gas_t), intent(inout) :: gas
    character(*), intent(out) :: message
    message = ''
    if (y < 0) write (message, '(a,i0)') 'negative: ', nint(y)
    if (y >= 0) y = f(y) + t + table(2) + work(3) + state + len_trim(text) + gas%gamma
    t = t + 1; table = table + 1; work = work + 1; text = ''; gas%gamma = 0
    state = merge(-3, 2, y < 0)
  end subroutine

  subroutine survey(x, total, least, all_small, bins)
    real(8), intent(in) :: x(:)
    integer, intent(out) :: total
    real(8), intent(out) :: least
    logical, intent(out) :: all_small
    integer, intent(inout) :: bins(2)
    total = nint(sum(x)); least = minval(x); all_small = all(x < 100)
    bins(1) = bins(1) + 1; bins(2) = bins(2) + size(x)
  end subroutine

  function positives(x) result(r)
    real(8), intent(in) :: x(:)
    real(8), allocatable :: r(:)
    r = 2*pack(x, x > 0)
  end function

  elemental real(8) function blend(x, y, scale)
    real(8), intent(in) :: x, y
    real(8), intent(in), optional :: scale
    blend = x + 2*y
    if (present(scale)) blend = blend*scale
  end function

  elemental subroutine root(x, info)
    real(8), intent(inout) :: x
    integer, intent(out) :: info
    info = merge(1, 7, x >= 0)
    if (x >= 0) x = sqrt(x)
  end subroutine
end module
