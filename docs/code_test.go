package docs

import (
	"compress/gzip"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/fft"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/heatmap"
	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/particles"
	"github.com/trine-hpc/trine/perfmodel"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/sparse"
	"github.com/trine-hpc/trine/storage"
)

// This file has the manual's Go, line for line, with what each passage takes for granted.

func TestSum(t *testing.T) {
	runtest.Run(t, []int{1, 2, 3, 4, 6}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(global.Full(team, layout.Dist(layout.Block), []int{5}, 2.0))
		if sum := runtime.Must(global.Sum(a)); sum != 10 {
			t.Errorf("the sum is %v, want 10", sum)
		}
	})
}

type (
	array = runtime.Array[float64]
	// A reader tries a page, in a directory that has the files which the manual names.
	reader struct {
		*testing.T
		team *runtime.Team
		docs string
	}
)

func try(t *testing.T, pages ...func(reader, *runtime.Team)) {
	runtest.Run(t, []int{5}, func(t *testing.T, team *runtime.Team) {
		r := reader{t, team, runtime.Must(os.Getwd())}
		t.Chdir(runtest.Dir())
		for name, source := range map[string]string{
			"a.mtx.gz": "../examples/files/springs.mtx", "stiffness.mtx.gz": "../examples/files/springs.mtx", "links.txt.gz": "../examples/files/roads.csv",
			"beam.msh": "testdata/fragments/beam.msh", "cluster.json": "../perfmodel/testdata/version1.json",
		} {
			if team.Rank() == 0 {
				r.copy(name, filepath.Join(r.docs, source))
			}
		}
		r.ok(team.Comm().Barrier())
		for _, page := range pages {
			page(r, team)
		}
	})
}

func (r reader) copy(name, source string) {
	if filepath.Ext(name) != ".gz" {
		r.ok(os.Symlink(source, name))
		return
	}
	file := runtime.Must(os.Create(name))
	w := gzip.NewWriter(file)
	_, err := w.Write([]byte(read(r.T, source)))
	r.ok(errors.Join(err, w.Close(), file.Close()))
}

func (r reader) ok(err error) { r.Helper(); require.NoError(r, err) }

// full returns an array in blocks of its first axis.
func full[T runtime.Element](r reader, value T, shape ...int) *runtime.Array[T] {
	formats := []layout.Format{layout.Block, layout.Whole, layout.Whole}[:len(shape)]
	return runtime.Must(global.Full(r.team, layout.Dist(formats...), shape, value))
}

func (r reader) sums(want float64, a *array) {
	r.Helper()
	assert.InDelta(r, want, runtime.Must(global.Sum(a)), 1e-6)
}

func TestPassages(t *testing.T) {
	try(t, arrays, checkpoints, dense, each, files, graphs, operations, particleLists, prediction, procedures, sparseSolves, stencils, teams, transforms)
}

func arrays(r reader, t *runtime.Team) {
	const n = 1000
	team, myRows := t, 200
	rows := layout.Dist(layout.Block, layout.Whole)
	a, err := runtime.NewArray[float64](team, rows, 1000, 500)
	r.ok(err)

	v := a.Local()
	for j, column := range a.Part().Indices(1).All() {
		for i, row := range a.Part().Indices(0).All() {
			v.Set(float64(row+column), i, j)
		}
	}
	m, err := storage.Matrix(v)
	r.ok(err)
	assert.Equal(r, float64(myRows*t.Rank()+3), m.At(1, 2))

	row, err := a.Section(layout.At(3), layout.All)
	r.ok(err)
	back, err := a.Section(layout.Span(n-1, -1, -2), layout.All)
	r.ok(err)
	assert.Equal(r, 3.0+7, runtime.Must(global.Get(row, 7)))
	assert.Equal(r, 997.0, runtime.Must(global.Get(back, 1, 0)))

	{
		edges, cells := full(r, 1.0, 6, 6), full(r, 2.0, 7, 7)
		err := edges.Realign(cells, layout.Follow(0, 1, 0), layout.Follow(1, 1, 0))
		r.ok(err)
		err = cells.Redistribute(layout.Dist(layout.Whole, layout.Block))
		r.ok(err)
		assert.Equal(r, cells.Layout().Owner(0, 5), edges.Layout().Owner(0, 5))
	}
	{
		data := make([]float64, myRows*500)
		a, err := runtime.Wrap(t, data, rows, 1000, 500)
		r.ok(err)
		data = data[:myRows*2]
		b, err := runtime.FromPieces(t, data, layout.RowMajor, []int{myRows, 2}, []int{t.Size(), 1})
		r.ok(err)
		assert.Equal(r, [][]int{{n, 500}, {n, 2}}, [][]int{a.Shape(), b.Shape()})
	}
	{
		a := full(r, 1.0, n)
		err := a.RedistributeRelabelled(layout.Dist(layout.Cyclic(1)))
		r.ok(err)
		b, err := runtime.NewArray[float64](team, a.Layout().Mapping(), n)
		r.ok(err)
		assert.True(r, a.Layout().SameOwners(b.Layout()))
	}
}

