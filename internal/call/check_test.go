package call_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func checked(t *testing.T, ranks []int, body func(*testing.T, *runtime.Team)) {
	t.Helper()
	t.Setenv("TRINE_CHECK", "1")
	runtest.Run(t, ranks, body)
}

func whole[T runtime.Element](a *runtime.Array[T]) []T {
	all := runtime.Must(runtime.NewArray[T](a.Team(), layout.Replicated, a.Shape()...))
	return runtime.Must(all.Local().Data(), global.Copy(all, a))
}

// element names element i of a line of a matrix, counted from 0, as a language does.
func (l language) element(name string, i, line int) string {
	return [...]string{
		inFortran: fmt.Sprintf("%s(%d,%d)", name, i+1, line+1),
		inC:       fmt.Sprintf("%s[%d][%d]", name, line, i),
		inGo:      fmt.Sprintf("%s[%d, %d]", name, i, line),
	}[l]
}

func (l language) entry(name string, i int) string {
	if l == inFortran {
		return fmt.Sprintf("%s(%d)", name, i+1)
	}
	return fmt.Sprintf("%s[%d]", name, i)
}

// placed names an element on a rank that holds two lines, and in the whole.
func (l language) placed(name string, i, line, rank int) string {
	own := line
	if name == "x" && l != inGo {
		own++ // native code counts the shadow
	}
	return l.element(name, i, own) + ", globally " + l.element(name, i, 2*rank+line)
}

// largeCopies is more than an unchecked call compares.
const largeCopies = 1<<17 + 9

// expected returns how the error of a fault goes on after the procedure's name, or "" if it cannot be made.
func expected(l language, fault, culprit, ranks int) string {
	blame := func(argument, text string) string {
		return fmt.Sprintf("argument %q: rank %d: %s", argument, culprit, text)
	}
	const changed, unset = "it is an input, but the procedure changed it", "it is an output, but the procedure never set "
	switch {
	case fault == changeInput:
		return blame("x", changed+" at "+l.placed("x", 1, 0, culprit)+"; declare it INOUT")
	case fault == changeShadow:
		return blame("x", changed+" at the shadow cell "+l.placed("x", 0, 2, culprit)+";")
	case fault == changeScalar && l == inFortran:
		return blame("culprit", changed+";")
	case fault == skipElement:
		return blame("y", unset+l.placed("y", 1, 1, culprit)+", or read it first; set all of it")
	case fault == sumIntoOutput:
		return blame("y", unset+l.placed("y", 0, 0, culprit))
	case fault == skipLogical:
		return blame("flags", unset+l.entry("flags", 1)+", globally "+l.entry("flags", 2*culprit+1))
	case fault == writeBefore:
		return blame("y", "the procedure wrote before its start at "+l.placed("y", -1, 0, culprit)+"; compare")
	case fault == copiesDiffer && ranks > 1:
		return fmt.Sprintf(`argument "copies": rank %d: it is replicated, but the procedure left it different from rank 0's copy at %s,`,
			max(culprit, 1), l.entry("copies", largeCopies-2))
	case fault == strayMessage && mpibuild.MPICH && ranks == 1:
		return "" // there a lone rank's send to itself waits for the receive, as MPI allows
	case fault == strayMessage:
		return fmt.Sprintf("rank 0: the procedure never received a message of 24 bytes from rank %d with tag 7; receive all", culprit)
	case l == inGo:
	case fault == skipScalar:
		return blame("total", unset+"it,")
	case fault == writePastString:
		return blame("word", "the procedure wrote past its end at "+l.entry("word", 3))
	case fault == writeBeforeScalar:
		return blame("total", "the procedure wrote before its start;")
	}
	return ""
}

func TestEachFaultOnEachRankInEachLanguage(t *testing.T) {
	checked(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		for _, b := range bodies {
			for culprit := range team.Size() {
				o := b.operands(team, 2*team.Size(), 3, culprit%2 == 1)
				input, small := whole(o.x), o.copies
				for fault := changeInput; fault < writePast; fault++ {
					want := expected(b.language, fault, culprit, team.Size())
					if want == "" {
						continue
					}
					if o.copies = small; fault == copiesDiffer {
						o.copies = runtime.Must(runtime.NewArray[float64](team, layout.Replicated, largeCopies))
					}
					assert.ErrorContains(t, b.call(team, fault, culprit, o), "calling "+b.name+": "+want, b.label)
				}
				assert.Equal(t, input, whole(o.x), "%s spoiled its input", b.label)
				assert.NoError(t, b.call(team, none, 0, o), "%s: a fault outlived its call", b.label)
			}
			for _, lines := range []int{0, 1, 7} {
				computesRightly(t, team, b, lines)
			}
		}
	})
}

