package abi

import (
	encoding "encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
)

// inC returns the library behind bodies of C kinds. Each is its native name, a colon, and lines that are separated by semicolons.
func inC(t *testing.T, b Build, bodies ...string) *Library {
	t.Helper()
	text := "INTERFACE\n"
	for _, body := range bodies {
		external, rest, _ := strings.Cut(body, ": ")
		text += "EXTRINSIC(LANGUAGE='C', MODEL='LOCAL', EXTERNAL_NAME='" + external + "') " + strings.ReplaceAll(rest, "; ", "\n") + "\nEND\n"
	}
	text = strings.NewReplacer(",in ", ", INTENT(IN) :: ", ",io ", ", INTENT(INOUT) :: ", ",out ", ", INTENT(OUT) :: ").Replace(text)
	file, err := hpf.Parse("c.hpf", []byte(text+"END INTERFACE\n"), b.Catalog())
	require.NoError(t, err)
	return New(file, b)
}

// packedRecord returns the block of a record with those components.
func packedRecord(t *testing.T, components ...any) Value {
	var bytes []byte
	for _, c := range components {
		var err error
		bytes, err = encoding.Append(bytes, encoding.NativeEndian, c)
		require.NoError(t, err)
	}
	b := &Block{Exists: true}
	b.Resize(1, len(bytes))
	copy(b.Bytes, bytes)
	return Value{Block: b}
}

func TestCAndCXX(t *testing.T) {
	refused := map[string]string{
		"ctx_apply: SUBROUTINE r1(c, n, x); TYPE(box),in c; INTEGER(8),in n; REAL(8),io x(:)":  "is TYPE(box) here but ctx * at handles.c:13; declare it TYPE(ctx)",
		"ctx_apply: SUBROUTINE r2(c, n, x); REAL(8),in c(:); INTEGER(8),in n; REAL(8),io x(:)": "declare it TYPE(ctx)",
		"ctx_apply: SUBROUTINE r3(c, n, x); TYPE(ctx),in c; INTEGER,in n; REAL(8),io x(:)":     "but size_t at handles.c:13; declare it INTEGER(8)",
		"ctx_open: INTEGER FUNCTION r4(c); TYPE(ctx),io c":                                     "declare it TYPE(ctx), POINTER",
		"ctx_new: INTEGER(8) FUNCTION r5(a); REAL(8),in a":                                     "declare it TYPE(ctx), POINTER",
		"anything: TYPE(C_PTR) FUNCTION r6(p); TYPE(C_PTR),io p":                               "declare it TYPE(C_PTR), INTENT(IN)",
		"version: INTEGER FUNCTION r7()":                                                       "declare it CHARACTER(*)",
		"triple: CHARACTER(*) FUNCTION r8(n); INTEGER,in n":                                    "declare it INTEGER(4)",
		"label: SUBROUTINE r9(text, from); CHARACTER(8),out text; CHARACTER(*),in from":        "char[16] at handles.c:16; declare it CHARACTER(16)",
		"label: SUBROUTINE r10(text, from); CHARACTER(*),out text, from":                       "const char * at handles.c:16; declare it INTENT(IN)",
		"flags: INTEGER FUNCTION r11(m, b, c); INTEGER,in m; LOGICAL(1),in b; CHARACTER,in c":  "declare it INTEGER(1)",
		"widen: TYPE(span) FUNCTION r12(s, by); TYPE(span),in s; INTEGER,in by":                "declare it TYPE(span), VALUE",
		"widen: TYPE(span) FUNCTION r13(s, by); COMPLEX,in s; INTEGER,in by":                   "declare it TYPE(span), VALUE",
		"widen: SUBROUTINE r14(s, by); TYPE(span), VALUE,in s; INTEGER,in by":                  "for its result: declare it TYPE(span)",
		"unpack: REAL(8) FUNCTION r15(t); TYPE(tight), VALUE,in t":                             "with the usual layout",
		"helper: INTEGER FUNCTION r16(n); INTEGER,in n":                                        "static, inline or hidden at handles.c:21",
		"flip: TYPE(Point) FUNCTION r17(p); TYPE(Point), VALUE,in p":                           "EXTERNAL_NAME='geo::flip'",
		"twin: INTEGER FUNCTION r18(n); INTEGER,in n":                                          "'_Z4twini' (int) at shapes.cpp:13; '_Z4twinj' (unsigned int)",
		"geo::area: REAL FUNCTION r19(x); REAL,in x":                                           "no overload of geo::area has",
		"geo::grow: SUBROUTINE r20(x, by); REAL(8),io x(:); REAL(8),in by":                     "an array here but a scalar",
		"geo::grow: SUBROUTINE r21(x, by); REAL(8),in x, by":                                   "by reference, as double &",
	}
	bodies := []string{
		"ctx_new: FUNCTION ctx_new(a); TYPE(ctx), POINTER :: ctx_new; REAL(8),in a",
		"ctx_open: INTEGER FUNCTION ctx_open(c); TYPE(ctx), POINTER,out c",
		"ctx_apply: SUBROUTINE ctx_apply(c, n, x); TYPE(C_PTR),in c; INTEGER(8),in n; REAL(8),io x(FAST)",
		"anything: TYPE(C_PTR) FUNCTION anything(p); TYPE(ctx),in p",
		"version: CHARACTER(*) FUNCTION version()",
		"label: SUBROUTINE label(text, from); CHARACTER(16),out text; CHARACTER(*),in from",
		"flags: INTEGER FUNCTION flags(m, b, c); INTEGER,in m; LOGICAL(1),in b; INTEGER(1),in c",
		"widen: TYPE(span) FUNCTION widen(s, by); TYPE(span), VALUE,in s; INTEGER,in by",
		"turn: TYPE(box) FUNCTION turn(by, b); REAL(8),in by; TYPE(box), VALUE,in b",
		"geo::area: REAL(8) FUNCTION square(x); REAL(8),in x",
		"geo::area: REAL(8) FUNCTION volume(x); REAL(8),in x(:)",
		"geo::area: INTEGER FUNCTION rectangle(w, h); INTEGER,in w, h",
		"geo::flip: TYPE(geo::Point) FUNCTION flip(p); TYPE(point), VALUE,in p",
		"geo::Point::sum: REAL(8) FUNCTION sum(p); TYPE(point),in p",
		"geo::grow: SUBROUTINE grow(x, by); REAL(8),io x; REAL(8),in by",
		"_Z4twinj: INTEGER FUNCTION twin(n); INTEGER,in n",
		"rotate: COMPLEX(8) FUNCTION rotate(z, by); COMPLEX(8),in z; COMPLEX,in by(1)",
		"root: REAL(8) FUNCTION root(x); REAL(8),in x",
	}
	for body := range refused {
		bodies = append(bodies, body)
	}
	l := inC(t, Build{Sources: os.DirFS("testdata/cxx")}, bodies...)
	require.NoError(t, l.Load())
	for _, r := range l.file.Routines {
		if err := l.Routine(r).Load(); refused[bodies[0]] == "" {
			require.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, refused[bodies[0]], bodies[0])
		}
		bodies = bodies[1:]
	}

	assert.Equal(t, int32(6+'a'), result[int32](t, l, "flags", integer(3), in(true), in(uint8('a'))))
	assert.Equal(t, 9.0, result[float64](t, l, "square", in(3.0)))
	assert.Equal(t, 24.0, result[float64](t, l, "volume", dense([]float64{2, 3, 4})))
	assert.Equal(t, int32(10), result[int32](t, l, "rectangle", integer(2), integer(5)))
	assert.Equal(t, int32(8), result[int32](t, l, "twin", integer(4)))
	assert.Equal(t, -2+1i, result[complex128](t, l, "rotate", in(1+2i), dense([]complex64{1i})))
	assert.Equal(t, 3.0, result[float64](t, l, "sum", packedRecord(t, 1.0, 2.0)))
	x := 1.5
	run(t, l, "grow", ref(&x), in(2.0))
	assert.Equal(t, 3.5, x)

	// Structs go in an integer register, in floating-point ones, and in memory.
	span := []any{float32(3), int32(4)}
	box := func(x float64) Value { return packedRecord(t, []byte("abc "), span[0], span[1], []float64{1, 2, x, 4}) }
	for name, c := range map[string][]Value{
		"widen": {packedRecord(t, span...), integer(2), packedRecord(t, float32(1.5), int32(6))},
		"flip":  {packedRecord(t, 1.0, 2.0), packedRecord(t, 2.0, 1.0)},
		"turn":  {in(0.5), box(3), box(3 + 2 + 'b')},
	} {
		want, got := c[len(c)-1].Block, new(Block)
		c[len(c)-1].Block = got
		run(t, l, name, c...)
		assert.Equal(t, want.Bytes, got.Bytes, name)
	}

	require.EqualError(t, l.named("root").Call([]Value{in(-0.5), ref(&x)}, nil), "it threw std::domain_error: x is negative")
	require.EqualError(t, l.named("root").Call([]Value{in(-2.0), ref(&x)}, nil), "it threw int")
	assert.Equal(t, 3.5, x)
	assert.Equal(t, 3.0, result[float64](t, l, "root", in(9.0)))
}

