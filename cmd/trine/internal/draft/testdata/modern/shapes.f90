module shapes
  use iso_c_binding, only: c_ptr, c_f_pointer
  implicit none
  private
  public :: gas_t, shape_t, disc_t, pressure, resize, poke, area_of
  integer, public :: count = 0
  real(8), allocatable, public :: table(:, :)
  real(16), public :: wide
  type gas_t
    real(8) :: gamma = 1.4d0
  end type
  type(gas_t), public :: air
  type, abstract :: shape_t
  contains
    procedure(measure), deferred :: area
  end type
  abstract interface
    real(8) function measure(self)
      import
      class(shape_t), intent(in) :: self
    end function
  end interface
  type, extends(shape_t) :: disc_t
    real(8) :: radius = 1
  contains
    procedure :: area => disc_area
    procedure, private :: grow_by, grow_times
    generic :: grow => grow_by, grow_times
    procedure, nopass :: sides
  end type
  type secret_t
    integer :: n
  end type
  interface disc_t
    module procedure new_disc
  end interface
  interface resize
    module procedure resize_reals, resize_text
  end interface
contains
  elemental real(8) function pressure(g, rho)
    type(gas_t), intent(in) :: g
    real(8), intent(in) :: rho
    pressure = (g%gamma - 1)*rho
  end function
  type(disc_t) function new_disc(radius)
    real(8), intent(in) :: radius
    new_disc%radius = radius
  end function
  real(8) function disc_area(self)
    class(disc_t), intent(in) :: self
    disc_area = 3*self%radius**2
  end function
  subroutine grow_by(self, step)
    class(disc_t), intent(inout) :: self
    real(8), intent(in) :: step
    self%radius = self%radius + step
  end subroutine
  subroutine grow_times(self, factor)
    class(disc_t), intent(inout) :: self
    integer, intent(in) :: factor
    self%radius = self%radius*factor
  end subroutine
  integer function sides()
    sides = 1
  end function
  real(8) function area_of(s, secret, scale)
    class(shape_t), intent(in) :: s
    type(secret_t), intent(in), optional :: secret
    real(8), intent(in), optional :: scale
    area_of = s%area()
  end function
  subroutine resize_reals(x, n, stat, errmsg)
    real(8), allocatable, intent(out) :: x(:)
    integer, intent(in) :: n
    integer, intent(out), optional :: stat
    character(*), intent(out), optional :: errmsg
    count = count + 1
    allocate (x(n), source=2d0)
    if (present(stat)) stat = 0
  end subroutine
  subroutine resize_text(s, n)
    character(:), allocatable, intent(out) :: s
    integer, intent(in) :: n
    s = repeat('x', n)
  end subroutine
  subroutine poke(handle)
    type(c_ptr), value :: handle
    integer, pointer :: n
    call c_f_pointer(handle, n)
    n = 1
  end subroutine
end module
