#include <complex.h>
#include <stdbool.h>

#define NX 8
#define CELLS (NX * (NX + 1) / 5)
#define OPEN 2 + 3
#define TWICE (OPEN * 2)
#define SHIFTED 1 << 2 + 1
#define BIG 5000000000UL
#define GAMMA 1.4
#define Size 1
#define SIZE 2
#define LOOP LOOP
enum { SLOW = -1, FAST };

typedef struct { char name[6]; bool on; double table[2][3]; float complex z; } gas_t;
struct cell { unsigned id; gas_t gas; };
typedef struct plan_s *plan;
struct list { struct list *next; int n; };
struct flags { int a : 3; };
struct __attribute__((packed)) tight { char c; double x; };
struct tail { int n; double x[]; };
struct state { int a; };

void byValue(struct cell c, struct tight t, struct list l) {}
