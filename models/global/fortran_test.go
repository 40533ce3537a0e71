package global_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	indexsets "github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// Each random program is drawn twice: first to write it in Fortran, which prints its
// variables after every statement, and then to run it with those values as the models.

func TestRandomProgramsMatchGfortran(t *testing.T) {
	const variable = "TRINE_TEST_FORTRAN_RESULTS"
	seeds := tabulate(8**lengthen, func(i int) uint64 { return *firstSeed + uint64(i) })
	if !relaunch.OnRank() {
		t.Setenv(variable, runFortran(t, seeds))
	}
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		results := bytes.NewReader(runtime.Must(os.ReadFile(os.Getenv(variable))))
		for _, seed := range seeds {
			p := newProgram(t, team, seed)
			drawStatements(p, func(s statement) {
				p.note("seed %d: %s", seed, s.fortran)
				p.ok(s.trine())
				for _, v := range p.used {
					p.ok(v.load(results))
				}
				p.endStep()
			})
			p.end()
		}
		require.Zero(t, results.Len())
	})
}

// runFortran returns the file of results.
func runFortran(t *testing.T, seeds []uint64) string {
	var source, calls, input bytes.Buffer
	for i, seed := range seeds {
		p, body := newProgram(t, nil, seed), ""
		drawStatements(p, func(s statement) {
			before, after := "", ""
			for _, v := range p.used {
				read, write := v.transfers(t, &input)
				before, after = before+read, after+write
			}
			body, p.used = body+before+s.fortran+"\n"+after, nil
		})
		fmt.Fprintf(&source, "subroutine p%d\nimplicit none\ninteger :: i0, i1, i2, i3, i4, i5, i6\n", i)
		for _, v := range p.pool {
			source.WriteString(v.declaration())
		}
		fmt.Fprintf(&source, "%send\n", body)
		fmt.Fprintf(&calls, "call p%d\n", i)
	}
	fmt.Fprintf(&source, "open(11, file='input', access='stream')\nopen(12, file='results', access='stream')\n%send\n", &calls)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "input"), input.Bytes(), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "random.f90"), source.Bytes(), 0o600))
	for _, words := range [][]string{{"gfortran", "-O0", "-fwrapv", "-ffree-line-length-none", "random.f90", "-o", "random"}, {filepath.Join(dir, "random")}} {
		cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	return filepath.Join(dir, "results")
}

// A mirrored variable has a counterpart in Fortran.
type mirrored interface {
	declaration() string
	transfers(t *testing.T, input io.Writer) (read, write string)
	load(results io.Reader) error
}

func (v *variable[T]) declaration() string {
	kind, bounds := "integer(8)", ""
	if _, logical := any(v.model).([]bool); logical {
		kind = "logical(1)"
	}
	if len(v.shape) > 0 {
		bounds = "(" + commas(v.shape, func(_, n int) string { return fmt.Sprint("0:", n-1) }) + ")"
	}
	return kind + ", save :: " + v.name + bounds + "\n"
}

func (v *variable[T]) transfers(t *testing.T, input io.Writer) (read, write string) {
	if v.fresh {
		require.NoError(t, binary.Write(input, binary.NativeEndian, v.model))
		read, v.fresh = "read(11) "+v.name+"\n", false
	}
	return read, "write(12) " + v.name + "\n"
}

func (v *variable[T]) load(results io.Reader) error {
	return binary.Read(results, binary.NativeEndian, v.model)
}

func commas(numbers []int, text func(k, n int) string) string {
	return strings.Join(tabulate(len(numbers), func(k int) string { return text(k, numbers[k]) }), ", ")
}

func literal(numbers []int, plus int) string {
	return "[" + commas(numbers, func(_, n int) string { return fmt.Sprint(n + plus) }) + "]"
}

