package hpf_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

func dataCatalog() fsource.Scopes {
	real8, integer := fsource.Type{Base: "REAL", Kind: "8"}, fsource.Type{Base: "INTEGER", Kind: "4"}
	of := func(name, typeName string, rank int) fsource.Variable {
		return fsource.Variable{Name: name, Type: fsource.Type{Base: "DERIVED", Kind: typeName}, Derived: &fsource.TypeName{Scope: "model", Name: typeName}, Rank: rank, Allocatable: rank > 0}
	}
	model, grid := map[string]*fsource.Entity{"wp": {Parameter: &fsource.Parameter{Type: integer, Value: "8"}}}, map[string]*fsource.Entity{}
	for _, v := range []fsource.Variable{
		{Name: "kappa", Type: real8}, {Name: "steps", Type: integer, Protected: true}, {Name: "p", Type: integer},
		{Name: "u", Type: real8, Rank: 1, Allocatable: true}, {Name: "table", Type: integer, Rank: 2, Lower: []int{0, 1}, Extents: []int{10, 3}},
		{Name: "label", Type: fsource.Type{Base: "CHARACTER", Kind: "1", Length: "16"}}, {Name: "wide", Type: fsource.Type{Base: "REAL", Kind: "16"}},
		of("chunk", "chunk_t", 0),
	} {
		model[v.Name] = &fsource.Entity{Variable: &v}
	}
	for name, components := range map[string][]fsource.Variable{
		"chunk_t": {{Name: "left", Type: integer}, of("tiles", "tile_t", 1)},
		"tile_t":  {{Name: "density", Type: real8, Rank: 2, Allocatable: true}, {Name: "mass", Type: real8}},
	} {
		model[name] = &fsource.Entity{Type: &fsource.Derived{TypeName: fsource.TypeName{Scope: "model", Name: name}, Components: components}}
	}
	grid["h"] = &fsource.Entity{Variable: &fsource.Variable{Name: "h", Type: real8, Offset: 8, Symbol: "grid_"}}
	return fsource.Scopes{"model": {Entities: model}, "/grid/": {Entities: grid}, "//": {Entities: grid}}
}

func TestDataBlocks(t *testing.T) {
	const text = `
Module Model
  implicit none; save
  integer, parameter :: n = 3
  !HPF$ PROCESSORS p(NRANKS())
  !HPF$ DISTRIBUTE u(BLOCK) ONTO p
  real(wp), public :: KAPPA = 0.5_wp
  double precision, allocatable, dimension(:) :: u
  integer :: steps = 0, table(0:9, n) = reshape([1, 2], [1, 2])
  character*16 label
  real(8) :: rho => chunk%tiles(n - 2)%density(:,:)
  !HPF$ SHADOW rho(2, 2)
  !TRINE$ BOUNDS chunk%tiles(1)%density(chunk%left:table(0, 1) + RANK(), :)
  !TRINE$ REDUCE(SUM) kappa, tile_t%mass
  !TRINE$ PRIVATE label, chunk%left
end module model
COMMON /Grid/ h
END COMMON /grid/
COMMON
  real(8) h
END COMMON
`
	want := []string{
		"model::u REAL(8) distributed", "model::kappa REAL(8) SUM", "model::steps INTEGER protected", "model::table INTEGER",
		"model::label CHARACTER(16) private", "model::rho REAL(8) distributed", "model::chunk%left INTEGER private", "/grid/::h REAL(8)", "//::h REAL(8)",
		"model::chunk_t%left INTEGER", "model::chunk_t%tiles TYPE(tile_t)", "model::tile_t%density REAL(8)", "model::tile_t%mass REAL(8) SUM",
	}
	for _, text := range []string{text, strings.ReplaceAll(strings.ToUpper(text), "\n", " \r\n\r\n")} {
		f, err := hpf.Parse("data.hpf", []byte(text), dataCatalog())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, d := range f.Data {
			notes := map[bool]string{d.Distributed(): "distributed"}[true] + map[bool]string{d.Private: "private"}[true] + map[bool]string{d.Protected(): "protected"}[true]
			if !d.Hidden {
				got = append(got, strings.TrimSpace(fmt.Sprint(d.Key(), " ", d.Spelling(), " ", d.Reduce, notes)))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestDataMistakes(t *testing.T) {
	for lines, want := range map[string]string{
		"real :: kappa":                              "kappa of module model is REAL(8) in the source",
		"real(8) :: kapa":                            `module model has no public variable "kapa"`,
		"real(8) :: kappa, kappa":                    "has a type already",
		"real(8) :: kappa(3)":                        "is a scalar in the source",
		"real(8) :: u(:,:)":                          "write u(:)",
		"real(8), pointer :: u(:)":                   "is not POINTER in the source",
		"integer :: table(9, 3)":                     "axis 1 of table of module model has the bounds 0:9",
		"character(8) :: label":                      "is CHARACTER(16) in the source",
		"public wide":                                "Go has no type for REAL(16)",
		"integer :: wp":                              "is a constant",
		"real(8) :: chunk%tiles%mass":                "give a constant subscript for each",
		"real(8) :: chunk%tile(1)%mass":              "choose one of: left, tiles",
		"real(8) :: kappa%x":                         "has no components",
		"!HPF$ DISTRIBUTE kappa(BLOCK)":              "is not an array",
		"!HPF$ DISTRIBUTE u(BLOCK(3))":               "takes them as they are allocated",
		"!HPF$ DISTRIBUTE u(BLOCK, *)":               "has 1 axis",
		"!HPF$ ALIGN u(i) WITH t(i)":                 "is not a directive of a MODULE block",
		"!TRINE$ REDUCE(SUM) u":                      "combines scalar numbers",
		"!TRINE$ REDUCE(AND) kappa":                  "use SUM, MAX or MIN",
		"!TRINE$ BOUNDS u(p)":                        "the first and the last",
		"!TRINE$ BOUNDS u(1:SIZE(u))":                "SIZE cannot be used",
		"!TRINE$ BOUNDS u(1:last)":                   `no public variable "last"`,
		"!TRINE$ BOUNDS u(1:kappa)":                  "use only integers",
		"!TRINE$ PRIVATE u\n!HPF$ SHADOW u(1)":       "is PRIVATE",
		"!TRINE$ PRIVATE chunk_t%tiles(1)%mass":      "write tile_t%mass",
		"INTERFACE":                                  "write END MODULE before this line",
		"public u\nend module\nmodule model\nsave u": "is in the block on line 2 too",
		"end\nmodule other":                          "module other",
	} {
		_, err := hpf.Parse("data.hpf", []byte("MODULE model\n"+lines+"\nEND MODULE\n"), dataCatalog())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", lines, err, want)
		}
	}
}
