package abi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// expand spells out a text whose lines are separated by "; ", and whose intents are abridged.
var expand = strings.NewReplacer("; ", "\n", ",in ", ", INTENT(IN) :: ", ",out ", ", INTENT(OUT) :: ", ",io ", ", INTENT(INOUT) :: ").Replace

// body returns an interface body, given its kind and what follows that.
func body(kind, text string) string { return "EXTRINSIC(" + kind + ") " + expand(text) + "\nEND\n" }

// A loadCase is an interface and a source, in which @ stands for a name of their own.
type loadCase struct{ body, source, want string }

// checkLoads builds all the sources into one library.
func checkLoads(t *testing.T, kind, file, shared string, cases []loadCase) {
	t.Helper()
	var bodies string
	source := shared + "\n"
	for i, c := range cases {
		name := fmt.Sprint("s", i)
		bodies += body(kind, strings.ReplaceAll(c.body, "@", name))
		text := strings.ReplaceAll(c.source, "@", name)
		if kind[0] == 'F' {
			text = expand(text)
		}
		source += text + "\n"
	}
	l := declare(t, bodies, Build{Sources: files{file: source}.fs()})
	for i, c := range cases {
		if err := l.Routine(l.file.Routines[i]).Load(); c.want == "" {
			assert.NoError(t, err, c.source)
		} else {
			assert.ErrorContains(t, err, c.want, c.source)
		}
	}
}

func TestDeclaredAttributes(t *testing.T) {
	const (
		head           = "SUBROUTINE @(k); "
		in, out, inout = head + "INTEGER,in k", head + "INTEGER,out k", head + "INTEGER,io k"
		optional       = head + "INTEGER, OPTIONAL,in k"
	)
	sub := func(lines string) string { return "subroutine @(k); " + lines + "; end subroutine; " }
	writes := sub("integer,out k")
	checkLoads(t, "FORTRAN_LOCAL", "s.F90", "#define MAYBE optional", []loadCase{
		{in, writes, "argument 1 of s0, k, is INTENT(IN) here but INTENT(OUT) at s.F90:2; declare it INTENT(OUT)"},
		{in, sub("integer k; intent(in out) k"), "but INTENT(INOUT)"},
		{out, sub("integer,in k"), "is INTENT(OUT) here but INTENT(IN)"},
		{out, sub("integer,io k"), "but INTENT(INOUT)"},
		{optional, sub("integer k"), "is OPTIONAL here but not OPTIONAL"},
		{in + "; !TRINE$ MODULE m@", "module m@; contains; " + writes + "end module", "but INTENT(OUT)"},
		{in, "subroutine t@(j, k); integer,in j; integer,out k; entry @(k); end", "but INTENT(OUT)"},
		{out + "; !TRINE$ STATUS k", sub("integer,in k"), "but INTENT(IN)"},
		{in, sub("#ifdef A; integer,in k; #else; integer,out k; #endif"), "but INTENT(OUT)"},
		{in, "#ifndef A; " + writes + "#endif", "but INTENT(OUT)"},
		{in + "; !TRINE$ MODULE m@", "module m@; private; public @; interface @; module procedure t, u; end interface; contains; " +
			"subroutine t(k); real,in k; end; subroutine u(k); integer,io k; end; end module", "but INTENT(INOUT)"},

		{out, writes, ""},
		{inout, writes, ""},
		{out, sub("integer k"), ""},
		{in, sub("integer, optional :: k"), ""},
		{optional, sub("integer k; optional :: k"), ""},
		{optional, sub("integer, MAYBE :: k"), ""},
		{in + "; !TRINE$ SUPPLY k = 1", writes, ""},
		{out + "; !TRINE$ STATUS k", sub("integer,io k"), ""},
		{in, sub("integer k; contains; subroutine t(k); integer,out k; end subroutine"), ""},
		{in, sub("integer k; interface; subroutine t(k); integer,out k; end subroutine; end interface"), ""},
		{in, sub("#ifndef A; integer,in k; #else; integer,out k; #endif"), ""},
	})
}

const fortranHelpers = `subroutine fill(n, y); real y(n); y(n) = 0; end
subroutine look(n, y); real y(n); print *, y; end
subroutine double(n, y); real y(n); y = 2*y; end
subroutine blend(n, b, y); real y(n); if (b /= 0) then; y = b*y; else; y = 0; end if; end
recursive subroutine ping(n, y); real y(n); if (n > 1) call pong(n, y); y(1) = 0; end
recursive subroutine pong(n, y); real y(n); call ping(n - 1, y); end`

