! HPF's local library, for routines that Trine calls. ARRAY is the INTEGER that
! HANDLE(a) supplies. Axes, indices and grid coordinates count from 1, and physical
! processors from 0. The procedures are in the calling program, so this module has
! no code to link.
module trine_local
  use, intrinsic :: iso_fortran_env, only: int32
  implicit none
  private

  public :: trine_global_axes
  interface trine_global_axes
    pure function trine_f90_global_axes(array) result(answer)
      import :: int32
      integer(int32), intent(in) :: array
      integer(int32) :: answer
    end function
  end interface

  public :: trine_global_shape
  interface trine_global_shape
    pure function trine_f90_global_shape(array) result(answer)
      import :: int32, trine_f90_global_axes
      integer(int32), intent(in) :: array
      integer(int32) :: answer(trine_f90_global_axes(array))
    end function
  end interface

  public :: trine_global_size
  interface trine_global_size
    pure function trine_f90_global_size(array, dim) result(answer)
      import :: int32
      integer(int32), intent(in) :: array
      integer(int32), intent(in), optional :: dim
      integer(int32) :: answer
    end function
  end interface

  public :: trine_global_lbound
  interface trine_global_lbound
    pure function trine_f90_global_lbound(array, dim) result(answer)
      import :: int32
      integer(int32), intent(in) :: array, dim
      integer(int32) :: answer
    end function
    pure function trine_f90_global_lbound_all(array) result(answer)
      import :: int32, trine_f90_global_axes
      integer(int32), intent(in) :: array
      integer(int32) :: answer(trine_f90_global_axes(array))
    end function
  end interface

  public :: trine_global_ubound
  interface trine_global_ubound
    pure function trine_f90_global_ubound(array, dim) result(answer)
      import :: int32
      integer(int32), intent(in) :: array, dim
      integer(int32) :: answer
    end function
    pure function trine_f90_global_ubound_all(array) result(answer)
      import :: int32, trine_f90_global_axes
      integer(int32), intent(in) :: array
      integer(int32) :: answer(trine_f90_global_axes(array))
    end function
  end interface

  public :: trine_shape
  interface trine_shape
    pure function trine_f90_shape(array) result(answer)
      import :: int32, trine_f90_global_axes
      integer(int32), intent(in) :: array
      integer(int32) :: answer(trine_f90_global_axes(array))
    end function
  end interface

  public :: trine_size
  interface trine_size
    pure function trine_f90_size(array, dim) result(answer)
      import :: int32
      integer(int32), intent(in) :: array
      integer(int32), intent(in), optional :: dim
      integer(int32) :: answer
    end function
  end interface

  public :: trine_global_alignment
  interface trine_global_alignment
    pure subroutine trine_f90_global_alignment(array, lb, ub, stride, axis_map, identity_map, dynamic, ncopies)
      import :: int32
      integer(int32), intent(in) :: array
      integer(int32), intent(out), optional :: lb(:), ub(:), stride(:), axis_map(:), ncopies
      logical(int32), intent(out), optional :: identity_map, dynamic
    end subroutine
  end interface

  public :: trine_global_distribution
  interface trine_global_distribution
    pure subroutine trine_f90_global_distribution(array, axis_type, axis_info, processors_rank, &
        processors_shape, plb, pub, pstride, low_shadow, high_shadow)
      import :: int32
      integer(int32), intent(in) :: array
      character(*), intent(out), optional :: axis_type(:)
      integer(int32), intent(out), optional :: axis_info(:), processors_rank, processors_shape(:)
      integer(int32), intent(out), optional :: plb(:), pub(:), pstride(:), low_shadow(:), high_shadow(:)
    end subroutine
  end interface

  public :: trine_global_template
  interface trine_global_template
    pure subroutine trine_f90_global_template(array, template_rank, lb, ub, axis_type, axis_info, &
        number_aligned, dynamic)
      import :: int32
      integer(int32), intent(in) :: array
      integer(int32), intent(out), optional :: template_rank, lb(:), ub(:), axis_info(:), number_aligned
      character(*), intent(out), optional :: axis_type(:)
      logical(int32), intent(out), optional :: dynamic
    end subroutine
  end interface

  public :: trine_map_array
  interface trine_map_array
    pure subroutine trine_f90_map_array(array, template_dim, map_array)
      import :: int32
      integer(int32), intent(in) :: array, template_dim
      integer(int32), intent(out) :: map_array(:)
    end subroutine
  end interface

  public :: trine_number_mapped
  interface trine_number_mapped
    pure subroutine trine_f90_number_mapped(array, processors_dim, number_mapped)
      import :: int32
      integer(int32), intent(in) :: array, processors_dim
      integer(int32), intent(out) :: number_mapped(:)
    end subroutine
  end interface

  public :: trine_my_processor
  interface trine_my_processor
    pure function trine_f90_my_processor(array) result(answer)
      import :: int32
      integer(int32), intent(in) :: array
      integer(int32) :: answer
    end function
  end interface

  public :: trine_abstract_to_physical
  interface trine_abstract_to_physical
    pure subroutine trine_f90_abstract_to_physical(array, index, proc)
      import :: int32
      integer(int32), intent(in) :: array, index(:)
      integer(int32), intent(out) :: proc
    end subroutine
  end interface

  public :: trine_physical_to_abstract
  interface trine_physical_to_abstract
    pure subroutine trine_f90_physical_to_abstract(array, proc, index)
      import :: int32
      integer(int32), intent(in) :: array, proc
      integer(int32), intent(out) :: index(:)
    end subroutine
  end interface

  public :: trine_local_to_global
  interface trine_local_to_global
    pure subroutine trine_f90_local_to_global(array, l_index, g_index)
      import :: int32
      integer(int32), intent(in) :: array, l_index(:)
      integer(int32), intent(out) :: g_index(:)
    end subroutine
  end interface

  public :: trine_global_to_local
  interface trine_global_to_local
    pure subroutine trine_f90_global_to_local(array, g_index, l_index, local, ncopies, procs)
      import :: int32
      integer(int32), intent(in) :: array, g_index(:)
      integer(int32), intent(out), optional :: l_index(:), ncopies, procs(:)
      logical(int32), intent(out), optional :: local
    end subroutine
  end interface

  public :: trine_local_blkcnt
  interface trine_local_blkcnt
    pure function trine_f90_local_blkcnt(array, dim, proc) result(answer)
      import :: int32
      integer(int32), intent(in) :: array, dim
      integer(int32), intent(in), optional :: proc
      integer(int32) :: answer
    end function
    pure function trine_f90_local_blkcnt_all(array) result(answer)
      import :: int32, trine_f90_global_axes
      integer(int32), intent(in) :: array
      integer(int32) :: answer(trine_f90_global_axes(array))
    end function
  end interface

  public :: trine_local_lindex
  interface trine_local_lindex
    pure function trine_f90_local_lindex(array, dim) result(answer)
      import :: int32, trine_f90_local_blkcnt
      integer(int32), intent(in) :: array, dim
      integer(int32) :: answer(trine_f90_local_blkcnt(array, dim))
    end function
    pure function trine_f90_local_lindex_on(array, dim, proc) result(answer)
      import :: int32, trine_f90_local_blkcnt
      integer(int32), intent(in) :: array, dim, proc
      integer(int32) :: answer(trine_f90_local_blkcnt(array, dim, proc))
    end function
  end interface

  public :: trine_local_uindex
  interface trine_local_uindex
    pure function trine_f90_local_uindex(array, dim) result(answer)
      import :: int32, trine_f90_local_blkcnt
      integer(int32), intent(in) :: array, dim
      integer(int32) :: answer(trine_f90_local_blkcnt(array, dim))
    end function
    pure function trine_f90_local_uindex_on(array, dim, proc) result(answer)
      import :: int32, trine_f90_local_blkcnt
      integer(int32), intent(in) :: array, dim, proc
      integer(int32) :: answer(trine_f90_local_blkcnt(array, dim, proc))
    end function
  end interface

  public :: trine_subgrid_info
  interface trine_subgrid_info
    pure subroutine trine_f90_subgrid_info(array, ierr1, ierr2, dim, lb, ub, stride, lb_embed, ub_embed, axis_map)
      import :: int32
      integer(int32), intent(in) :: array
      integer(int32), intent(in), optional :: dim
      integer(int32), intent(out) :: ierr1
      integer(int32), intent(out), optional :: ierr2, lb(:), ub(:), stride(:), lb_embed(:), ub_embed(:), axis_map(:)
    end subroutine
  end interface
end module