func checkpoints(r reader, t *runtime.Team) {
	u, advances := full(r, 1.0, 4), 0
	run := func(steps int) error {
		step := 0
		state := []arrayio.Item{arrayio.Variable("u", &u), arrayio.Scalar("step", &step)}

		err := arrayio.Restore(t, "heat.ckpt", state...)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for step < steps {
			advances++
			if step++; step%100 == 0 {
				if err := arrayio.Save(t, "heat.ckpt", state...); err != nil {
					return err
				}
			}
		}
		return nil
	}
	r.ok(run(150))
	r.ok(run(120))
	assert.Equal(r, 150+20, advances)
}

func dense(r reader, t *runtime.Team) {
	const n = 12
	element := func(i []int) float64 { return float64(1 + min(i[0], i[1])) } // its first column is ones
	a, b := runtime.Must(global.FromFunc(t, layout.Dist(layout.Block, layout.Whole), []int{n, n}, element)), full(r, 1.0, n)
	stiffness, mass, loads := a, a, []*array{b, b}
	x, err := lapack.Solve(a, b)
	r.ok(err)
	r.sums(1, x)

	x, report, err := lapack.SolveChecked(a, b)
	r.ok(err)
	assert.Equal(r, "cholesky", report.Method)
	r.sums(1, x)

	chol, err := lapack.FactorCholesky(stiffness)
	r.ok(err)
	for _, load := range loads {
		u, err := chol.Solve(load)
		r.ok(err)
		r.sums(1, u)
	}

	values, modes, err := lapack.Eigen(stiffness, lapack.Metric(mass), lapack.IndexRange(0, 10))
	r.ok(err)
	assert.InDelta(r, 1, values[9], 1e-9)
	assert.Equal(r, []int{n, 10}, modes.Shape())
	{
		m, err := lapack.Mapping(t, n, n)
		r.ok(err)
		a := runtime.Must(global.FromFunc(t, m, []int{n, n}, element))
		_, err = lapack.Solve(a, b, lapack.InPlace)
		r.ok(err)
		r.sums(1, b)
	}
}

func transforms(r reader, t *runtime.Team) {
	const n = 8
	f := runtime.Must(global.FromFunc(t, layout.Dist(layout.Whole, layout.Whole, layout.Block), []int{n, n, n},
		func(i []int) float64 { return math.Cos(2 * math.Pi / n * float64(i[0]-2*i[2])) }))
	u := full(r, 0.0, n, n, n)
	spectrum, err := fft.NewHalfSpectrum[complex128](f, 0) // (n/2+1) x n x n
	r.ok(err)
	err = fft.ForwardReal(spectrum, f)
	r.ok(err)
	k := fft.Wavenumbers(n)
	err = global.ForAll(spectrum, func(out []complex128, r *global.Run) {
		x, y, z := r.Indices(0), r.Indices(1), r.Indices(2)
		for i := range out {
			out[i] /= complex(-max(k[x[i]]*k[x[i]]+k[y[i]]*k[y[i]]+k[z[i]]*k[z[i]], 1), 0)
		}
	})
	r.ok(err)
	err = fft.InverseReal(u, spectrum)
	r.ok(err)
	assert.InDelta(r, -0.2, runtime.Must(global.Get(u, 2, 5, 1)), 1e-14)
}

