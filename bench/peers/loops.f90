! Six stencil codes on N x N or N x N x N float64 grids, in blocks of the last axis with halo exchange; seconds per step.
! Usage: mpirun -n P loops Jacobi|Wave|FDTD|Heat|GrayScott|Shallow N STEPS REPS   (STEPS is even)
module kernels
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  ! A rank holds first to last of the last axis, with one more on each side. All indices start at 0.
  integer :: n, first, last
contains
  subroutine jacobi(u, v)
    real(dp), intent(in) :: u(0:n - 1, first - 1:last + 1)
    real(dp), intent(inout) :: v(0:n - 1, first - 1:last + 1)
    integer :: i, j
    do i = max(first, 1), min(last, n - 2)
      do j = 1, n - 2
        v(j, i) = 0.25_dp*((u(j - 1, i) + u(j + 1, i)) + (u(j, i - 1) + u(j, i + 1)))
      end do
    end do
  end subroutine

  subroutine wave(u, old, speed)
    real(dp), intent(in), dimension(0:n - 1, first - 1:last + 1) :: u, speed
    real(dp), intent(inout) :: old(0:n - 1, first - 1:last + 1)
    integer :: i, j
    do i = max(first, 1), min(last, n - 2)
      do j = 1, n - 2
        old(j, i) = 2*u(j, i) - old(j, i) + 0.2_dp*speed(j, i)*(u(j - 1, i) + u(j + 1, i) + u(j, i - 1) + u(j, i + 1) - 4*u(j, i))
      end do
    end do
  end subroutine

  subroutine electric(hz, ex, ey)
    real(dp), intent(in) :: hz(0:n - 1, first - 1:last + 1)
    real(dp), intent(inout), dimension(0:n - 1, first - 1:last + 1) :: ex, ey
    integer :: i, j
    do i = max(first, 1), last
      do j = 1, n - 1
        ey(j, i) = ey(j, i) - 0.5_dp*(hz(j, i) - hz(j, i - 1))
        ex(j, i) = ex(j, i) - 0.5_dp*(hz(j, i) - hz(j - 1, i))
      end do
    end do
  end subroutine

  subroutine magnetic(hz, ex, ey)
    real(dp), intent(inout) :: hz(0:n - 1, first - 1:last + 1)
    real(dp), intent(in), dimension(0:n - 1, first - 1:last + 1) :: ex, ey
    integer :: i, j
    do i = first, min(last, n - 2)
      do j = 0, n - 2
        hz(j, i) = hz(j, i) - 0.7_dp*(ex(j + 1, i) - ex(j, i) + ey(j, i + 1) - ey(j, i))
      end do
    end do
  end subroutine

  subroutine heat(u, v)
    real(dp), intent(in) :: u(0:n - 1, 0:n - 1, first - 1:last + 1)
    real(dp), intent(inout) :: v(0:n - 1, 0:n - 1, first - 1:last + 1)
    integer :: i, j, k
    do i = max(first, 1), min(last, n - 2)
      do j = 1, n - 2
        do k = 1, n - 2
          v(k, j, i) = 0.4_dp*u(k, j, i) + 0.1_dp*(u(k - 1, j, i) + u(k + 1, j, i) + u(k, j - 1, i) + u(k, j + 1, i) &
                                                   + u(k, j, i - 1) + u(k, j, i + 1))
        end do
      end do
    end do
  end subroutine

  ! The ends of each line are done apart, so that the compiler vectorises the rest.
  subroutine gray_scott(u, v, un, vn)
    real(dp), intent(in), dimension(0:n - 1, first - 1:last + 1) :: u, v
    real(dp), intent(inout), dimension(0:n - 1, first - 1:last + 1) :: un, vn
    real(dp) :: r
    integer :: i, j, jp, jm
    do i = first, last
      do j = 1, n - 2
        r = u(j, i)*v(j, i)*v(j, i)
        un(j, i) = u(j, i) + 0.2_dp*(u(j, i + 1) + u(j, i - 1) + u(j + 1, i) + u(j - 1, i) - 4*u(j, i)) - r + 0.04_dp*(1 - u(j, i))
        vn(j, i) = v(j, i) + 0.1_dp*(v(j, i + 1) + v(j, i - 1) + v(j + 1, i) + v(j - 1, i) - 4*v(j, i)) + r - 0.1_dp*v(j, i)
      end do
      do j = 0, n - 1, n - 1
        jp = merge(1, 0, j == 0)
        jm = merge(n - 1, n - 2, j == 0)
        r = u(j, i)*v(j, i)*v(j, i)
        un(j, i) = u(j, i) + 0.2_dp*(u(j, i + 1) + u(j, i - 1) + u(jp, i) + u(jm, i) - 4*u(j, i)) - r + 0.04_dp*(1 - u(j, i))
        vn(j, i) = v(j, i) + 0.1_dp*(v(j, i + 1) + v(j, i - 1) + v(jp, i) + v(jm, i) - 4*v(j, i)) + r - 0.1_dp*v(j, i)
      end do
    end do
  end subroutine

  subroutine velocities(h, u, v)
    real(dp), intent(in) :: h(0:n - 1, first - 1:last + 1)
    real(dp), intent(inout), dimension(0:n - 1, first - 1:last + 1) :: u, v
    integer :: i, j
    do i = max(first, 1), last
      do j = 1, n - 1
        u(j, i) = 0.999_dp*u(j, i) - 0.1_dp*(h(j, i) - h(j - 1, i))
        v(j, i) = 0.999_dp*v(j, i) - 0.1_dp*(h(j, i) - h(j, i - 1))
      end do
    end do
  end subroutine

  subroutine heights(h, u, v)
    real(dp), intent(inout) :: h(0:n - 1, first - 1:last + 1)
    real(dp), intent(in), dimension(0:n - 1, first - 1:last + 1) :: u, v
    integer :: i, j
    do i = first, min(last, n - 2)
      do j = 0, n - 2
        h(j, i) = h(j, i) - 0.1_dp*(1 + h(j, i))*(u(j + 1, i) - u(j, i) + v(j, i + 1) - v(j, i))
      end do
    end do
  end subroutine
