      SUBROUTINE EXTF(X, N, LO, HI, ME, SEEN)
      INTEGER N, LO, HI, ME, SEEN(3)
      DOUBLE PRECISION X(*)
      SEEN(1) = N
      SEEN(2) = LO
      SEEN(3) = HI
      END

      INTEGER FUNCTION TICK()
      INTEGER CALLS, TOTAL
      COMMON /SHARED/ TOTAL
      SAVE CALLS
      DATA CALLS /0/
      CALLS = CALLS + 1
      TOTAL = CALLS
      TICK = CALLS
      END

      SUBROUTINE PEEK(N)
      INTEGER N, TOTAL
      COMMON /SHARED/ TOTAL
      N = TOTAL
      END

      SUBROUTINE WORDS(A, K, B, CODE)
      CHARACTER*(*) A, B
      INTEGER K, CODE
      CODE = 100 * LEN(A) + 10 * K + LEN(B)
      END

      SUBROUTINE NEGATE(L, N, TRUES)
      INTEGER N, TRUES
      LOGICAL L(N)
      TRUES = COUNT(L)
      L = .NOT. L
      END

      COMPLEX FUNCTION CDOT(X, Y, N)
      COMPLEX X(N), Y(N)
      CDOT = SUM(X * Y)
      END

      DOUBLE COMPLEX FUNCTION ZDOT(X, Y, N)
      DOUBLE COMPLEX X(N), Y(N)
      ZDOT = SUM(X * Y)
      END

C     Starts and ends MPI itself, and knows no communicator but the world.
      SUBROUTINE CENSUS(N)
      INCLUDE 'mpif.h'
      CALL MPI_INIT(IERR)
      CALL MPI_ALLREDUCE(1, N, 1, MPI_INTEGER, MPI_SUM,
     &                   MPI_COMM_WORLD, IERR)
      CALL MPI_FINALIZE(IERR)
      END

      SUBROUTINE PICKY(ME, FROM, INFO)
      INTEGER FROM
      INFO = 0
      IF (ME .GE. FROM) INFO = -7
      END

C     Adds each call's X to STATE, by way of WORK.
      SUBROUTINE KEEP(X, N, WORK, STATE)
      DOUBLE PRECISION X(N), WORK(N, 2), STATE(N)
      WORK(:, 2) = X
      STATE = STATE + WORK(:, 1) + WORK(:, 2)
      WORK = 99
      END

      SUBROUTINE OWNERS(X, N, IDX, ME)
      INTEGER X(N), IDX(N)
      X = 100 * ME + IDX
      END

      SUBROUTINE TWICE(X, N, F)
      DOUBLE PRECISION X(N), F
      EXTERNAL F
      X(1) = F(N, X) + F(N, X)
      END

      SUBROUTINE LISTED(X, N, IDX, ME, OWNER)
      INTEGER X(N), IDX(N), OWNER(*)
      CALL OWNERS(X, N, IDX, ME)
      END
