package hpf_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
)

// A mistake is a file with "^" before the place of its error, and part of the remedy.
type mistake struct{ text, remedy string }

func whole(kind, args, body string) string {
	return file("EXTRINSIC("+kind+") SUBROUTINE s("+args+")", body)
}

func header(text string) string    { return file(text, "") }
func one(kind, body string) string { return whole(kind, "x", body) }
func f77(body string) string       { return one("F77_LOCAL", body) }

func routine(kind, lines string) string {
	return whole(kind, "a, b, w, v, n, m, k, x, z, ok, text", `REAL, INTENT(INOUT) :: a(:,:), b(:), w(n), x
		INTEGER, INTENT(IN) :: v(*), n, m
		INTEGER, INTENT(OUT) :: k; COMPLEX, INTENT(OUT) :: z; LOGICAL, INTENT(OUT) :: ok
		CHARACTER(*), INTENT(IN) :: text
		`+lines)
}

func trine(line string) string   { return routine("F77_LOCAL", "!TRINE$ "+line) }
func mapping(line string) string { return routine("F77_LOCAL", "!HPF$ "+line) }

func callback(body string) string {
	return f77("INTERFACE\nSUBROUTINE x(y)\n" + body + "\nEND\nEND INTERFACE")
}

var mistakes = []mistake{
	{"^", "write one between INTERFACE"},
	{"^SUBROUTINE s", "between INTERFACE and END INTERFACE"},
	{"^INTERFACE", "add END INTERFACE"},
	{"INTERFACE ^&", "drop the &"},
	{"I^\x00N\x00", "save it as UTF-8"},
	{"!HPF$ ^TEMPLATE t(3)", "move it between"},
	{"INTERFACE\nEXTRINSIC(C_LOCAL) SUBROUTINE ^s", "add END SUBROUTINE"},
	{"INTERFACE\nEXTRINSIC(C_LOCAL) SUBROUTINE s\n^END INTERFACE", "write END SUBROUTINE s"},
	{whole("C_LOCAL", "", "END SUBROUTINE ^t"), "write END SUBROUTINE s"},
	{whole("C_LOCAL", "", "") + header("EXTRINSIC(C_LOCAL) SUBROUTINE ^S"), "rename one"},
	{header("^SUBROUTINE s"), "EXTRINSIC(kind)"},
	{whole("^HPF_LOCAL", "", ""), "FORTRAN_LOCAL"},
	{whole("^LANGUAGE='C'", "", ""), "MODEL='LOCAL'"},
	{whole("'C', 'LOCAL', ^'a b'", "", ""), "letters, digits"},
	{whole("C_LOCAL", "x, ^X", ""), "rename one"},
	{whole("F77_LOCAL", "^*", ""), "STATUS"},
	{header("EXTRINSIC(F77_LOCAL) SUBROUTINE s() ^BIND(C)"), "use FORTRAN_LOCAL"},
	{header("EXTRINSIC(F77_LOCAL) FUNCTION ^f()"), "REAL(8) :: f"},
	{file("EXTRINSIC(C_LOCAL) FUNCTION f()", "REAL ^f(3)"), "TYPE(C_PTR)"},

	{whole("C_LOCAL", "^x", ""), "INTEGER, INTENT(IN) :: x"},
	{f77("REAL ^x"), "add INTENT(IN)"},
	{f77("REAL x, ^y"), "add it to the argument list"},
	{f77("REAL x; INTEGER ^x"), "keep one"},
	{f77("REAL(^dp) x"), "REAL(8)"},
	{f77("CHARACTER*^0 x"), "write CHARACTER(*)"},
	{f77("CHARACTER(:), INTENT(OUT) :: ^x"), "write CHARACTER(*)"},
	{f77("REAL, POINTER :: ^x"), "use FORTRAN_LOCAL"},
	{one("FORTRAN_LOCAL", "REAL, ALLOCATABLE, INTENT(OUT) :: ^x(3)"), "on every axis"},
	{one("FORTRAN_LOCAL", "REAL, ALLOCATABLE, INTENT(OUT) :: x(:,:)\n!HPF$ DISTRIBUTE ^x(BLOCK, BLOCK)"), "ALIGN it"},
	{f77("USE ^kinds\nREAL(wp), INTENT(IN) :: x"), "--src"},
	{f77("TYPE(^gas_t), INTENT(IN) :: x"), "USE line"},
	{f77("REAL(^16), INTENT(IN) :: x"), "REAL(8)"},
	{f77("CHARACTER(8), INTENT(IN) :: ^x(:)\n!HPF$ DISTRIBUTE x(BLOCK)"), "make it PRIVATE"},
	{f77("EXTERNAL ^x"), "nested INTERFACE"},
	{f77("^x = 1"), "keep only the arguments' declarations"},
	{f77("REAL x(1,1,1,1,1,1,1,^1)"), "at most 7"},
	{f77("REAL, VALUE :: ^x"), "drop VALUE"},
	{f77("REAL, INTENT(IN), CONTIGUOUS :: ^x(:)"), "drop CONTIGUOUS"},
	{f77("REAL, INTENT(IN) :: x(^2.5)"), "only integers"},
	{f77("REAL, INTENT(IN) :: x(^RANK())"), "use SIZE"},
	{f77("REAL x(:) ^!HPF$ INHERIT x"), "a line of its own"},
	{f77("^! HPF$ INHERIT x"), "exactly !HPF$"},
	{one("C_LOCAL", "REAL, VALUE :: ^x(3)"), "in place of VALUE"},
	{one("C_LOCAL", "REAL, VALUE, INTENT(OUT) :: ^x"), "drop VALUE"},
	{one("C_LOCAL", "REAL, OPTIONAL, INTENT(IN) :: ^x"), "drop OPTIONAL"},
	{one("FORTRAN_LOCAL", "REAL, OPTIONAL, VALUE :: ^x"), "drop OPTIONAL"},
	{one("FORTRAN_LOCAL", "REAL, INTENT(IN) :: ^x(3,:)"), "on every axis or on none"},
	{callback("REAL, INTENT(IN) :: y(^*)"), "write it as an expression"},
	{callback("REAL, INTENT(IN) :: y(^NRANKS())"), "its own integer arguments"},
	{callback("!TRINE$ ^SCRATCH y"), "move this one"},

	{trine("^SUPLY n = 1"), "use SUPPLY"},
	{trine("^INHERIT a"), "with !HPF$"},
	{trine("SUPPLY n = 1, ^&\nm = 2"), "start the next line with !TRINE$"},
	{trine("SUPPLY n = 1, &\n!TRINE$ m = ^k"), "use a scalar input"},
	{trine("SUPPLY n = 1 +^"), "write literals"},
	{trine("SUPPLY x = ^2.0**3"), "write a real value out"},
	{trine("SUPPLY n = 1^/0"), "keep the divisor"},
	{trine("SUPPLY n = ^3000000000"), "smaller value"},
	{trine("SUPPLY n = ^99999999999999999999"), "smaller number"},
	{trine("SUPPLY n = ^SQRT(m)"), "use MAX"},
	{trine("SUPPLY n = ^v(1)"), "scalar argument"},
	{trine("SUPPLY n = ^a"), "SIZE(a)"},
	{trine("SUPPLY n = ^x"), "a value of its type"},
	{trine("SUPPLY n = 1 + ^text"), "only with numbers"},
	{trine("SUPPLY text = ^'L"), "close it"},
	{trine("SUPPLY text = ^‘L’"), "plain ASCII"},
	{trine("SUPPLY ^k = 1"), "INTENT(IN)"},
	{trine("SUPPLY n = m, m = ^n"), "what the caller passes"},
	{trine("SUPPLY n = ^SIZE(w); SCRATCH w"), "what the caller passes"},
	{trine("SUPPLY m = 1 + ^COMM()"), "use it alone"},
	{trine("SUPPLY m = COMM(), n = ^m"), "directly"},
	{trine("SUPPLY m = ^DESCRIPTOR(a)"), "m(*)"},
	{trine("SUPPLY v = ^HANDLE(a)"), "INTEGER, INTENT(IN) :: v"},
	{trine("SUPPLY v = ^1"), "let the caller pass it"},
	{trine("SUPPLY v = GLOBAL_INDICES(a^)"), "GLOBAL_INDICES(a, 1)"},
	{trine("SUPPLY v = DESCRIPTOR(a), m = ^SIZE(v)"), "LOCAL_SIZE"},
	{trine("SUPPLY m = SIZE(a, ^n)"), "literal from 1"},
	{trine("SUPPLY m = ^SIZE(a, 3)"), "from 1 to 2"},
	{trine("SUPPLY m = ^SIZE(x)"), "give SIZE an array"},
	{trine("SUPPLY m = ^HANDLE(w); SCRATCH w"), "the caller distributes"},
	{strings.Replace(trine("SUPPLY m = LOCAL_SIZE(a), n = m"), "w(n)", "w(^n)", 1), "use SIZE"},
	{strings.Replace(trine("SCRATCH b"), "b(:)", "b(^:)", 1), "write it as an expression"},
	{strings.Replace(trine("PRIVATE a"), "a(:,:)", "a(^:,:)", 1), "write it as an expression"},
	{trine("STATUS k ^= 1"), "STATUS info /= 1:4"},
	{trine("STATUS k ^/= 4:1"), "lower end first"},
	{trine("STATUS k, MESSAGE ^text"), "INTENT(OUT) :: text"},
	{trine("FREES ^x"), "off this line"},
	{trine("STATUS ^n"), "INTENT(OUT)"},
	{trine("SCRATCH w; PRIVATE ^w"), "one role"},
	{trine("STATUS k; REDUCE(MAX) ^k"), "one role"},
	{trine("ACCUMULATE ^x"), "REDUCE(SUM) x"},
	{trine("ACCUMULATE b, ^v"), "INTENT(INOUT)"},
	{trine("SCRATCH w; ACCUMULATE ^w"), "one role"},
	{f77("LOGICAL, INTENT(INOUT) :: x(:)\n!TRINE$ ACCUMULATE ^x"), "INTEGER array"},
	{trine("REDUCE(SUM) ^x"), "INTENT(OUT)"},
	{trine("REDUCE(SUM) ^ok"), "AND or OR"},
	{trine("REDUCE(MAX) ^z"), "use SUM"},
	{trine("REDUCE(OR) ^k"), "SUM, MAX or MIN"},
	{trine("^MODULE m"), "FORTRAN_LOCAL"},
	{trine("PERIODIC ^a(1)"), "SHADOW"},
	{trine("PERIODIC ^a(3)"), "from 1 to 2"},
	{routine("F77_SERIAL", "!TRINE$ REDUCE(SUM) ^k"), "drop REDUCE"},
	{routine("F77_SERIAL", "!TRINE$ SUPPLY m = ^COMM()"), "use F77_LOCAL"},
	{routine("C_SERIAL", "!HPF$ ^INHERIT a"), "use C_LOCAL"},

	{mapping("^DYNAMIC a"), "use PROCESSORS"},
	{mapping("^SUPPLY n = 1"), "with !TRINE$"},
	{mapping("DISTRIBUTE ^a(BLOCK)"), "one for each axis"},
	{mapping("DISTRIBUTE b(^BLOK)"), "BLOCK(m)"},
	{mapping("DISTRIBUTE ^c(BLOCK)"), "correct the name"},
	{mapping("DISTRIBUTE ^x(BLOCK)"), "take it off"},
	{mapping("DISTRIBUTE ^w(BLOCK)\n!TRINE$ SCRATCH w"), "take it off"},
	{mapping("DISTRIBUTE b(BLOCK(^SIZE(w)))\n!TRINE$ SCRATCH w"), "the caller passes"},
	{mapping("DISTRIBUTE b(CYCLIC(^0))"), "at least 1"},
	{mapping("DISTRIBUTE b(INDIRECT(1, ^0))"), "at least 1"},
	{mapping("DISTRIBUTE b(GEN_BLOCK(^w))"), "INTEGER, INTENT(IN) :: w(:)"},
	{mapping("DISTRIBUTE b(BLOCK) ONTO ^p"), "PROCESSORS p"},
	{mapping("DISTRIBUTE b(BLOCK) ^ONTO *"), "INHERIT"},
	{mapping("DISTRIBUTE b(BLOCK) ONTO ^p; PROCESSORS p(2,2)"), "one axis for each format"},
	{mapping("DISTRIBUTE b(BLOCK); INHERIT ^b"), "keep one"},
	{mapping("DISTRIBUTE b(CYCLIC); SHADOW b(^1)"), "use BLOCK"},
	{mapping("SHADOW ^a(1)"), "one for each axis"},
	{mapping("SHADOW b(0:^-1)"), "at least 0"},
	{mapping("TEMPLATE ^a(3)"), "another name"},
	{mapping("TEMPLATE t(^:)"), "such as n"},
	{mapping("TEMPLATE t(^LOCAL_SIZE(b))"), "use SIZE"},
	{mapping("TEMPLATE t(9); ALIGN b WITH ^t"), "add a DISTRIBUTE"},
	{mapping("TEMPLATE t(9); ALIGN ^t WITH b"), "give it formats"},
	{mapping("ALIGN ^b WITH w; ALIGN w WITH b"), "DISTRIBUTE one"},
	{mapping("ALIGN b WITH ^a"), "pair them"},
	{mapping("ALIGN b(i) WITH a(i, ^i)"), "each index once"},
	{mapping("ALIGN b(i) WITH w(^i/2)"), "stride*i+offset"},
	{mapping("ALIGN a(i, j) WITH w(i + ^j)"), "stride*j+offset"},
	{mapping("ALIGN b(i) WITH w(^i:)"), "2*i+1"},
}

