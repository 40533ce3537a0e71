! The functions of trine.h and private.h, as the module calls them.
interface
  type(c_ptr) function c_error() bind(c, name='trine_error')
    import
  end function
  integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
    import
    type(c_ptr), value :: text
  end function
  integer(c_int) function c_refuse(team, name, mistake) bind(c, name='trine_private_refuse')
    import
    integer(c_int), value :: team
    character(kind=c_char), intent(in) :: name(*), mistake(*)
  end function
  integer(c_int) function c_type_of(x) bind(c, name='trine_private_type_of')
    import
    type(*), dimension(..), intent(in) :: x
  end function
  integer(c_int) function c_team_create(comm, origin, team) bind(c, name='trine_private_team_create')
    import
    integer(c_int), value :: comm, origin
    integer(c_int), intent(inout) :: team
  end function
  integer(c_int) function c_team_free(team) bind(c, name='trine_team_free')
    import
    integer(c_int), intent(inout) :: team
  end function
  integer(c_int) function c_layout_create(team, mapping, axes, shape, layout) bind(c, name='trine_layout_create')
    import
    integer(c_int), value :: team, axes
    character(kind=c_char), intent(in) :: mapping(*)
    integer(i8), intent(in) :: shape(*)
    integer(c_int), intent(inout) :: layout
  end function
  integer(c_int) function c_layout_from_descriptor(team, descriptor, row, column, layout) &
      bind(c, name='trine_layout_from_descriptor')
    import
    integer(c_int), value :: team, row, column
    integer(c_int), intent(in) :: descriptor(*)
    integer(c_int), intent(inout) :: layout
  end function
  integer(c_int) function c_layout_extents(layout, axes, extents) bind(c, name='trine_layout_extents')
    import
    integer(c_int), value :: layout, axes
    integer(i8), intent(out) :: extents(*)
  end function
  integer(c_int) function c_layout_count(layout, count) bind(c, name='trine_layout_count')
    import
    integer(c_int), value :: layout
    integer(i8), intent(out) :: count
  end function
  integer(c_int) function c_layout_indices(layout, axis, first, count, indices) bind(c, name='trine_layout_indices')
    import
    integer(c_int), value :: layout, axis
    integer(i8), value :: first, count
    integer(i8), intent(out) :: indices(*)
  end function
  integer(c_int) function c_layout_plan(from, to, ranks, sends, receives) bind(c, name='trine_layout_plan')
    import
    integer(c_int), value :: to, from, ranks
    integer(i8), intent(out) :: sends(*), receives(*)
  end function
  integer(c_int) function c_layout_free(layout) bind(c, name='trine_layout_free')
    import
    integer(c_int), intent(inout) :: layout
  end function
  integer(c_int) function c_array_create(team, layout, data, count, element, dimensions, array) &
      bind(c, name='trine_array_create')
    import
    integer(c_int), value :: team, layout, element
    type(c_ptr), value :: data, dimensions
    integer(i8), value :: count
    integer(c_int), intent(inout) :: array
  end function
  integer(c_int) function c_array_free(array) bind(c, name='trine_array_free')
    import
    integer(c_int), intent(inout) :: array
  end function
  integer(c_int) function c_array_redistribute(team, target, source) bind(c, name='trine_array_redistribute')
    import
    integer(c_int), value :: team, target, source
  end function
  integer(c_int) function c_array_transpose(team, target, source, axes, order) bind(c, name='trine_array_transpose')
    import
    integer(c_int), value :: team, target, source, axes
    integer(c_int), intent(in), optional :: order(*)
  end function
  integer(c_int) function c_array_cshift(team, target, source, axis, shift) bind(c, name='trine_array_cshift')
    import
    integer(c_int), value :: team, target, source, axis
    integer(i8), value :: shift
  end function
  integer(c_int) function c_array_eoshift(team, target, source, axis, shift, boundary, element) &
      bind(c, name='trine_array_eoshift')
    import
    integer(c_int), value :: team, target, source, axis, element
    integer(i8), value :: shift
    type(c_ptr), value :: boundary
  end function
  integer(c_int) function c_array_gather(team, whole, count, element, source, root) bind(c, name='trine_array_gather')
    import
    integer(c_int), value :: team, element, source, root
    type(c_ptr), value :: whole
    integer(i8), value :: count
  end function
  integer(c_int) function c_array_scatter(team, target, whole, count, element, root) &
      bind(c, name='trine_array_scatter')
    import
    integer(c_int), value :: team, target, element, root
    type(c_ptr), value :: whole
    integer(i8), value :: count
  end function
  integer(c_int) function c_array_fill_shadows(team, array) bind(c, name='trine_array_fill_shadows')
    import
    integer(c_int), value :: team, array
  end function
  integer(c_int) function c_array_read(team, target, path) bind(c, name='trine_array_read')
    import
    integer(c_int), value :: team, target
    character(kind=c_char), intent(in) :: path(*)
  end function
  integer(c_int) function c_array_write(team, source, path) bind(c, name='trine_array_write')
    import
    integer(c_int), value :: team, source
    character(kind=c_char), intent(in) :: path(*)
  end function
  integer(c_int) function c_file_shape(team, path, axes, shape) bind(c, name='trine_file_shape')
    import
    integer(c_int), value :: team
    character(kind=c_char), intent(in) :: path(*)
    integer(c_int), intent(inout) :: axes
    integer(i8), intent(out) :: shape(*)
  end function
  integer(c_int) function c_alloc(bytes, memory) bind(c, name='trine_alloc')
    import
    integer(c_size_t), value :: bytes
    type(c_ptr), intent(inout) :: memory
  end function
  integer(c_int) function c_free(memory) bind(c, name='trine_free')
    import
    type(c_ptr), value :: memory
  end function
end interface