end module

program loops
  use kernels
  use mpi_f08
  implicit none
  type grid
    real(dp), allocatable :: x(:, :)
  end type
  type(grid), asynchronous :: a(0:3)
  type(MPI_Request) :: requests(8)
  real(dp), allocatable :: t(:)
  real(dp) :: total
  character(16) :: name
  integer :: rank, ranks, steps, reps, slab, below, above, pending = 0, i, j, k, r, s

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call get_command_argument(1, name)
  n = number(2)
  steps = number(3)
  reps = number(4)
  first = rank*n/ranks
  last = (rank + 1)*n/ranks - 1
  below = merge(modulo(rank - 1, ranks), MPI_PROC_NULL, rank > 0 .or. name == 'GrayScott')
  above = merge(modulo(rank + 1, ranks), MPI_PROC_NULL, rank < ranks - 1 .or. name == 'GrayScott')
  slab = merge(n*n, n, name == 'Heat')
  do k = 0, merge(1, 3, name == 'Heat' .or. name == 'Jacobi')
    allocate (a(k)%x(0:slab - 1, first - 1:last + 1))
    do concurrent(i=first - 1:last + 1, j=0:slab - 1)
      a(k)%x(j, i) = 0.25_dp + modulo(5*k + 3*i + merge(5*(j/n) + 7*mod(j, n), 5*j, name == 'Heat'), 17)/64.0_dp
    end do
  end do

  allocate (t(0:reps))
  do r = 0, reps ! repeat 0 is the warm-up
    call MPI_Barrier(MPI_COMM_WORLD)
    t(r) = MPI_Wtime()
    do s = 0, steps - 1
      call step(mod(s, 2), 1 - mod(s, 2))
    end do
    t(r) = (MPI_Wtime() - t(r))/steps
    if (r == 0) total = sum(a(0)%x(:, first:last)**2)
  end do
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Allreduce(MPI_IN_PLACE, t, reps + 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
  if (rank == 0) print '(a,es11.5,a,es21.15,a)', '{"name":"loops","seconds":', &
    minval(t(1:), mask=[(2*count(t(1:) <= t(r)) > reps, r=1, reps)]), ',"sum":', total, '}'
  call MPI_Finalize()

contains

  subroutine step(now, next)
    integer, value :: now, next
    select case (name)
    case ('Jacobi')
      call start(now, .true., .true.); call finish()
      call jacobi(a(now)%x, a(next)%x)
    case ('Wave')
      call start(now, .true., .true.); call finish()
      call wave(a(now)%x, a(next)%x, a(2)%x)
    case ('Heat')
      call start(now, .true., .true.); call finish()
      call heat(a(now)%x, a(next)%x)
    case ('GrayScott')
      call start(2*now, .true., .true.); call start(2*now + 1, .true., .true.); call finish()
      call gray_scott(a(2*now)%x, a(2*now + 1)%x, a(2*next)%x, a(2*next + 1)%x)
    case ('FDTD')
      call start(0, .true., .false.); call finish()
      call electric(a(0)%x, a(1)%x, a(2)%x)
      call start(2, .false., .true.); call finish()
      call magnetic(a(0)%x, a(1)%x, a(2)%x)
    case ('Shallow')
      call start(0, .true., .false.); call finish()
      call velocities(a(0)%x, a(1)%x, a(2)%x)
      call start(2, .false., .true.); call finish()
      call heights(a(0)%x, a(1)%x, a(2)%x)
    case default
      error stop 'usage: loops Jacobi|Wave|FDTD|Heat|GrayScott|Shallow N STEPS REPS'
    end select
  end subroutine

  ! start begins to fill a grid's lower halo, its upper one, or both.
  subroutine start(k, lower, upper)
    integer, value :: k
    logical, value :: lower, upper
    if (lower) call shift(k, last, above, first - 1, below, 0)
    if (upper) call shift(k, first, below, last + 1, above, 1)
  end subroutine

  subroutine shift(k, from, receiver, to, sender, tag)
    integer, value :: k, from, receiver, to, sender, tag
    call MPI_Irecv(a(k)%x(0, to), slab, MPI_DOUBLE_PRECISION, sender, tag, MPI_COMM_WORLD, requests(pending + 1))
    call MPI_Isend(a(k)%x(0, from), slab, MPI_DOUBLE_PRECISION, receiver, tag, MPI_COMM_WORLD, requests(pending + 2))
    pending = pending + 2
  end subroutine

  subroutine finish()
    call MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE)
    pending = 0
  end subroutine

  integer function number(position)
    integer, value :: position
    character(32) :: text
    call get_command_argument(position, text)
    read (text, *) number
  end function
end program
