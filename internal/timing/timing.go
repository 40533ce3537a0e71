// Package timing measures Trine's operations in the way that the programs in
// bench/peers measure theirs. The benchmarks throw their errors, as runtime.Must does.
package timing

import (
	"slices"
	"time"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Slowest starts work on all ranks together, and returns the seconds that the
// slowest took. The work must fail on all ranks or on none. Collective.
func Slowest(t *runtime.Team, work func() error) (float64, error) {
	if err := t.Comm().Barrier(); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := work(); err != nil {
		return 0, err
	}
	seconds := []float64{time.Since(start).Seconds()}
	err := mpi.Allreduce(t.Comm(), seconds, mpi.Max)
	return seconds[0], err
}

// Median returns the median of one or more values.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// repeat times work that many times, after one run to warm up. Each follows an
// untimed reset, unless that is nil, and is divided by its number of steps. Collective.
func repeat(t *runtime.Team, repeats, steps int, reset, work func()) []float64 {
	seconds := make([]float64, 1+repeats)
	for i := range seconds {
		if reset != nil {
			reset()
		}
		seconds[i] = clock(t, work) / float64(steps)
	}
	return seconds[1:]
}

// clock is [Slowest] for work that throws its error.
func clock(t *runtime.Team, work func()) float64 {
	return runtime.Must(Slowest(t, func() error {
		work()
		return nil
	}))
}
