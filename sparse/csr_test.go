package sparse_test

import (
	"embed"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

func (j job) compressedRowsMatchDense() {
	for _, shape := range [][2]int{{2, 2}, {13, 13}, {5, 9}} {
		dense := j.random(shape[0], shape[1])
		for _, m := range j.mappings(shape[0]) {
			a := j.assemble(m, dense)
			columns := a.Layout()
			if shape[0] != shape[1] {
				columns = runtime.Must(layout.New(blocks, j.team.Size(), shape[1]))
			}
			// Each lists the matrix's columns in the order of their new numbers.
			orders := map[sparse.Numbering][]int{sparse.LocalColumns: heldBy(columns, j.team.Rank())}
			for rank := range j.team.Size() {
				orders[sparse.ColumnsByRank] = append(orders[sparse.ColumnsByRank], heldBy(columns, rank)...)
			}
			orders[sparse.GlobalColumns] = slices.Sorted(slices.Values(orders[sparse.ColumnsByRank]))
			for _, numbering := range []sparse.Numbering{sparse.GlobalColumns, sparse.ColumnsByRank, sparse.LocalColumns} {
				base := j.rand.IntN(2)
				starts, numbers, values := []int32{int32(base)}, []int32(nil), []float64(nil)
				for _, i := range heldBy(a.Layout(), j.team.Rank()) {
					for number, k := range orders[numbering] {
						if dense.At(i, k) != 0 {
							numbers, values = append(numbers, int32(number+base)), append(values, dense.At(i, k))
						}
					}
					starts = append(starts, int32(len(values)+base))
				}
				c := runtime.Must(a.CSR(numbering, base))
				require.Equal(j, starts, c.Starts.Local().Data(), "%v with %s", a, numbering)
				require.Equal(j, numbers, append([]int32(nil), c.Columns.Local().Data()...), "%v with %s", a, numbering)
				require.Equal(j, values, append([]float64(nil), c.Values.Local().Data()...), "%v with %s", a, numbering)
			}
		}
	}
	refusal := func(_ sparse.CSR, err error) error { return err }
	wide := runtime.Must(sparse.Assemble(j.team, blocks, 1, 1<<31-1+min(j.team.Size()-1, 1), nil))
	assert.ErrorContains(j, refusal(wide.CSR(sparse.GlobalColumns, 2)), "the base is 2")
	assert.ErrorContains(j, refusal(wide.CSR("", 0)), `the numbering is ""`)
	if j.team.Size() > 1 {
		assert.ErrorContains(j, refusal(wide.CSR(sparse.GlobalColumns, 0)), "32-bit indices")
		assert.ErrorIs(j, refusal(wide.CSR(sparse.LocalColumns, j.team.Rank()%2)), runtime.ErrMismatch)
	}
}

func heldBy(l *layout.Layout, rank int) (indices []int) {
	for _, i := range l.Part(rank).Indices(0).All() {
		indices = append(indices, i)
	}
	return indices
}

var (
	//go:embed testdata/code
	sources embed.FS
	//go:embed testdata/rows.hpf
	interfaces string

	described = &bound.Interface{File: "rows.hpf", Text: interfaces, Sources: sources, FortranFlags: []string{"-fcheck=bounds"}}
	compiled  = fortranbridge.Compile(sources, fortranbridge.FortranFlags("-fcheck=bounds"))
)

func (j job) localProceduresServe() {
	var (
		starts  = extrinsic.Array[int32]("starts", extrinsic.In, layout.Inherit)
		columns = extrinsic.Array[int32]("columns", extrinsic.In, layout.Inherit)
		entries = extrinsic.Array[float64]("values", extrinsic.In, layout.Inherit)
		whole   = extrinsic.Array[float64]("x", extrinsic.In, layout.Replicated)
		product = extrinsic.Array[float64]("y", extrinsic.Out, layout.Inherit)
	)
	inFortran := extrinsic.NativeLocal(compiled.Fortran("multiply"), product.LocalExtent(0), starts, columns, entries, whole, product)
	inGo := extrinsic.Local("multiply", func(f *local.Frame) error {
		y := product.Local(f)
		y.Fill(0)
		for i := range y.Size() {
			for k := starts.Local(f).At(i); k < starts.Local(f).At(i+1); k++ {
				y.Data()[i] += entries.Local(f).At(int(k)) * whole.Local(f).At(int(columns.Local(f).At(int(k))))
			}
		}
		return nil
	}, starts, columns, entries, whole, product)
	declared := func(p *extrinsic.Procedure, c sparse.CSR) sparse.OperatorFunc {
		return func(y, x *vector) error {
			return p.Call(j.team, starts.Is(c.Starts), columns.Is(c.Columns), entries.Is(c.Values), whole.Is(x), product.Is(y))
		}
	}
	interfaced := func(name string, c sparse.CSR) sparse.OperatorFunc {
		return func(y, x *vector) error {
			return described.Routine(name).Call(j.team, bound.Array(c.Starts), bound.Array(c.Columns), bound.Array(c.Values), bound.Array(x), bound.Array(y))
		}
	}

	const n = 30
	dense, want := j.definite(n), j.integers(n)
	b := j.vector(blocks, times(dense, want)...)
	for _, m := range j.mappings(n)[2:4] {
		a := j.assemble(m, dense)
		fromZero, fromOne := runtime.Must(a.CSR(sparse.GlobalColumns, 0)), runtime.Must(a.CSR(sparse.GlobalColumns, 1))
		sweep := interfaced("sweep", runtime.Must(a.CSR(sparse.LocalColumns, 1)))
		plain := runtime.Must(sparse.CG(j.Context(), j.zeros(n), a, b))
		for _, operator := range []sparse.Operator{a, declared(inFortran, fromOne), declared(inGo, fromZero), interfaced("multiply_c", fromZero)} {
			x := j.vector(m, make([]float64, n)...)
			r := runtime.Must(sparse.CG(j.Context(), x, operator, b, sparse.Precondition(sweep)))
			assert.InDeltaSlice(j, want, values(x), 1e-5)
			assert.Less(j, r.Iterations, plain.Iterations)
		}
		require.NoError(j, extrinsic.RequireInPlace(j.team, true))
		assert.NoError(j, sweep(j.vector(m, want...), j.vector(m, want...)))
		require.NoError(j, extrinsic.RequireInPlace(j.team, false))
	}
}
