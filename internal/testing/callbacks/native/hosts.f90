module hosts
  use iso_c_binding
  implicit none
  integer, parameter :: wp = kind(1d0)
  real(wp) :: rate = 0

  type point
    integer :: id = 1
    real :: x(2,3) = 0
  end type
  type path
    character(4) :: name = 'a'
    logical :: closed = .false.
    type(point) :: ends(2)
  end type
  type counter
    integer, allocatable :: seen(:)
  end type

  abstract interface
    subroutine slope(n, y, dy)
      import :: wp
      integer, intent(in) :: n
      real(wp), intent(in) :: y(n)
      real(wp), intent(out) :: dy(0:n-1)
    end subroutine
    subroutine with_data(n, x, data) bind(c)
      import
      integer(c_int), value :: n
      real(c_double), intent(inout) :: x(n)
      type(c_ptr), value :: data
    end subroutine
  end interface
contains
  ! One step of Euler's method. The Jacobian is called only if it is asked for.
  subroutine euler(f, jac, y, uses_jac)
    procedure(slope) :: f
    external :: jac
    real(wp), intent(inout) :: y(:)
    logical, intent(in) :: uses_jac
    real(wp) :: dy(size(y))
    if (uses_jac) call jac(size(y), y)
    call f(size(y), y, dy)
    y = y + dy
  end subroutine

  subroutine set_rate(r)
    real(wp), intent(in) :: r
    rate = r
  end subroutine

  subroutine halve(n, y, dy)
    integer, intent(in) :: n
    real(wp), intent(in) :: y(n)
    real(wp), intent(out) :: dy(n)
    dy = -y/2
  end subroutine

  subroutine decay(n, y, dy)
    integer, intent(in) :: n
    real(wp), intent(in) :: y(n)
    real(wp), intent(out) :: dy(n)
    dy = -rate*y
  end subroutine

  real(wp) function sections(f, g)
    interface
      subroutine f(a, v, mask, extra)
        import :: wp
        real(wp), intent(inout) :: a(:,:)
        integer, intent(in) :: v(:)
        logical, intent(inout) :: mask(:)
        real(wp), intent(out), optional :: extra(:)
      end subroutine
      function g(x) result(r)
        import :: wp
        real(wp), intent(in) :: x(:)
        real(wp) :: r(2*size(x))
      end function
    end interface
    real(wp) :: a(3,4), extra(2)
    logical :: mask(3)
    integer :: i
    a = reshape([(i, i = 1, 12)], [3, 4])
    mask = [.true., .false., .false.]
    call f(a(1:3:2, 2:4), [7, 8], mask)
    call f(a(:, 1:0), [integer ::], mask(3:1:-2), extra)
    sections = sum(a) + 1000*count(mask) + 10000*sum(extra) + 100000*sum(g(a(2, 1:2))*[1, 2, 3, 4])
  end function

  integer function options(f)
    interface
      subroutine f(n, x, b, s)
        integer, intent(inout), optional :: n
        real, intent(in), optional :: x
        logical, intent(out), optional :: b
        character(*), intent(inout), optional :: s
      end subroutine
    end interface
    character(6) :: s
    logical :: b
    options = 4
    s = 'ab'
    call f()
    call f(options, 2.5, b, s)
    if (.not. b .or. s /= 'abab') options = -1
  end function

  logical function names(f, g)
    interface
      character(5) function f(s, t)
        character(*), intent(in) :: s
        character(4), intent(out) :: t
      end function
      function g(i)
        integer, intent(in) :: i
        character(:), allocatable :: g
      end function
    end interface
    character(4) :: t
    character(:), allocatable :: s
    s = f('one  ', t) // '|' // g(3) // '|'
    names = s == 'one! |xxx|' .and. t == 'ok'
  end function

  integer function pointed(f)
    procedure(slope), pointer, intent(in) :: f
    real(wp) :: dy(1)
    pointed = -1
    if (.not. associated(f)) return
    call f(1, [8d0], dy)
    pointed = nint(dy(1))
  end function

  logical function paths(f)
    interface
      type(point) function f(p, c)
        import
        type(path), intent(inout) :: p
        class(counter), intent(inout) :: c
      end function
    end interface
    type(path) :: p
    type(point) :: q
    type(counter) :: c
    p%ends(2)%x(1,2) = 5
    q = f(p, c)
    paths = p%name == 'ab' .and. p%closed .and. p%ends(1)%x(2,1) == 7 .and. q%id == 2 .and. q%x(1,2) == 5 .and. sum(q%x) == 5
  end function

  subroutine visit(f, n, x) bind(c)
    procedure(with_data) :: f
    integer(c_int), value :: n
    real(c_double), intent(inout) :: x(n)
    call f(n, x, c_null_ptr)
  end subroutine
end module

! Only the routine knows the extent of its callback's array.
subroutine apply(f, n, y, times)
  external f
  integer n, times
  real(8) y(n)
  do i = 1, times
    call f(y, 'step')
  end do
end

subroutine double_first(y, what)
  real(8) y(*)
  character(*) what
  if (what == 'step') y(1) = 2*y(1)
end

subroutine meet(y, what)
  use mpi
  real(8) y(*)
  character(*) what
  call MPI_Barrier(MPI_COMM_WORLD, ierr)
end
