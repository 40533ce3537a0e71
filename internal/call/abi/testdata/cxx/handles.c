#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { double a; } ctx;
struct span { float from; int steps; };
typedef struct { char tag[4]; struct span span; double at[2][2]; } box;
struct __attribute__((packed)) tight { char c; double x; };
enum mode { FAST = 3 };

ctx *ctx_new(double a) { ctx *c = malloc(sizeof *c); c->a = a; return c; }
int ctx_open(ctx **c) { *c = ctx_new(1); return 0; }
void ctx_apply(const ctx *c, size_t n, double *x) { for (size_t i = 0; i < n; i++) x[i] *= c->a; }
void *anything(void *p) { return p; }
const char *version(void) { return "1.0"; }
void label(char text[16], const char *from) { snprintf(text, 16, "%s!", from); }
unsigned flags(enum mode m, bool twice, char c) { return twice ? 2 * m + c : m; }
struct span widen(struct span s, int by) { s.steps += by; s.from /= 2; return s; }
box turn(double by, box b) { b.at[1][0] += by * b.span.steps + b.tag[1]; return b; }
double unpack(struct tight t) { return t.x; }
static int helper(int n) { return 3 * n; }
int triple(int n) { return helper(n); }
