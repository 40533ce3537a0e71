package draft

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
)

// draftOfC returns the draft of one file, with "; " between its lines.
func draftOfC(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	set, err := sourceset.Collect([]string{path}, nil)
	require.NoError(t, err)
	d, err := New(t.Context(), Code{Build: abi.Build{Sources: set}, Set: set})
	require.NoError(t, err)
	return regexp.MustCompile(`\n\s*`).ReplaceAllString(regexp.MustCompile(`&\n\s*`).ReplaceAllString(d.Text(), ""), "; ")
}

func TestDraftOfCSource(t *testing.T) {
	text := draftOfC(t, "a.c", `#include <stdlib.h>
typedef struct { double a; } ctx;
static double factor;
ctx *ctx_new(double a) { ctx *c = malloc(sizeof *c); c->a = a; return c; }
void ctx_free(ctx *c) { if (!c) return; free(c); }
void ctx_destroy(const ctx *c) {}
void add(size_t n, double *x, const double *y, double *sum) { *sum = 0; for (size_t i = 0; i < n; i++) *sum += x[i] += y[i]; }
void shift(int n, int N, double *x) { for (int i = 0; i < n; i++) x[i] = x[i + N]; }
void rows(int m, int n, double a[m][n], float (*f)(const float v[3], void *data)) {}
void kernel_(int *n, double *x) { x[*n] = factor; }
void set(double f) { factor = f; }
void table(double **p) {}
`)
	for _, want := range []string{
		"EXTRINSIC(C_LOCAL) FUNCTION ctx_new(a); TYPE(ctx), POINTER :: ctx_new; REAL(8), INTENT(IN) :: a; !TRINE$ CREATES ctx_new; END",
		"ctx_free(c); TYPE(ctx), INTENT(INOUT) :: c; !TRINE$ FREES c; END",
		"EXTRINSIC(C_SERIAL) SUBROUTINE ctx_destroy(c); TYPE(ctx), INTENT(IN) :: c; END",
		"REAL(8), INTENT(INOUT) :: x(:); REAL(8), INTENT(IN) :: y(n); REAL(8), INTENT(OUT) :: sum; !TRINE$ SUPPLY n = SIZE(x); END",
		"shift(n, N_2, x); INTEGER, INTENT(IN) :: n, N_2; REAL(8), INTENT(INOUT) :: x(:); END",
		"a(:,:); INTERFACE; REAL(4) FUNCTION f(v); REAL(4), INTENT(IN) :: v(3); END FUNCTION; END INTERFACE; !TRINE$ SUPPLY m = SIZE(a,1), n = SIZE(a,2)",
		"EXTRINSIC(F77_SERIAL) SUBROUTINE kernel(n, x); INTEGER, INTENT(IN) :: n; REAL(8), INTENT(INOUT) :: x(:); END",
		"EXTRINSIC(C_LOCAL) SUBROUTINE set(f)",
		"Left out table: its argument p is double **, a pointer to pointers",
	} {
		assert.Contains(t, text, want)
	}
	assert.Equal(t, 1, strings.Count(text, "Left out"), text)
}

func TestDraftOfHeaders(t *testing.T) {
	text := draftOfC(t, "a.h", strings.ReplaceAll(`typedef struct plan_s *plan;
typedef double my_complex[2];
plan make(int, my_complex * /* in */, const char *plan);
int fit(double (*cost)(int n, const double *x));
int print(const char *format, ...);
static inline int twice(int n) { return 2 * n; }
`, "\n", "\r\n"))
	text += draftOfC(t, "b.h", `namespace geo {
double area(double side, const int &scale = 1);
int area(int w, int h, int d);
template <class T> T sum(T a);
const int unit = 1;
int corners(unit);
}`)
	for _, want := range []string{
		"make(arg1, in, plan_3); TYPE(plan), POINTER :: make; INTEGER, INTENT(IN) :: arg1; COMPLEX(8), INTENT(INOUT) :: in(:); CHARACTER(*), INTENT(IN) :: plan_3; END",
		"Left out fit: nothing shows the extents", "INTENT(IN) :: x(?)",
		"Left out print: it takes any number of arguments", "Left out twice: it is static", "Left out geo::sum: it is a template",
		"EXTERNAL_NAME='geo::area') REAL(8) FUNCTION area(side, scale); REAL(8), INTENT(IN) :: side; INTEGER, INTENT(IN) :: scale; END",
		"EXTERNAL_NAME='geo::area') INTEGER FUNCTION area_2(w, h, d)",
	} {
		assert.Contains(t, text, want)
	}
	assert.NotContains(t, text, "FUNCTION corners")
}
