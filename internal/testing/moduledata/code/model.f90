module shapes
  implicit none
  type gas_t
    real(8) :: gamma = 1.4d0
    logical :: ideal = .true.
    character(4) :: name = 'air'
  end type
  type, abstract :: base_t
    integer :: id = 7
  end type
  type, extends(base_t) :: tile_t
    real(8), allocatable :: density(:,:)
    real(8) :: mass = 0
  end type
  type chunk_t
    integer :: left, right, bottom, top
    type(tile_t), allocatable :: tiles(:)
  end type
  type node_t
    real(8) :: fixed(3) = [1, 2, 3]
    real(8), pointer :: values(:)
    real(8), allocatable :: weights(:), share(:)
    character(:), allocatable :: title
    type(gas_t) :: gas
    type(node_t), pointer :: next => null()
    class(base_t), allocatable :: any
  end type
contains
  subroutine drop_next(node)
    type(node_t), intent(inout) :: node
    deallocate(node%next)
  end subroutine
  subroutine append(node, next)
    type(node_t), intent(inout) :: node
    type(node_t), intent(in), target :: next
    node%next => next
  end subroutine
  subroutine weigh(node)
    type(node_t), intent(inout) :: node
    node%weights = [10, 20]
    allocate(tile_t :: node%any)
  end subroutine
  real(8) function mass_of(tile)
    type(tile_t), intent(in) :: tile
    mass_of = tile%mass + tile%id
  end function
end module

module model
  use shapes
  implicit none
  real(8) :: kappa = 0, energy = 0
  integer :: steps = 0, me = 0, own = 0, px = 1, py = 1
  integer, protected :: version = 3, limits(2) = [4, 5]
  logical :: on = .false., mask(2, 2) = reshape([.true., .false., .false., .true.], [2, 2])
  character(8) :: label = 'start', names(2) = ['a', 'b']
  type(gas_t) :: gas, gases(2)
  type(chunk_t) :: chunk
  type(node_t), pointer :: head => null()
  real(8), allocatable :: u(:), spare(:), table(:), mine(:), indexed(:,:), gridded(:,:), nodes(:), unplaced(:,:), columns(:,:)
  real(8), target :: whole(6) = [1, 2, 3, 4, 5, 6]
  real(8), pointer :: odd(:) => null()
  common /flags/ switch
  logical :: switch
contains
  ! Rank r holds r+1 elements, but rank 2 none.
  subroutine setup(rank)
    integer, intent(in) :: rank
    call teardown()
    switch = .true.; me = rank; own = rank; steps = 0
    if (rank /= 2) allocate(u(rank + 1), source=real(rank, 8))
    mine = [real(8) :: rank, rank]
    odd => whole(5:1:-2)
  end subroutine
  subroutine teardown()
    if (allocated(u)) deallocate(u)
    if (allocated(table)) deallocate(table)
    if (allocated(chunk%tiles)) deallocate(chunk%tiles)
  end subroutine
  subroutine step()
    energy = 0; steps = steps + 1
    if (.not. allocated(u)) return
    u = u*(1 - kappa); energy = sum(u*u)
  end subroutine
  ! The allocator is likely to give the same address again.
  subroutine renew(rank, on_rank)
    integer, intent(in) :: rank, on_rank
    integer :: n
    if (rank /= on_rank) return
    n = size(u)
    deallocate(u)
    allocate(u(n), source=-1d0)
  end subroutine
  real(8) function weight_of_next()
    weight_of_next = sum(head%next%weights)
  end function
  function next_node()
    type(node_t), pointer :: next_node
    next_node => head%next
  end function
  subroutine put_aside()
    call move_alloc(u, spare)
  end subroutine
  subroutine grow()
    table = [table, 0d0]
  end subroutine
  subroutine spoil(rank)
    integer, intent(in) :: rank
    table(1) = table(1) + rank
  end subroutine
  subroutine refine(old)
    real(8), intent(in) :: old(:)
    deallocate(table)
    allocate(table(2*size(old)), source=0d0)
    table(::2) = old
  end subroutine
  subroutine discard(x)
    real(8), intent(inout) :: x(:)
    x = 1
    deallocate(table)
  end subroutine

  ! The ranks fill a grid with x fastest. The element (i, j) of 7 x 5 is 10*i + j.
  subroutine decompose(rank, ranks)
    integer, intent(in) :: rank, ranks
    integer :: i, j, x0, x1, y0, y1
    py = merge(2, 1, ranks == 4); px = ranks/py
    call bounds(mod(rank, px), rank/px)
    chunk%left = x0; chunk%right = x1; chunk%bottom = y0; chunk%top = y1
    if (allocated(chunk%tiles)) deallocate(chunk%tiles)
    if (allocated(indexed)) deallocate(indexed)
    allocate(chunk%tiles(0:1), indexed(x0:x1, y0:y1))
    allocate(chunk%tiles(1)%density(-1:x1-x0+3, -1:y1-y0+3), source=-1d0)
    indexed(:,:) = field()
    unplaced = field()
    chunk%tiles(1)%density(1:x1-x0+1, 1:y1-y0+1) = field()
    nodes = [(real(i, 8), i = x0, x1 + 1)]
    call bounds(rank/py, mod(rank, py))
    gridded = field()
  contains
    subroutine bounds(x, y)
      integer, intent(in) :: x, y
      x0 = 7*x/px + 1; x1 = 7*(x + 1)/px; y0 = 5*y/py + 1; y1 = 5*(y + 1)/py
    end subroutine
    function field()
      real(8) :: field(x1 - x0 + 1, y1 - y0 + 1)
      field = reshape([((10*i + j, i = x0, x1), j = y0, y1)], shape(field))
    end function
  end subroutine
end module

! Only SERIAL routines use it, as in a draft.
module drafted
  implicit none
  real(8) :: factor = 0, total = 0, tally = 0
  real(8), allocatable :: v(:)
contains
  subroutine scale()
    v = v*factor; total = sum(v); tally = 1
  end subroutine
end module

real(8) function advance()
  integer count
  real(8) h, t(2)
  common /clock/ count, h, t
  count = count + 1; t = t + h
  advance = sum(t)
end function
