module solvers
  implicit none
  interface
    subroutine twiddle(n, c)
      integer, intent(in) :: n
      complex(8), intent(inout) :: c(*)
    end subroutine
    elemental real function cube(x)
      real, intent(in) :: x
    end function
  end interface
contains
  function squares(x) result(y)
    real(8), intent(in) :: x(:)
    real(8) :: y(size(x))
    y = x*x
  end function
  subroutine integrate(f, jac, neq, t, y, rwork, istate)
    external f, jac
    integer :: neq(*), istate
    real(8) :: t, y(*), rwork(*)
    if (istate == 3) call jac(neq, t, y, rwork(3), 1)
    call f(neq, t, y, rwork)
    istate = 2
    if (t < 0) istate = -3
  end subroutine
  subroutine watch(report, x)
    interface
      subroutine report(x, label)
        real(8), intent(in) :: x(:)
        character(*), intent(in) :: label
      end subroutine
    end interface
    real(8), intent(in) :: x(:)
    call report(x, 'start')
  end subroutine
  subroutine factor(n, work)
    integer :: n
    real(8) :: work(n)
    work = 1
    work = work/sum(work)
  end subroutine
  real(8) function apply(n, work)
    integer :: n
    real(8) :: work(n)
    apply = work(1)
  end function
  subroutine push(x_min, x_max, y_min, y_max, node, cell, dx)
    integer :: x_min, x_max, y_min, y_max
    real(8) :: node(x_min - 1:x_max + 2, y_min - 1:y_max + 2), cell(x_min - 1:x_max + 1, y_min - 1:y_max + 1), dx(x_min:x_max)
    node(x_min, y_min) = cell(x_min, y_min)*dx(x_min)
  end subroutine
  subroutine total(x, w, other, sums, comm)
    use mpi_f08
    real(8), intent(in) :: x(:, :), w(:, :), other(:, :)
    real(8), intent(out) :: sums(2)
    type(MPI_Comm), intent(in) :: comm
    sums = sum(abs(x)*w) + sum(other)
    call MPI_Allreduce(MPI_IN_PLACE, sums, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm)
  end subroutine
end module

subroutine twiddle(n, c)
  real(8) :: c(*), phase
  common /turn/ phase, steps(0:2)
  c(2:2*n:2) = phase*c(2:2*n:2)
end subroutine

elemental real function cube(x)
  real, intent(in) :: x
  cube = x**3
end function

program demo
  use shapes
  count = 1
end program
