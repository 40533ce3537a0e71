package hpf_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
)

func apply(t *testing.T, r *hpf.Routine, name string, e *env) *layout.Layout {
	t.Helper()
	m, err := arg(t, r, name).Mapping(e)
	require.NoError(t, err)
	l, err := layout.New(m, e.ranks, e.shapes[name]...)
	require.NoError(t, err)
	return l
}

// The example of HPF_ALIGNMENT in the HPF standard.
func TestStandardExample(t *testing.T) {
	r := parse(t, file("EXTRINSIC(F77_LOCAL) SUBROUTINE s(a, b, c, d)", `
		REAL, INTENT(IN) :: a(10,10), b(20,30), c(20,40,10), d(40)
		!HPF$ ALIGN a(i,j) WITH t(1+3*i, 2+(j-1)*2)
		!HPF$ ALIGN c(i,*,j) WITH t(j, 21-i)
		!HPF$ ALIGN d(i) WITH t(i, 4)
		!HPF$ DISTRIBUTE t(BLOCK,BLOCK) ONTO procs
		!HPF$ DISTRIBUTE b(CYCLIC,BLOCK) ONTO procs
		!HPF$ TEMPLATE t(40,20)
		!HPF$ PROCESSORS procs(4,2), scalar`))
	e := &env{ranks: 8, shapes: map[string][]int{"a": {10, 10}, "b": {20, 30}, "c": {20, 40, 10}, "d": {40}}}
	a, b, c, d := apply(t, r, "a", e), apply(t, r, "b", e), apply(t, r, "c", e), apply(t, r, "d", e)
	for i := range 10 {
		for j := range 10 {
			assert.Equal(t, []int{i/3*2 + j/5}, a.Owners(i, j))
		}
	}
	for i := range 20 {
		assert.Equal(t, []int{i%4*2 + 1}, b.Owners(i, 15))
		assert.Equal(t, []int{1 - i/10}, c.Owners(i, 39, 9))
	}
	for i := range 40 {
		assert.Equal(t, []int{i / 10 * 2}, d.Owners(i))
	}
	assert.Equal(t, []int{5, 15}, b.Part(7).Shape())
	assert.Equal(t, []int{10, 40, 10}, c.Part(1).Shape())
}

// mapped returns a routine with those !HPF$ lines, and a call of it on four ranks.
func mapped(t *testing.T, lines string) (*hpf.Routine, *env) {
	t.Helper()
	given, err := layout.New(layout.Dist(layout.Cyclic(1)).On(3, 1).Shadow(0), 4, 8)
	require.NoError(t, err)
	return parse(t, file("EXTRINSIC(F77_LOCAL) SUBROUTINE s(x, y, z, m, o, n, sizes, owners)", `
		REAL, INTENT(IN) :: x(:), y(:), z(-3:), m(:,:), o(:)
		INTEGER, INTENT(IN) :: n, sizes(:), owners(:)
		OPTIONAL o
		!HPF$ `+lines)), &env{
			ranks: 4, scalars: map[string]int{"n": 2}, layouts: map[string]*layout.Layout{"y": given},
			shapes:  map[string][]int{"x": {8}, "y": {8}, "z": {8}, "m": {8, 2}},
			vectors: map[string][]int{"sizes": {1, 0, 5, 2}, "owners": {4, 4, 1, 2, 3, 1, 1, 2}},
		}
}

