// Elastic solves Poisson's equation on a square by conjugate gradients, and changes
// its number of ranks as it goes. Its sums are exact, so the answer has the same bits
// whatever the ranks.
//
//	trine run -n 2 ./examples/elastic            # spawns two ranks
//	trine run -n 4 ./examples/elastic            # wakes two spare ones
//	trine run -n 2 ./examples/elastic -ranks 2   # never changes
package main

import (
	"flag"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/elastic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

var (
	size  = flag.Int("size", 100, "inner points along each edge of the square")
	every = flag.Int("every", 50, "steps between changes")
	ranks = []int{2, 4, 3}
)

func main() {
	flag.Func("ranks", "the numbers of ranks, in turn (default 2,4,3)", func(list string) error {
		ranks = nil
		for word := range strings.SplitSeq(list, ",") {
			n, err := strconv.Atoi(word)
			if err != nil || n < 1 {
				return fmt.Errorf("%q is not a number of ranks", word)
			}
			ranks = append(ranks, n)
		}
		return nil
	})
	flag.Parse()
	elastic.Main(ranks[0], solve)
}

type field = runtime.Array[float64]

// state is all that one step hands to the next, and so all that a resize keeps.
type state struct {
	x, r, p *field  // the solution, residual and direction
	rr      float64 // r·r
	goal    float64 // for rr
	step    int
}

var blocks = layout.Dist(layout.Block, layout.Block).Shadow(1, 1)

// solve is called once for each number of ranks.
func solve(t *runtime.Team, s *state) error {
	n := *size
	if n < 1 || *every < 1 {
		return fmt.Errorf("-size is %d and -every is %d; both must be at least 1", n, *every)
	}
	if s.x == nil {
		load := 1 / float64((n+1)*(n+1))
		s.x = runtime.Must(runtime.NewArray[float64](t, blocks, n, n))
		s.r = runtime.Must(global.Full(t, blocks, []int{n, n}, load))
		s.p = runtime.Must(global.Full(t, blocks, []int{n, n}, load))
		s.rr = runtime.Must(global.Dot(s.r, s.r, global.Exact))
		s.goal = 1e-20 * s.rr
	}
	t.Printf("step %d: team of %d\n", s.step, t.Size())

	q := runtime.Must(runtime.NewArray[float64](t, blocks, n, n)) // scratch need not travel
	for ; s.rr > s.goal; s.step++ {
		if want := ranks[min(s.step / *every, len(ranks)-1)]; want != t.Size() {
			return elastic.Resize(t, want)
		}
		runtime.Check(s.advance(q))
	}
	t.Printf("converged in %d steps; the peak is %.17g and the digest %016x\n",
		s.step, runtime.Must(global.Max(s.x)), runtime.Must(digest(s.x)))
	return nil
}

func (s *state) advance(q *field) error {
	err := global.ForAll(q, func(out []float64, r *global.Run) {
		here := global.Read(r, s.p)
		up, down := global.Read(r, s.p, -1, 0), global.Read(r, s.p, 1, 0)
		left, right := global.Read(r, s.p, 0, -1), global.Read(r, s.p, 0, 1)
		for i := range out {
			out[i] = 4*here[i] - up[i] - down[i] - left[i] - right[i]
		}
	}, global.Stencil(s.p))
	runtime.Check(err)
	alpha, before := s.rr/runtime.Must(global.Dot(s.p, q, global.Exact)), s.rr
	runtime.Check(combine(s.x, s.x, alpha, s.p))
	runtime.Check(combine(s.r, s.r, -alpha, q))
	s.rr = runtime.Must(global.Dot(s.r, s.r, global.Exact))
	return combine(s.p, s.r, s.rr/before, s.p)
}

// combine sets dst to a + factor*b.
func combine(dst, a *field, factor float64, b *field) error {
	return global.Zip(dst, a, b, func(a, b float64) float64 { return a + factor*b })
}

// digest depends on every bit of every element, and on its place.
func digest(x *field) (uint64, error) {
	mixed := runtime.Must(runtime.NewArray[int64](x.Team(), blocks, x.Shape()...))
	err := global.ForAll(mixed, func(out []int64, r *global.Run) {
		rows, columns := r.Indices(0), r.Indices(1)
		for i, value := range global.Read(r, x) {
			out[i] = int64(math.Float64bits(value)) * int64(2*(rows[i]+*size*columns[i])+1)
		}
	}, global.Using(x))
	runtime.Check(err)
	sum, err := global.Sum(mixed)
	return uint64(sum), err
}
