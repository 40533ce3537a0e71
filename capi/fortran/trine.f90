! libtrine for Fortran. Dimensions and indices count from 1, and ranks from 0, as in MPI.
!
! Each subroutine does what the C function of its name does: see trine.h. Those that take a
! team are collective. Without STAT, a failure prints its text and stops the program.
module trine
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  public :: trine_error, trine_team_create, trine_team_free, trine_alloc, trine_free, trine_file_shape
  public :: trine_layout_create, trine_layout_from_descriptor, trine_layout_extents, trine_layout_count
  public :: trine_layout_indices, trine_layout_plan, trine_layout_free
  public :: trine_array_create, trine_array_free, trine_array_redistribute, trine_array_transpose
  public :: trine_array_cshift, trine_array_eoshift, trine_array_gather, trine_array_scatter
  public :: trine_array_fill_shadows, trine_array_read, trine_array_write

  integer, parameter, public :: TRINE_SUCCESS = 0, TRINE_ERROR_ARGUMENT = 1, TRINE_ERROR_HANDLE = 2, &
    TRINE_ERROR_MISMATCH = 3, TRINE_ERROR_FILE = 4, TRINE_ERROR_SYSTEM = 5, TRINE_ALL_RANKS = -1

  integer, parameter :: i8 = c_int64_t, max_axes = 7

  type, public :: trine_team
    private
    integer(c_int) :: handle = 0
  end type

  type, public :: trine_layout
    private
    integer(c_int) :: handle = 0
    integer :: axes = 0
    integer(i8) :: shape(max_axes) = -1 ! unknown outside a descriptor's grid
  end type

  type, public :: trine_array
    private
    integer(c_int) :: handle = 0
    type(trine_layout) :: layout
  end type

  type :: buffer
    type(c_ptr) :: address = c_null_ptr
    integer(i8) :: count = 0
    integer(c_int) :: element = 0
    character(80) :: mistake = ''
  end type

  interface trine_layout_create
    module procedure layout_create, layout_create_long
  end interface
  interface trine_layout_extents
    module procedure layout_extents, layout_extents_long
  end interface
  interface trine_layout_indices
    module procedure layout_indices, layout_indices_long
  end interface

  include 'bindings.inc'

