package mpi_test

import (
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// message is what one rank has for another.
type message[T any] func(from, to, n int) []T

func messageOf[T any](label func([]int) T) message[T] {
	return func(from, to, n int) []T {
		values := make([]T, n)
		for i := range values {
			values[i] = label([]int{from, to, i})
		}
		return values
	}
}

// A body has padding, and a size that does not divide a chunk.
type body struct {
	kind int8
	at   [2]float64
	tag  struct{ id uint16 }
	mass float64
}

func labelBody(i []int) (b body) {
	b.kind, b.at, b.tag.id, b.mass = int8(i[0]), [2]float64{float64(i[1]), 0.5}, uint16(i[2]), oracle.Label[float64](i)
	return b
}

func joined[T any](ranks int, part func(rank int) []T) []T {
	all := []T{}
	for r := range ranks {
		all = append(all, part(r)...)
	}
	return all
}

func checkTransfers[T any](t *testing.T, c *mpi.Comm, message message[T], n int) {
	me, size := c.Rank(), c.Size()
	next, previous := (me+1)%size, (me+size-1)%size
	out, want, in := message(me, next, n), message(previous, me, n), make([]T, n+3)

	status, err := mpi.Sendrecv(c, out, next, in, previous, 5)
	require.NoError(t, err)
	require.Equal(t, mpi.Status{Source: previous, Tag: 5, Count: n}, status)
	require.Equal(t, want, in[:n])

	clear(in)
	receipt := runtime.Must(mpi.Irecv(c, in, mpi.AnySource, 6))
	require.NoError(t, mpi.Send(c, out, next, 6))
	require.Equal(t, mpi.Status{Source: previous, Tag: 6, Count: n}, runtime.Must(receipt.Wait()))
	require.Equal(t, want, in[:n])

	clear(in)
	sending := runtime.Must(mpi.Isend(c, out, next, 7))
	require.Equal(t, mpi.Status{Source: previous, Tag: 7, Count: n}, runtime.Must(mpi.Recv(c, in, previous, mpi.AnyTag)))
	for done := false; !done; {
		done = runtime.Must(sending.Test())
	}
	require.Equal(t, want, in[:n])
}

func checkCollectives[T comparable](t *testing.T, c *mpi.Comm, message message[T], n int) {
	me, size, root := c.Rank(), c.Size(), c.Size()-1
	buf, all := message(me, 0, n), make([]T, n*size)
	everyones := joined(size, func(r int) []T { return message(r, 0, n) })
	forOthers := joined(size, func(r int) []T { return message(me, r, n) })

	require.NoError(t, mpi.Gather(c, buf, all, root))
	require.True(t, me != root || slices.Equal(everyones, all))
	clear(all)
	require.NoError(t, mpi.Allgather(c, buf, all))
	require.Equal(t, everyones, all)
	require.NoError(t, mpi.Bcast(c, buf, root))
	require.Equal(t, message(root, 0, n), buf)
	require.NoError(t, mpi.Scatter(c, forOthers, buf, root))
	require.Equal(t, message(root, me, n), buf)
	require.NoError(t, mpi.Alltoall(c, forOthers, all))
	require.Equal(t, joined(size, func(r int) []T { return message(r, me, n) }), all)

	length := func(from, to int) int { return (from + 2*to) % 3 * n }
	got, counts, err := mpi.Allgatherv(c, message(me, 0, length(me, 0)))
	require.NoError(t, err)
	require.Equal(t, joined(size, func(r int) []T { return message(r, 0, length(r, 0)) }), got)
	for r := range counts {
		require.Equal(t, length(r, 0), counts[r])
		counts[r] = length(me, r)
	}
	got, counts, err = mpi.Alltoallv(c, joined(size, func(r int) []T { return message(me, r, length(me, r)) }), counts)
	require.NoError(t, err)
	require.Equal(t, joined(size, func(r int) []T { return message(r, me, length(r, me)) }), got)
	require.Equal(t, length(root, me), counts[root])
}

func checkValues[T comparable](t *testing.T, c *mpi.Comm, label func([]int) T) {
	for _, n := range []int{0, 1, 64, 1021} {
		checkTransfers(t, c, messageOf(label), n)
		checkCollectives(t, c, messageOf(label), n)
	}
}

func checkType[T runtime.Element](t *testing.T, c *mpi.Comm) { checkValues(t, c, oracle.Label[T]) }

func TestEveryTypeArrivesWholeOrSplit(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		for _, chunk := range []int{1 << 30, 256} {
			mpi.SetChunkBytes(chunk)
			for _, check := range []func(*testing.T, *mpi.Comm){
				checkType[float32], checkType[float64], checkType[complex64], checkType[complex128],
				checkType[int32], checkType[int64], checkType[uint8], checkType[bool],
			} {
				check(t, team.Comm())
			}
			checkValues(t, team.Comm(), labelBody)
			checkValues(t, team.Comm(), func(i []int) int16 { return int16(oracle.Label[int32](i)) })
		}
	})
}

