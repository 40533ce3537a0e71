package arrayio_test

import (
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/particles"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// An ion has padding, a blank field and every kind of nesting.
type ion struct {
	Alive  bool
	At     [2]float64
	charge int8
	_      int16
	Bonds  [2]struct {
		To     int
		Weight float32
	}
}

func ionAt(i int) (p ion) {
	p.Alive, p.At, p.charge = i%2 == 0, [2]float64{float64(i), math.Pi}, int8(-i)
	p.Bonds[1].To, p.Bonds[1].Weight = 1<<40+i, 0.5
	return p
}

func holdsIons(t *testing.T, team *runtime.Team, l *particles.List[ion], n int) {
	all, _, err := mpi.Allgatherv(team.Comm(), l.Local())
	require.NoError(t, err)
	require.Len(t, all, n)
	for i, p := range all {
		require.Equal(t, ionAt(i), p)
	}
}

func TestParticles(t *testing.T) {
	runtest.Run(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		version2StillOpens(t, team)
		particlesComeBackOnAnyTeam(t, team)
		otherFieldsAreRefused(t, team)
	})
}

// Every release must open this file, which three ranks wrote. Never write it again.
func version2StillOpens(t *testing.T, team *runtime.Team) {
	const path = "testdata/version2.ckpt"
	assert.Equal(t, arrayio.Entry{Name: "ions", Info: arrayio.Info{
		Shape: []int{5}, Type: "struct{Alive bool; At [2]float64; charge int8; Bonds [2]struct{To int64; Weight float32}}",
	}}, runtime.Must(arrayio.List(team, path))[0])
	ions, step := runtime.Must(particles.New[ion](team)), 0
	require.NoError(t, arrayio.Restore(team, path, arrayio.Particles("ions", ions), arrayio.Scalar("step", &step)))
	holdsIons(t, team, ions, 5)
	assert.Equal(t, 7, step)
}

func particlesComeBackOnAnyTeam(t *testing.T, team *runtime.Team) {
	some, path := runtime.Must(team.Split(min(team.Rank(), 1))), inDir("ions")
	for _, n := range []int{0, 2, 1001} {
		ions, back := runtime.Must(particles.New[ion](team)), runtime.Must(particles.FromFunc(team, 3, ionAt))
		for i := range n { // unevenly, with none on the second rank
			if min(i*i*team.Size()/(n*n)*2, team.Size()-1) == team.Rank() {
				ions.SetLocal(append(ions.Local(), ionAt(i)))
			}
		}
		require.NoError(t, arrayio.Save(team, path, arrayio.Particles("ions", ions)))
		require.NoError(t, arrayio.Restore(team, path, arrayio.Particles("ions", back)))
		require.Equal(t, ions.Local(), back.Local())

		fewer := runtime.Must(particles.New[ion](some))
		require.NoError(t, arrayio.Restore(some, path, arrayio.Particles("ions", fewer)))
		holdsIons(t, some, fewer, n)
		require.InDelta(t, n/some.Size(), len(fewer.Local()), 1)
		require.ErrorContains(t, arrayio.Save(team, path, arrayio.Particles("ions", fewer)), "belongs to another team")
	}
	require.NoError(t, some.Close())
}

func restoreAs[P any](team *runtime.Team, path, name string) error {
	return arrayio.Restore(team, path, arrayio.Particles(name, runtime.Must(particles.New[P](team))))
}

func otherFieldsAreRefused(t *testing.T, team *runtime.Team) {
	type point struct{ X, Y float64 }
	type renamed point
	path, step := inDir("points"), 1
	points := runtime.Must(particles.FromFunc(team, 9, func(i int) point { return point{float64(i), 1} }))
	require.NoError(t, arrayio.Save(team, path, arrayio.Particles("p", points), arrayio.Scalar("step", &step)))
	assert.NoError(t, restoreAs[renamed](team, path, "p"))
	for _, err := range []error{
		restoreAs[struct{ Y, X float64 }](team, path, "p"), restoreAs[struct{ X, Y int64 }](team, path, "p"),
		restoreAs[struct{ X [2]float64 }](team, path, "p"), restoreAs[struct{ X, Y, Z float64 }](team, path, "p"),
	} {
		assert.ErrorContains(t, err, `"p" was saved as struct{X float64; Y float64}, but struct {`)
	}
	assert.ErrorContains(t, restoreAs[point](team, path, "step"), "restored into a list of particles")
	assert.ErrorContains(t, arrayio.Restore(team, path, arrayio.Scalar("p", &step)), "restored into a scalar")

	damaged := []byte(contents(t, path))
	assert.EqualValues(t, 2, damaged[8])
	damaged[40]++
	points.SetLocal(nil)
	assert.ErrorContains(t, arrayio.Restore(team, put(t, team, "damaged", string(damaged)), arrayio.Particles("p", points)), "does not match its checksum")
	assert.Empty(t, points.Local())

	require.NoError(t, arrayio.Save(team, path, arrayio.Scalar("step", &step)))
	assert.EqualValues(t, 1, runtime.Must(os.ReadFile(path))[8], "older releases read a file with no list")
}
