module kinds
  use iso_fortran_env, only: real64
  implicit none
  integer, parameter :: wp = real64, nlev = 4, sizes(2) = [1, 2]
  real(wp), parameter :: third = -1 / 3.0_wp
  real, parameter :: eighth = 0.125
  logical, parameter :: yes = .true.
  character(*), parameter :: words = "it's a \ (b)"
  type shape
    integer :: n = 3
    real, private :: hidden
  contains
    procedure, private :: grow_real
    procedure, pass(s) :: times => times_of
    procedure, nopass :: version
    generic :: grow => grow_real
    final :: finish
  end type
  interface shape
    module procedure new_shape
  end interface
  type, private :: secret
    integer :: k
  contains
    procedure :: tell
  end type
  type, extends(secret) :: open
    type(secret) :: inner
  end type
  private :: grow_real, finish, new_shape, tell
contains
  subroutine grow_real(s, by)
    class(shape), intent(inout) :: s
    real, intent(in) :: by
  end subroutine
  integer function times_of(k, s)
    integer, intent(in) :: k
    class(shape), intent(in) :: s
    times_of = k * s%n
  end function
  subroutine version()
  end subroutine
  subroutine finish(s)
    type(shape) :: s
  end subroutine
  type(shape) function new_shape()
  end function
  subroutine tell(s)
    class(secret) :: s
  end subroutine
end module

module rival
  type shape
    sequence
    real :: x
  end type
end module

module model
  use iso_c_binding, only: c_ptr
  use kinds, only: dp => wp, figure => shape, nlev
  use rival
  private
  public :: box, solver, field, names, dp, figure, step, advance, outside, scaled, first, both
  type, extends(figure) :: box
    real(dp) :: x(0:2, nlev)
    class(figure), allocatable :: parts(:)
    character(:), allocatable :: label
    type(c_ptr) :: handle
  end type
  type, abstract :: solver
  contains
    procedure(solving), deferred :: solve
  end type
  abstract interface
    subroutine solving(s, tolerance)
      import
      class(solver) :: s
      real(dp), optional :: tolerance
    end subroutine
  end interface
  interface
    subroutine outside(n, x)
      integer, intent(in) :: n
      real, intent(out) :: x(n)
    end subroutine
  end interface
  interface advance
    module procedure step
  end interface
  real(dp), allocatable, protected, target :: field(:, :)
  character(8) :: names(2)
  common /grid/ first, second(3)
contains
  subroutine step(n, a, f, t, p, anything)
    integer, intent(in) :: n
    real(dp), optional, target :: a(-1:2 * n + 1, max(n, 1), *)
    class(figure), pointer :: f(:)
    character(:), allocatable :: t
    procedure(outside) :: p
    class(*) :: anything
  end subroutine
  function scaled(x) result(y)
    real, contiguous :: x(:)
    real :: y(size(x))
    y = x
  end function
  subroutine both(a, b)
    type(shape) :: a
    type(figure) :: b
  end subroutine
end module

subroutine old()
  real(8) wide
  character(3) tag
  common /mixed/ tag, wide // blank(2:3), last
  common /grid/ other, second(2), third
  common /named/ k
  bind(c, name="Named") :: /named/
end