func TestAHeaderDescribesABinaryLibrary(t *testing.T) {
	library := filepath.Join(t.TempDir(), "liba.so")
	compiler := exec.Command("g++", "-shared", "-fPIC", "-xc++", "-", "-o", library)
	compiler.Stdin = strings.NewReader(`struct pair { int a, b; };
extern "C" int add(const pair *p) { return p->a + p->b; }
namespace n { int neg(int a) { return -a; } double neg(double a) { return -a; } }`)
	require.NoError(t, compiler.Run())
	headers := files{"c.h": "struct pair { int a, b; };\nint add(const struct pair *p);", "n.h": "namespace n {\nint neg(int);\ndouble neg(double);\n}"}
	l := inC(t, Build{Sources: headers.fs(), Libraries: []string{library}},
		"add: INTEGER FUNCTION add(p); TYPE(pair),in p", "add: REAL FUNCTION wrong(p); TYPE(pair),in p", "n::neg: REAL(8) FUNCTION neg(a); REAL(8),in a")
	assert.Equal(t, int32(5), result[int32](t, l, "add", packedRecord(t, int32(2), int32(3))))
	assert.Equal(t, -2.0, result[float64](t, l, "neg", in(2.0)))
	require.ErrorContains(t, l.named("wrong").Load(), "REAL(4) here but int at c.h:2")

	l = inC(t, Build{Libraries: []string{library}}, "n::neg: INTEGER FUNCTION neg(a); INTEGER,in a")
	require.ErrorContains(t, l.named("neg").Load(), "could be any of 2 overloads")
}
