      SUBROUTINE AXPY(N, ALPHA, X, Y)
      INTEGER N, I
      REAL*8 ALPHA, X(1), Y(1)
      DO 10 I = 1, N
   10 Y(I) = Y(I) + ALPHA * X(I)
      END

      SUBROUTINE BUMP(N)
      INTEGER N, KOUNT
      SAVE KOUNT
      DATA KOUNT /0/
      N = KOUNT
C     Yielding here loses updates unless callers take turns.
      CALL YIELD
      KOUNT = N + 1
      N = KOUNT
      END

      SUBROUTINE TWICE(N)
      COMMON /STATE/ LAST
      LAST = N
      N = 2 * N
      END

      COMPLEX FUNCTION CDOT(N, X, Y)
      COMPLEX X(N), Y(N)
      CDOT = SUM(X * Y)
      END

      COMPLEX*16 FUNCTION ZDOT(N, X, Y)
      COMPLEX*16 X(N), Y(N)
      ZDOT = SUM(X * Y)
      END
