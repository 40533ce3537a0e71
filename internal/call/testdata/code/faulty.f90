! Sets y, copies, flags and total, but makes the mistake that fault names on one rank.
! The numbers are those of faulty_test.go.
subroutine faulty(fault, culprit, rank, m, n, x, y, length, copies, flags, total, word, comm)
  use mpi
  implicit none
  integer :: fault, culprit, rank, m, n, length, total, comm
  real(8) :: x(m, *), y(m, *), copies(length)
  logical :: flags(*)
  character(*) :: word
  call work(merge(fault, 0, rank == culprit))
contains
  subroutine work(mine)
    integer, intent(in) :: mine
    integer :: i, j, status
    do j = 1, n
      do i = 1, m
        if (mine == 4 .and. i == 2 .and. j == n) cycle
        if (mine /= 5) y(i, j) = 0
        y(i, j) = y(i, j) + x(i, j) + x(i, j + 2)
      end do
      if (mine /= 10 .or. j /= n) flags(j) = j == 1
    end do
    copies = 1
    if (mine /= 6) total = n * len(word)
    select case (mine)
    case (1)
      call spoil_real(loc(x(2, 2)))
    case (2)
      call spoil_real(loc(x(1, n + 2)))
    case (3)
      call spoil_integer(loc(culprit))
    case (7)
      y(m - 3, 1) = 0
    case (8)
      copies(length - 1) = 2
    case (9)
      call mpi_send(copies, 3, mpi_double_precision, 0, 7, comm, status)
    case (11)
      word(m + 1:m + 1) = '!'
    case (12)
      call poke(total, m - 3)
    case (13)
      y(1, n + 1) = 0
    case (14)
      y(1, 1) = x(1, n + 3)
    case (15)
      call poke(total, m - 1)
    end select
  end subroutine
end subroutine

! Sets the first n of each array, and one element of its workspace.
subroutine partly(n, v, flags, done, at, work, info)
  implicit none
  integer :: n, at, info
  real(4) :: v(:)
  logical :: flags(:), done
  integer :: work(2, *)
  v(:n) = 1
  flags(:n) = .true.
  if (n > 0) done = .false.
  work(at, 1) = 0
  info = merge(1, 0, n == 1)
end subroutine
