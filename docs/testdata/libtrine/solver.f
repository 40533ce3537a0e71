C     Copies a matrix of one element within a grid of 2 by 2.
      PROGRAM SOLVER
      INTEGER CTX, DESC(9), INFO, P, Q, ROW, COL
      DOUBLE PRECISION A(1), B(1)
      CALL SL_INIT(CTX, 2, 2)
      CALL BLACS_GRIDINFO(CTX, P, Q, ROW, COL)
      CALL DESCINIT(DESC, 1, 1, 1, 1, 0, 0, CTX, 1, INFO)
      A = 7
      B = 0
      CALL PDGEMR2D(1, 1, A, 1, 1, DESC, B, 1, 1, DESC, CTX)
      IF (ROW + COL .EQ. 0) PRINT '(A, I0)', 'moved ', NINT(B(1))
      CALL BLACS_EXIT(0)
      END
