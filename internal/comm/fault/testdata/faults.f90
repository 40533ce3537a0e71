! As faults.c.
module faults
  implicit none
contains
  logical function chosen(comm, culprit)
    use mpi
    integer, intent(in) :: comm, culprit
    integer :: rank, ierr
    call mpi_comm_rank(comm, rank, ierr)
    chosen = rank == culprit
    if (.not. chosen) call mpi_barrier(comm, ierr)
  end function

  recursive subroutine descend(above)
    integer, volatile :: above, here
    here = above
    if (here >= 0) call descend(here)
    above = here
  end subroutine
end module

subroutine f_stop(comm, culprit)
  use faults
  integer :: comm, culprit
  if (chosen(comm, culprit)) stop ! f_stop
end subroutine

subroutine f_bad_read(comm, culprit)
  use faults
  integer :: comm, culprit, n
  character(3) :: text = 'ten'
  if (chosen(comm, culprit)) read (text, *) n ! f_bad_read
end subroutine

subroutine f_abort(comm, culprit)
  use faults
  integer :: comm, culprit
  if (chosen(comm, culprit)) call abort ! f_abort
end subroutine

subroutine f_segfault(comm, culprit)
  use faults
  integer :: comm, culprit
  integer, pointer, volatile :: nowhere => null()
  if (chosen(comm, culprit)) nowhere = 1 ! f_segfault
end subroutine

subroutine f_overflow(comm, culprit)
  use faults
  integer :: comm, culprit, depth = 0
  if (chosen(comm, culprit)) call descend(depth)
end subroutine

subroutine f_stuck(comm, culprit)
  use faults
  use mpi
  integer :: comm, culprit, n, ierr
  if (chosen(comm, culprit)) call mpi_recv(n, 1, mpi_integer, mpi_any_source, 0, comm, mpi_status_ignore, ierr) ! f_stuck
end subroutine

subroutine f_status(comm, culprit, info)
  use faults
  integer :: comm, culprit, info
  info = merge(3, 0, chosen(comm, culprit))
end subroutine

subroutine f_signal(comm, culprit, process, number)
  use faults
  integer :: comm, culprit, process, number
  if (chosen(comm, culprit)) call kill(merge(process, getpid(), process /= 0), number)
  do
    call sleep(1)
  end do
end subroutine

subroutine f_nothing(k, x)
  integer :: k
  double precision :: x(*)
end subroutine

subroutine f_quit
  stop
end subroutine

subroutine f_add(x, n)
  integer :: n
  double precision :: x(n)
  x = x + 1
end subroutine

! Ranks 1 and 2 are inside MPI for nearly all of a second.
subroutine f_talks(comm)
  use mpi
  integer :: comm, rank, ierror
  logical :: more, theirs
  double precision :: start
  call mpi_comm_rank(comm, rank, ierror)
  start = mpi_wtime()
  do
    more = mpi_wtime() - start < 1
    call mpi_sendrecv(more, 1, MPI_LOGICAL, 3 - rank, 0, theirs, 1, MPI_LOGICAL, 3 - rank, 0, comm, MPI_STATUS_IGNORE, ierror)
    if (.not. (more .and. theirs)) exit
  end do
end subroutine

subroutine f_polls(comm)
  use mpi
  integer :: comm, ierror
  logical :: found
  do
    call mpi_iprobe(0, 0, comm, found, MPI_STATUS_IGNORE, ierror)
    if (found) exit
  end do
end subroutine
