#include <complex.h>
#include <fenv.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

void yield_(void) { sched_yield(); }
void nothing(void) {}
void say_c(const char *text) { puts(text); }
void round_up(void) { fesetround(FE_UPWARD); }
void set_first(int32_t *a, const int32_t *b) { *a = *b + 1; }
bool is_null(const void *p) { return !p; }
int64_t length(const char *s, int extra) { return strlen(s) + extra; }
int32_t minus(int32_t a, uint8_t b) { return a - b; }
float narrow(double x) { return x; }
double widen(float x) { return x; }

double complex mixed(float a, int32_t b, double c, float complex d, bool e, double complex f, const double *g) {
	return a + b * c + d * e + f * *g;
}

/* Each weighs its arguments by position, so that any misplaced one shows. */
#define P8(p) int p##0, int p##1, int p##2, int p##3, int p##4, int p##5, int p##6, int p##7
#define A8(p) p##0, p##1, p##2, p##3, p##4, p##5, p##6, p##7
#define P32(p) P8(p##a), P8(p##b), P8(p##c), P8(p##d)
#define A32(p) A8(p##a), A8(p##b), A8(p##c), A8(p##d)

static int64_t weigh(int n, const int *v) {
	int64_t sum = 0;
	for (int i = 0; i < n; i++)
		sum += (i + 1) * v[i];
	return sum;
}

int64_t weigh32(P32(a)) { return weigh(32, (int[]){A32(a)}); }
int64_t weigh33(P32(a), int b) { return weigh(33, (int[]){A32(a), b}); }
int64_t weigh128(P32(a), P32(b), P32(c), P32(d)) { return weigh(128, (int[]){A32(a), A32(b), A32(c), A32(d)}); }
int32_t ignore(double *a, double *b, double *c, double *d, double *e, double *f, int *g, double *h, double i, int j, char *k, int *l) { return 0; }