func TestOwners(t *testing.T) {
	// The array, its lines, and the ranks that hold each element.
	for _, c := range [][3]string{
		{"x", "INHERIT y", "0123 0123 0123 0123 0123 0123 0123 0123"},
		{"x", "DISTRIBUTE x(BLOCK)", "0 0 1 1 2 2 3 3"},
		{"x", "DISTRIBUTE x(BLOCK(n+1))", "0 0 0 1 1 1 2 2"},
		{"x", "DISTRIBUTE (CYCLIC) :: y, x", "0 1 2 3 0 1 2 3"},
		{"x", "PROCESSORS p(NUMBER_OF_PROCESSORS()/2); DISTRIBUTE x *(CYCLIC(n)) ONTO *p", "0 0 1 1 0 0 1 1"},
		{"x", "PROCESSORS :: p(2); DISTRIBUTE ONTO p :: x", "0 0 0 0 1 1 1 1"},
		{"x", "PROCESSORS p(0:3); DISTRIBUTE x(BLOCK) ONTO p(2:)", "2 2 2 2 3 3 3 3"},
		{"x", "PROCESSORS p(4); DISTRIBUTE x(BLOCK) ONTO p(4:1:-2)", "3 3 3 3 1 1 1 1"},
		{"x", "PROCESSORS p(2,2); DISTRIBUTE x(BLOCK) ONTO p(:,2)", "1 1 1 1 3 3 3 3"},
		{"x", "PROCESSORS p(4); DISTRIBUTE x(*) ONTO p(3)", "2 2 2 2 2 2 2 2"},
		{"x", "PROCESSORS p; DISTRIBUTE x(*) ONTO p", "0 0 0 0 0 0 0 0"},
		{"x", "DISTRIBUTE x(GEN_BLOCK(sizes))", "0 2 2 2 2 2 3 3"},
		{"x", "DISTRIBUTE x(GEN_BLOCK(n, 0, 1, 5))", "0 0 2 3 3 3 3 3"},
		{"x", "DISTRIBUTE x(GEN_BLOCK((/n, 0, 1, 10/2/)))", "0 0 2 3 3 3 3 3"},
		{"x", "DISTRIBUTE x(INDIRECT(owners))", "3 3 0 1 2 0 0 1"},
		{"x", "DISTRIBUTE x(INDIRECT([1,2,3,4,4,3,2,1]))", "0 1 2 3 3 2 1 0"},
		{"y", "INHERIT y", "3 1 3 1 3 1 3 1"},
		{"y", "DISTRIBUTE y * ONTO *", "3 1 3 1 3 1 3 1"},
		{"x", "INHERIT :: y; ALIGN x(i) WITH y(9-i)", "1 3 1 3 1 3 1 3"},
		{"x", "ALIGN WITH y :: x, z; DISTRIBUTE y(BLOCK)", "0 0 1 1 2 2 3 3"},
		{"x", "ALIGN x(:) WITH *z(4:-3:-1); ALIGN z WITH y; DISTRIBUTE y(BLOCK)", "3 3 2 2 1 1 0 0"},
		{"x", "ALIGN x(i) WITH z(i-4); DISTRIBUTE z(BLOCK)", "0 0 1 1 2 2 3 3"},
		{"z", "ALIGN z(n) WITH x(-(n-5)); DISTRIBUTE x(BLOCK)", "3 3 2 2 1 1 0 0"},
		{"x", "ALIGN x(:) WITH m(:,*); DISTRIBUTE m(BLOCK,BLOCK)", "01 01 01 01 23 23 23 23"},
		{"x", "ALIGN (i) WITH m(i,n) :: x; DISTRIBUTE m(BLOCK,BLOCK)", "1 1 1 1 3 3 3 3"},
		{"x", "ALIGN x(*) WITH y(5); DISTRIBUTE y(BLOCK)", "2 2 2 2 2 2 2 2"},
		{"x", "ALIGN x(i) WITH y((n-2)*i+5); DISTRIBUTE y(BLOCK)", "2 2 2 2 2 2 2 2"},
		{"x", "TEMPLATE, DISTRIBUTE(CYCLIC) :: t(0:2*SIZE(x,1)); ALIGN x(i) WITH t(n*i-n/2)", "1 3 1 3 1 3 1 3"},
		{"x", "DIMENSION(16), DISTRIBUTE(CYCLIC), TEMPLATE :: t; ALIGN x(:) WITH t(::2)", "0 2 0 2 0 2 0 2"},
	} {
		t.Run(c[1], func(t *testing.T) {
			r, e := mapped(t, c[1])
			l := apply(t, r, c[0], e)
			got := make([]string, 8)
			for i := range got {
				for _, rank := range l.Owners(i) {
					got[i] += string(rune('0' + rank))
				}
			}
			assert.Equal(t, c[2], strings.Join(got, " "))
		})
	}
}

