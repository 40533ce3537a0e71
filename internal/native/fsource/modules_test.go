package fsource

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	integer4 = Type{Base: "INTEGER", Kind: "4"}
	real4    = Type{Base: "REAL", Kind: "4"}
	real8    = Type{Base: "REAL", Kind: "8"}
	shape    = TypeName{"kinds", "shape"}
)

func TestModules(t *testing.T) {
	withEachCompiler(t, "shapes.f90", func(t *testing.T, s *Summary, folder Folder) {
		t.Run("names in a summary", func(t *testing.T) { checkNames(t, s.Scopes) })
		t.Run("names in files", func(t *testing.T) { checkNames(t, NewModules(folder)) })
		t.Run("procedures", func(t *testing.T) { checkProcedures(t, s, folder) })
		t.Run("common", func(t *testing.T) { checkCommon(t, s) })
		t.Run("damage", func(t *testing.T) { checkDamage(t, folder) })
	})
}

func lookUp(t *testing.T, c Catalog, scope, name string) *Entity {
	t.Helper()
	e, err := c.Lookup(scope, name)
	require.NoError(t, err)
	return e
}

func checkNames(t *testing.T, c Catalog) {
	for name, want := range map[string]*Parameter{
		"wp": {integer4, "8"}, "third": {real8, "-0.3333333333333333"}, "eighth": {real4, "0.125"}, "sizes": nil,
		"yes": {Type{Base: "LOGICAL", Kind: "4"}, "true"}, "words": {Type{"CHARACTER", "1", "12"}, `it's a \ (b)`},
	} {
		assert.Equal(t, &Entity{Parameter: want}, lookUp(t, c, "kinds", name), name)
	}
	assert.Same(t, lookUp(t, c, "model", "dp"), lookUp(t, c, "kinds", "wp"))
	for _, private := range []string{"wp", "nlev", "shape", "solving", "second"} {
		assert.Nil(t, lookUp(t, c, "model", private), private)
	}
	_, err := c.Lookup("absent", "x")
	assert.ErrorIs(t, err, ErrNoScope)

	assert.Equal(t, &Derived{
		TypeName: shape, Components: []Variable{{Name: "n", Type: integer4}}, Opaque: true, HasProcedures: true,
		Bindings: []Binding{{"times", "times_of", 1, false}, {"version", "version", -1, false}, {"grow", "grow_real", 0, true}},
	}, lookUp(t, c, "model", "figure").Type)
	assert.Equal(t, &Derived{
		TypeName: TypeName{"model", "box"}, Parent: &shape, Opaque: true, HasProcedures: true,
		Components: []Variable{
			{Name: "n", Type: integer4},
			{Name: "x", Type: real8, Rank: 2, Lower: []int{0, 1}, Extents: []int{3, 4}},
			{Name: "parts", Type: Type{Base: "CLASS", Kind: "shape"}, Derived: &shape, Rank: 1, Allocatable: true},
			{Name: "label", Type: Type{"CHARACTER", "1", ":"}, Allocatable: true},
			{Name: "handle", Type: Type{Base: "DERIVED", Kind: "c_ptr"}, Derived: &TypeName{"iso_c_binding", "c_ptr"}},
		},
	}, lookUp(t, c, "model", "box").Type)
	assert.Equal(t, &Derived{
		TypeName: TypeName{"kinds", "open"}, HasProcedures: true, Bindings: []Binding{{"tell", "tell", 0, false}},
		Components: []Variable{{Name: "k", Type: integer4}, {Name: "inner", Type: Type{Base: "DERIVED", Kind: "secret"}}},
	}, lookUp(t, c, "kinds", "open").Type, "a private parent")
	assert.True(t, lookUp(t, c, "rival", "shape").Type.Sealed)
	assert.True(t, lookUp(t, c, "model", "solver").Type.Abstract)

	assert.Equal(t, &Variable{Name: "field", Type: real8, Rank: 2, Allocatable: true, Protected: true, Target: true}, lookUp(t, c, "model", "field").Variable)
	assert.Equal(t, &Variable{Name: "names", Type: Type{"CHARACTER", "1", "8"}, Rank: 1, Lower: []int{1}, Extents: []int{2}}, lookUp(t, c, "model", "names").Variable)
	assert.Equal(t, &Entity{Procedure: true}, lookUp(t, c, "model", "advance"))
	assert.Equal(t, "OUT", lookUp(t, c, "model", "outside").Interface.Dummies[1].Intent)
}

