package main

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func needPARPACK(t *testing.T) {
	if err := fortranbridge.Open("parpack").Load(); err != nil && strings.Contains(err.Error(), "cannot find library") {
		t.Skip("PARPACK is not installed; Debian has it in libparpack2-dev")
	}
}

func TestTheLowestModesMatchTheClosedForm(t *testing.T) {
	needPARPACK(t)
	if mpibuild.MPICH {
		t.Skip("Debian builds PARPACK for Open MPI only")
	}
	const a, b = math.Pi / (nx + 1), math.Pi / (ny + 1)
	var exact []float64
	for k := range nx * ny {
		exact = append(exact, 4-2*math.Cos(a*float64(k%nx+1))-2*math.Cos(b*float64(k/nx+1)))
	}
	slices.Sort(exact)

	runtest.Run(t, []int{1, 3, 4, 6}, func(t *testing.T, team *runtime.Team) {
		values, vectors, err := lowest(team, 4)
		require.NoError(t, err)
		assert.InDeltaSlice(t, exact[:4], values.Local().Data(), 1e-10)
		for k, point := range vectors.Part().Indices(0).All() {
			want := 2 / math.Sqrt((nx+1)*(ny+1)) * math.Sin(a*float64(point%nx+1)) * math.Sin(b*float64(point/nx+1))
			assert.InDelta(t, want, math.Abs(vectors.Local().At(k, 0)), 1e-8)
		}
	})
}

func TestALibraryForTheOtherMPIIsRefused(t *testing.T) {
	needPARPACK(t)
	if !mpibuild.MPICH {
		t.Skip("it takes -tags mpich, since Debian builds PARPACK for Open MPI")
	}
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		_, _, err := lowest(team, 4)
		assert.ErrorContains(t, err, "pdsaupd")
		assert.ErrorContains(t, err, "uses Open MPI")
		assert.ErrorContains(t, err, "without -tags mpich")
	})
}
