package main

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

func init() {
	extras["side effects happen once"] = func(t *runtime.Team) error {
		var log bytes.Buffer
		err := LoggedParallel(t, 2, 9, make([]float64, 9), make([]float64, 9), &log)
		if want := map[bool]string{true: "step 0\nstep 1\n"}[t.Rank() == 0]; err == nil && log.String() != want {
			err = fmt.Errorf("the log is %q, want %q", &log, want)
		}
		return err
	}
	extras["mistakes are errors"] = func(t *runtime.Team) error {
		line := runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block), 6))
		plane := runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block, layout.Whole), 6, 5))
		err := errors.Join(
			fails(HalvedDistributed(t, line, line), "from and to share elements"),
			fails(HalvedDistributed(t, line, nil), "to: the array is nil"),
			fails(HalvedDistributed(t, plane, line), "from: it has shape 6x5, but must have 1 axis"),
			fails(LeadingDistributed(t, 6, 4, 4, plane), "is indexed as Nx4"),
			fails(LeadingDistributed(t, 6, 6, 5, plane), "does not hold"),
			fails(SkewDistributed(t, 6, plane, runtime.Must(runtime.NewArray[float64](t, mappingOf(t.Size(), 2, 5), 6, 6))), "an index is out of range"),
			fails(HalvedParallel(nil, nil, nil), "there is no team"))
		if t.Size() > 1 {
			err = errors.Join(err, fails(InPlaceParallel(t, 3+t.Rank(), make([]float64, 20)), "n = 4"))
		}
		return err
	}
}
