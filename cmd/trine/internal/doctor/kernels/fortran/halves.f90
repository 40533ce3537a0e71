! Adds a half from every rank.
subroutine halves(total, comm)
  use mpi
  implicit none
  double precision, intent(out) :: total
  integer, intent(in) :: comm
  integer :: ierr
  call MPI_Allreduce(0.5d0, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm, ierr)
end subroutine halves
