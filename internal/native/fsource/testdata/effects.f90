module files
  interface get
    integer function get_reals(key, values)
      integer, intent(in) :: key
      real, intent(out) :: values(:)
    end function
  end interface
end module

module things
  use iso_c_binding
  use files
  implicit none
  type, abstract :: thing
    integer :: n = 0
    real, pointer :: view(:) => null()
  contains
    procedure(acting), deferred :: act
    procedure :: count => own_count
    procedure :: watch
  end type
  abstract interface
    subroutine acting(t, x)
      import
      class(thing) :: t
      real :: x
    end subroutine
  end interface
  type, extends(thing) :: quiet
  contains
    procedure :: act => do_nothing
  end type
  type, extends(thing) :: loud
    character(8) :: text
  contains
    procedure :: act => set_x
    procedure :: count => ask_ranks
    final :: leave
  end type
  type holder
    class(thing), allocatable :: inside
  end type
  type settings
    real :: gain, offset, elapsed
  end type
  type(settings) :: config
  real, allocatable, target :: u(:), v(:), work(:)
  real, pointer :: current(:)
  type(c_ptr) :: address
  class(thing), allocatable :: shared
  logical :: verbose, warned
  integer :: calls, seed
  real :: last, energy, table(4)
contains
  subroutine do_nothing(t, x)
    class(quiet) :: t
    real :: x
  end subroutine
  subroutine set_x(t, x)
    class(loud) :: t
    real :: x
    x = 1
  end subroutine
  integer function own_count(t)
    class(thing) :: t
    own_count = t%n
  end function
  integer function ask_ranks(t)
    class(loud) :: t
    call mpi_bcast(ask_ranks, 1, 0, 0, t%n, calls)
  end function
  subroutine leave(t)
    type(loud) :: t
    integer :: e
    call mpi_barrier(t%n, e)
  end subroutine
  subroutine watch(t, x)
    class(thing) :: t
    real, target :: x(:)
    t%view => x
  end subroutine

  subroutine act_on_any(t, x)
    class(thing) :: t
    real :: x
    call t%act(x)
  end subroutine
  subroutine act_on_quiet(t, x)
    class(quiet) :: t
    real :: x
    call t%act(x)
    print *, t%count()
  end subroutine
  integer function count_any(t)
    class(thing) :: t
    count_any = t%count()
  end function
  subroutine has_local()
    type(holder) :: h
  end subroutine
  subroutine copy_typed(from, to)
    class(thing) :: from, to
    select type (to)
    type is (loud)
      select type (from)
      type is (loud)
        to%n = from%n
      end select
    end select
  end subroutine
  subroutine label(t, n)
    type(loud) :: t
    integer :: n
    write (t%text, '(i8)') n
  end subroutine
  subroutine set_shared()
    named: select type (s => shared)
    class is (loud)
      s%n = 1
    end select named
  end subroutine

  subroutine keep(in_module, in_object, as_address, briefly, t)
    real, target :: in_module(:), in_object(:), as_address, briefly(:)
    class(thing) :: t
    type(quiet) :: local
    real, pointer :: p(:)
    p => in_module
    current => p
    call t%watch(in_object)
    address = c_loc(as_address)
    call local%watch(briefly)
  end subroutine

  subroutine load_table()
    if (get(seed, table) /= 0) stop
  end subroutine
  real function read_table()
    read_table = table(seed)
  end function
  subroutine grow()
    allocate (v(3))
    call move_alloc(v, u)
  end subroutine
  subroutine aim()
    current => u
  end subroutine
  subroutine fill_current()
    current(1) = 1
  end subroutine
  subroutine fill_either(x)
    real :: x
    real, pointer :: p(:)
    if (x > 0) then
      p => u
    else
      p => v
    end if
    p(1) = x
  end subroutine
  real function read_u()
    read_u = u(1)
  end function
  subroutine set_gain()
    config%gain = 2
  end subroutine
  subroutine set_config()
    config = settings(1, 2, 0)
  end subroutine
  real function read_gain()
    read_gain = config%gain
  end function
  real function read_offset()
    read_offset = config%offset
  end function

  subroutine start_timer()
    call cpu_time(config%elapsed)
  end subroutine
  real function read_timer()
    read_timer = config%elapsed
  end function
  subroutine be_verbose()
    verbose = .true.
    warned = .false.
  end subroutine
  subroutine chatter(x)
    real :: x
    if (verbose) print *, 'x is', x
    if (x < 0 .and. .not. warned) then
      print *, 'negative'
      warned = .true.
    end if
    calls = calls + 1
    energy = energy + x
  end subroutine
  subroutine tally()
    calls = calls + 1
  end subroutine
  subroutine reset()
    energy = 0
  end subroutine
  subroutine obey(x)
    real :: x
    if (verbose) x = 0
  end subroutine

  subroutine lag(n, x)
    integer :: n
    real :: x(n)
    if (n > 0) x(1) = x(1) + last
    last = x(n)
  end subroutine
  subroutine hold(x)
    real :: x
    if (x > 0) last = x
    x = last
  end subroutine
  real function draw()
    logical, save :: first = .true.
    if (first) seed = 1
    first = .false.
    seed = mod(5 * seed, 13)
    draw = seed
  end function
  subroutine shake(x)
    real :: x
    x = x + draw()
  end subroutine
  subroutine alternate(x)
    real :: x
    integer, save :: side = 0
    if (side == 0) then
      side = 1
      x = -x
    else
      side = 0
    end if
  end subroutine
  subroutine look_up(x)
    real :: x
    logical, save :: ready = .false.
    if (.not. ready) then
      table = [1, 2, 3, 4]
      ready = .true.
    end if
    if (.not. allocated(work)) allocate (work(4))
    work = x * table
    x = sum(work)
  end subroutine
  subroutine integrate(state, x)
    integer :: state
    real :: x
    if (state == 1) last = 0
    last = last + x
    x = last
  end subroutine
end module

program driver
  integer, parameter :: mpi_comm_world = 0
  integer :: e = 0
  call mpi_barrier(mpi_comm_world, e)
end program
