! Does nothing, so that only the call is timed.
subroutine nothing(a)
  implicit none
  double precision, intent(inout) :: a(*)
end subroutine
