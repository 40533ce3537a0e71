package signature

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// anyTypes has a type of each name.
type anyTypes struct{}

func (anyTypes) Lookup(scope, name string) (*fsource.Entity, error) {
	return &fsource.Entity{Type: &fsource.Derived{TypeName: fsource.TypeName{Scope: scope, Name: name}, Opaque: true}}, nil
}

func TestDerivedTypesAndResultsFromDebugInformation(t *testing.T) {
	const gases = "; !TRINE$ MODULE gases"
	const mix, made = "SUBROUTINE mix(a, b, c); USE gases" + gases + "; ", "SUBROUTINE make(a, name, text); USE gases" + gases + "; "
	const rest = "; CHARACTER(8),out name(2); CHARACTER(:), ALLOCATABLE,out text"
	libraries := compile(t, "-g -O2", "derived.f90")
	for body, want := range map[string]string{
		mix + "TYPE(gas_t),in a; CLASS(gas_t),in b(:); TYPE(gas_t), POINTER :: c":     "",
		mix + "TYPE(wall_t),in a; CLASS(gas_t),in b(:); TYPE(gas_t), POINTER :: c":    "is TYPE(wall_t) here but TYPE(gas_t) at derived.f90:9",
		mix + "TYPE(gas_t),in a; CLASS(wall_t),in b(:); TYPE(gas_t), POINTER :: c":    "but CLASS(gas_t)",
		mix + "TYPE(gas_t),in a; CLASS(gas_t),in b(:); TYPE(gas_t),in c":              "but a POINTER or ALLOCATABLE",
		mix + "REAL(8),in a; CLASS(gas_t),in b(:); TYPE(gas_t), POINTER :: c":         "declare it TYPE(gas_t), after USE its module",
		made + "CLASS(gas_t), ALLOCATABLE,out a" + rest:                               "",
		made + "CLASS(gas_t),out a" + rest:                                            "but a POINTER or ALLOCATABLE",
		made + "CLASS(gas_t), ALLOCATABLE,out a" + strings.Replace(rest, "8", "4", 1): "is CHARACTER(4) here but CHARACTER(8)",
		"TYPE(gas_t) FUNCTION air(); USE gases" + gases:                               "",
		"TYPE(wall_t) FUNCTION air(); USE gases" + gases:                              "but TYPE(gas_t)",
		"FUNCTION ones(); REAL(8), ALLOCATABLE :: ones(:)" + gases:                    "",
		"FUNCTION ones(); REAL(8), ALLOCATABLE :: ones(:,:)" + gases:                  "of rank 2 here but of rank 1",
		"CHARACTER(8) FUNCTION title()":                                               "",
		"CHARACTER(4) FUNCTION title()":                                               "but CHARACTER(8)",
		"CHARACTER(4) FUNCTION half()":                                                "but REAL(4)",
	} {
		text := strings.NewReplacer("; ", "\n", ",in ", ", INTENT(IN) :: ", ",out ", ", INTENT(OUT) :: ").Replace(body)
		file, err := hpf.Parse("x.hpf", []byte("INTERFACE\nEXTRINSIC(FORTRAN_LOCAL) "+text+"\nEND\nEND INTERFACE\n"), anyTypes{})
		require.NoError(t, err, body)
		if err := check(file.Routines[0], libraries); want == "" {
			assert.NoError(t, err, body)
		} else {
			assert.ErrorContains(t, err, want, body)
		}
	}
}