func TestWritesToAnInput(t *testing.T) {
	const head, written = "SUBROUTINE @(n, x); INTEGER,in n; REAL,in x(:)", "is INTENT(IN) here but is written"
	sub := func(lines string) string { return "subroutine @(n, x); real, target :: x(n); " + lines + "; end" }
	checkLoads(t, "F77_SERIAL", "s.f90", fortranHelpers, []loadCase{
		{head, sub("if (n > 9) x(1) = 0"), "x, " + written + " at s.f90:7; declare it INTENT(INOUT), and pass a copy"},
		{head, sub("call fill(1, x(2))"), written + ", by way of fill,"},
		{head, sub("intent(in) x; call fill(n, x)"), written},
		{head, sub("call pong(n, x)"), "by way of ping"},
		{head, sub("read *, (x(i), i = 1, n)"), "x, " + written},
		{head, sub("do n = 1, 3; end do"), "n, " + written},
		{head, sub("read (5, *, iostat=n) y"), "n, " + written},
		{head, sub("inquire (5, number=n)"), "n, " + written},
		{head, sub("namelist /g/ n; read (5, nml=g)"), "n, " + written},
		{head, sub("where (x < 0) x = 0"), written},
		{head, sub("forall (i = 1:n) x(i) = 0"), written},
		{head, sub("call random_number(x)"), written},
		{head, sub("associate (y => x(2:)); y = 0; end associate"), written},
		{head, sub("real, pointer :: p(:); p => x; p(1) = 0"), written},
		{head, sub("block; real y; y = 1; x = y; end block"), written},
		{head, sub("call inner; contains; subroutine inner; x = 0; end subroutine"), "by way of inner"},
		{head, sub("call mpi_recv(x, n, 0, 0, 0, 0, istatus, ierr)"), "by way of mpi_recv"},
		{head, sub("goto 2; 1 x = 0; return; 2 goto 1"), written},
		{head, sub("real z; associate (y => x); associate (y => z); y = 0; end associate; y = 0; end associate"), written},
		{head, sub("if (.false.) then; print *, x; else; x = 0; end if"), written},
		{head, sub("if (.false.) return; x = 0"), written},

		{head, sub("call look(n, x)"), ""},
		{head, sub("call fill(n, (x)); call fill(n, 2*x)"), ""},
		{head, sub("real y(n); y = x; call fill(n, y)"), ""},
		{head, sub("real, pointer :: p(:); real, target :: y(2); p => x; print *, p; p => y; p = 0"), ""},
		{head, sub("block; real x; x = 1; end block"), ""},
		{head, sub("real, pointer :: p(:); if (n > 1) then; p => x; else; allocate (p(n)); p = 0; end if"), ""},
		{head, sub("real, pointer :: p(:); allocate (p(n)); if (n > 1) p => x; if (n <= 1) deallocate (p)"), ""},
		{head, sub("associate (y => x); print *, y; end associate; block; real y; y = 1; end block"), ""},
		{head, sub("real z; associate (y => z); associate (y => x); print *, y; end associate; y = 0; end associate"), ""},
		{head, sub("logical, parameter :: debug = .false.; if (debug) x = 0"), ""},
		{head, sub("call inner(n); contains; subroutine inner(n); value n; n = 0; end subroutine"), ""},
		{head, sub("print *, 'x = 1', x; return; entry set@(n, x); 1 x = 0"), ""},
		{head, "subroutine set@(n, x); real x(n); 1 x = 0; return; entry @(n, x); print *, x; end", ""},
		{head + "; !TRINE$ SUPPLY n = SIZE(x)", sub("n = 0"), ""},
		{"SUBROUTINE @(n, x); INTEGER,io n; REAL,io x(:)", sub("x = 0; n = 0"), ""},
	})
}

