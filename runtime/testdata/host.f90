! A host program's own start and end of MPI.
subroutine host_start(half)
  use mpi
  integer, intent(out) :: half
  integer :: rank, ierr
  call mpi_init(ierr)
  call mpi_comm_rank(mpi_comm_world, rank, ierr)
  call mpi_comm_split(mpi_comm_world, mod(rank, 2), rank, half, ierr)
end subroutine

subroutine host_end(ranks)
  use mpi
  integer, intent(out) :: ranks
  integer :: ierr
  call mpi_allreduce(1, ranks, 1, mpi_integer, mpi_sum, mpi_comm_world, ierr)
  call mpi_finalize(ierr)
end subroutine
