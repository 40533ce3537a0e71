// Package elastic lets a running job change its number of ranks.
//
//	type state struct {
//		u    *runtime.Array[float64]
//		step int
//	}
//
//	func main() { elastic.Main(2, solve) }
//
//	func solve(t *runtime.Team, s *state) error {
//		if s.u == nil {
//			s.u = runtime.Must(runtime.NewArray[float64](t, rows, n, n))
//		}
//		for ; s.step < steps; s.step++ {
//			if ranks := wanted(s.step); ranks != t.Size() {
//				return elastic.Resize(t, ranks)
//			}
//			...
//		}
//		return nil
//	}
//
// The function is called once for each size, on old and new ranks alike. All that
// passes from one call to the next is the state.
package elastic

import (
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/runtime"
)

// maxRanks bounds the cubic cost of choosing the ranks' order.
const maxRanks = 1024

var running atomic.Pointer[job]

// Main takes the place of [runtime.Main]. It calls body with a zero state on a team
// of that many ranks, or for 0 of all that were launched, and again after each
// [Resize]. Ranks beyond the team sleep until they are needed.
//
// The state is a struct. Its fields, exported or not, are arrays, templates, lists of particles,
// numbers, bools and strings, and any structs, slices, Go arrays and maps with
// string keys that are made of those.
//
// A spawned rank runs the program from its start, so what comes before Main must
// be safe to repeat, and must not communicate. Package lapack needs spare ranks,
// not spawned ones.
//
// Collective over the job. Rank 0's number of ranks counts.
func Main[S any](ranks int, body func(t *runtime.Team, state *S) error) {
	prepareForSpawning()
	runtime.Main(func(pool *runtime.Team) error {
		stateType := reflect.TypeFor[S]()
		if err := checkState(stateType); err != nil {
			return fmt.Errorf("elastic.Main: %w", err)
		}
		j := &job{pool: pool, stateType: stateType, body: func(t *runtime.Team, state reflect.Value) error {
			return body(t, state.Addr().Interface().(*S))
		}}
		running.Store(j)
		defer running.Store(nil)
		return j.serve(ranks)
	})
}

// Resize moves the state to a team of that many ranks, which may be as many as now.
// It wakes spare ranks, and spawns more if they are too few. Rank 0 stays the same
// process; the others are chosen and numbered so that the least data moves.
//
// If it succeeds, t and all its arrays are finished: the body must return nil, and
// is then called again. If it fails, nothing has changed and the body may go on.
// The error wraps [errors.ErrUnsupported] if the ranks could not be had.
//
// Collective over t, the team that [Main] passed. All ranks pass the same number,
// and hold the same values in the state.
func Resize(t *runtime.Team, ranks int) error {
	j, err := running.Load(), checkSize(ranks)
	if j == nil || j.current == nil || j.current.team != t {
		err = errors.New("it needs the team that elastic.Main passed to its body")
	}
	return collective.Begin("elastic.Resize", inner(t)).With("to %d", ranks).Refuse(err).Run(func() {
		collective.Check(j.resize(pack(inner(t), j.current.state, ranks), ranks))
		inner(t).Retire()
	})
}

func checkSize(ranks int) error {
	if ranks < 1 || ranks > maxRanks {
		return fmt.Errorf("the number of ranks must be from 1 to %d, not %d", maxRanks, ranks)
	}
	return nil
}

func inner(t *runtime.Team) *team.Team { return (*team.Team)(t) }
