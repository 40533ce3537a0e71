! Tests the module against Fortran's own intrinsics. With an argument, it fails without STAT.
program api
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env
  use mpi
  use trine
  implicit none
  integer, parameter :: m = 7, n = 5
  type(trine_team) :: team
  type(trine_layout) :: tiles, dealt, turned, refused
  type(trine_array) :: a, b, t, other
  real(real64), allocatable, target :: x(:, :), y(:), z(:, :)
  real(real64) :: whole(m, n), got(m, n), across(n, m)
  integer, allocatable :: rows(:), columns(:)
  integer(int64), allocatable :: extents(:), sends(:), receives(:)
  integer(int64) :: count
  integer :: local(2), rank, ranks, i, j, stat

  call MPI_Init(stat)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, stat)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, stat)
  call trine_team_create(MPI_COMM_WORLD, team)
  if (command_argument_count() > 0) call trine_layout_create(team, '(BLOCK)', [m, n], refused)
  whole = reshape([(i, i = 1, m*n)], [m, n])

  call trine_layout_create(team, '(BLOCK,BLOCK) SHADOW (1,1) PERIODIC (2)', [m, n], tiles)
  call trine_layout_extents(tiles, local)
  allocate (rows(local(1)), columns(local(2)))
  call trine_layout_indices(tiles, 1, rows)
  call trine_layout_indices(tiles, 2, columns)
  allocate (x(0:local(1) + 3, 0:local(2) + 1), source=-1d0)
  x(1:local(1), 1:local(2)) = whole(rows, columns)
  call trine_array_create(team, tiles, x, a)

  call trine_layout_create(team, '(CYCLIC(2),*)', int([m, n], int64), dealt)
  call trine_layout_count(dealt, count)
  allocate (y(count), sends(ranks), receives(ranks))
  call trine_array_create(team, dealt, y, b)
  call trine_layout_plan(tiles, dealt, sends, receives)
  call require(sum(sends) == product(local) .and. sum(receives) == count, 'plan')

  call trine_array_redistribute(team, b, a)
  call require(all(y == pack(whole, spread([(mod((i - 1)/2, ranks) == rank, i = 1, m)], 2, n))), 'redistribute')
  call trine_array_cshift(team, b, a, 2)
  call holds(cshift(whole, 2), 'cshift')
  call trine_array_cshift(team, b, a, -3, dim=2)
  call holds(cshift(whole, -3, dim=2), 'cshift along 2')
  call trine_array_eoshift(team, b, a, -2)
  call holds(eoshift(whole, -2), 'eoshift')
  call trine_array_eoshift(team, b, a, 1, 0.5d0, 2)
  call holds(eoshift(whole, 1, 0.5d0, 2), 'eoshift along 2')
  call trine_array_write(team, a, 'whole.npy   ')
  call trine_file_shape(team, 'whole.npy', extents)
  call require(all(extents == [m, n]), 'file shape')
  call trine_array_read(team, b, 'whole.npy')
  call holds(whole, 'read')
  if (rank == 0) z = -whole
  call trine_array_scatter(team, b, z, 0)
  call holds(-whole, 'scatter')

  call trine_layout_create(team, 'REPLICATED', [n, m], turned)
  call transposes()

  call trine_array_fill_shadows(team, a)
  do j = 0, merge(local(2) + 1, -1, all(local > 0))
    do i = 0, local(1) + 1
      associate (row => rows(1) + i - 1, column => modulo(columns(1) + j - 2, n) + 1)
        call require(x(i, j) == merge(row + m*(column - 1), 0, row >= 1 .and. row <= m), 'shadows')
      end associate
    end do
  end do
  call require(all(x(local(1) + 2:, :) == -1), 'padding')

  call kinds()
  call mistakes()
  call trine_array_free(a)
  call trine_array_fill_shadows(team, a, stat)
  call fails(TRINE_ERROR_HANDLE, 'no live array')
  call trine_layout_free(tiles)
  call trine_team_free(team)
  call MPI_Finalize(stat)
  if (rank == 0) print '(a)', 'passed'