// subscripted writes the piece in Fortran, with the given text for each of its axes.
func (a piece[T]) subscripted(text func(axis, first, step, count int) string) string {
	if len(a.of.shape) == 0 {
		return a.of.name
	}
	axis := -1
	return a.of.name + "(" + commas(a.of.shape, func(k, n int) string {
		first, step, count, kept := 0, 1, n, true
		if a.ranges != nil {
			first, step, count, kept, _ = indexsets.Range(a.ranges[k]).Resolve(n) // Section reports any error
		}
		if !kept {
			return fmt.Sprint(first)
		}
		axis++
		return text(axis, first, step, count)
	}) + ")"
}

func (a piece[T]) String() string {
	if a.ranges == nil {
		return a.of.name
	}
	return a.subscripted(func(_, first, step, count int) string {
		return fmt.Sprintf("%d:%d:%d", first, first+(count-1)*step, step)
	})
}

func (a piece[T]) element() string {
	return a.subscripted(func(axis, first, step, _ int) string { return fmt.Sprintf("%d + (%d)*i%d", first, step, axis) })
}

// text puts the mask into a format, or gives nothing.
func (m maybeMask) text(format string) string {
	if m.of == nil {
		return ""
	}
	return fmt.Sprintf(format, m.piece)
}

type statement struct {
	fortran string
	trine   func() error
}

func say(trine func() error, format string, values ...any) statement {
	return statement{fmt.Sprintf(format, values...), trine}
}

func drawStatements(p *program, visit func(statement)) {
	for len(p.shape) == 0 {
		p.shape = oracle.Shape(p.Rand, 100)
	}
	all := slices.Concat(moves[int64](), moves[bool](), []func(*program) statement{
		whereStatement, forAllStatement, dotStatement, countStatement, locateStatement, subscriptStatement,
		integerReduction, integerReduction, integerReduction, logicalReduction,
	})
	for _, k := range p.Perm(len(all)) {
		visit(all[k](p))
	}
}

// redraw gives all of a's variable new values.
func redraw(p *program, a piece[int64], f func(i int) int) {
	a.of.model = tabulate(len(a.of.model), func(i int) int64 { return int64(f(i)) })
	a.of.publish(p)
}

// assigning returns a statement's Trine side, for a result that all ranks get.
func assigning[T runtime.Element](dst piece[T], f func() (T, error)) func() error {
	return func() error { return global.Set(dst.Array, runtime.Must(f())) }
}

func moves[T runtime.Element]() []func(*program) statement {
	return []func(*program) statement{
		func(p *program) statement {
			dst, src := pick[T](p, p.shape), pick[T](p, p.shape)
			return say(func() error { return global.Copy(dst.Array, src.Array) }, "%v = %v", dst, src)
		},
		func(p *program) statement {
			shape, axis := p.axis()
			dst, src := pick[T](p, shape), pick[T](p, without(shape, axis))
			return say(func() error { return global.Spread(dst.Array, src.Array, axis) }, "%v = spread(%v, %d, %d)", dst, src, axis+1, shape[axis])
		},
		func(p *program) statement {
			m, n := p.shape[0], p.IntN(7)
			dst, src := pick[T](p, []int{m, n}), pick[T](p, []int{n, m})
			return say(func() error { return global.Transpose(dst.Array, src.Array) }, "%v = transpose(%v)", dst, src)
		},
		func(p *program) statement {
			dst, src, pad := pick[T](p, p.shape), pick[T](p, append(p.refactored(p.shape)[1:], 1+p.IntN(3))), pick[T](p, []int{2, 1 + p.IntN(3)})
			axes := p.Perm(len(p.shape))
			return say(func() error {
				return global.Reshape(dst.Array, src.Array, global.Pad(pad.Array), global.Order(axes...))
			},
				"%v = reshape(%v, %s, %v, %s)", dst, src, literal(p.shape, 0), pad, literal(axes, 1))
		},
		func(p *program) statement {
			whole, mask, packed := pick[T](p, p.shape), pick[bool](p, p.shape), pick[T](p, []int{sizeOf(p.shape) + p.IntN(2)})
			if p.oneIn(2) {
				return say(func() error { return global.Unpack(whole.Array, packed.Array, mask.Array) }, "%v = unpack(%v, %v, %[1]v)", whole, packed, mask)
			}
			return say(func() error { _, err := global.Pack(packed.Array, whole.Array, mask.Array); return err }, "%v = pack(%v, %v, %[1]v)", packed, whole, mask)
		},
		shiftStatement[T],
	}
}