func TestFiniteElements(t *testing.T) {
	env.RequireHypre(t)
	try(t, func(r reader, t *runtime.Team) {
		ctx := r.Context()
		beam, err := fem.ReadMesh(t, "beam.msh")
		r.ok(err)
		system, err := fem.Elasticity(ctx, beam,
			fem.Material("steel", 200e9, 0.3),
			fem.Fix("wall", 0, 0, 0),
			fem.Load("tip", -1e6).Along(fem.Z))
		r.ok(err)
		u, err := system.Solve(ctx)
		r.ok(err)
		err = u.WriteVTU("beam.vtu")
		r.ok(err)
		sag := runtime.Must(u.At(1, 0, 0))[fem.Z]
		assert.Negative(r, sag)
		{
			x, err := system.NewVector()
			r.ok(err)
			m, err := sparse.AMG(system.Matrix())
			r.ok(err)
			result, err := sparse.CG(ctx, x, system.Matrix(), system.RHS(), sparse.Precondition(m))
			require.NoError(r, err, result)
			u, err := system.Solution(x)
			r.ok(err)
			assert.InEpsilon(r, sag, runtime.Must(u.At(1, 0, 0))[fem.Z], 1e-6)
		}
	})
}

func files(r reader, t *runtime.Team) {
	info, err := arrayio.Stat(t, "a.mtx.gz")
	r.ok(err)
	a, err := arrayio.Read[float64](t, layout.Dist(layout.Block, layout.Whole), "a.mtx.gz")
	r.ok(err)
	err = arrayio.Write("a.npy", a)
	r.ok(err)
	assert.Equal(r, info, runtime.Must(arrayio.Stat(t, "a.npy")))
	{
		u := a
		err := heatmap.Write("plate.png", u, heatmap.Title("Temperature, °C"))
		r.ok(err)
		assert.FileExists(r, "plate.png")
	}
}

func graphs(r reader, t *runtime.Team) {
	ctx := r.Context()
	g, err := graph.Read(t, "links.txt.gz")
	r.ok(err)
	ranks, steps, err := graph.PageRank(ctx, g, 0.85, 20)
	r.ok(err)
	best, err := global.Locate(ranks, global.Maximum)
	r.ok(err)
	assert.Equal(r, 20, steps)
	assert.NotEqual(r, []int{runtime.Must(g.Index(17))}, best) // no road leads there
	{
		g := runtime.Must(graph.FromFunc(t, 3, 2, func(k int) (int, int, float64) { return k, k + 1, float64(5 - k) }))
		widths := runtime.Must(graph.Values(g, func(v graph.Vertex) float64 { return []float64{100, 0, 0}[v.ID()] }))
		steps, err := graph.Run(ctx, g, widths, graph.Program[float64, float64]{
			Start:   func(v graph.Vertex, _ float64) bool { return v.ID() == 0 },
			Send:    func(_ graph.Vertex, width float64) float64 { return width },
			Along:   math.Min,
			Combine: graph.Maximum[float64](),
			Update:  func(_ graph.Vertex, old, heard float64) (float64, bool) { return max(old, heard), heard > old },
		})
		require.NoError(r, err, steps)
		r.sums(100+5+4, widths)
	}
}

func operations(r reader, _ *runtime.Team) {
	speed, u, v, temperature, sea := full(r, 0.0, 2), full(r, 3.0, 2), full(r, 4.0, 2), full(r, 7.0, 2), full(r, true, 2)
	depth, thickness := full(r, 0.0, 1, 1, 3), full(r, 1.0, 1, 1, 3)
	err := global.Zip(speed, u, v, math.Hypot)
	r.ok(err)
	heat, err := global.Sum(temperature, global.Where(sea))
	r.ok(err)
	err = global.Scan(depth, thickness, global.Add, global.Along(2))
	r.ok(err)
	r.sums(5+5, speed)
	r.sums(1+2+3, depth)
	assert.Equal(r, 14.0, heat)

	potential, density, cell, felt, charge := full(r, 9.0, 4), full(r, 0.0, 4), full(r, int64(2), 3), full(r, 0.0, 3), full(r, 1.0, 3)
	s, err := global.NewSchedule(potential, []*runtime.Array[int64]{cell})
	r.ok(err)
	err = global.Gather(felt, potential, s)
	r.ok(err)
	err = global.Scatter(density, charge, s, global.Add)
	r.ok(err)
	r.sums(27, felt)
	r.sums(3, density)
}

func prediction(r reader, team *runtime.Team) {
	ctx, from, to := r.Context(), full(r, 0.0, 99).Layout(), runtime.Must(layout.New(layout.Serial, team.Size(), 99))
	profile, err := perfmodel.ReadProfile("cluster.json")
	r.ok(err)
	problem, err := perfmodel.Elasticity("cube:8")
	r.ok(err)
	forecast, err := profile.PredictCG(ctx, problem, []int{16, 64, 256}, perfmodel.Iterations(2000))
	r.ok(err)
	time, err := profile.PredictMove(from, to, 8)
	r.ok(err)
	assert.Len(r, forecast.Predictions, 3)
	assert.Positive(r, time.Seconds)
}

