module rain
  implicit none
contains
  subroutine rain_run(q, scheme, errmsg, errflg)
    real(8), intent(inout) :: q(:,:)
    character(len=16), intent(out) :: scheme
    character(len=*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    scheme = 'RAIN'; errmsg = ''; errflg = 0
    if (any(q < 0)) then
      write (errmsg, '(a,f5.1)') 'rain: negative water ', minval(q); errflg = 1
    end if
    q = q/(1 + q)
  end subroutine
  subroutine shout(words, joined)
    character(*), intent(inout) :: words(:)
    character(:), allocatable, intent(out) :: joined
    integer :: i
    joined = ''
    do i = 1, size(words)
      joined = joined//trim(words(i))
      words(i) = trim(words(i))//'!'
    end do
  end subroutine
  function species(n)
    integer, intent(in) :: n
    character(4), allocatable :: species(:)
    integer :: i
    species = [('q_'//achar(96 + i)//' ', i=1, n)]
  end function
end module

character(8) function label(code, n, names)
  character(3) code
  character(6) names(n)
  label = code//names(n)
  code = 'new'
  names(1) = 'first'
end function

subroutine advance(istate, info, outcome)
  integer, intent(inout) :: istate
  integer, intent(out) :: info
  integer, intent(in) :: outcome
  istate = istate + 1
  info = outcome
end subroutine

subroutine tick(state)
  integer, intent(inout) :: state
  state = state + 1
end subroutine