func TestReadsOfAnOutput(t *testing.T) {
	const head, read = "SUBROUTINE @(n, x); INTEGER,in n; REAL,out x(:)", "is INTENT(OUT) here but is read before it is set"
	sub := func(lines string) string { return "subroutine @(n, x); real x(n); " + lines + "; end" }
	checkLoads(t, "F77_LOCAL", "s.f90", fortranHelpers, []loadCase{
		{head, sub("x = x + 1"), read + " at s.f90:7; declare it INTENT(INOUT)"},
		{head, sub("if (n < 1) return; do i = 1, n; t = x(i); x(i) = 2*t; end do"), read},
		{head, sub("do i = 1, n; if (i > 2) x(i) = x(i) + 1; end do"), read},
		{head, sub("call double(n, x)"), read},
		{head, sub("real, allocatable :: y(:); allocate (y, source=x); x = y"), read},
		{head, sub("k = transfer(x(1), k); x = k"), read},
		{"SUBROUTINE @(k); INTEGER,out k", "subroutine @(k); k = k + 1; end", read},

		{head, sub("x = 0; x = x + 1"), ""},
		{head, sub("call fill(n, x); call double(n, x)"), ""},
		{head, sub("call blend(n, 0.0, x)"), ""},
		{head, sub("k = size(x); x(k) = 1"), ""},
		{head, sub("real, allocatable :: y(:); allocate (y, mold=x); y = 1; x = y"), ""},
		{head, sub("x = transfer([(i, i = 1, n)], x)"), ""},
		{head, sub("x(1) = transfer(n, x(1))"), ""},
		{head, sub("inquire (iolength=k) x; x = k"), ""},
		{head, "subroutine @(n, x); use ieee_arithmetic; real x(n); x = ieee_value(x, ieee_quiet_nan); end", ""},
		{head, sub("do i = 1, n; s = 1; do j = 1, i - 1; s = s - x(j); end do; x(i) = s; end do"), ""},
		{head, sub("do i = 1, n; x(i) = 1 + sum(x(:i-1)); end do"), ""},
		{head, sub("do i = 1, n; if (i > 1) then; x(i) = x(i-1); else; x(i) = 1; end if; end do"), ""},
		{head, sub("goto 2; 1 print *, x; return; 2 x = 0; goto 1"), ""},
		{head, sub("call mpi_bcast(x, n, 0, 0, 0, ierr)"), ""},
		{"SUBROUTINE @(k); INTEGER,out k; !TRINE$ REDUCE(SUM) k", "subroutine @(k); k = k + 1; end", ""},
	})
}

func TestDirectivesDoNotStopTheChecks(t *testing.T) {
	source := expand("subroutine s(k); !$acc wait; !$acc atomic; k = k + 1; !$acc end atomic; " +
		"!$omp flush acq_rel; !$omp parallel; !$omp cancellation point parallel;   !$OMP CANCEL PARALLEL; !$omp end parallel; end\n")
	l := declare(t, body("F77_SERIAL", "SUBROUTINE s(k); INTEGER,in k"), Build{
		Sources: files{"s.f90": source}.fs(), FortranFlags: []string{"-fopenmp", "-fopenacc"},
	})
	assert.ErrorContains(t, l.Routine(l.file.Routines[0]).Load(), "is INTENT(IN) here but is written")
}

func TestWhatCDoesWithPointers(t *testing.T) {
	const (
		in, out = "SUBROUTINE @(n, x); INTEGER,in n; REAL,in x(:)", "SUBROUTINE @(n, x); INTEGER,in n; REAL,out x(:)"
		written = "is INTENT(IN) here but is written"
	)
	fn := func(text string) string { return "void @(int n, float *x) { " + text + " }" }
	checkLoads(t, "C_SERIAL", "s.c", "#include <string.h>\n#define AT(i) x[i]\nstatic void fill(float *y) { *y = 0; }\nfloat sum; float look(float *y) { return *y; }", []loadCase{
		{in, fn("x[n - 1] = 0;"), written},
		{in, fn("AT(0) += 1;"), written},
		{in, fn("while (n--) *x++ = 0;"), written},
		{in, fn("*(x + 1) = 0;"), written},
		{in, fn("(*x)++;"), written},
		{in, fn("--x[0];"), written},
		{in, fn("float a = 1, *row = x + n; row[0] = a;"), written},
		{in, fn("fill(&x[1]);"), "by way of fill"},
		{in, fn("memset(x, 0, n);"), "by way of memset"},
		{out, fn("for (int i = 0; i < n; i++) x[i] = 2 * x[i];"), "is read before it is set"},

		{in, fn("sum = x[0] == 1 ? x[1] <= 2 : n * *x; x++; sum += look(x);"), ""},
		{in, fn("if (*x) ++n; sum = n++ * x[0] - -x[1] - -1;"), ""},
		{in, fn("float y[2]; memcpy(y, x, sizeof y); x = y; x[0] = 1;"), ""},
		{in, fn("float t = *x; fill(&t); { float x[1] = {0}; x[0] = t; }"), ""},
		{in, fn("\n#ifdef NEVER\nx[0] = 1;\n#endif\n"), ""},
		{out, fn("for (int i = 0; i < n; i++) { x[i] = 0; x[i] += 1; }"), ""},
		{out, fn("memset(x, 0, n * sizeof *x); x[0] += 1;"), ""},
	})
}