func procedures(r reader, team *runtime.Team) {
	a, b := full(r, 2.0, 5), full(r, 0.0, 5)
	var (
		u      = extrinsic.Array[float64]("u", extrinsic.In, layout.Dist(layout.Block).Shadow(1))
		v      = extrinsic.Array[float64]("v", extrinsic.Out, layout.Dist(layout.Block))
		smooth = extrinsic.Local("smooth", func(f *local.Frame) error {
			in, out := u.Local(f), v.Local(f)
			for i := range out.Extent(0) {
				out.Set((in.At(i-1)+in.At(i+1))/2, i)
			}
			return nil
		}, u, v)
	)

	err := smooth.Call(team, u.Is(a), v.Is(b))
	r.ok(err)
	r.sums(1+2+2+2+1, b)
	{
		sources, plate, largest := os.DirFS(filepath.Join(r.docs, "../examples/files")), full(r, 0.0, 3, 4), 0.0
		r.ok(global.Set(plate, 1, 0, 1))
		var (
			library = fortranbridge.Compile(sources)
			u       = extrinsic.Array[float64]("u", extrinsic.InOut, layout.Dist(layout.Whole, layout.Block).Shadow(0, 1))
			change  = extrinsic.Scalar[float64]("change", extrinsic.Out)
			relax   = extrinsic.NativeLocal(library.Fortran("relax"),
				u, u.GlobalExtent(0), u.GlobalExtent(1), u.LBound(1), u.UBound(1), change, extrinsic.Comm())
		)

		err := relax.Call(team, u.Is(plate), change.Into(&largest))
		r.ok(err)
		assert.Equal(r, 0.25, largest)
	}
}

func sparseSolves(r reader, t *runtime.Team) {
	const stretch = 12 * 13 * 14 / 12 // the sum of i(13-i)/2
	ctx, x, b := r.Context(), full(r, 0.0, 12), full(r, 1.0, 12)
	a, err := sparse.Read(t, layout.Dist(layout.Block), "stiffness.mtx.gz")
	r.ok(err)
	report, err := sparse.Solve(ctx, x, a, b, sparse.Tolerance(1e-10))
	require.NoError(r, err, report)
	r.sums(stretch, x)
	x = full(r, 0.0, 12)
	m, err := sparse.IncompleteCholesky(a)
	r.ok(err)
	result, err := sparse.CG(ctx, x, a, b, sparse.Precondition(m), sparse.Tolerance(1e-10))
	require.NoError(r, err, result)
	r.sums(stretch, x)
	{
		dir, x := filepath.Join(r.docs, "testdata/fragments"), full(r, 0.0, 12)
		routine := (&bound.Interface{File: "sweep.hpf", Text: read(r.T, dir+"/sweep.hpf"), Sources: os.DirFS(dir)}).Routine("sweep")
		Sweep := func(t *runtime.Team, starts, columns *runtime.Array[int32], values, r, z *array) error {
			return routine.Call(t, bound.Array(starts), bound.Array(columns), bound.Array(values), bound.Array(r), bound.Array(z))
		}
		block, err := a.CSR(sparse.LocalColumns, 1)
		r.ok(err)
		sweep := sparse.OperatorFunc(func(z, r *runtime.Array[float64]) error {
			return Sweep(t, block.Starts, block.Columns, block.Values, r, z)
		})
		result, err := sparse.CG(ctx, x, a, b, sparse.Precondition(sweep))
		require.NoError(r, err, result)
		r.sums(stretch, x)
	}
}

