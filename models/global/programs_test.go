package global_test

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var (
	firstSeed = flag.Uint64("programs.seed", 0, "the seed of the first random program")
	lengthen  = flag.Int("programs.times", 1, "how many times the usual number of random programs to run")
)

type programStep struct {
	name string
	do   func(*program)
}

// stepsOf returns the steps that suit any type, given its commutative operators.
func stepsOf[T runtime.Element](operators []operator[T]) []programStep {
	all := slices.Concat(operators, orderedOperators[T]())
	return []programStep{
		{"copy", copyStep[T]}, {"fill", fillStep[T]}, {"map", mapStep[T]}, {"zip", zipStep[T]}, {"forall", forAllStep[T]},
		{"shift", shiftStep[T]}, {"spread", spreadStep[T]}, {"reshape", reshapeStep[T]}, {"transpose", transposeStep[T]},
		{"pack", packStep[T]}, {"element", elementStep[T]}, {"slice", sliceStep[T]}, {"redistribute", redistributeStep[T]},
		{"reduce", func(p *program) { reduceStep(p, operators) }},
		{"reduce along", func(p *program) { reduceAlongStep(p, operators) }},
		{"scan", func(p *program) { scanStep(p, all) }},
		{"schedule", func(p *program) { scheduleStep(p, all) }},
	}
}

func numberSteps[T global.Number](widen func(T) complex128, more ...operator[T]) []programStep {
	return append(stepsOf(append(arithmeticOperators[T](), more...)), programStep{"sums", func(p *program) { sumsStep(p, widen) }})
}

func realSteps[T global.Real](lowest, highest T, more ...operator[T]) []programStep {
	extrema := extremeOperators(lowest, highest)
	return append(numberSteps(func(x T) complex128 { return complex(float64(x), 0) }, append(more, extrema...)...),
		programStep{"sort", sortStep[T]}, programStep{"extrema", func(p *program) { extremaStep(p, extrema) }})
}

var stepsByType = [][]programStep{
	append(realSteps(-math.MaxFloat64, math.MaxFloat64), programStep{"matrix", matrixStep}),
	realSteps(math.MinInt64, math.MaxInt64, bitOperators[int64]()...),
	append(stepsOf(logicalOperators), programStep{"count", countStep}),
	realSteps[float32](-math.MaxFloat32, math.MaxFloat32),
	numberSteps(func(z complex128) complex128 { return z }),
	realSteps(0, math.MaxUint8, bitOperators[uint8]()...),
	realSteps(math.MinInt32, math.MaxInt32, bitOperators[int32]()...),
	numberSteps(func(z complex64) complex128 { return complex128(z) }),
}

// runPrograms runs n programs, each of all the steps for one type in a random order.
func runPrograms(t *testing.T, ranks []int, n int, shape func(*program) []int) {
	runtest.Run(t, ranks, func(t *testing.T, team *runtime.Team) {
		for i := range n * *lengthen {
			seed := *firstSeed + uint64((team.Size()-1)*n**lengthen+i)
			p, steps := newProgram(t, team, seed), stepsByType[seed%uint64(len(stepsByType))]
			p.shape = shape(p)
			for _, k := range p.Perm(len(steps)) {
				p.note("seed %d, %s, shape %v", seed, steps[k].name, p.shape)
				steps[k].do(p)
				p.endStep()
			}
			p.end()
		}
	})
}

func TestRandomProgramsMatchASerialModel(t *testing.T) {
	runPrograms(t, oracle.Ranks, 32, func(p *program) []int { return oracle.Shape(p.Rand, 200) })
}

// shapeOfAbout returns a square, a cube or a thin shape with a little over size elements.
func (p *program) shapeOfAbout(size int) []int {
	side, edge := int(math.Sqrt(float64(size))), int(math.Cbrt(float64(size)))
	shape := oneOf(p, []int{size}, []int{size, 1}, []int{size / 2, 2}, []int{size / 3, 3}, []int{side, side + 1}, []int{edge, edge + 1, edge + 2})
	shape[0] += p.IntN(7)
	return choose(shape, p.Perm(len(shape)))
}

// These pass the longest run, and reach the radix sort and messages through shared memory.
func TestRandomProgramsOnLargeArrays(t *testing.T) {
	runPrograms(t, []int{2, 3, 4}, 2, func(p *program) []int { return p.shapeOfAbout(30_000) })
}

func TestRandomProgramsOnSeveralThreads(t *testing.T) {
	t.Setenv("TRINE_THREADS", "3")
	runPrograms(t, []int{1, 2}, 1, func(p *program) []int { return p.shapeOfAbout(100_000 * p.team.Size()) })
}