func TestCallbacksAreHeldAgainstTheirCalls(t *testing.T) {
	callback := func(text string) string { return "SUBROUTINE @(f); INTERFACE; " + text + "; END; END INTERFACE" }
	const calls = "subroutine @(f); external f; real(8) x(2); call t@(f, x); end; subroutine t@(g, x); real(8) x(2); call g(2, x); end"
	shaped := func(here, there, want string) loadCase {
		return loadCase{callback("SUBROUTINE f(m, n, x); INTEGER,in m, n; REAL,io x("+here+")") + "; !TRINE$ MODULE m@",
			"module m@; contains; subroutine @(f); interface; subroutine f(m, n, x); real x(" + there + "); end; end interface; end; end module", want}
	}
	checkLoads(t, "FORTRAN_SERIAL", "s.f90", "", []loadCase{
		shaped("n", "m", "x of the callback f has other extents here than in the interface that the source declares for it; declare it x(m)"),
		shaped("n", "0:n", "declare it x(0:n)"), shaped("n, m", "m, n", "declare it x(m, n)"), shaped("3", "2", "declare it x(2)"), shaped("n", "min(m, n)", "x(min(m,n))"),
		shaped("n+1", "0:n", ""), shaped("m*n", "m, n", ""), shaped("m, n", "m, *", ""), shaped("n", "1", ""),
		{callback("SUBROUTINE f(n, x); INTEGER,in n; REAL(8),io x(n)"), calls, ""},
		{callback("SUBROUTINE f(n, x); INTEGER,in n; REAL,io x(n)"), calls, "argument 2 of the callback f, x, is REAL(4) here but REAL(8) where ts10 calls it; declare it so"},
		{callback("SUBROUTINE f(x); REAL(8),io x(2)"), calls, "has 1 argument here but 2 where"},
		{callback("REAL(8) FUNCTION f(x); REAL,in x"), "subroutine @(f); y = f(1.0); end", "is REAL(8) here but REAL(4) where"},
	})
	const takes = "void @(double (*f)(double, void *)) { f(1, 0); }"
	checkLoads(t, "C_SERIAL", "s.c", "", []loadCase{
		{callback("REAL(8) FUNCTION f(x); REAL(8),in x"), takes, ""},
		{callback("REAL(8) FUNCTION f(x, data); REAL(8),in x; INTEGER(8),in data"), takes, ""},
		{callback("REAL(8) FUNCTION f(x); REAL,in x"), takes, "x, is REAL(4) here but double"},
		{callback("REAL FUNCTION f(x); REAL(8),in x"), takes, "the result of f is REAL(4) here but double"},
	})
}

const keywordSource = `module opt
  interface
    subroutine props(t, density, expansion); real(8) t; real(8), optional :: density, expansion; end
  end interface
  interface limit
    module procedure clamp, count
  end interface
contains
  subroutine clamp(x, lo, hi); real(8) x(:); real(8), optional :: lo, hi
    if (present(lo)) x = max(x, lo)
    if (present(hi)) x = min(x, hi)
  end
  subroutine other(x, y); real(8) x(:), y; x = x + y; end
  subroutine count(k); k = k + 1; end
  subroutine scale(x, a, b); real(8) x, a, b; x = a*x + b; end
  subroutine bound(x, a, b) bind(c); real(8) x, a, b; x = a*x + b; end
end module
subroutine props(u, v, w); real(8) u; real(8), optional :: v, w
  if (present(v)) v = 1000 - u
  if (present(w)) w = 1/(1000 - u)
end
subroutine outside(x, a, b); real(8) x, a, b; x = a*x + b; end
subroutine tick(k); k = k + 1; end
program model
  call step
contains
  subroutine step; end subroutine
end program
`