func checkReduction[T mpi.Element](t *testing.T, c *mpi.Comm, op mpi.Op, value func(rank, i int) T, fold func(a, b T) T) {
	upTo := func(last int) []T {
		values := make([]T, 300) // long enough for an MPI's vector code
		for i := range values {
			values[i] = value(0, i)
			for r := 1; r <= last; r++ {
				values[i] = fold(values[i], value(r, i))
			}
		}
		return values
	}
	mine := upTo(0)
	for i := range mine {
		mine[i] = value(c.Rank(), i)
	}
	all, one, scan := slices.Clone(mine), slices.Clone(mine), slices.Clone(mine)
	require.NoError(t, mpi.Allreduce(c, all, op))
	require.NoError(t, mpi.Reduce(c, one, op, c.Size()/2))
	require.NoError(t, mpi.Scan(c, scan, op))
	require.Equal(t, upTo(c.Size()-1), all, "%v", op)
	require.Equal(t, upTo(c.Rank()), scan, "%v", op)
	if c.Rank() == c.Size()/2 {
		mine = all
	}
	require.Equal(t, mine, one, "%v", op)
}

func checkIntegers[T uint8 | uint32 | uint64 | int32 | int](t *testing.T, c *mpi.Comm) {
	value := func(rank, i int) T { return T(oracle.Label[int64]([]int{rank, i})) }
	checkReduction(t, c, mpi.Sum, value, func(a, b T) T { return a + b })
	checkReduction(t, c, mpi.Product, value, func(a, b T) T { return a * b })
	checkReduction(t, c, mpi.Max, value, func(a, b T) T { return max(a, b) })
	checkReduction(t, c, mpi.Min, value, func(a, b T) T { return min(a, b) })
	checkReduction(t, c, mpi.And, value, func(a, b T) T { return a & b })
	checkReduction(t, c, mpi.Or, value, func(a, b T) T { return a | b })
}

func TestReductionsMatchGo(t *testing.T) {
	runtest.Run(t, []int{1, 3, 4}, func(t *testing.T, team *runtime.Team) {
		c := team.Comm()
		for _, chunk := range []int{1 << 30, 256} {
			mpi.SetChunkBytes(chunk)
			checkIntegers[uint8](t, c)
			checkIntegers[uint32](t, c)
			checkIntegers[uint64](t, c)
			checkIntegers[int32](t, c)
			checkIntegers[int](t, c)
			signed := func(rank, i int) float32 { return float32((7*rank+i)%5 - 2) }
			checkReduction(t, c, mpi.Max, signed, func(a, b float32) float32 { return max(a, b) })
			checkReduction(t, c, mpi.Min, signed, func(a, b float32) float32 { return min(a, b) })
			checkReduction(t, c, mpi.Product, func(rank, i int) complex128 { return complex(float64(rank), float64(i)) },
				func(a, b complex128) complex128 { return a * b })
			checkReduction(t, c, mpi.And, func(rank, i int) bool { return i>>rank&1 == 1 }, func(a, b bool) bool { return a && b })
		}
		for odd := range c.Size() {
			for _, op := range []mpi.Op{mpi.Max, mpi.Min} {
				x := []float64{1}
				if c.Rank() == odd {
					x[0] = math.NaN()
				}
				require.NoError(t, mpi.Allreduce(c, x, op))
				assert.True(t, math.IsNaN(x[0]))
			}
		}
	})
}

