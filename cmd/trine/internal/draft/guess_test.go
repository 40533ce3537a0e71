package draft_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestANameAloneDoesNotDecide(t *testing.T) {
	inDirectory(t, "a.f90", `
subroutine rowsum(n, m, a, lda, s)
  real a(lda, *), s(n)
  s = 0
  do j = 1, m
    do i = 1, n
      s(i) = s(i) + a(i, j)
    end do
  end do
end
subroutine sylvester(m, n, a, lda, b, ldb, c, ldc, info)
  real a(lda, *), b(ldb, *), c(ldc, *)
  call elsewhere(m, n, a, lda, b, ldb, c, ldc, info)
end
subroutine power(m, a, lda, columns)
  integer columns
  real a(lda, columns)
  a = a**m
end
subroutine lift(force, work)
  real force(3), work(3)
  work = 2*force
  where (work < 0) work = 0
end
`)
	text, err := draftOf(t.Context(), []string{"a.f90"})
	require.NoError(t, err)
	assert.NotRegexp(t, `\b[mn] = SIZE|SCRATCH`, text)
	assert.Contains(t, text, "columns = SIZE(a,2)")
}