// computesRightly also shows that the checks' copies do not count as movement.
func computesRightly(t *testing.T, team *runtime.Team, b body, lines int) {
	o := b.operands(team, lines, 3, false)
	require.NoError(t, errors.Join(extrinsic.RequireInPlace(team, true),
		extrinsic.Explain(team, func(m extrinsic.Movement) { assert.False(t, m.Moves, m) })))
	require.NoError(t, b.call(team, none, 0, o), b.label)
	require.NoError(t, errors.Join(extrinsic.RequireInPlace(team, false), extrinsic.Explain(team, nil)))
	assert.Equal(t, 3*lines, o.total)
	for n, got := range whole(o.y) {
		j := n / height
		if b.language == inC {
			j = n % lines
		}
		assert.EqualValues(t, j+(j+2)%(lines+1), got, "%s: line %d", b.label, j)
	}
	for j, got := range o.flags.Local().Data() {
		assert.Equal(t, j == 0, got)
	}
}

func TestAnOverrunEndsTheJobWithItsPlace(t *testing.T) {
	const ranks = 3
	for n, b := range bodies {
		for culprit := range ranks {
			fault := writePast + (n+culprit)%3
			if b.language == inGo && fault == writePastScalar {
				fault = writePast
			}
			want := map[int]string{
				writePast:       `past the end of argument "y" at ` + b.placed("y", 0, 2, culprit),
				readPast:        `past the end of argument "x" at ` + b.placed("x", 0, 3, culprit),
				writePastScalar: `past the end of argument "total"`,
			}[fault]
			t.Run(fmt.Sprint(b.label, " ", culprit), func(t *testing.T) {
				relaunch.Job(t, ranks, func() {
					runtime.Main(func(team *runtime.Team) error {
						return b.call(team, fault, culprit, b.operands(team, 2*ranks, 3, false))
					})
				}, func(o relaunch.Outcome) {
					assert.NotZero(t, o.Status)
					assert.Equal(t, 1, strings.Count(o.Stderr, "trine: "), o.Stderr)
					for _, phrase := range []string{fmt.Sprintf("trine: rank %d: ", culprit), b.name, want} {
						assert.Contains(t, o.Stderr, phrase)
					}
				}, "TRINE_CHECK=1")
			})
		}
	}
}

func TestSerialSectionsWorkspaceAndFailure(t *testing.T) {
	checked(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		all := runtime.Must(global.Full(team, layout.Serial, []int{6}, float32(5)))
		strided := runtime.Must(all.Section(layout.Span(5, -1, -2)))
		flags, done := runtime.Must(runtime.NewArray[bool](team, layout.Serial, 3)), true
		partly := func(n, at int) error {
			return file.Routine("partly").Call(team, bound.Value(n), bound.Array(strided), bound.Array(flags), bound.Variable(&done), bound.Value(at))
		}
		var status *extrinsic.StatusError
		assert.ErrorAs(t, partly(1, 1), &status, "a failed call need not set its outputs")
		assert.Equal(t, []float32{5, 5, 5, 5, 5, 1}, whole(all))
		assert.Equal(t, []bool{true, false, false}, whole(flags))

		err := partly(2, 1)
		assert.ErrorContains(t, err, `calling partly: argument "v": rank 0: it is an output, but the procedure never set v(3), globally v(3),`)
		var call *extrinsic.Error
		var rank *runtime.RankError
		require.True(t, errors.As(err, &call) && errors.As(err, &rank))
		assert.True(t, call.Argument == "v" && rank.Rank == 0)
		assert.Equal(t, []bool{true, true, false}, whole(flags))

		assert.ErrorContains(t, partly(3, 0), `argument "work": rank 0: the procedure wrote before its start at work(0,1);`)
		require.NoError(t, partly(3, 1), "workspace need not be set")
		assert.Equal(t, []float32{5, 1, 5, 1, 5, 1}, whole(all))
		assert.False(t, done)

		gap(t, team, float32(1), 1)
		gap(t, team, 1+2i, 1)
		gap(t, team, complex64(1), 1)
		gap(t, team, int32(-1), 1)
		gap(t, team, int64(0), 1)
		gap(t, team, false, 1)
		for value := range 256 {
			gap(t, team, uint8(value), 8*(value/255))
		}
	})
}

// gap leaves n elements of an output unset, from the sixth on.
func gap[T runtime.Element](t *testing.T, team *runtime.Team, value T, n int) {
	p := extrinsic.Array[T]("p", extrinsic.Out, layout.Serial)
	err := extrinsic.Serial("gap", func(f *serial.Frame) error {
		p.Serial(f).Slice(0, 0, 5, 1).Fill(value)
		p.Serial(f).Slice(0, 5+n, 20, 1).Fill(value)
		return nil
	}, p).Call(team, p.Is(runtime.Must(runtime.NewArray[T](team, line, 20))))
	if n == 0 {
		assert.NoError(t, err)
	} else {
		assert.ErrorContains(t, err, "never set p[5], globally p[5],", "%T", value)
	}
}

