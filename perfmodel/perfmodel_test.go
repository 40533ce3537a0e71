package perfmodel

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/perfmodel/internal/workload"
	"github.com/trine-hpc/trine/runtime"
)

// Every later release must open this file.
const fixture = "testdata/version1.json"

func line(alpha, beta float64) fit.Curve {
	return fit.Curve{Segments: []fit.Segment{{To: 1e12, Alpha: fit.Exactly(alpha), Beta: fit.Exactly(beta), Below: 0.9, Above: 1.2}}}
}

// planted has two hosts of one rank. Its messages cost nothing, but its allreduce takes alpha.
func planted(alpha, perByte float64) *Profile {
	solver := func(perRow float64) machine.Solver {
		return machine.Solver{EntriesPerRow: perRow, Raggedness: 1, Setup: line(1e-20, 0), Iteration: line(0, perByte)}
	}
	copying := line(0, 1e-9)
	return &Profile{fitted: &machine.Profile{
		Setting:      machine.Setting{Ranks: 2, Hosts: 2, RanksPerHost: 1, ProcessorShare: 1},
		BetweenHosts: &machine.Link{Loads: []machine.Contention{{Senders: 1, Exchange: line(alpha, 0), Stream: line(1e-20, 0)}}},
		Collectives:  []machine.Collective{{Ranks: 2, Allreduce: line(alpha, 0)}},
		Occupancies: []machine.Occupancy{{
			Ranks: 1, Narrow: solver(7), Wide: solver(27), Ragged: solver(14),
			Moves: machine.Moves{Copy: copying, LongRuns: copying, ShortRuns: line(0, 2e-9), Elements: line(0, 4e-9), Reorder: line(0, 3e-9)},
		}},
	}}
}

// even is work that divides perfectly, and has no halo.
type even struct{ workload.Grid }

func (even) Parts(job *machine.Job) ([]machine.Part, error) {
	return []machine.Part{{Rows: 1e6 / float64(job.Ranks), Entries: 7e6 / float64(job.Ranks)}}, nil
}

// An iteration takes W/P + 2α·log₂P, which is least at P = W·ln2/(2α).
func TestFastestIsTheKnownOptimum(t *testing.T) {
	const work, alpha, iterations = 10e-3, 50e-6, 1_000_000
	var ranks []int
	for n := range 200 {
		ranks = append(ranks, 200-n)
	}
	profile := planted(alpha, work/machine.WorkingSet(1e6, 7e6))
	f, err := profile.PredictCG(t.Context(), &Problem{even{100}}, ranks, Iterations(iterations), Efficiency(0.5))
	require.NoError(t, err)
	assert.Equal(t, 69, f.Fastest)
	assert.Equal(t, 22, f.Efficient) // the last P with 2α·P·log₂P ≤ W
	for _, p := range f.Predictions {
		n := float64(p.Ranks)
		assert.InEpsilon(t, iterations*(work/n+2*alpha*math.Log2(n)), p.Seconds, 1e-4)
		assert.InEpsilon(t, p.Seconds, p.Compute+p.Halo+p.Allreduce, 1e-9)
		assert.InEpsilon(t, 1.2*p.Seconds, p.High, 1e-9)
		assert.Equal(t, p.Ranks > 2, len(p.Extrapolated) > 0)
	}
}

func TestMovesArePricedByTheirRuns(t *testing.T) {
	profile := planted(1e-3, 1e-9)
	seconds := func(from, to string, options ...Option) float64 {
		l := func(text string) *layout.Layout {
			return runtime.Must(layout.New(runtime.Must(layout.Parse(text)), 2, 2000, 1000))
		}
		return runtime.Must(profile.PredictMove(l(from), l(to), 8, options...)).Seconds
	}
	const part, oneHost = 8e6 * 1e-9, 2
	assert.InEpsilon(t, part, seconds("(BLOCK,*)", "(*,BLOCK)", RanksPerHost(oneHost)), 1e-9)
	assert.InEpsilon(t, 2*part, seconds("(*,BLOCK)", "(CYCLIC(20),*)", RanksPerHost(oneHost)), 1e-9)
	assert.InEpsilon(t, 3*part, seconds("(BLOCK,*) ROW_MAJOR", "(*,BLOCK)", RanksPerHost(oneHost)), 1e-9)
	assert.InEpsilon(t, 4*part, seconds("(BLOCK,*)", "(CYCLIC,*)", RanksPerHost(oneHost)), 1e-9)
	assert.InEpsilon(t, part, seconds("(*,BLOCK)", "SERIAL", RanksPerHost(oneHost)), 1e-9)
	assert.InEpsilon(t, part+2e-3, seconds("(BLOCK,*)", "(*,BLOCK)"), 1e-9) // with a vote and an exchange
}

