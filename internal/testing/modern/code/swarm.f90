module swarm
  use, intrinsic :: iso_fortran_env, only: int64
  type dot_t
    real(8) :: x(2)
    integer(int64) :: id
  end type
  type tag_t
    logical :: marked
    real :: weight
  end type
  ! Go cannot lay this one out alike.
  type mote_t
    integer :: birth_step
    real(8) :: table(2, 3)
    type(tag_t) :: tags(2)
  end type
contains
  subroutine drift(dots, by)
    type(dot_t), intent(inout) :: dots(:)
    real(8), intent(in) :: by
    dots%x(2) = dots%x(2) + by
  end subroutine

  ! Even dots get a twin, and odd ones go to the second list.
  subroutine breed(dots, odd)
    type(dot_t), allocatable, intent(inout) :: dots(:)
    type(dot_t), allocatable, intent(out) :: odd(:)
    if (any(mod(dots%id, 2_int64) == 1)) odd = pack(dots, mod(dots%id, 2_int64) == 1)
    dots = pack(dots, mod(dots%id, 2_int64) == 0)
    dots = [dots, dots]
  end subroutine

  subroutine age(n, motes)
    integer, intent(in) :: n
    type(mote_t), intent(inout) :: motes(n)
    motes%birth_step = -motes%birth_step
    motes%table(1, 3) = motes%table(2, 1)
    motes%tags(2)%marked = .not. motes%tags(1)%marked
  end subroutine
end module
