package fft

import (
	"math"
	"strconv"

	"github.com/trine-hpc/trine/fft/internal/fftw"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/option"
)

// An Option changes a transform. The zero Option changes nothing. Making one is not collective.
type Option option.Of[settings]

const (
	axesOption option.Kind = 1 << iota
	scalingOption
	orthonormalOption
	measureOption
)

type settings struct {
	axes    []int // nil for all
	scaling scaling
}

func (s *settings) apply(takes option.Kind, options []Option) (option.Given, error) {
	return option.Apply(s, takes|axesOption, options)
}

// Axes transforms those axes only, which may be given in any order. The default is all.
func Axes(axes ...int) Option {
	axes = append([]int{}, axes...)
	return Option(option.Single(axesOption, "Axes("+human.Join(axes, strconv.Itoa, ", ")+")", func(s *settings) { s.axes = axes }))
}

// A scaling says which of a transform and its inverse divides by the number of points.
type scaling int

const (
	scaleInverse scaling = iota
	scaleForward
	scaleBoth
	scaleNeither
)

func scalingBy(kind option.Kind, name string, by scaling) Option {
	return Option(option.Single(kind, name, func(s *settings) { s.scaling = by }))
}

var (
	// Unscaled leaves out the inverse's division, as FFTW does.
	Unscaled = scalingBy(scalingOption, "Unscaled", scaleNeither)
	// ScaleForward divides the forward transform instead of the inverse, so that the spectrum
	// holds amplitudes. It is NumPy's norm="forward".
	ScaleForward = scalingBy(scalingOption, "ScaleForward", scaleForward)
	// Orthonormal divides both by the root of the number of points. It is NumPy's norm="ortho",
	// and is for Fourier transforms only.
	Orthonormal = scalingBy(scalingOption|orthonormalOption, "Orthonormal", scaleBoth)

	// Measure has FFTW time its plans for each new length of line. They may be faster, but the
	// last bits of a result can then differ from one run to the next.
	Measure = Option(option.New[settings](measureOption, "Measure", nil))
)

// factor returns what the result is multiplied by.
func (j *job) factor(field []int) float64 {
	points := 1.0 // of the periodic array that the field stands for
	for k, n := range field {
		switch {
		case !j.axes[k]:
		case j.kind == fftw.Cosine:
			points *= float64(2 * (n - 1))
		case j.kind == fftw.Sine:
			points *= float64(2 * (n + 1))
		case j.kind > fftw.Cosine:
			points *= float64(2 * n)
		default:
			points *= float64(n)
		}
	}
	switch {
	case j.scaling == scaleBoth:
		return 1 / math.Sqrt(points)
	case j.scaling == scaleInverse && j.inverse, j.scaling == scaleForward && !j.inverse:
		return 1 / points
	}
	return 1
}
