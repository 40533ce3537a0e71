! Fills columns jlo to jhi of the influence matrix of n square panels on the unit
! cube. Each rank brings the centres of its own panels, and needs everyone's.
subroutine assemble(a, n, jlo, jhi, mine, width, comm)
  use mpi
  implicit none
  integer, intent(in) :: n, jlo, jhi, comm
  double precision, intent(out) :: a(n, jlo:jhi)
  double precision, intent(in) :: mine(3, jlo:jhi), width
  double precision, allocatable :: centres(:, :)
  integer, allocatable :: counts(:), starts(:)
  double precision :: d(3), h
  integer :: ranks, ierr, i, j, normal, u, v

  call mpi_comm_size(comm, ranks, ierr)
  allocate(centres(3, n), counts(ranks), starts(ranks))
  call mpi_allgather(size(mine), 1, mpi_integer, counts, 1, mpi_integer, comm, ierr)
  starts = [(sum(counts(:i - 1)), i = 1, ranks)]
  call mpi_allgatherv(mine, size(mine), mpi_double_precision, &
                      centres, counts, starts, mpi_double_precision, comm, ierr)

  h = width / 2
  do j = jlo, jhi
    ! A panel faces along the axis on which it is furthest from the cube's middle.
    normal = maxloc(abs(centres(:, j) - 0.5d0), 1)
    u = mod(normal, 3) + 1
    v = mod(u, 3) + 1
    do i = 1, n
      d = centres(:, j) - centres(:, i)
      a(i, j) = corner(d(u) + h, d(v) + h, d(normal)) - corner(d(u) - h, d(v) + h, d(normal)) &
              - corner(d(u) + h, d(v) - h, d(normal)) + corner(d(u) - h, d(v) - h, d(normal))
    end do
  end do

contains

  ! The antiderivative in x and y of 1/r, at height z. No centre is in line with an
  ! edge of a panel in its own plane, so the logarithms are finite.
  pure double precision function corner(x, y, z)
    double precision, intent(in) :: x, y, z
    double precision :: r
    r = sqrt(x * x + y * y + z * z)
    corner = x * log(y + r) + y * log(x + r)
    if (abs(z) > 0) corner = corner - z * atan(x * y / (z * r))
  end function

end subroutine
