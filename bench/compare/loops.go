package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/partition"
)

const loopsFolder = "bench/compare/testdata/loops"

// buildLoops parallelises the plain kernels, and builds them without adding to the repository.
func buildLoops(ctx context.Context) error {
	folder, err := filepath.Abs(filepath.Join(*root, loopsFolder))
	if err != nil {
		return err
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for _, name := range []string{"Jacobi", "Wave", "FDTD", "Heat", "GrayScott", "Shallow"} {
		result, err := partition.Translate(ctx, filepath.Join(folder, "kernels.go"), name, partition.WithAssembly(name+".go"))
		if err != nil {
			return err
		}
		result.Beside[name+".go"] = result.Code
		for file, text := range result.Beside {
			overlay.Replace[filepath.Join(folder, file)] = filepath.Join(*out, "_"+file)
			if err := os.WriteFile(filepath.Join(*out, "_"+file), text, 0o666); err != nil {
				return err
			}
		}
	}
	text, _ := json.Marshal(overlay) // it has only strings
	path := filepath.Join(*out, "overlay.json")
	if err := os.WriteFile(path, text, 0o666); err != nil {
		return err
	}
	return tool(ctx, "go", "build", "-tags", mpibuild.Tags, "-overlay", path, "-o", filepath.Join(*out, "goloops"), "./"+loopsFolder)
}

// loops times plain Go, parallelised, against the same in Fortran and MPI.
func loops(ctx context.Context) (*report, error) {
	if err := buildLoops(ctx); err != nil {
		return nil, err
	}
	r := new(report)
	r.heading("Kernel, size", "Go", "Fortran", "Fortran / Go", "Target")
	const inCache = 1 / 1.15
	for _, c := range []struct {
		name     string
		n, steps int
		target   float64
	}{
		{"Jacobi", 5003, 48, 2}, {"FDTD", 3701, 32, 2}, {"Wave", 4507, 32, 2}, {"Heat", 301, 24, 1.5},
		{"Jacobi", 301, 2000, inCache}, {"FDTD", 301, 1000, inCache}, {"Wave", 301, 1000, inCache}, {"Heat", 71, 400, inCache},
		{"GrayScott", 301, 500, inCache}, {"GrayScott", 3001, 32, inCache}, {"Shallow", 301, 1000, inCache}, {"Shallow", 3001, 32, inCache},
	} {
		var ours, theirs result
		n := max(scaled(c.n), 4)
		name, args := fmt.Sprintf("`%s`, %d", c.name, n), append([]string{c.name}, words(n, c.steps, min(*repeats, 3))...)
		if err := timeInTurns(ctx, variant{&ours, "goloops", args, nil}, variant{&theirs, "loops", args, nil}, variant{&theirs, "loops", args, tuned}); err != nil {
			return nil, err
		}
		if !(math.Abs(ours.Sum/theirs.Sum-1) < 1e-9) {
			return nil, fmt.Errorf("%s: the sum of squares is %v in Go, and %v in Fortran", name, ours.Sum, theirs.Sum)
		}
		r.row(name, ms(ours), ms(theirs), ratio(theirs.Seconds/ours.Seconds), ratio(c.target))
		r.atLeast(theirs.Seconds/ours.Seconds, c.target, name+", Fortran / Go")
	}
	return r, nil
}