func TestStorage(t *testing.T) {
	r, e := mapped(t, "DISTRIBUTE (BLOCK,*), SHADOW (1:n, 3) :: m; ALIGN x(:) WITH m(:,*)\n!TRINE$ PERIODIC m(2)")
	m := apply(t, r, "m", e)
	assert.Equal(t, []layout.Shadow{{Low: 1, High: 2}, {Low: 3, High: 3}}, []layout.Shadow{m.Shadow(0), m.Shadow(1)})
	assert.Equal(t, []bool{false, true}, []bool{m.Periodic(0), m.Periodic(1)})
	assert.Equal(t, layout.ColumnMajor, m.Order())
	assert.Zero(t, apply(t, r, "x", e).Shadow(0))

	e = &env{ranks: 2, shapes: map[string][]int{"a": {5, 3}, "sums": {5}}}
	r = parse(t, sample(t, "rowsums"))
	assert.Equal(t, layout.RowMajor, apply(t, r, "a", e).Order())
	assert.Equal(t, []int{1}, apply(t, r, "sums", e).Owners(3))
	assert.True(t, apply(t, parse(t, sample(t, "libraries")), "a", e).Mapping().IsSerial())

	e.shapes = map[string][]int{"a": {0, 3}, "sums": {0}}
	assert.Zero(t, apply(t, r, "sums", e).Size())
}

func TestInheritTakesTheDeclaredStorage(t *testing.T) {
	r, e := mapped(t, "INHERIT y")
	var err error
	e.layouts["y"], err = layout.New(layout.Dist(layout.Block).Shadow(2).Periodic(0).Ordered(layout.RowMajor), 4, 8)
	require.NoError(t, err)
	y := apply(t, r, "y", e)
	assert.True(t, y.SameOwners(e.layouts["y"]))
	assert.Zero(t, y.Shadow(0))
	assert.Equal(t, layout.ColumnMajor, y.Order())
}

func TestALargeArrangementFolds(t *testing.T) {
	r, e := mapped(t, "PROCESSORS p(8); DISTRIBUTE x(CYCLIC) ONTO p")
	x := apply(t, r, "x", e)
	assert.Equal(t, []int{0, 0, 1, 3}, []int{x.Owner(0), x.Owner(1), x.Owner(2), x.Owner(7)})
}

func TestMappingErrors(t *testing.T) {
	for lines, want := range map[string]string{
		"DISTRIBUTE x(CYCLIC(n-2))":                          "t.hpf:7:29: the block size is 0; make it at least 1",
		"DISTRIBUTE x(INDIRECT(sizes))":                      "processors count from 1, is 0",
		"SHADOW x(1-n)":                                      "width is -1",
		"PROCESSORS p(n,3); DISTRIBUTE x(BLOCK) ONTO p(1,:)": "the team's size is 4; run on more ranks",
		"PROCESSORS p(NRANKS()/8); DISTRIBUTE x ONTO p":      "an extent of PROCESSORS is 0",
		"PROCESSORS p(4); DISTRIBUTE x ONTO p(3:5)":          "runs from 3 to 5, but its axis has the bounds 1:4",
		"PROCESSORS p(4); DISTRIBUTE x ONTO p(3:n)":          "is empty",
		"ALIGN x(i) WITH z(i)":                               "runs from 1 to 8, but its axis has the bounds -3:4",
		"ALIGN x(:) WITH y(2:)":                              "has extent 8, but its triplet has 7",
		"ALIGN x(:) WITH y(::n-2)":                           "stride is 0",
		"ALIGN x(i) WITH y(i*4611686018427387904*n)":         "overflows",
		"ALIGN x WITH o":                                     errUnknown.Error(),
	} {
		r, e := mapped(t, lines)
		_, err := r.Args[0].Mapping(e)
		assert.ErrorContains(t, err, want, lines)
	}
}
