! Cools a square plate whose edges are held at zero, exchanging halos at each step.
!
!     mpifort heat.f90 $(pkg-config --cflags --libs trine) -o heat && mpirun -n 4 ./heat
program heat
  use mpi_f08
  use trine
  implicit none
  integer, parameter :: n = 31, steps = 100
  double precision, parameter :: rate = 0.2d0, angle = acos(-1d0)/(n + 1)
  type(trine_team) :: team
  type(trine_layout) :: tiles
  type(trine_array) :: plate
  double precision, allocatable, target :: u(:, :)
  double precision, allocatable :: whole(:, :)
  integer, allocatable :: rows(:), columns(:)
  integer :: local(2), rank, j, step

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call trine_team_create(MPI_COMM_WORLD%MPI_VAL, team)
  call trine_layout_create(team, '(BLOCK,BLOCK) SHADOW (1,1)', [n, n], tiles)
  call trine_layout_extents(tiles, local)

  associate (p => local(1), q => local(2))
    allocate (u(0:p + 1, 0:q + 1), rows(p), columns(q))
    call trine_array_create(team, tiles, u, plate)
    call trine_layout_indices(tiles, 1, rows)
    call trine_layout_indices(tiles, 2, columns)
    do j = 1, q
      u(1:p, j) = sin(angle*rows)*sin(angle*columns(j))
    end do

    do step = 1, steps
      call trine_array_fill_shadows(team, plate)
      u(1:p, 1:q) = (1 - 4*rate)*u(1:p, 1:q) + rate*(u(:p - 1, 1:q) + u(2:, 1:q) + u(1:p, :q - 1) + u(1:p, 2:))
    end do
  end associate

  if (rank == 0) allocate (whole(n, n))
  call trine_array_gather(team, whole, plate, 0)
  if (rank == 0) print '(a, f10.8)', 'the centre is at ', whole((n + 1)/2, (n + 1)/2)

  call trine_array_free(plate)
  call trine_layout_free(tiles)
  call trine_team_free(team)
  call MPI_Finalize()
end program
