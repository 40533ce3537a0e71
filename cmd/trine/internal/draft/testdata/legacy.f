C     In the manner of LAPACK.
      SUBROUTINE SOLVE(UPLO, N, NRHS, A, LDA, B, LDB, WORK, LWORK, INFO)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      CHARACTER UPLO
      DIMENSION A(LDA, *), B(LDB, 1), WORK(*)
      INFO = 0
      IF (N .LT. 0 .OR. LWORK .LT. N) INFO = -1
      CALL ELSEWHERE(UPLO, N, NRHS, A, LDA, B, LDB, WORK, LWORK, INFO)
      END
C     In the manner of ScaLAPACK.
      SUBROUTINE PSOLVE(N, A, IA, JA, DESCA, INFO)
      INTEGER DESCA(*)
      COMPLEX*16 A(*)
      CALL PELSEWHERE(N, A, IA, JA, DESCA, INFO)
      END
      SUBROUTINE TIMES(M, N, A, X, Y, EDGE, TOTAL, KOUNT)
      INCLUDE 'sizes.inc'
      REAL A(M, N), X(N), Y(M), EDGE(0:NSIDES*M)
      DO 20 I = 1, M
         Y(I) = 0
         DO 10 J = 1, N
   10    Y(I) = Y(I) + A(I, J) * X(J)
   20 CONTINUE
      EDGE(0) = 1
      CALL ADDUP(Y, M, TOTAL)
      KOUNT = KOUNT + 1
      END
      SUBROUTINE ADDUP(V, N, S)
      REAL V(N)
      S = SUM(V)
      END
      SUBROUTINE SHIFT(N, Y)
      REAL Y(N)
      DO I = 1, N
         Y(I) = 0
         PRINT *, Y(N)
      END DO
      END
      FUNCTION DOT(N, X, Y, KOMM)
      INCLUDE 'mpif.h'
      REAL X(N), Y(N)
      PART = SUM(X * Y)
      CALL MPI_ALLREDUCE(PART, DOT, 1, MPI_REAL, MPI_SUM, KOMM, IERR)
      END
      SUBROUTINE FIT(FCN, M, N, X, WA)
      EXTERNAL FCN
      REAL X(N), WA(M)
      CALL STEP(FCN, M, N, X, WA)
      END
      SUBROUTINE STEP(FCN, M, N, X, F)
      REAL X(N), F(M)
      CALL FCN(M, N, X, F, 2D0 * X(1), 1)
      END
      SUBROUTINE RELAY(F)
      EXTERNAL F
      CALL ELSEWHERE2(F)
      END
      SUBROUTINE FETCH(K, WHICH)
      CHARACTER*2 WHICH
      READ (WHICH, *) K
      RETURN
      ENTRY SHOW(X)
      PRINT *, 'CALL ASSIGN (', X
      END
      SUBROUTINE STRIP(U, ILO, IHI)
      REAL U(ILO-1:IHI+1)
      U(ILO) = U(IHI)
      END
      SUBROUTINE LABEL(S)
      CHARACTER*(*) S
      WRITE (S, *) 1
      END
      SUBROUTINE JUMP(*)
      RETURN 1
      END
      PROGRAM MAIN
      END
