! Warm rain in one column of air. Level 1 is the lowest.
module microphysics
  implicit none
  private
  public :: wp, scheme_t, saturation, rain_init, rain_column

  integer, parameter :: wp = selected_real_kind(12)

  type scheme_t
    real(wp) :: condensation = 0.5_wp ! the share of the excess vapour that condenses in a step
    real(wp) :: evaporation = 0.1_wp  ! the share of the rain that a dry level takes back
  end type

  ! The vapour that each level can hold, in g/kg.
  real(wp), allocatable, protected :: saturation(:)
contains
  subroutine rain_init(levels, at_ground)
    integer, intent(in) :: levels
    real(wp), intent(in) :: at_ground
    integer :: k
    saturation = [(at_ground*exp(-2*real(k - 1, wp)/levels), k=1, levels)]
  end subroutine

  subroutine rain_column(scheme, vapour, fallen, errmsg, errflg)
    type(scheme_t), intent(in) :: scheme
    real(wp), intent(inout) :: vapour(:), fallen
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    real(wp) :: rain, change
    integer :: k

    errmsg = ''
    errflg = 1
    if (.not. allocated(saturation)) then
      errmsg = 'rain_init has not been called'
      return
    else if (any(vapour < 0)) then
      write (errmsg, '(a,i0)') 'negative vapour at level ', minloc(vapour)
      return
    end if
    errflg = 0

    rain = 0
    do k = size(vapour), 1, -1
      if (vapour(k) > saturation(k)) then
        change = -scheme%condensation*(vapour(k) - saturation(k))
      else
        change = min(scheme%evaporation*rain, saturation(k) - vapour(k))
      end if
      vapour(k) = vapour(k) + change
      rain = rain - change
    end do
    fallen = fallen + rain
  end subroutine
end module