func stencils(r reader, t *runtime.Team) {
	const steps = 3
	var u, v, source *array
	r.ok(func() error {
		m := layout.Dist(layout.Block, layout.Block).Shadow(1, 1).Periodic(0, 1)
		u, v, source = runtime.Must(runtime.NewArray[float64](t, m, 10, 2)), runtime.Must(runtime.NewArray[float64](t, m, 10, 2)), full(r, 4.0, 10, 2)
		for range steps {
			err := global.ForAll(v, func(out []float64, r *global.Run) {
				up, down := global.Read(r, u, -1, 0), global.Read(r, u, 1, 0)
				left, right := global.Read(r, u, 0, -1), global.Read(r, u, 0, 1)
				f := global.Read(r, source)
				for i := range out {
					out[i] = (up[i] + down[i] + left[i] + right[i] + f[i]) / 4
				}
			}, global.Stencil(u), global.Using(source))
			if err != nil {
				return err
			}
			u, v = v, u
		}
		return nil
	}())
	r.sums(20*steps, u)

	var err error
	density, field := u, v
	deposit := func(part storage.View[float64]) { part.Set(1, -1, 0) }
	gradient := func(out []float64, run *global.Run) { copy(out, global.Read(run, density, 1, 0)) }
	err = global.Fill(density, 0)
	r.ok(err)
	err = global.ClearShadows(density)
	r.ok(err)
	deposit(density.Local())
	err = global.AddShadows(density)
	r.ok(err)
	err = global.ForAll(field, gradient, global.Stencil(density))
	r.ok(err)
	r.sums(float64(t.Size()), field)

	const dt = 0.5
	x, velocity, f := full(r, 1.0, 10, 2), full(r, 2.0, 10, 2), full(r, 4.0, 10, 2)
	{
		var change float64
		err := global.ForAll(x, func(x []float64, r *global.Run) {
			v, force, most := global.Write(r, velocity), global.Read(r, f), 0.0
			for i := range x {
				v[i] += dt * force[i]
				x[i] += dt * v[i]
				most = max(most, math.Abs(v[i]))
			}
			global.Contribute(r, &change, most)
		}, global.Writing(velocity), global.Using(f), global.Reducing(&change, global.Maximum))
		r.ok(err)
		assert.Equal(r, 4.0, change)
	}
	r.sums(60, x)
}

func teams(r reader, t *runtime.Team) {
	rows, tiles := layout.Dist(layout.Block, layout.Whole), layout.Dist(layout.Block, layout.Block)
	err := t.RunTasks(
		runtime.Task{Name: "air", Ranks: []int{0, 1}, Body: func(task *runtime.Team) error {
			wind := runtime.Must(global.Full(task, rows, []int{7, 5}, 3.0))
			return runtime.Transfer(t, nil, wind)
		}},
		runtime.Task{Name: "sea", Ranks: []int{2, 3, 4}, Body: func(task *runtime.Team) error {
			wind := runtime.Must(runtime.NewArray[float64](task, tiles, 7, 5))
			defer r.sums(3*7*5, wind)
			return runtime.Transfer(t, wind, nil)
		}})
	r.ok(err)
	{
		a := full(r, 1.0, 5, 2)
		row := runtime.Must(a.Section(layout.At(3), layout.All))
		err := t.RunTasks(runtime.Task{Name: "scale", Ranks: row.Layout().Home(), Body: func(task *runtime.Team) error {
			mine := runtime.Must(row.Resident(task))
			return global.Map(mine, mine, func(x float64) float64 { return 2 * x })
		}})
		r.ok(err)
		r.sums(10+2, a)
	}
}

func particleLists(r reader, t *runtime.Team) {
	type particle struct{ X, Y, VX, VY float64 }

	ps := runtime.Must(particles.FromFunc(t, 1000, func(i int) particle { return particle{X: float64(i % 64), Y: 0.5, VY: 3} }))
	phi := runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block, layout.Block).Periodic(0, 1), 64, 64))
	for range 100 {
		for i, p := range ps.Local() {
			ps.Local()[i].Y = math.Mod(p.Y+0.1*p.VY, 64)
		}
		runtime.Check(ps.Migrate(phi.Layout(), func(p *particle, at []float64) { at[0], at[1] = p.X, p.Y }))
	}
	dust := extrinsic.Particles[particle]("dust", extrinsic.InOut)
	absorb := extrinsic.Local("absorb", func(f *local.Frame) error {
		dust.Set(f, slices.DeleteFunc(dust.Local(f), func(p particle) bool { return p.X < 1 }))
		return nil
	}, dust)
	runtime.Check(absorb.Call(t, dust.Is(ps)))
	runtime.Check(arrayio.Save(t, "dust.ckpt", arrayio.Particles("dust", ps)))
	runtime.Check(arrayio.Restore(t, "dust.ckpt", arrayio.Particles("dust", ps)))
	assert.Equal(r, 984, runtime.Must(ps.Count()))
}
