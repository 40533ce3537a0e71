module filters
  implicit none
  private
  public :: filter_t, gain_t, run_twice, make, replace, scale_all, live, attach, second, reset
  integer :: alive = 0
  type filter_t
    private
    real(8) :: alpha = 2
    real(8), allocatable :: history(:)
    class(filter_t), pointer :: next => null()
  contains
    procedure :: init => filter_init
    procedure :: apply => filter_apply
    final :: finish
  end type
  type, extends(filter_t) :: gain_t
  contains
    procedure :: apply => gain_apply
  end type
contains
  subroutine filter_init(self, alpha, n)
    class(filter_t), intent(inout) :: self
    real(8), intent(in) :: alpha
    integer, intent(in) :: n
    self%alpha = alpha
    allocate (self%history(n), source=alpha)
    alive = alive + 1
  end subroutine
  recursive subroutine filter_apply(self, x)
    class(filter_t), intent(in) :: self
    real(8), intent(inout) :: x(:)
    x = self%alpha*x
    if (associated(self%next)) call self%next%apply(x)
  end subroutine
  subroutine gain_apply(self, x)
    class(gain_t), intent(in) :: self
    real(8), intent(inout) :: x(:)
    x = x + self%alpha
  end subroutine
  subroutine finish(self)
    type(filter_t), intent(inout) :: self
    if (allocated(self%history)) alive = alive - 1
  end subroutine
  subroutine run_twice(f, x)
    class(filter_t), intent(in) :: f
    real(8), intent(inout) :: x(:)
    call f%apply(x); call f%apply(x)
  end subroutine
  subroutine make(kind, f)
    character(*), intent(in) :: kind
    class(filter_t), allocatable, intent(out) :: f
    if (kind /= 'gain') return
    allocate (gain_t :: f)
    call f%init(5d0, 1)
  end subroutine
  subroutine replace(f, again)
    class(filter_t), allocatable, intent(inout) :: f
    logical, intent(in) :: again
    deallocate (f)
    if (again) call make('gain', f)
  end subroutine
  subroutine scale_all(fs)
    type(filter_t), intent(inout) :: fs(:)
    fs%alpha = 10*fs%alpha
  end subroutine
  subroutine reset(f)
    class(filter_t), intent(inout) :: f
    f%alpha = 1
  end subroutine
  subroutine attach(f, next)
    class(filter_t), intent(inout) :: f
    class(filter_t), intent(in), target :: next
    f%next => next
  end subroutine
  function second(f) result(p)
    class(filter_t), intent(in) :: f
    class(filter_t), pointer :: p
    p => f%next
  end function
  integer function live()
    live = alive
  end function
end module

module handles
  use iso_c_binding
  implicit none
contains
  type(c_ptr) function open_counter(start) bind(c)
    integer(c_int), value :: start
    integer, pointer :: n
    allocate (n, source=start)
    open_counter = c_loc(n)
  end function
  integer function close_counter(counter)
    type(c_ptr), intent(in) :: counter
    integer, pointer :: n
    call c_f_pointer(counter, n)
    close_counter = n
    deallocate (n)
  end function
end module
