      SUBROUTINE SCALE(A, M, N, BY)
      DOUBLE PRECISION A(M, *), BY
      DO 10 J = 1, N
         CALL COLUMN(A(1, J), M, BY)
   10 CONTINUE
      CALL COLUMN(A, 2, 1D0)
      END
      SUBROUTINE COLUMN(X, N, BY)
      DOUBLE PRECISION X(N), BY
      X = X * BY
      END
      SUBROUTINE PICK(WHICH, ANY, K)
      CHARACTER WHICH*2, ANY*(*)
      K = INDEX(ANY, WHICH)
      RETURN
      ENTRY PICK1(ANY, X)
      X = LEN(ANY)
      END
      REAL FUNCTION APPLY(F, X)
      EXTERNAL F
      APPLY = F(X)
      END
      INTEGER FUNCTION NEXT(I)
      NEXT = I + 1
      END
      INTEGER FUNCTION NEXT2(I)
      NEXT2 = I + 1
      END
      SUBROUTINE JUMP(I, *)
      IF (I .GT. 0) RETURN 1
      END
      CHARACTER*4 FUNCTION WORD(I)
      WORD = CHAR(I)
      END
      COMPLEX*16 FUNCTION KINDS(L, C, K)
      LOGICAL L
      COMPLEX C
      INTEGER*8 K
      KINDS = K
      IF (L) KINDS = C
      END
      SUBROUTINE NOTHING
      END
