      SUBROUTINE SCALE(N, ALPHA, X, TOTAL)
      INTEGER N, I
      DOUBLE PRECISION ALPHA, X(N), TOTAL
      TOTAL = 0
      DO 10 I = 1, N
         X(I) = ALPHA * X(I)
   10 TOTAL = TOTAL + X(I)
      END
