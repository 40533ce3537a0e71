integer function by_header()
  include 'mpif.h'
  integer :: e(3), level
  e = -1
  call mpi_init(e(1))
  call mpi_init_thread(MPI_THREAD_SINGLE, level, e(2))
  call mpi_finalize(e(3))
  by_header = merge(level, -1, all(e == MPI_SUCCESS))
end function

integer function by_module()
  use mpi
  integer :: e(3), level
  e = -1
  call mpi_init(e(1))
  call mpi_init_thread(MPI_THREAD_SINGLE, level, e(2))
  call mpi_finalize(e(3))
  by_module = merge(level, -1, all(e == MPI_SUCCESS))
end function

integer function by_f08()
  use mpi_f08
  integer :: e, level
  e = -1
  call mpi_init()
  call mpi_init_thread(MPI_THREAD_SINGLE, level)
  call mpi_finalize()
  call mpi_finalize(e)
  by_f08 = merge(level, -1, e == MPI_SUCCESS)
end function

subroutine start()
  use mpi_f08
  integer :: level
  call mpi_init_thread(MPI_THREAD_MULTIPLE, level)
end subroutine

logical function finish()
  use mpi_f08
  call mpi_finalize()
  call mpi_finalized(finish)
end function