func TestGlobalBodiesCopiesAndMessages(t *testing.T) {
	t.Setenv("TRINE_GRACE", "2s")
	checked(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		for culprit := range team.Size() {
			globalFaults(t, team, culprit)
			partlyReplicated(t, team, culprit)
		}
		unreceived(t, team)
	})
}

func globalFaults(t *testing.T, team *runtime.Team, culprit int) {
	in, out := extrinsic.Array[int64]("in", extrinsic.In, line.Shadow(1)), extrinsic.Array[int64]("out", extrinsic.Out, line)
	a, b := runtime.Must(global.Full(team, line.Shadow(1), []int{8}, int64(3))), runtime.Must(runtime.NewArray[int64](team, line, 8))
	call := func(fault int) error {
		return extrinsic.Global("g", func(f *global.Frame) error {
			if team.Rank() == culprit && fault == changeInput {
				in.Global(f).Local().Set(4, 1)
			}
			if team.Rank() != culprit || fault != skipElement {
				out.Global(f).Local().Fill(1)
			}
			return global.ClearShadows(in.Global(f))
		}, in, out).Call(team, in.Is(a), out.Is(b))
	}
	assert.ErrorContains(t, call(changeInput), fmt.Sprintf(`"in": rank %d: it is an input, but the procedure changed it at in[1], globally in[%d];`, culprit, 2*culprit+1))
	assert.ErrorContains(t, call(skipElement), fmt.Sprintf(`"out": rank %d: it is an output, but the procedure never set out[0], globally out[%d],`, culprit, 2*culprit))
	assert.NoError(t, call(none))
	assert.EqualValues(t, 24, runtime.Must(global.Sum(a)))
}

// partlyReplicated has ranks 0 and 1 hold one half of a vector, and 2 and 3 the other.
func partlyReplicated(t *testing.T, team *runtime.Team, culprit int) {
	m := layout.Align(layout.Dist(layout.Block, layout.Block), []int{6, 2}, layout.Follow(0, 1, 0), layout.Everywhere)
	p := extrinsic.Array[int32]("p", extrinsic.InOut, m)
	err := extrinsic.Local("halves", func(f *local.Frame) error {
		if p.Local(f).Fill(int32(f.Rank() / 2)); f.Rank() == culprit {
			p.Local(f).Set(9, 2)
		}
		return nil
	}, p).Call(team, p.Is(runtime.Must(runtime.NewArray[int32](team, m, 6))))
	assert.ErrorContains(t, err, fmt.Sprintf("rank %d: it is replicated, but the procedure left it different from rank %d's copy at p[2], globally p[%d];",
		culprit|1, culprit&2, 2+3*(culprit/2)))
}

func unreceived(t *testing.T, team *runtime.Team) {
	var requests []*mpi.Request
	// The large message is read from the argument's copy, after the body has returned.
	p, a := extrinsic.Array[float64]("p", extrinsic.In, line), runtime.Must(runtime.NewArray[float64](team, line, 4<<16))
	send := func(failure error) error {
		return extrinsic.Local("send", func(f *local.Frame) error {
			if f.Rank() == 3 {
				requests = append(requests, runtime.Must(mpi.Isend(f.Comm(), p.Local(f).Data(), 1, 32767)), runtime.Must(mpi.Isend(f.Comm(), []byte{}, 1, 0)))
			}
			return failure
		}, p).Call(team, p.Is(a))
	}
	assert.ErrorContains(t, send(nil), "calling send: rank 1: the procedure never received a message of 524288 bytes from rank 3 with tag 32767, and 1 more;")
	assert.EqualError(t, send(errors.New("no")), "calling send: no")
	assert.NoError(t, extrinsic.Local("next", func(*local.Frame) error { return nil }).Call(team))

	assert.ErrorContains(t, extrinsic.Local("listen", func(f *local.Frame) error {
		if f.Rank() == 2 {
			requests = append(requests, runtime.Must(mpi.Irecv(f.Comm(), make([]byte, 64), 0, mpi.AnyTag)))
		}
		return nil
	}).Call(team), "calling listen: rank 2: the procedure returned with a receive still posted")
	assert.NoError(t, mpi.WaitAll(requests...))
}

func TestTheSettingMustBeValidAndAlike(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		join := func(values ...string) error {
			require.NoError(t, os.Setenv("TRINE_CHECK", values[team.Rank()]))
			joined, err := runtime.Join(team.Comm())
			if err == nil {
				err = joined.Close()
			}
			return err
		}
		assert.NoError(t, join("", "0", ""))
		assert.ErrorContains(t, join("0", "", "1"), "TRINE_CHECK is 1 on rank 2 but not on rank 0; set it alike")
		assert.EqualError(t, join("yes", "yes", "yes"), `TRINE_CHECK is "yes"; it must be 0 or 1`)
		assert.EqualError(t, join("1", "2", "1"), `rank 1: TRINE_CHECK is "2"; it must be 0 or 1`)
	})
}
