C     The counterpart of ask_module, with no module.
      SUBROUTINE ASK_F77(R, A, IN, N, ROOM, O, TYPES)
      CHARACTER*(*) R
      INTEGER A, IN(*), N, ROOM, O(128,8)
      CHARACTER*12 TYPES(7)
      IF (R .EQ. 'global_axes') CALL TRINE_GLOBAL_AXES(O, A)
      IF (R .EQ. 'global_shape') CALL TRINE_GLOBAL_SHAPE(O, A)
      IF (R .EQ. 'global_size') CALL TRINE_GLOBAL_SIZE(O, A, IN)
      IF (R .EQ. 'global_lbound') CALL TRINE_GLOBAL_LBOUND(O, A, IN)
      IF (R .EQ. 'global_ubound') CALL TRINE_GLOBAL_UBOUND(O, A, IN)
      IF (R .EQ. 'shape') CALL TRINE_SHAPE(O, A)
      IF (R .EQ. 'size') CALL TRINE_SIZE(O, A, IN)
      IF (R .EQ. 'my_processor') CALL TRINE_MY_PROCESSOR(O, A)
      IF (R .EQ. 'global_alignment') CALL TRINE_GLOBAL_ALIGNMENT(A,
     &    O, O(1,2), O(1,3), O(1,4), O(1,5), O(1,6), O(1,7))
      IF (R .EQ. 'global_distribution')
     &    CALL TRINE_GLOBAL_DISTRIBUTION(A, TYPES,
     &    O, O(1,2), O(1,3), O(1,4), O(1,5), O(1,6), O(1,7), O(1,8))
      IF (R .EQ. 'global_template') CALL TRINE_GLOBAL_TEMPLATE(A,
     &    O, O(1,2), O(1,3), TYPES, O(1,4), O(1,5), O(1,6))
      IF (R .EQ. 'map_array') CALL TRINE_MAP_ARRAY(A, IN, O)
      IF (R .EQ. 'number_mapped') CALL TRINE_NUMBER_MAPPED(A, IN, O)
      IF (R .EQ. 'abstract_to_physical')
     &    CALL TRINE_ABSTRACT_TO_PHYSICAL(A, IN, O)
      IF (R .EQ. 'physical_to_abstract')
     &    CALL TRINE_PHYSICAL_TO_ABSTRACT(A, IN, O)
      IF (R .EQ. 'local_to_global') CALL TRINE_LOCAL_TO_GLOBAL(A, IN, O)
      IF (R .EQ. 'global_to_local') CALL TRINE_GLOBAL_TO_LOCAL(A, IN,
     &    O, O(1,2), O(1,3), O(1,4))
      IF (R .EQ. 'local_blkcnt') CALL TRINE_LOCAL_BLKCNT(O, A, IN,IN(2))
      IF (R .EQ. 'local_lindex') CALL TRINE_LOCAL_LINDEX(O, A, IN,IN(2))
      IF (R .EQ. 'local_uindex') CALL TRINE_LOCAL_UINDEX(O, A, IN,IN(2))
      IF (R .EQ. 'subgrid_info') CALL TRINE_SUBGRID_INFO(A, O, O(1,2),
     &    IN, O(1,3), O(1,4), O(1,5), O(1,6), O(1,7), O(1,8))
      END
