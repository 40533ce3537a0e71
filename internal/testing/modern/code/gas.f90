module gas
  use mpi_f08
  implicit none
  integer, parameter :: wp = selected_real_kind(12), terms = 3
  type limit_t
    logical :: clip = .false.
    real(wp) :: floor = 1e-3_wp
  end type
  type gas_t
    character(5) :: name = 'air'
    real(wp) :: gamma = 1.4_wp
    type(limit_t) :: limit
    real(wp) :: poly(terms) = [0, 1, 0]
    integer :: table(2, 3) = reshape([11, 21, 12, 22, 13, 23], [2, 3])
    integer :: unset
  end type
contains
  subroutine pressure(g, rho, e, p, total, comm)
    type(gas_t), intent(in) :: g
    real(wp), intent(in) :: rho(:), e(:)
    real(wp), intent(out) :: p(:), total
    type(MPI_Comm), intent(in) :: comm
    p = (g%gamma - 1)*rho*(g%poly(1) + e*(g%poly(2) + e*g%poly(3)))
    if (g%limit%clip) p = max(p, g%limit%floor)
    call MPI_Allreduce(sum(p), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm)
  end subroutine
  function mixture(gases, extra) result(g)
    type(gas_t), intent(inout) :: gases(:)
    type(gas_t), intent(in), optional :: extra
    type(gas_t) :: g
    g = gas_t(name='mix', gamma=sum(gases%gamma), unset=gases(1)%table(2, 3))
    if (present(extra)) g%gamma = g%gamma + extra%gamma
    gases%unset = 7
  end function
  subroutine by_rank(rank, g)
    integer, intent(in) :: rank
    type(gas_t), intent(inout) :: g
    g%unset = rank
  end subroutine
end module