contains

  subroutine require(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop what
  end subroutine

  subroutine holds(want, what)
    real(real64), intent(in) :: want(:, :)
    character(*), intent(in) :: what
    call trine_array_gather(team, got, b, TRINE_ALL_RANKS)
    call require(all(got == want), what)
  end subroutine

  subroutine fails(status, text)
    integer, intent(in) :: status
    character(*), intent(in) :: text
    call require(stat == status .and. index(trine_error(), text) > 0, 'not "'//text//'" but '//trine_error())
  end subroutine

  subroutine transposes()
    type(c_ptr) :: memory
    real(real64), pointer :: p(:, :)
    call trine_alloc(c_sizeof(whole), memory)
    call c_f_pointer(memory, p, [n, m])
    call trine_array_create(team, turned, p, t)
    call trine_array_transpose(team, t, a)
    call require(all(p == transpose(whole)), 'transpose')
    call trine_array_transpose(team, t, b, [2, 1])
    call require(all(p == -transpose(whole)), 'transpose in an order')
    call trine_free(memory)
  end subroutine

  ! Each kind must be told from the others of its size.
  subroutine kinds()
    real(real32), target :: s(2)
    complex(real32), target :: c(2)
    complex(real64), target :: w(2)
    integer(int32), target :: k(2)
    integer(int64), target :: l(2)
    type(trine_layout) :: pair
    integer :: descriptor(9)
    call trine_layout_create(team, '(*)', [2], pair)
    call named(pair, s, 'float32')
    call named(pair, c, 'complex64')
    call named(pair, w, 'complex128')
    call named(pair, k, 'int32')
    call named(pair, l, 'int64')
    descriptor = [1, 0, m, n, 2, 2, 0, ranks - 1, m]
    call trine_layout_from_descriptor(team, descriptor, 0, rank, pair)
    if (rank == ranks - 1) call trine_layout_indices(pair, 2, k(:1), first=2)
    if (rank == ranks - 1) call require(k(1) == 2, 'descriptor')
  end subroutine

  subroutine named(layout, data, name)
    type(trine_layout), intent(in) :: layout
    type(*), dimension(..), target :: data
    character(*), intent(in) :: name
    call trine_array_create(team, layout, data, other)
    call trine_array_redistribute(team, b, other, stat)
    call fails(TRINE_ERROR_ARGUMENT, 'has type '//name//',')
  end subroutine

  subroutine mistakes()
    logical, target :: flags(m*n)
    real(real64), target :: cube(m, n, 1)
    call trine_array_create(team, dealt, whole(::merge(2, 1, rank == ranks - 1), :), other, stat)
    call fails(TRINE_ERROR_ARGUMENT, 'not contiguous')
    call trine_array_create(team, dealt, flags, other, stat)
    call fails(TRINE_ERROR_ARGUMENT, 'is none of')
    call trine_array_create(team, dealt, cube, other, stat)
    call fails(TRINE_ERROR_ARGUMENT, 'as many dimensions')
    call assumed_size(cube)
    call trine_array_gather(team, across, a, 0, stat)
    call fails(TRINE_ERROR_ARGUMENT, 'different shapes')
    call trine_array_eoshift(team, b, a, 1, 0.5, stat=stat)
    call fails(TRINE_ERROR_ARGUMENT, 'the boundary has type float32')
    call trine_array_cshift(team, b, a, 1, 0, stat)
    call fails(TRINE_ERROR_ARGUMENT, 'counted from 1')
    call trine_layout_create(team, '(BLOCK) SHADOW (1) PERIODIC (0)', [m], refused, stat)
    call fails(TRINE_ERROR_ARGUMENT, 'counted from 1')
    call trine_layout_create(team, '(BLOCK,*) ROW_MAJOR', [m, n], refused, stat)
    call fails(TRINE_ERROR_ARGUMENT, 'column-major')
    call trine_layout_create(team, '(*)', [3000000000_int64], refused)
    call trine_layout_extents(refused, local(:1), stat)
    call fails(TRINE_ERROR_ARGUMENT, 'int64')
  end subroutine

  subroutine assumed_size(data)
    real(real64), target :: data(m, *)
    call trine_array_create(team, dealt, data, other, stat)
    call fails(TRINE_ERROR_ARGUMENT, 'assumed size')
  end subroutine
end program
