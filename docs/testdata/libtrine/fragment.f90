program fragment
  use mpi
  use trine
  implicit none
  integer, parameter :: m = 4, n = 2
  integer :: local(2), stat
  type(trine_team) :: team
  type(trine_layout) :: tiles
  type(trine_array) :: a, b
  real(8), allocatable, target :: u(:, :)
  real(8), allocatable, target :: v(:, :)
  call mpi_init(stat)
  call trine_team_create(MPI_COMM_WORLD, team)
  call trine_layout_create(team, '(BLOCK,BLOCK) SHADOW (1,1) PERIODIC (2)', [m, n], tiles)
  call trine_layout_extents(tiles, local)
  allocate (u(0:local(1) + 1, 0:local(2) + 1))
  call trine_array_create(team, tiles, u, a)
  u = 0
  u(:, 2) = 5
  allocate (v, source=u)
  call trine_array_create(team, tiles, v, b)
  call trine_array_cshift(team, b, a, shift=1, dim=2, stat=stat)
  if (stat /= 0 .or. v(1, 1) /= 5 .or. v(1, 2) /= 0) error stop
  call trine_team_free(team)
  call mpi_finalize(stat)
end program
