package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/runtime"
)

func init() {
	extras["ranks with different inputs"] = func(t *runtime.Team) error {
		in, out := make([]float64, 999), make([]float64, 1000)
		out[999] = float64(t.Rank())
		err := TwiceParallel(t, in, out)
		if err == nil && slices.Max(out) != 0 {
			err = errors.New("an output does not have the old elements of rank 0")
		}
		if t.Size() == 1 {
			return err
		}
		if t.Rank() == 0 {
			in[500] = 1
		}
		return errors.Join(err, fails(TwiceParallel(t, in, out), "the elements of x differ between ranks"),
			fails(ScaleByFieldParallel(t, out, &config{N: t.Rank()}), "c = &main.config{N:1"))
	}
	extras["errors keep their identity"] = func(t *runtime.Team) error {
		plain, wrapped := runtime.Must(SentinelParallel(t, false, []float64{1})), runtime.Must(SentinelParallel(t, true, []float64{1}))
		if plain != errLarge || !errors.Is(wrapped, errLarge) || wrapped.Error() != "after one step: too large" {
			return fmt.Errorf("the errors are %v and %v", plain, wrapped)
		}
		return nil
	}
	extras["what cannot be kept is an error"] = func(t *runtime.Team) error {
		x := []float64{1, 2}
		return errors.Join(RemembersParallel(t, 0, x), fails(RemembersParallel(t, 1, x), "has changed the global memo on rank 0"),
			fails(ComputedLimitParallel(t, 1<<61, x), "limit is so large"))
	}
}