func TestSplittingAndFortranHandles(t *testing.T) {
	runtest.Run(t, []int{5}, func(t *testing.T, team *runtime.Team) {
		c, me := team.Comm(), team.Rank()
		part := runtime.Must(c.Split([]int{0, 1, 0, -1, 0}[me], -me))
		if me == 3 {
			assert.Nil(t, part)
		} else {
			same := runtime.Must(mpi.FromFortran(part.Fortran()))
			members, _, err := mpi.Allgatherv(same, []int{me})
			require.NoError(t, err)
			assert.Equal(t, [][]int{{4, 2, 0}, {1}}[me%2], members)
			assert.ErrorContains(t, same.Free(), "belongs to")
		}
		require.NoError(t, part.Free())
		assert.ErrorContains(t, part.Barrier(), "freed")

		host := runtime.Must(c.SplitByHost())
		assert.Equal(t, []int{me, 5}, []int{host.Rank(), host.Size()})
		require.NoError(t, host.Free())
	})
}

func TestMistakesAreErrors(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		c, other, four := team.Comm(), 1-team.Rank(), make([]int32, 4)
		assert.ErrorContains(t, mpi.Send(c, four, 2, 0), "no rank 2")
		assert.ErrorContains(t, mpi.Send(c, four, other, -1), "tag -1")
		assert.ErrorContains(t, mpi.Bcast(c, four, -1), "no rank -1")
		assert.ErrorContains(t, mpi.Allreduce(c, []complex64{1}, mpi.Max), "Max does not apply to complex64")
		assert.ErrorContains(t, mpi.Allgather(c, four, make([]int32, 7)), "a buffer of 8, not 7")
		assert.ErrorContains(t, mpi.Alltoall(c, four, four), "overlap")
		_, _, err := mpi.Alltoallv(c, four, []int{1, 1})
		assert.ErrorContains(t, err, "add up to the 4")
		_, err = mpi.Sendrecv(c, four, other, make([]int32, 3), other, 0)
		assert.ErrorContains(t, err, "longer than the buffer")
		require.NoError(t, mpi.Send(c, four[:3], other, 0))
		_, err = mpi.Recv(c, make([]float64, 2), other, 0)
		assert.ErrorContains(t, err, "use one type on both sides")

		type named struct {
			mass  float64
			parts [2]struct{ name string }
		}
		list, second := make([]named, 2), func(_ any, err error) error { return err }
		_, _, gathered := mpi.Allgatherv(c, list)
		_, _, swapped := mpi.Alltoallv(c, list, []int{1, 1})
		_, _, probed := mpi.Iprobe[named](c, other, 0)
		for _, err := range []error{
			mpi.Send(c, list, other, 0), second(mpi.Recv(c, list, other, 0)), second(mpi.Isend(c, list, other, 0)), second(mpi.Irecv(c, list, other, 0)),
			second(mpi.Sendrecv(c, list[:1], other, list[1:], other, 0)), mpi.Bcast(c, list, 0), mpi.Allgather(c, list[:0], nil), gathered, swapped, probed,
		} {
			assert.ErrorContains(t, err, "named.parts[0].name is of type string and holds a pointer")
		}
		assert.ErrorContains(t, mpi.Bcast(c, []*named{{mass: 1, parts: list[0].parts}}, 0), "*mpi_test.named holds a pointer")
		assert.ErrorContains(t, mpi.Bcast(c, []struct{}{{}}, 0), "has no bytes")
	})
}

func TestBeforeInit(t *testing.T) {
	assert.Regexp(t, `^(Open MPI|MPICH) v?\d`, mpi.Version())
	assert.Nil(t, mpi.World())
	_, err := mpi.FromFortran(0)
	assert.ErrorContains(t, err, "MPI is not running")
}

func TestMoreThanTwoGiB(t *testing.T) {
	if os.Getenv("TRINE_TEST_LARGE") == "" {
		t.Skip("needs 5 GiB of memory; set TRINE_TEST_LARGE=1")
	}
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		const n = 1<<31 + 8
		c, buf := team.Comm(), make([]uint8, n)
		marks := []int{0, 1<<30 - 1, 1 << 30, 1 << 31, n - 1}
		for round := range uint8(2) {
			for _, i := range marks {
				buf[i] = uint8(1-team.Rank()) * (round + 1)
			}
			switch {
			case round == 0:
				require.NoError(t, mpi.Bcast(c, buf, 0))
			case team.Rank() == 0:
				require.NoError(t, mpi.Send(c, buf, 1, 0))
			default:
				require.Equal(t, n, runtime.Must(mpi.Recv(c, buf, 0, 0)).Count)
			}
			for _, i := range marks {
				require.Equal(t, round+1, buf[i])
			}
		}
	})
}