func TestExtrapolationIsMarked(t *testing.T) {
	profile := runtime.Must(ReadProfile(fixture))
	marks := func(n, ranks int, options ...Option) string {
		f, err := profile.PredictCG(t.Context(), runtime.Must(Grid(n)), []int{ranks}, options...)
		require.NoError(t, err)
		p := f.Predictions[0]
		assert.True(t, 0 < p.Low && p.Low <= p.Seconds && p.Seconds <= p.High, p)
		return strings.Join(p.Extrapolated, " ")
	}
	assert.Empty(t, marks(50, 2))
	assert.Equal(t, "ranks", marks(50, 8, RanksPerHost(8)))
	assert.Equal(t, "ranks network", marks(50, 65536))
	assert.Equal(t, "network", marks(50, 2, RanksPerHost(1)))
	assert.Equal(t, "size", marks(100_000, 2, Iterations(10)))
	assert.Equal(t, "size iterations", marks(201, 1, Tolerance(1e-2)))
}

func TestSavedProfileIsUnchanged(t *testing.T) {
	profile, path := runtime.Must(ReadProfile(fixture)), filepath.Join(t.TempDir(), "p.json")
	require.NoError(t, profile.WriteJSON(path))
	assert.Equal(t, profile, runtime.Must(ReadProfile(path)))
	assert.Empty(t, profile.Warnings())
	assert.Contains(t, profile.String(), "between hosts  not measured")
}

func TestReportStandsAlone(t *testing.T) {
	profile, path := runtime.Must(ReadProfile(fixture)), filepath.Join(t.TempDir(), "p.html")
	profile.fitted.MPI, profile.fitted.Oversubscribed = "<script>", true
	require.NoError(t, profile.WriteHTML(path))
	page := string(runtime.Must(os.ReadFile(path)))
	assert.Equal(t, 12, strings.Count(page, `src="data:image/svg`))
	assert.Equal(t, 12, strings.Count(page, `src=`))
	assert.Contains(t, page, "oversubscribed")
	assert.NotContains(t, page, "<script")
}

func TestMistakesAreRefused(t *testing.T) {
	profile, grid := runtime.Must(ReadProfile(fixture)), runtime.Must(Grid(4))
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	failure := func(_ Forecast, err error) error { return err }
	many := make([]int, 257)
	for i := range many {
		many[i] = i + 1
	}
	for phrase, err := range map[string]error{
		"no profile":             failure(new(Profile).PredictCG(t.Context(), grid, nil)),
		"no problem":             failure(profile.PredictCG(t.Context(), nil, nil)),
		"not 65537":              failure(profile.PredictCG(t.Context(), grid, []int{1, 65537})),
		"the limit is 256":       failure(profile.PredictCG(t.Context(), grid, many)),
		"take the option Quick":  failure(profile.PredictCG(t.Context(), grid, nil, internals{}.Quick())),
		"the efficiency is 70":   failure(profile.PredictCG(t.Context(), grid, nil, Efficiency(70))),
		"the tolerance is NaN":   failure(profile.PredictCG(t.Context(), grid, nil, Tolerance(math.NaN()))),
		"ranks on a host is 0":   failure(profile.PredictCG(t.Context(), grid, nil, RanksPerHost(0))),
		context.Canceled.Error(): failure(profile.PredictCG(canceled, grid, nil)),
	} {
		assert.ErrorContains(t, err, phrase)
	}
	_, err := profile.PredictMove(nil, nil, 8)
	assert.ErrorContains(t, err, "a layout is nil")
	_, err = Calibrate(t.Context(), nil)
	assert.ErrorContains(t, err, "there is no team")
}
