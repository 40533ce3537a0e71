      INTEGER FUNCTION LENS(A, N, B)
      CHARACTER*(*) A, B
      LENS = 1000*LEN(A) + 100*N + 10*LEN(B) + INDEX(B, 'er')
      END

      SUBROUTINE NEGATE(N, L, TRUES, ODD)
      LOGICAL L(N), ODD
      INTEGER TRUES
      TRUES = COUNT(L)
      L = .NOT. L
      ODD = ODD .NEQV. MOD(TRUES, 2) .EQ. 1
      END

      LOGICAL FUNCTION BOTH(P, Q)
      LOGICAL P, Q
      BOTH = P .AND. Q
      END

      COMPLEX FUNCTION CDOT(N, X, Y)
      COMPLEX X(N), Y(N)
      CDOT = SUM(X*Y)
      END

      COMPLEX*16 FUNCTION ZDOT(N, X, Y)
      COMPLEX*16 X(N), Y(N)
      ZDOT = SUM(X*Y)
      END

      INTEGER*8 FUNCTION TICK()
      INTEGER*8 N
      SAVE N
      DATA N /4000000000_8/
      N = N + 1
      TICK = N
      END
