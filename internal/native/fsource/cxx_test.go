package fsource

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const preprocessedCXX = `# 1 "a.cpp"
# 1 "/usr/include/c++/vector" 1 3
namespace std { template<class T> struct vector { int size() { return MPI_Barrier(&ompi_mpi_comm_world); } }; }
# 1 "a.cpp" 2
namespace grid { namespace {
std::vector<double> table(1'000);
double scale{1};
const char *help = R"x(a } " )"
#include )x";
}
struct Team { Team() : n{0}, m(1) { MPI_Comm_size(&ompi_mpi_comm_world, &n); } int n, m; };
class Solver { public: Team team; int rank() const noexcept; int size() const { return 1; } bool operator()(int a) const { return a < 2; } };
int Solver::rank() const noexcept { int r; MPI_Comm_rank(&ompi_mpi_comm_world, &r); return r; }
template <class T = int> T twice(T x) { MPI_Barrier(comm); return 2 * x; }
void load(int n) { table.resize(n); }
auto at(int i) -> double { return table[i] * scale + table.size(); }
double at(double x) try { return x; } catch (...) { return twice<double>(x); }
void made() { auto s = std::make_unique<Solver>(); }
int asked(Solver &s) { return s.rank(); }
int quiet(Solver &s, const std::map<int, int> &m) { return s.size() + m.size(); }
void bump(double &x, const double y[8], int step = 1) { x += y[0]; }
}
extern "C" { void setScale(double s) { grid::scale = s; } }
`

func TestCXXIsScanned(t *testing.T) {
	s := Summarize(nil, map[string]string{"a.cpp": preprocessedCXX})
	routine := func(name, place string) *Routine {
		r := s.CXXRoutine(name, place)
		require.NotNil(t, r, name)
		return r
	}
	at, quiet, bump := routine("grid::at", "a.cpp:12"), routine("grid::quiet", "a.cpp:16"), routine("grid::bump", "a.cpp:17")
	assert.Equal(t, "the C variable table", Conflict(routine("grid::load", "a.cpp:11"), at))
	assert.Equal(t, "the C variable scale", Conflict(routine("setScale", "a.cpp:19"), at))
	assert.Empty(t, at.Stores)
	assert.Empty(t, at.UsesWorld+at.Communicates+quiet.UsesWorld+quiet.Communicates)
	assert.Equal(t, "it calls grid::twice, which calls MPI_Barrier at a.cpp:10", routine("grid::at", "a.cpp:13").Communicates)
	assert.Equal(t, "it calls Solver, which calls grid::Team::Team, which uses MPI_COMM_WORLD at a.cpp:7", routine("grid::made", "a.cpp:14").UsesWorld)
	assert.Equal(t, "it calls grid::Solver::rank, which uses MPI_COMM_WORLD at a.cpp:9", routine("grid::asked", "a.cpp:15").UsesWorld)
	assert.Equal(t, []Dummy{
		{Name: "x", WrittenBy: "grid::bump", ReadsFirst: true},
		{Name: "y", Rank: 1, Axes: []Axis{{Constant(1), Constant(8)}}, ReadsFirst: true},
		{Name: "step"},
	}, bump.Dummies)
	assert.Contains(t, s.Routines[AnyCXX].UsesWorld, "MPI_COMM_WORLD")
	assert.Contains(t, s.Routines[AnyCXX].Loads, "the C variable table")
}

func TestPointerUse(t *testing.T) {
	for body, want := range map[string]PointerUse{
		"*p = 1;":        {Single: true, SetFirst: true},
		"*p = *p + 1;":   {Single: true},
		"if (n) *p = 1;": {Single: true},
		"for (int i = 0; i < n; i++) if (p[i]) { p[i] = 1; }": {Indexed: true, Length: "n"},
		"for (i = 0; i < n; ++i) { p[i] = p[i + 1]; }":        {Indexed: true},
		"for (i = 0; i < n; i++) p[i] = 0; p[i] = 1;":         {Indexed: true},
		"n *= 2; for (i = 0; i < n; i++) p[i] = 0;":           {Indexed: true},
		"for (i = 0; i <= n; i++) p[i] = 0;":                  {Indexed: true},
		"for (i = 0; i < n; i++) p[i] = 0; g(p);":             {Indexed: true, Escapes: true},
		"*p++ = 1;":                            {Escapes: true},
		"if (!p) return; free(p->x); free(p);": {Escapes: true, Freed: true},
		"if (p != ((void *)0)) free(p);":       {Escapes: true, Freed: true},
		"if (--p->count) return; free(p);":     {Escapes: true},
		"if (n) free(p);":                      {Escapes: true},
		"if (n) { free(p); }":                  {Escapes: true},
		"free(p->x);":                          {Single: true},
	} {
		defined := DefinedInC(map[string]string{"a.c": "void f(int n, double *p) {" + body + "}"})
		assert.Equal(t, want, defined[0].Pointers[1], body)
	}
}

func TestAllocator(t *testing.T) {
	for body, want := range map[string]string{
		"T *c = (T *)malloc(sizeof *c); if (!c) return ((void *)0); c->a = 1; return c;": "malloc",
		"return new T(1);":                              "new",
		"T *c = malloc(8); last = c; return c;":         "",
		"static T *c; if (!c) c = malloc(8); return c;": "",
		"T *c = malloc(8); if (n) return p; return c;":  "",
		"return malloc(16) + 1;":                        "",
	} {
		assert.Equal(t, want, DefinedInC(map[string]string{"a.cpp": "T *f(int n, T *p) {" + body + "}"})[0].Allocator, body)
	}
}

func TestPrototypes(t *testing.T) {
	declared := DeclaredInC("a.c", `# 1 "a.h"
typedef void (*cost)(int /* n */, const double x[n]); /* void gone(
# 1 "b.h" */ extern int (*hook)(int); // void gone(void);
__attribute__((pure)) double fit(cost /* f */, double * /* x */, int m /* rows */) __attribute__((cold));
static inline int twice(int n) { return 2 * n; }`, func(path string) bool { return path == "a.h" })
	require.Len(t, declared, 2)
	assert.Equal(t, []Dummy{{Name: "f"}, {Name: "x"}, {Name: "m"}}, declared[0].Dummies)
	assert.Equal(t, "a.h:3", declared[0].Place)
	position, _ := declared[0].Callbacks[0][1].Axes[0].Upper.Argument()
	assert.Equal(t, "n", declared[0].Callbacks[0][position].Name)
	assert.Equal(t, "static", declared[1].Unreachable)
}

// The compiler has accepted all that the scan sees, but the scan does not know all of C++.
func TestCXXScanSurvivesAnyTokens(t *testing.T) {
	random, words := rand.New(rand.NewPCG(1, 2)), strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ", ";", " ; ").Replace(preprocessedCXX))
	for range 500 {
		var text strings.Builder
		for at := random.IntN(len(words)); random.IntN(60) > 0; at = (at + 1) % len(words) {
			if text.WriteString(" " + words[at]); random.IntN(6) == 0 {
				at = random.IntN(len(words))
			}
		}
		require.NotPanics(t, func() {
			DefinedInC(map[string]string{"a.cpp": text.String()})
			DeclaredInC("a.c", text.String(), func(string) bool { return true })
		}, text.String())
	}
}