func checkProcedures(t *testing.T, s *Summary, folder Folder) {
	named := func(s *Summary, name string) *Routine {
		require.Len(t, s.Names[name], 1, name)
		return s.Routines[s.Names[name][0].Symbol]
	}
	step := named(s, "model.advance").Dummies
	assert.Equal(t, "2*n+1 max(n,1)", step[1].Axes[0].Upper.String()+" "+step[1].Axes[1].Upper.String())
	assert.True(t, step[1].Target)
	assert.Equal(t, Dummy{Name: "f", Type: Type{Base: "CLASS", Kind: "shape"}, Derived: &shape, Class: true, Pointer: true, Rank: 1, Axes: []Axis{{}}}, step[2])
	assert.Equal(t, Dummy{Name: "t", Type: Type{"CHARACTER", "1", ":"}, Allocatable: true}, step[3])
	assert.True(t, step[4].Explicit)
	assert.Len(t, step[4].Interface.Dummies, 2)
	assert.Equal(t, "*", step[5].Type.Kind)
	both := named(s, "model.both").Dummies
	assert.Equal(t, []TypeName{{"rival", "shape"}, shape}, []TypeName{*both[0].Derived, *both[1].Derived})
	assert.False(t, named(s, "kinds.grow_real").Bodiless)
	assert.True(t, named(s, "model.solving").Bodiless)
	assert.Same(t, s.Routines["outside_"], named(s, "model.outside"))

	// The files alone declare all that the sources do.
	modules := NewModules(folder)
	alone, err := modules.Summary("model", "kinds", "absent")
	require.NoError(t, err)
	for _, name := range []string{"model.advance", "model.scaled", "model.both", "model.figure", "model.solving", "kinds.grow_real", "kinds.times_of"} {
		want, got := *named(s, name), named(alone, name)
		for i := range want.Dummies {
			want.Dummies[i].ReadsFirst = false
		}
		want.File, want.Place, want.Bodiless = got.File, got.Place, true
		assert.Equal(t, &want, got, name)
	}

	exports, err := modules.Exports("model")
	require.NoError(t, err)
	var list []string
	for _, e := range exports {
		list = append(list, e.Name+"="+e.Procedure.linkName())
	}
	assert.Equal(t, "advance=__model_MOD_step both=__model_MOD_both figure=__kinds_MOD_new_shape outside=outside_ scaled=__model_MOD_scaled step=__model_MOD_step", strings.Join(list, " "))
	outside := exports[3].Procedure
	assert.True(t, NewProgram(nil).EffectsOf(outside).Of(outside.Unit.Symbols["x"]).Escapes)
}

func checkCommon(t *testing.T, s *Summary) {
	assert.Equal(t, &Variable{Name: "wide", Type: real8, Offset: 8, Symbol: "mixed_"}, lookUp(t, s.Scopes, "/mixed/", "wide").Variable)
	assert.Equal(t, []Variable{
		{Name: "blank", Type: real4, Rank: 1, Lower: []int{2}, Extents: []int{2}, Symbol: "__BLNK__"},
		{Name: "last", Type: integer4, Offset: 8, Symbol: "__BLNK__"},
	}, lookUp(t, s.Scopes, "//", "").Type.Components)
	assert.Equal(t, "Named", lookUp(t, s.Scopes, "/named/", "k").Variable.Symbol)
	assert.Equal(t, 0, lookUp(t, s.Scopes, "/grid/", "first").Variable.Offset)
	assert.Equal(t, 12, lookUp(t, s.Scopes, "/grid/", "third").Variable.Offset)
	_, err := s.Scopes.Lookup("/grid/", "second")
	assert.ErrorContains(t, err, "second in COMMON /grid/ has another place, type or shape in old than in model")
	assert.Equal(t, "COMMON /grid/", s.StaticName("model", "first"))
	assert.Equal(t, "wide in COMMON /mixed/", s.StaticName("/mixed/", "wide"))
}

func packed(t *testing.T, text string) []byte {
	var b bytes.Buffer
	w, err := gzip.NewWriterLevel(&b, gzip.NoCompression)
	require.NoError(t, err)
	_, err = io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.Bytes()
}

func modelIn(content []byte) *Modules {
	return NewModules(Folder{"lib", fstest.MapFS{"model.mod": {Data: content}}})
}

// checkDamage swaps words of a module file, which may give any answer but must not crash or hang.
func checkDamage(t *testing.T, folder Folder) {
	content, err := fs.ReadFile(folder, "model.mod")
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(content))
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	_, err = modelIn(content[:len(content)/2]).Public("model")
	assert.ErrorContains(t, err, "lib/model.mod is damaged")

	heading, body, _ := strings.Cut(string(text), "\n")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		words := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(body))
		for range 400 {
			if i, j := random.IntN(len(words)), random.IntN(len(words)); !strings.ContainsAny(words[i]+words[j], "()'") {
				words[i] = words[j]
			}
		}
		_, err := modelIn(packed(t, heading+"\n"+strings.Join(words, " "))).Summary("model")
		assert.NoError(t, err)
	}
}

func TestForeignModuleFilesAreRefusedByName(t *testing.T) {
	const heading = "GFORTRAN module version '15' created from a.f90\n"
	for want, content := range map[string][]byte{
		"was written by LLVM's flang":         []byte("\ufeff!mod$ v1 sum:0123456789abcdef\nmodule model\nend\n"),
		"was written by NVIDIA's":             []byte("V34 :0x24 model\n"),
		"was written by a gfortran older":     []byte("GFORTRAN module version '10' created from a.f90\n"),
		"was written by another compiler":     {13, 0, 1, 0, 'k', '8', '2', '0'},
		"is empty":                            {},
		"has version 17 of gfortran's format": packed(t, strings.Replace(heading, "15", "17", 1)),
		"is damaged: it ends early":           packed(t, heading+"() ('a"),
		"is damaged: it nests more than":      packed(t, heading+strings.Repeat("(", 2*deepestModule)),
	} {
		_, err := modelIn(content).Lookup("model", "x")
		assert.ErrorContains(t, err, "lib/model.mod "+want)
	}
}