func TestShimsPassByKeyword(t *testing.T) {
	module := func(text string) string { return body("FORTRAN_SERIAL", text+"; !TRINE$ MODULE opt") }
	const three = "; REAL(8),io x; REAL(8),in a, b"
	right := module("SUBROUTINE clamp(x, hi); REAL(8),io x(:); REAL(8),in hi") +
		module("SUBROUTINE limit(x, hi); REAL(8),io x(:); REAL(8),in hi") +
		module("SUBROUTINE props(t, expansion); REAL(8),in t; REAL(8),out expansion")
	b := Build{Sources: files{"opt.f90": keywordSource}.fs()}
	cmd := exec.Command("gfortran", "-g", "-shared", "-fPIC", "opt.f90", "-o", "libopt.so")
	cmd.Dir = t.TempDir()
	require.NoError(t, os.CopyFS(cmd.Dir, b.Sources))
	require.NoError(t, cmd.Run())
	binary := Build{Libraries: []string{filepath.Join(cmd.Dir, "libopt.so")}, FortranFlags: []string{"-I" + cmd.Dir}}
	for _, l := range []*Library{declare(t, right, b), declare(t, right, binary)} {
		for _, name := range []string{"clamp", "limit"} {
			x := []float64{1, 5}
			run(t, l, name, dense(x), in(2.0))
			assert.Equal(t, []float64{1, 2}, x, name)
		}
		var expansion float64
		run(t, l, "props", in(500.0), ref(&expansion))
		assert.Equal(t, 0.002, expansion)
	}
	assert.ErrorContains(t, declare(t, module("SUBROUTINE clamp(x, y); REAL(8),io x(:); REAL(8),in y"), binary).named("clamp").Load(), "clamp has no argument y")

	l := declare(t, module("SUBROUTINE scale(x, b, a)"+three)+module("SUBROUTINE other(u, v); REAL(8),io u(:); REAL(8),in v")+
		module("SUBROUTINE clamp(x, y); REAL(8),io x(:); REAL(8),in y")+module("SUBROUTINE limit(x); REAL,io x")+
		module("SUBROUTINE props(density); REAL(8),out density")+
		module("SUBROUTINE count(k); INTEGER,io k(1); !TRINE$ PRIVATE k")+
		body("F77_LOCAL", "SUBROUTINE tick(k); INTEGER,io k(1); !TRINE$ PRIVATE k")+
		body("FORTRAN_SERIAL", "SUBROUTINE bound(x, b, a) BIND(C)"+three)+body("F77_SERIAL", "SUBROUTINE outside(x, b, a)"+three)+
		body("F77_SERIAL", "SUBROUTINE step()"), b)
	for name, want := range map[string]string{
		"scale":   "scale has b before a here but after it in opt.f90; list them as the routine does: (x, a, b)",
		"clamp":   "clamp has no argument y in opt.f90",
		"limit":   "the generic name limit has no procedure with the arguments of limit",
		"props":   "props leaves out u, which is not OPTIONAL",
		"bound":   "b is argument 2 of bound here but argument 3",
		"outside": "b is argument 2 of outside here but argument 3",
		"step":    "step is internal to program model",
	} {
		assert.ErrorContains(t, l.named(name).Load(), want)
	}
	x, k := []float64{1}, []int32{5}
	run(t, l, "other", dense(x), in(2.0))
	run(t, l, "count", dense(k))
	run(t, l, "tick", dense(k))
	assert.Equal(t, []float64{3}, x, "a full list may rename the arguments")
	assert.Equal(t, []int32{7}, k, "a PRIVATE array holds a scalar")
}

