C     The charge on N square panels of side WIDTH and density SIGMA.
      DOUBLE PRECISION FUNCTION TOTAL(SIGMA, N, WIDTH)
      INTEGER N, I
      DOUBLE PRECISION SIGMA(N), WIDTH
      TOTAL = 0D0
      DO 10 I = 1, N
         TOTAL = TOTAL + SIGMA(I)
   10 CONTINUE
      TOTAL = TOTAL * WIDTH * WIDTH
      END