func shiftStatement[T runtime.Element](p *program) statement {
	shape, axis := p.axis()
	dst, src, edges, own := pick[T](p, shape), pick[T](p, shape), pick[T](p, without(shape, axis)), pick[int64](p, without(shape, axis))
	amount := func(int) int { return p.IntN(2*shape[axis]+5) - shape[axis] - 2 }
	redraw(p, own, amount)
	shift := amount(0)
	by, edge := fmt.Sprint(shift), ""
	ownShifts, shifts := p.flag("Shifts", global.Shifts(own.Array))
	ownEdges, boundaries := p.flag("Boundaries", global.Boundaries(edges.Array))
	if ownShifts {
		by += " + " + own.String()
	}
	if ownEdges {
		edge = ", " + edges.String()
	}
	if p.oneIn(2) {
		return say(func() error { return global.CShift(dst.Array, src.Array, axis, shift, shifts) }, "%v = cshift(%v, %s, %d)", dst, src, by, axis+1)
	}
	return say(func() error {
		return global.EOShift(dst.Array, src.Array, axis, shift, fromInt[T](0), shifts, boundaries)
	},
		"%v = eoshift(%v, %s%s, dim=%d)", dst, src, by, edge, axis+1)
}

func whereStatement(p *program) statement {
	dst, a, b, mask := pick[int64](p, p.shape), pick[int64](p, p.shape), pick[int64](p, p.shape), p.mask(p.shape)
	return say(func() error {
		return global.Zip(dst.Array, a.Array, b.Array, func(x, y int64) int64 { return x - 2*y }, mask.option())
	}, "%s%v = %v - 2*%v", mask.text("where (%v) "), dst, a, b)
}

func forAllStatement(p *program) statement {
	dst, src, mask, axis := pick[int64](p, p.shape), pick[int64](p, p.shape), pick[bool](p, p.shape), p.IntN(len(p.shape))
	bounds := commas(p.shape, func(k, n int) string { return fmt.Sprintf("i%d = 0:%d", k, n-1) })
	return say(func() error {
		return global.ForAll(dst.Array, func(out []int64, r *global.Run) {
			x := global.Read(r, src.Array)
			for i, index := range r.Indices(axis) {
				out[i] += x[i] * int64(index)
			}
		}, global.Using(src.Array), global.Where(mask.Array))
	}, "forall (%s, %s) %s = %[3]s + %s*i%d", bounds, mask.element(), dst.element(), src.element(), axis)
}

func dotStatement(p *program) statement {
	dst, a, b := pick[int64](p, nil), pick[int64](p, p.shape[:1]), pick[int64](p, p.shape[:1])
	return say(assigning(dst, func() (int64, error) { return global.Dot(a.Array, b.Array) }), "%v = dot_product(%v, %v)", dst, a, b)
}

// withoutDim always says yes for an empty array: with DIM, gfortran 12 gives 0 for its
// IALL, and leaves masked results unset.
func (p *program) withoutDim() bool { return sizeOf(p.shape) == 0 || p.oneIn(3) }

func reduction[T runtime.Element](p *program, name string, op global.Op[T], mask maybeMask) statement {
	src, axis := pick[T](p, p.shape), p.IntN(len(p.shape))
	if p.withoutDim() {
		dst := pick[T](p, nil)
		return say(assigning(dst, func() (T, error) { return global.Reduce(src.Array, op, mask.option()) }), "%v = %s(%v%s)", dst, name, src, mask.text(", mask=%v"))
	}
	dst := pick[T](p, without(p.shape, axis))
	return say(func() error { return global.ReduceAlong(dst.Array, src.Array, axis, op, mask.option()) },
		"%v = %s(%v, dim=%d%s)", dst, name, src, axis+1, mask.text(", mask=%v"))
}

