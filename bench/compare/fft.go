package main

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/human"
)

func transforms(ctx context.Context) (*report, error) {
	if err := buildOptional(ctx, "fft", "FFTW-MPI", "peers"); err != nil {
		return nil, err
	}
	r := new(report)
	r.heading("Shape", "mpi4py-fft", "mpi4py-fft / Trine", "Trine", "With `Measure`", "Messages", "FFTW-MPI", "FFTW-MPI / Trine")
	for i, shape := range [][]int{{128, 128, 128}, {256, 256, 256}, {32, 32, 32}, {192, 192, 192}, {101, 135, 150}, {2000, 2000}} {
		for k, n := range shape {
			shape[k] = scaled(n)
		}
		var ours, measured, messages, fftw, mpi4py result
		// The peers are row-major.
		name, theirs := human.Shape(shape), words(append(shape, *repeats)...)
		slices.Reverse(theirs)
		args := []string{"fft", "--shape", name, "--repeats", strconv.Itoa(*repeats)}
		variants := []variant{trine(&ours, true, args...), {&fftw, "fft", append([]string{"in"}, theirs...), tuned}, {&fftw, "fft", append([]string{"out"}, theirs...), tuned},
			trine(&measured, true, append(args, "--measure")...), trine(&messages, false, args...)}
		if *python != "" {
			variants = append(variants, variant{&mpi4py, *python, append([]string{filepath.Join(*root, "bench", "peers", "fft.py")}, theirs...), tuned})
		}
		if err := timeInTurns(ctx, variants...); err != nil {
			return nil, err
		}
		cells, targeted := []string{name, "", ""}, i < 2
		if targeted {
			r.atLeast(fftw.Seconds/ours.Seconds, 1.3, name+", FFTW-MPI / Trine")
		}
		if *python != "" {
			if cells[1], cells[2] = ms(mpi4py), ratio(mpi4py.Seconds/ours.Seconds); targeted {
				r.atLeast(mpi4py.Seconds/ours.Seconds, 2, name+", mpi4py-fft / Trine")
			}
		}
		r.row(append(cells, ms(ours), ms(measured), ms(messages), ms(fftw), ratio(fftw.Seconds/ours.Seconds))...)
	}
	return r, nil
}