contains

  ! The text of this thread's latest failure.
  function trine_error() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_error(), letters, [c_strlen(c_error())])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  subroutine finish(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= TRINE_SUCCESS) then
      write (error_unit, '(a)') trine_error()
      flush (error_unit)
      error stop 1, quiet = .true.
    end if
  end subroutine

  pure function c_text(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: c_text
    c_text = trim(text)//c_null_char
  end function

  ! Fails a collective call on all ranks, if this one has found a mistake.
  logical function refused(team, name, mistake, stat)
    type(trine_team), intent(in) :: team
    character(*), intent(in) :: name, mistake
    integer, intent(out), optional :: stat
    refused = mistake /= ''
    if (refused) call finish(c_refuse(team%handle, c_text(name), c_text(mistake)), stat)
  end function

  type(buffer) function buffer_of(x) result(b)
    type(*), dimension(..), target :: x
    if (any(shape(x, i8) < 0)) then
      b%mistake = 'the buffer is of assumed size; pass a section, such as a(:, :n)'
    else if (size(x, kind=i8) > 0) then
      if (.not. is_contiguous(x)) b%mistake = 'the buffer is not contiguous; pass the whole of it, with its padding'
      b%address = c_loc(x)
      b%count = size(x, kind=i8)
    end if
    b%element = c_type_of(x)
  end function

  ! As buffer_of, for what may be the whole of an array.
  type(buffer) function whole_of(x, array) result(b)
    type(*), dimension(..), target, optional :: x
    type(trine_array), intent(in) :: array
    if (.not. present(x)) return
    b = buffer_of(x)
    associate (global => array%layout%shape(:array%layout%axes))
      if (rank(x) == size(global) .and. b%count > 0 .and. all(global > 0) .and. b%count == product(global)) then
        if (any(shape(x, i8) /= global)) b%mistake = 'the buffer and the array have different shapes'
      end if
    end associate
  end function

  ! Gives long results as default integers.
  subroutine narrow(name, status, long, short, stat)
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: status
    integer(i8), intent(in) :: long(:)
    integer, intent(out) :: short(:)
    integer, intent(out), optional :: stat
    if (status == TRINE_SUCCESS) then
      if (any(long > huge(short))) then
        if (refused(trine_team(), name, 'a result needs an integer of kind int64', stat)) return
      end if
      short = int(long)
    end if
    call finish(status, stat)
  end subroutine

  ! COMM is a handle of mpif.h or of the module mpi, or the MPI_VAL of one of mpi_f08.
  subroutine trine_team_create(comm, team, stat)
    integer, intent(in) :: comm
    type(trine_team), intent(out) :: team
    integer, intent(out), optional :: stat
    call finish(c_team_create(comm, 1, team%handle), stat)
  end subroutine

  subroutine trine_team_free(team, stat)
    type(trine_team), intent(inout) :: team
    integer, intent(out), optional :: stat
    call finish(c_team_free(team%handle), stat)
  end subroutine

  subroutine layout_create_long(team, mapping, shape, layout, stat)
    type(trine_team), intent(in) :: team
    character(*), intent(in) :: mapping
    integer(i8), intent(in) :: shape(:)
    type(trine_layout), intent(out) :: layout
    integer, intent(out), optional :: stat
    call finish(c_layout_create(team%handle, c_text(mapping), size(shape), shape, layout%handle), stat)
    if (layout%handle == 0) return
    layout%axes = size(shape)
    layout%shape(:size(shape)) = shape
  end subroutine

  subroutine layout_create(team, mapping, shape, layout, stat)
    type(trine_team), intent(in) :: team
    character(*), intent(in) :: mapping
    integer, intent(in) :: shape(:)
    type(trine_layout), intent(out) :: layout
    integer, intent(out), optional :: stat
    call layout_create_long(team, mapping, int(shape, i8), layout, stat)
  end subroutine

  ! ROW and COLUMN are as BLACS_GRIDINFO gives them: from 0, and -1 outside the grid.
  subroutine trine_layout_from_descriptor(team, descriptor, row, column, layout, stat)
    type(trine_team), intent(in) :: team
    integer, intent(in) :: descriptor(9), row, column
    type(trine_layout), intent(out) :: layout
    integer, intent(out), optional :: stat
    call finish(c_layout_from_descriptor(team%handle, descriptor, row, column, layout%handle), stat)
    layout%axes = 2
    if (row >= 0 .and. column >= 0) layout%shape(:2) = descriptor(3:4)
  end subroutine

  subroutine layout_extents_long(layout, extents, stat)
    type(trine_layout), intent(in) :: layout
    integer(i8), intent(out) :: extents(:)
    integer, intent(out), optional :: stat
    call finish(c_layout_extents(layout%handle, size(extents), extents), stat)
  end subroutine

  subroutine layout_extents(layout, extents, stat)
    type(trine_layout), intent(in) :: layout
    integer, intent(out) :: extents(:)
    integer, intent(out), optional :: stat
    integer(i8) :: long(size(extents))
    integer(c_int) :: status
    status = c_layout_extents(layout%handle, size(long), long)
    call narrow('trine_layout_extents', status, long, extents, stat)
  end subroutine

  subroutine trine_layout_count(layout, count, stat)
    type(trine_layout), intent(in) :: layout
    integer(i8), intent(out) :: count
    integer, intent(out), optional :: stat
    call finish(c_layout_count(layout%handle, count), stat)
  end subroutine

  ! Fills INDICES with the global indices at the local ones from FIRST, or 1, on.
  subroutine layout_indices_long(layout, dim, indices, first, stat)
    type(trine_layout), intent(in) :: layout
    integer, intent(in) :: dim
    integer(i8), intent(out) :: indices(:)
    integer(i8), intent(in), optional :: first
    integer, intent(out), optional :: stat
    integer(i8) :: start
    start = 1
    if (present(first)) start = first
    call finish(c_layout_indices(layout%handle, dim, start, size(indices, kind=i8), indices), stat)
  end subroutine

  subroutine layout_indices(layout, dim, indices, first, stat)
    type(trine_layout), intent(in) :: layout
    integer, intent(in) :: dim
    integer, intent(out) :: indices(:)
    integer, intent(in), optional :: first
    integer, intent(out), optional :: stat
    integer(i8), allocatable :: long(:)
    integer(i8) :: start
    integer(c_int) :: status
    start = 1
    if (present(first)) start = first
    allocate (long(size(indices)))
    status = c_layout_indices(layout%handle, dim, start, size(long, kind=i8), long)
    call narrow('trine_layout_indices', status, long, indices, stat)
  end subroutine

  ! SENDS and RECEIVES have an element for each rank.
  subroutine trine_layout_plan(from, to, sends, receives, stat)
    type(trine_layout), intent(in) :: to, from
    integer(i8), intent(out) :: sends(:), receives(:)
    integer, intent(out), optional :: stat
    call finish(c_layout_plan(from%handle, to%handle, min(size(sends), size(receives)), sends, receives), stat)
  end subroutine

  subroutine trine_layout_free(layout, stat)
    type(trine_layout), intent(inout) :: layout
    integer, intent(out), optional :: stat
    call finish(c_layout_free(layout%handle), stat)
  end subroutine

  ! DATA must be a TARGET or a pointer, and may have any lower bounds. If it has the array's rank,
  ! it may be larger than the part and its shadows; otherwise it is a vector of all their cells.
  subroutine trine_array_create(team, layout, data, array, stat)
    type(trine_team), intent(in) :: team
    type(trine_layout), intent(in) :: layout
    type(*), dimension(..), intent(inout), target :: data
    type(trine_array), intent(out) :: array
    integer, intent(out), optional :: stat
    type(buffer) :: b
    integer(i8), target :: extents(max_axes)
    type(c_ptr) :: dimensions
    b = buffer_of(data)
    dimensions = c_null_ptr
    if (rank(data) == layout%axes) then
      extents(:rank(data)) = shape(data, i8)
      dimensions = c_loc(extents)
    else if (rank(data) /= 1 .and. layout%handle /= 0) then
      b%mistake = 'the buffer must have as many dimensions as the layout, or one'
    end if
    if (refused(team, 'trine_array_create', b%mistake, stat)) return
    call finish(c_array_create(team%handle, layout%handle, b%address, b%count, b%element, dimensions, array%handle), stat)
    array%layout = layout
  end subroutine

  subroutine trine_array_free(array, stat)
    type(trine_array), intent(inout) :: array
    integer, intent(out), optional :: stat
    call finish(c_array_free(array%handle), stat)
  end subroutine

  subroutine trine_array_redistribute(team, target, source, stat)
    type(trine_team), intent(in) :: team
    type(trine_array), intent(in) :: target, source
    integer, intent(out), optional :: stat
    call finish(c_array_redistribute(team%handle, target%handle, source%handle), stat)
  end subroutine

  ! Dimension k of SOURCE becomes dimension ORDER(k) of TARGET. Without ORDER, they are reversed.
  subroutine trine_array_transpose(team, target, source, order, stat)
    type(trine_team), intent(in) :: team
    type(trine_array), intent(in) :: target, source
    integer, intent(in), optional :: order(:)
    integer, intent(out), optional :: stat
    if (present(order)) then
      call finish(c_array_transpose(team%handle, target%handle, source%handle, size(order), order), stat)
    else
      call finish(c_array_transpose(team%handle, target%handle, source%handle, 0), stat)
    end if
  end subroutine

  ! TARGET = CSHIFT(SOURCE, SHIFT, DIM)
  subroutine trine_array_cshift(team, target, source, shift, dim, stat)
    type(trine_team), intent(in) :: team
    type(trine_array), intent(in) :: target, source
    integer, intent(in) :: shift
    integer, intent(in), optional :: dim
    integer, intent(out), optional :: stat
    call finish(c_array_cshift(team%handle, target%handle, source%handle, or_first(dim), int(shift, i8)), stat)
  end subroutine

  ! TARGET = EOSHIFT(SOURCE, SHIFT, BOUNDARY, DIM), with a scalar BOUNDARY.
  subroutine trine_array_eoshift(team, target, source, shift, boundary, dim, stat)
    type(trine_team), intent(in) :: team
    type(trine_array), intent(in) :: target, source
    integer, intent(in) :: shift
    type(*), dimension(..), intent(in), target, optional :: boundary
    integer, intent(in), optional :: dim
    integer, intent(out), optional :: stat
    type(buffer) :: b
    if (present(boundary)) then
      b = buffer_of(boundary)
      if (rank(boundary) /= 0) b%mistake = 'the boundary must be a scalar'
    end if
    if (refused(team, 'trine_array_eoshift', b%mistake, stat)) return
    call finish(c_array_eoshift(team%handle, target%handle, source%handle, or_first(dim), int(shift, i8), &
      b%address, b%element), stat)
  end subroutine

  pure integer function or_first(dim)
    integer, intent(in), optional :: dim
    or_first = 1
    if (present(dim)) or_first = dim
  end function

  ! On ranks other than ROOT, WHOLE may be absent, empty or not allocated.
  subroutine trine_array_gather(team, whole, source, root, stat)
    type(trine_team), intent(in) :: team
    type(*), dimension(..), intent(inout), target, optional :: whole
    type(trine_array), intent(in) :: source
    integer, intent(in) :: root
    integer, intent(out), optional :: stat
    type(buffer) :: b
    b = whole_of(whole, source)
    if (refused(team, 'trine_array_gather', b%mistake, stat)) return
    call finish(c_array_gather(team%handle, b%address, b%count, b%element, source%handle, root), stat)
  end subroutine

  subroutine trine_array_scatter(team, target, whole, root, stat)
    type(trine_team), intent(in) :: team
    type(trine_array), intent(in) :: target
    type(*), dimension(..), intent(in), target, optional :: whole
    integer, intent(in) :: root
    integer, intent(out), optional :: stat
    type(buffer) :: b
    b = whole_of(whole, target)
    if (refused(team, 'trine_array_scatter', b%mistake, stat)) return
    call finish(c_array_scatter(team%handle, target%handle, b%address, b%count, b%element, root), stat)
  end subroutine

  subroutine trine_array_fill_shadows(team, array, stat)
    type(trine_team), intent(in) :: team
    type(trine_array), intent(in) :: array
    integer, intent(out), optional :: stat
    call finish(c_array_fill_shadows(team%handle, array%handle), stat)
  end subroutine

  subroutine trine_array_read(team, target, path, stat)
    type(trine_team), intent(in) :: team
    type(trine_array), intent(in) :: target
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    call finish(c_array_read(team%handle, target%handle, c_text(path)), stat)
  end subroutine

  subroutine trine_array_write(team, source, path, stat)
    type(trine_team), intent(in) :: team
    type(trine_array), intent(in) :: source
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    call finish(c_array_write(team%handle, source%handle, c_text(path)), stat)
  end subroutine

  subroutine trine_file_shape(team, path, shape, stat)
    type(trine_team), intent(in) :: team
    character(*), intent(in) :: path
    integer(i8), allocatable, intent(out) :: shape(:)
    integer, intent(out), optional :: stat
    integer(i8) :: extents(max_axes)
    integer(c_int) :: axes
    axes = 0
    call finish(c_file_shape(team%handle, c_text(path), axes, extents), stat)
    shape = extents(:axes)
  end subroutine

  ! Give MEMORY a type and a shape with C_F_POINTER.
  subroutine trine_alloc(bytes, memory, stat)
    integer(c_size_t), intent(in) :: bytes
    type(c_ptr), intent(out) :: memory
    integer, intent(out), optional :: stat
    memory = c_null_ptr
    call finish(c_alloc(bytes, memory), stat)
  end subroutine

  subroutine trine_free(memory, stat)
    type(c_ptr), intent(in) :: memory
    integer, intent(out), optional :: stat
    call finish(c_free(memory), stat)
  end subroutine
end module