const staticSource = `module m
  type config; real a, b; end type
  type(config) c
  real :: f, unread, work(9)
  real, allocatable :: table(:)
end module
subroutine set_module; use m; f = 2; end
subroutine get_module; use m, only: g => f; print *, g; end
subroutine set_deep; call set_module; end
subroutine get_deep; external get_module; call apply(get_module); end
subroutine apply(p); call p; end
subroutine set_unread; use m; unread = 1; end
subroutine maybe_set; use m; if (unread > 0) f = 1; print *, f; end
subroutine set_both; use m; if (unread > 0) then; f = 1; else; f = 2; end if; print *, f; end
subroutine set_part; use m; call random_number(c%a); end
subroutine get_part; use m; c%b = 1; print *, c%a; end
subroutine set_table; use m; allocate(table(3)); end
subroutine get_table; use m; print *, size(table); end
subroutine scratch; use m; do i = 1, 9; work(i) = i; end do; print *, work; end
subroutine set_common; common /b/ p, q; p = 1; end
subroutine get_common; common /b/ r, s; print *, r; end
subroutine get_other; common /b/ r, s; print *, s; end
subroutine set_overlay; common /o/ p(2); p(2) = 1; end
subroutine get_overlay; common /o/ r, s; print *, s; end
subroutine set_blank; common p; p = 1; end
subroutine get_blank; common q; print *, q; end
subroutine set_save; save k; k = 1; return; entry get_save; print *, k; end
subroutine lazy; logical :: first = .true.; save eps; if (first) eps = 1; first = .false.; print *, eps; end
subroutine use_lazy; call lazy; end
subroutine once; use m; integer :: done = 0; if (done > 0) return; done = 1; f = 3; end
`

const staticC = `static double factor, other; static int ready;
void set_c_(void) { factor = 2; }
double get(void) { return factor; }
void get_c_(void) { get(); }
void hides_(void) { double x, factor = 1; x = factor; }
void lazy_c_(void) { if (!ready) { ready = 1; other = 2; } }
void use_lazy_c_(void) { lazy_c_(); }`

func TestSerialRoutinesSetNoDataForLocalOnes(t *testing.T) {
	b := Build{Sources: files{"static.f90": staticSource, "static.c": staticC}.fs()}
	serial := func(name string) string { return body("F77_SERIAL", "SUBROUTINE "+name+"()") }
	local := func(name string) string { return body("F77_LOCAL", "SUBROUTINE "+name+"()") }
	for _, c := range [][3]string{
		{"set_module", "get_module", "set_module is SERIAL, so it sets f of module m on rank 0 alone, but get_module is LOCAL"},
		{"set_deep", "get_deep", "f of module m"},
		{"set_module", "maybe_set", "f of module m"},
		{"once", "get_module", "f of module m"},
		{"set_part", "get_part", "c%a of module m"},
		{"set_table", "get_table", "table of module m"},
		{"set_common", "get_common", "in COMMON /b/"},
		{"set_overlay", "get_overlay", "COMMON /o/"},
		{"set_blank", "get_blank", "blank COMMON"},
		{"set_save", "get_save", "the SAVE variable k of set_save"},
		{"set_c", "get_c", "the C variable factor of static.c"},
	} {
		l := declare(t, serial(c[0])+local(c[1]), b)
		assert.ErrorContains(t, l.named(c[0]).Load(), c[2])
		assert.ErrorContains(t, l.named(c[1]).Load(), c[2])
	}
	l := declare(t, serial("get_module")+serial("set_common")+serial("lazy")+serial("scratch")+serial("set_c")+serial("lazy_c")+serial("set_unread")+
		local("set_module")+local("get_other")+local("use_lazy")+local("hides")+local("use_lazy_c"), b)
	for _, r := range l.file.Routines {
		assert.NoError(t, l.Routine(r).Load())
	}
	assert.NoError(t, declare(t, local("scratch"), b).named("scratch").Load())
	assert.ErrorContains(t, declare(t, local("get_common"), b).named("get_common").Load(), "set_common is SERIAL", "from another file")
	assert.ErrorContains(t, declare(t, local("set_both"), b).named("set_both").Load(), "unread of module m")
}

func TestChecksNeedNoCompiler(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TRINE_LIBRARY_PATH", dir)
	bodies := body("F77_SERIAL", "SUBROUTINE f(n, x); INTEGER,in n; REAL,io x(:)") + body("F77_SERIAL", "SUBROUTINE g(k); INTEGER,in k")
	b := Build{Sources: files{"a.f90": "subroutine f(n, x); real x(n); end; subroutine g(k); k = 0; end"}.fs(), Prebuilt: "libchecked.so"}
	require.NoError(t, declare(t, bodies, b).Save(filepath.Join(dir, b.Prebuilt)))
	require.NoError(t, exec.Command("strip", filepath.Join(dir, b.Prebuilt)).Run())
	withoutCompilers(t)
	l := declare(t, bodies, b)
	require.NoError(t, l.named("f").Load())
	assert.ErrorContains(t, l.named("f").Accepts([]Value{integer(3), dense(make([]float32, 2))}), "pass at least 3 elements")
	assert.ErrorContains(t, l.named("g").Load(), "is written")
}