func integerReduction(p *program) statement {
	o := oneOf(p, slices.Concat(arithmeticOperators[int64](), extremeOperators[int64](0, 0), bitOperators[int64]())...)
	names := map[string]string{
		"Add": "sum", "NewOp": "sum", "Multiply": "product", "Maximum": "maxval", "Minimum": "minval", "And": "iall", "Or": "iany", "Xor": "iparity",
	}
	return reduction(p, names[o.name], o.op, p.mask(p.shape))
}

func logicalReduction(p *program) statement {
	o := oneOf(p, logicalOperators...)
	return reduction(p, map[string]string{"And": "all", "Or": "any", "Xor": "parity"}[o.name], o.op, maybeMask{})
}

func countStatement(p *program) statement {
	mask, axis := pick[bool](p, p.shape), p.IntN(len(p.shape))
	if p.oneIn(2) {
		dst := pick[int64](p, nil)
		return say(assigning(dst, func() (int64, error) { n, err := global.Count(mask.Array); return int64(n), err }), "%v = count(%v)", dst, mask)
	}
	dst := pick[int64](p, without(p.shape, axis))
	return say(func() error {
		ones := runtime.Must(global.Full(p.team, mask.of.held.Mapping, mask.of.shape, int64(1)))
		if mask.ranges != nil {
			ones = runtime.Must(ones.Section(mask.ranges...))
		}
		return global.ReduceAlong(dst.Array, ones, axis, global.Add, global.Where(mask.Array))
	}, "%v = count(%v, %d)", dst, mask, axis+1)
}

func locateStatement(p *program) statement {
	src, mask, axis, k := pick[int64](p, p.shape), p.mask(p.shape), p.IntN(len(p.shape)), p.IntN(2)
	name, op := []string{"maxloc", "minloc"}[k], []global.Op[int64]{global.Maximum[int64], global.Minimum[int64]}[k]
	if !p.withoutDim() {
		dst := pick[int64](p, without(p.shape, axis))
		return say(func() error { return global.LocateAlong(dst.Array, src.Array, axis, op, mask.option()) },
			"%v = %s(%v, dim=%d%s) - 1", dst, name, src, axis+1, mask.text(", mask=%v"))
	}
	dst := pick[int64](p, []int{len(p.shape)})
	return say(func() error {
		index := runtime.Must(global.Locate(src.Array, op, mask.option()))
		if index == nil {
			return global.Fill(dst.Array, -1)
		}
		return global.CopyFromSlice(dst.Array, tabulate(len(index), func(k int) int64 { return int64(index[k]) }), global.AllRanks)
	}, "%v = %s(%v%s) - 1", dst, name, src, mask.text(", mask=%v"))
}

func subscriptStatement(p *program) statement {
	list, index := pick[int64](p, p.shape[:1]), pick[int64](p, p.shape[:1])
	distinct := p.Perm(len(index.of.model) + 1) // as Fortran requires on the left
	table := pick[int64](p, []int{len(distinct)})
	redraw(p, index, func(i int) int { return distinct[i] })
	named := table.subscripted(func(_, first, step, _ int) string { return fmt.Sprintf("%d + (%d)*%v", first, step, index) })
	schedule := func() *global.Schedule {
		return runtime.Must(global.NewSchedule(table.Array, []*runtime.Array[int64]{index.Array}))
	}
	if p.oneIn(2) {
		return say(func() error { return global.Gather(list.Array, table.Array, schedule()) }, "%v = %s", list, named)
	}
	return say(func() error { return global.Scatter(table.Array, list.Array, schedule(), global.Last) }, "%s = %v", named, list)
}