func TestMistakes(t *testing.T) {
	for _, m := range mistakes {
		before, after, marked := strings.Cut(m.text, "^")
		require.True(t, marked, m.text)
		want := hpf.Pos{File: "t.hpf", Line: strings.Count(before, "\n") + 1, Column: len(before) - strings.LastIndex(before, "\n")}
		_, err := hpf.Parse("t.hpf", []byte(before+after), nil)
		var e *hpf.Error
		if assert.ErrorAs(t, err, &e, m.text) {
			assert.Equal(t, want, e.Pos, e.Message)
			_, remedy, _ := strings.Cut(e.Message, "; ")
			assert.Contains(t, remedy, m.remedy, e.Message)
		}
	}
}

func repeat(n int, separator string, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

func TestLimits(t *testing.T) {
	names := func(n int) string { return repeat(n, ",", func(i int) string { return fmt.Sprint("n", i) }) }
	chain := func(link string) string {
		return whole("F77_LOCAL", names(128), "INTEGER, INTENT(IN) :: "+names(128)+"\n"+
			repeat(127, "\n", func(i int) string { return fmt.Sprintf("!TRINE$ SUPPLY n%d = "+link, i, i+1) }))
	}
	v, err := hpf.Eval(parse(t, chain("n%d + 1")).Args[0].Supply, &env{scalars: map[string]int{"n127": 1}})
	require.NoError(t, err)
	assert.Equal(t, 128, v.Int)
	for want, text := range map[string]string{
		"at most 4 MiB":         strings.Repeat(" ", 4<<20+1),
		"at most 255":           strings.Repeat("a", 256),
		"at most 128":           whole("C_LOCAL", names(129), ""),
		"more than 100 deep":    trine("SUPPLY n = " + strings.Repeat("(-", 10_000)),
		"more than 1000 terms":  trine("SUPPLY n = " + strings.Repeat("1+", 10_000)),
		"more than 10000 terms": chain("n%d + n%[2]d"),
	} {
		_, err := hpf.Parse("t", []byte(text), nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestLongLinesTakeLinearTime(t *testing.T) {
	const n = 50_000
	text := mapping("TEMPLATE, DISTRIBUTE(INDIRECT(" + strings.Repeat("1, &\n!HPF$", n) + "1)) :: " +
		repeat(n, ",", func(i int) string { return fmt.Sprintf("t%d(m)", i) }) + strings.Repeat(";", n))
	start := time.Now()
	parse(t, text)
	assert.Less(t, time.Since(start), 20*time.Second) // quadratic work would take minutes
}
