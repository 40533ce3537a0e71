package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
)

// latencies compares the profile with plain C.
func latencies(context.Context) (trials []trial, err error) {
	p, err := machine.Load(*profile)
	if err != nil {
		return nil, err
	} else if p.WithinHost == nil {
		return nil, fmt.Errorf("%s has no messages within a host", *profile)
	}
	add := func(operation string, curve *fit.Curve, bytes, calls int) {
		r := curve.At(float64(bytes))
		trials = append(trials, trial{Name: operation + ", " + human.Bytes(bytes), Ranks: 2, Predicted: answer{Seconds: r.Mid, Low: r.Low, High: r.High},
			Command: []string{"pingpong", operation, strconv.Itoa(bytes), strconv.Itoa(calls), "9"}})
	}
	add("pingpong", &p.WithinHost.PingPong, 8, 5000)
	add("pingpong", &p.WithinHost.PingPong, 64<<10, 100)
	add("allreduce", &p.Collectives[0].Allreduce, 8, 5000)
	return trials, nil
}

func solves(ctx context.Context) (trials []trial, err error) {
	type problem struct {
		name              string
		question, command []string
	}
	var problems []problem
	for _, size := range [][2]int{{7, 401}, {13, 101}, {24, 15}, {40, 3}, {62, 1}, {100, 1}} {
		n := strconv.Itoa(size[0])
		problems = append(problems, problem{"`--grid " + n + "`", []string{"--grid", n}, []string{"bench", "cg", "--size", n, "--repeats", strconv.Itoa(size[1])}})
	}
	matrix, mesh := filepath.Join(*build, "network.mtx"), filepath.Join(*build, "ball.msh")
	if err := atomicfile.Write(matrix, network(220)); err != nil {
		return nil, err
	}
	if err := ball(ctx, mesh); err != nil {
		return nil, err
	}
	fem := func(kind, mesh string) []string { return []string{"fem", kind, "--mesh", mesh, "--precond", "jacobi"} }
	problems = append(problems,
		problem{"`--matrix`, a random network", []string{"--matrix", matrix}, []string{"solve", matrix, "--method", "cg", "--precond", "jacobi"}},
		problem{"`--mesh square:300`", []string{"--mesh", "square:300"}, fem("poisson", "square:300")},
		problem{"`--mesh cube:24 --elasticity`", []string{"--mesh", "cube:24", "--elasticity"}, fem("elasticity", "cube:24")},
		problem{"`--mesh`, Gmsh's ball", []string{"--mesh", mesh}, fem("poisson", mesh)},
		problem{"the same, `--elasticity`", []string{"--mesh", mesh, "--elasticity"}, fem("elasticity", mesh)})
	for _, p := range problems {
		a, err := run(ctx, 1, "trine", slices.Concat([]string{"predict", "cg", "--profile", *profile, "--ranks", "1,2", "--json"}, p.question)...)
		if err != nil {
			return nil, err
		}
		for i, predicted := range a.Predictions {
			trials = append(trials, trial{Name: p.name, Ranks: i + 1, Predicted: predicted, Command: slices.Concat([]string{"trine"}, p.command, []string{"--json"})})
		}
	}
	return trials, nil
}

// network returns a square of resistors, of which a fifth are missing, as Matrix Market.
func network(edge int) []byte {
	random, diagonal := rand.New(rand.NewPCG(1, 2)), make([]float64, edge*edge)
	var text []byte
	entries := len(diagonal)
	for i := range diagonal {
		for _, j := range []int{i - 1, i - edge, i - edge - 1} {
			if g := 1 + random.Float64(); j >= 0 && random.Float64() < 0.8 {
				text, entries = fmt.Appendf(text, "%d %d %v\n", i+1, j+1, -g), entries+1
				diagonal[i], diagonal[j] = diagonal[i]+g, diagonal[j]+g
			}
		}
	}
	for i, d := range diagonal {
		text = fmt.Appendf(text, "%d %[1]d %v\n", i+1, d+0.01*random.Float64())
	}
	return fmt.Appendf(nil, "%%%%MatrixMarket matrix coordinate real symmetric\n%d %[1]d %d\n%s", len(diagonal), entries, text)
}

// ball has Gmsh fill a ball with tetrahedra, unless an earlier run has.
func ball(ctx context.Context, path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := atomicfile.Write(path+".geo", []byte(`SetFactory("OpenCASCADE"); Sphere(1) = {0, 0, 0, 1}; Mesh.MeshSizeMax = 0.048;`+"\n")); err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, "gmsh", "-3", path+".geo", "-o", path).CombinedOutput(); err != nil {
		return fmt.Errorf("gmsh, which Debian's package of that name has: %w\n%s", err, output)
	}
	return nil
}

func moves(ctx context.Context) (trials []trial, err error) {
	for _, m := range [][2]string{
		{"(BLOCK,*)", "(*,BLOCK)"}, {"(BLOCK,*)", "(CYCLIC,*)"}, {"(CYCLIC(36),*)", "(CYCLIC(128),*)"},
		{"SERIAL", "(*,CYCLIC(64))"}, {"(*,BLOCK)", "SERIAL"}, {"(BLOCK,*) ROW_MAJOR", "(*,CYCLIC(64))"},
	} {
		for _, size := range [][2]string{{"400x400", "301"}, {"3000x3000", "15"}} {
			move := []string{"--shape", size[0], "--from", m[0], "--to", m[1], "--json"}
			a, err := run(ctx, 1, "trine", append([]string{"plan", "--profile", *profile, "--ranks", "2"}, move...)...)
			if err != nil {
				return nil, err
			}
			trials = append(trials, trial{Name: fmt.Sprintf("%s, `%s` to `%s`", size[0], m[0], m[1]), Ranks: 2, Predicted: a,
				Command: append([]string{"trine", "bench", "redistribute", "--repeats", size[1]}, move...)})
		}
	}
	return trials, nil
}
