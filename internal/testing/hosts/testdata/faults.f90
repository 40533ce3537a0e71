! In each, one rank fails while the others wait for it.
subroutine stops(comm)
  use mpi
  integer, intent(in) :: comm
  integer :: rank, status
  call mpi_comm_rank(comm, rank, status)
  if (rank == 3) print *, 'last words'
  if (rank == 3) stop
  call mpi_barrier(comm, status)
end subroutine

subroutine errs(comm)
  use mpi
  integer, intent(in) :: comm
  integer :: rank, status
  call mpi_comm_rank(comm, rank, status)
  if (rank == 3) print *, 'last words'
  if (rank == 3) call mpi_send(rank, 1, mpi_integer, 99, 0, comm, status)
  call mpi_barrier(comm, status)
end subroutine

subroutine crashes(comm)
  use mpi
  integer, intent(in) :: comm
  integer :: rank, status
  call mpi_comm_rank(comm, rank, status)
  if (rank == 3) print *, 'last words'
  if (rank == 3) call abort()
  call mpi_barrier(comm, status)
end subroutine
