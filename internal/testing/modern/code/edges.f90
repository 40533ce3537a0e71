module edges
  implicit none
  type base_t
    integer(1) :: tag = 1
    real(8) :: x = 2
  end type
  type, extends(base_t) :: wide_t
    logical(1) :: on = .true.
    type(base_t) :: pair(2)
  end type
  type node_t
    integer :: n = 0
    type(node_t), pointer :: next => null()
    real(8), pointer :: u(:) => null()
  end type
  type pool_t
    integer, pointer :: p => null()
  end type
  type, extends(pool_t) :: big_pool_t
  end type
  integer :: closed = 0
  type(base_t), pointer :: current
contains
  subroutine widen(w)
    type(wide_t), intent(inout) :: w(:)
    w%pair(2)%x = w%x + w%tag
  end subroutine
  subroutine reverse(n, words)
    integer, intent(in) :: n
    character(n), intent(inout) :: words(2)
    words = words(2:1:-1)
  end subroutine
  subroutine echo(text, same, cut)
    character(*), intent(in) :: text
    character(len(text)), intent(out) :: same
    character(*), intent(out), optional :: cut
    same = text
    if (present(cut)) cut = text
  end subroutine
  logical function asked(why)
    character(:), allocatable, intent(out), optional :: why
    asked = present(why)
    if (asked) why = 'two blanks  '
  end function
  subroutine renew(p)
    integer, pointer, intent(inout) :: p
    integer :: old
    old = p
    deallocate (p)
    allocate (p, source=old + 1)
  end subroutine
  subroutine ring(node)
    type(node_t), pointer, intent(out) :: node
    allocate (node)
    node%next => node
  end subroutine
  function after(node, other) result(p)
    type(node_t), intent(in) :: node, other
    type(node_t), pointer :: p
    p => node%next
  end function
  subroutine bump(node)
    type(node_t), intent(inout) :: node
    node%n = node%n + 1
  end subroutine
  subroutine watch(node, u)
    type(node_t), intent(inout) :: node
    real(8), intent(in), target :: u(:)
    node%u => u
  end subroutine
  real(8) function watched(node)
    type(node_t), intent(in) :: node
    watched = sum(node%u)
  end function
  subroutine choose(b)
    type(base_t), intent(in), target :: b
    current => b
  end subroutine
  subroutine close_pool(pool)
    class(pool_t), intent(inout) :: pool
    closed = closed + 1
  end subroutine
  integer function pools_closed(pool)
    type(big_pool_t), intent(in), optional :: pool
    pools_closed = closed
  end function
end module

function stars(n)
  integer, intent(in) :: n
  character(n) :: stars
  stars = repeat('*', n)
end function

function positives(n, x)
  integer, intent(in) :: n
  real(8), intent(in) :: x(n)
  real(8) :: positives(count(x > 0))
  positives = pack(x, x > 0)
end function
