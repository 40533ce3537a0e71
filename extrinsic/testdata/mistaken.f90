! Routines that check_test.go declares wrongly.

subroutine twice(a)
  real, intent(inout) :: a(*)
  a(1) = 2 * a(1)
end subroutine

subroutine halve(n, a)
  double precision :: a(n)
  a = a / 2
end subroutine

subroutine faces(first, last, d, flux)
  integer :: first, last
  double precision :: d(first:last), flux(first:last)
  d = flux
end subroutine

subroutine waits()
  use mpi
  call mpi_barrier(MPI_COMM_WORLD, ierr)
end subroutine

subroutine keep(comm)
  integer :: comm
  common /kept/ kept
  kept = comm
end subroutine

subroutine wait_on_kept()
  common /kept/ kept
  call mpi_barrier(kept, ierr)
end subroutine

integer function billion()
  billion = 1000000000
end function
