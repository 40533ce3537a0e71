module gases
  type gas_t
    real(8) :: gamma
  end type
  type wall_t
    real(8) :: x
  end type
contains
  subroutine mix(a, b, c)
    type(gas_t), intent(in) :: a
    class(gas_t), intent(in) :: b(:)
    type(gas_t), pointer :: c
    c%gamma = a%gamma + b(1)%gamma
  end subroutine
  subroutine make(a, name, text)
    class(gas_t), allocatable, intent(out) :: a
    character(8), intent(out) :: name(2)
    character(:), allocatable, intent(out) :: text
    allocate(a)
    name = 'air'
    text = 'made'
  end subroutine
  type(gas_t) function air()
    air%gamma = 1.4d0
  end function
  function ones() result(x)
    real(8), allocatable :: x(:)
    x = [1, 1]
  end function
end module

character(8) function title()
  title = 'gas'
end function

real function half()
  half = 0.5
end function
