// Package fft has Fourier, cosine and sine transforms of distributed arrays, along any of their axes.
//
//	spectrum, err := fft.NewHalfSpectrum[complex128](x, 0)
//	err = fft.ForwardReal(spectrum, x)
//	err = fft.InverseReal(x, spectrum)
//
// As in NumPy, a forward transform has exp(-2πi·jk/n) and is not scaled, and its inverse divides
// by the number of points. With [Unscaled] neither is scaled, as in FFTW.
//
// The target and the source may have any mappings, and may overlap or be the same array. Otherwise the
// source is left as it was. FFTW 3 transforms the lines, and is loaded on first use. Its plans are
// not timed unless [Measure] is given, so a program gives the same bits each time that it runs.
package fft

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/fft/internal/fftw"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// Real is a real element type.
type Real interface{ float32 | float64 }

// Complex is a complex element type.
type Complex interface{ complex64 | complex128 }

// Number is an element type that can be transformed.
type Number interface{ Real | Complex }

// Forward sets dst to the discrete Fourier transform of src, which has its shape.
//
// Collective.
func Forward[C Complex](dst, src *runtime.Array[C], options ...Option) error {
	return call[C]("fft.Forward", job{kind: fftw.Forward}, dst, src, nil, options)
}

// Inverse undoes [Forward].
//
// Collective.
func Inverse[C Complex](dst, src *runtime.Array[C], options ...Option) error {
	return call[C]("fft.Inverse", job{kind: fftw.Backward, inverse: true}, dst, src, nil, options)
}

// ForwardReal is [Forward] for a real array of the same precision. Along one of the transformed axes, dst
// has only the first n/2+1 of the n coefficients, since the rest are conjugates. Its shape says which axis that is.
//
// Collective.
func ForwardReal[C Complex, R Real](dst *runtime.Array[C], src *runtime.Array[R], options ...Option) error {
	return call[C]("fft.ForwardReal", job{kind: fftw.Forward, real: true}, dst, src, nil, options)
}

// InverseReal undoes [ForwardReal]. Like NumPy's irfftn, it ignores any part of src that no real array could have given.
//
// Collective.
func InverseReal[R Real, C Complex](dst *runtime.Array[R], src *runtime.Array[C], options ...Option) error {
	return call[C]("fft.InverseReal", job{kind: fftw.Backward, real: true, inverse: true}, dst, src, nil, options)
}

// Cosine sets dst to the discrete cosine transform of src, of type 1, 2, 3 or 4. It is SciPy's dctn, and
// FFTW's REDFT00, REDFT10, REDFT01 or REDFT11.
//
// Collective.
func Cosine[T Number](dst, src *runtime.Array[T], kind int, options ...Option) error {
	return symmetric("fft.Cosine", fftw.Cosine, kind, false, dst, src, options)
}

// InverseCosine undoes [Cosine] of that type.
//
// Collective.
func InverseCosine[T Number](dst, src *runtime.Array[T], kind int, options ...Option) error {
	return symmetric("fft.InverseCosine", fftw.Cosine, kind, true, dst, src, options)
}

// Sine sets dst to the discrete sine transform of src, of type 1, 2, 3 or 4. It is SciPy's dstn, and
// FFTW's RODFT00, RODFT10, RODFT01 or RODFT11.
//
// Collective.
func Sine[T Number](dst, src *runtime.Array[T], kind int, options ...Option) error {
	return symmetric("fft.Sine", fftw.Sine, kind, false, dst, src, options)
}

// InverseSine undoes [Sine] of that type.
//
// Collective.
func InverseSine[T Number](dst, src *runtime.Array[T], kind int, options ...Option) error {
	return symmetric("fft.InverseSine", fftw.Sine, kind, true, dst, src, options)
}

func symmetric[T Number](name string, first fftw.Kind, kind int, inverse bool, dst, src *runtime.Array[T], options []Option) error {
	var mistake error
	if kind < 1 || kind > 4 {
		mistake = fmt.Errorf("there is no type %d; use 1, 2, 3 or 4", kind)
	} else if inverse && (kind == 2 || kind == 3) {
		kind = 5 - kind // each undoes the other
	}
	return call[T](name, job{kind: first + fftw.Kind(kind-1), inverse: inverse}, dst, src, mistake, options)
}

// NewSpectrum returns zeros of x's shape, in the mapping that is cheapest to transform x to and from. It takes the option [Axes].
//
// Collective.
func NewSpectrum[T Number](x *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	return newSpectrum[T]("fft.NewSpectrum", x, job{halved: none}, options)
}

// NewHalfSpectrum is [NewSpectrum] for [ForwardReal], with n/2+1 in place of the extent n of one axis.
// The cheapest axis to halve is the fastest in memory, if that is not distributed.
//
// Collective.
func NewHalfSpectrum[C Complex, R Real](x *runtime.Array[R], halved int, options ...Option) (*runtime.Array[C], error) {
	return newSpectrum[C]("fft.NewHalfSpectrum", x, job{real: true, halved: halved}, options)
}

func newSpectrum[S, T Number](name string, x *runtime.Array[T], j job, options []Option) (spectrum *runtime.Array[S], err error) {
	o := collective.Begin(name, nil).Reads("x", (*dist.Array[T])(x))
	if j.real {
		o.With("axis %d halved", j.halved)
	}
	var s settings
	err = o.Options(s.apply(0, options)).Refuse(samePrecision[S, T]()).Compose(func() {
		collective.Check(j.choose(s, x.Layout()))
		collective.Require(!j.real || j.takes(j.halved), "axis %d is not transformed, so it cannot be halved", j.halved)
		l := j.cheapest(x.Layout())
		spectrum = collective.Must(runtime.NewArray[S](x.Team(), l.Mapping(), l.Shape()...))
	})
	return spectrum, err
}

// Wavenumbers returns the number of periods that each coefficient of an axis of n points stands for: 0, 1, 2, ..., and
// from the middle on the negative ones, up to -1. It is NumPy's fftfreq(n, 1/n). A halved axis has the magnitudes of the first n/2+1.
//
// Not collective.
func Wavenumbers(n int) []float64 {
	k := make([]float64, max(n, 0))
	for i := range k {
		k[i] = float64((i+n/2)%n - n/2)
	}
	return k
}

// call carries out a transform whose values between passes are of type M.
func call[M, D, S Number](name string, j job, target *runtime.Array[D], source *runtime.Array[S], mistake error, options []Option) error {
	dst, src := (*dist.Array[D])(target), (*dist.Array[S])(source)
	o := collective.Begin(name, nil).Writes("dst", dst).Reads("src", src)
	takes := scalingOption | orthonormalOption | measureOption
	if j.kind >= fftw.Cosine {
		takes &^= orthonormalOption
		o.With("kind %d", (j.kind-fftw.Cosine)%4+1)
	}
	var s settings
	given, err := s.apply(takes, options)
	o.Refuse(mistake).Options(given, err).Refuse(samePrecision[D, S]())
	var r *route
	if t := dst.Team(); mistake == nil && err == nil && dst.Usable(t) == nil && src.Usable(t) == nil {
		j.single, j.complex, j.scaling, j.measure = isSingle[M](), isComplex[M](), s.scaling, given.Has(measureOption)
		j.messages = byMessages(t)
		if err = j.choose(s, src.Layout()); err == nil {
			r, err = routeFor(j, dst.Layout(), src.Layout(), t.Comm().Rank())
		}
		o.Refuse(err)
	}
	return o.Run(func() {
		switch {
		case src.Layout().Size() == 0:
		case r.fold != nil:
			transformVector[M](o, r, dst, src)
		default:
			in := collective.Fetch(o, src, src.Layout(), collective.InRuns)
			// A sweep reads each line before it writes it, and several have read all before they write any.
			if len(r.sweeps) == 1 && any(dst) != any(src) {
				in = collective.Unaliased(o, in, dst)
			}
			collective.Store(o, dst, dst.Layout(), collective.InRuns, collective.Overwrite, func(out *dist.Array[D]) {
				transform[M](o, r, out.View(), in.View())
			})
		}
	})
}

func isComplex[T Number]() bool {
	switch any(*new(T)).(type) {
	case complex64, complex128:
		return true
	}
	return false
}

func isSingle[T Number]() bool { return raw.Size[T]() == 4 || raw.Size[T]() == 8 && isComplex[T]() }

func samePrecision[A, B Number]() error {
	if isSingle[A]() != isSingle[B]() {
		return fmt.Errorf("%s and %s differ in precision; use float64 with complex128, or float32 with complex64", raw.Name[A](), raw.Name[B]())
	}
	return nil
}

const none = -1

// A job is a transform, apart from its arrays.
type job struct {
	kind            fftw.Kind // along the axes that are not halved
	inverse, real   bool
	single, complex bool // the values between passes
	measure         bool
	messages        bool // the team does not share one memory
	scaling         scaling
	axes            [layout.MaxAxes]bool
	halved          int // or none
}

func (j *job) takes(axis int) bool { return axis >= 0 && axis < len(j.axes) && j.axes[axis] }

// choose sets the axes.
func (j *job) choose(s settings, l *layout.Layout) error {
	if s.axes == nil {
		for k := range l.Axes() {
			j.axes[k] = true
		}
	}
	for _, k := range s.axes {
		if k < 0 || k >= l.Axes() {
			return fmt.Errorf("there is no axis %d; the array has %s, counted from 0", k, human.Count(l.Axes(), "axis", "axes"))
		} else if j.axes[k] {
			return fmt.Errorf("axis %d is given twice", k)
		}
		j.axes[k] = true
	}
	if !slices.Contains(j.axes[:], true) {
		return errors.New("there is no axis to transform")
	}
	return nil
}

// spectrumShape returns the shape of the transform of a field.
func (j *job) spectrumShape(field []int) []int {
	shape := slices.Clone(field)
	if j.halved != none && shape[j.halved] > 0 {
		shape[j.halved] = shape[j.halved]/2 + 1
	}
	return shape
}

// fit checks the shapes, and finds the halved axis. Only extents of up to 2 leave a choice, which changes no result.
func (j *job) fit(field, spectrum []int) error {
	dst, src := spectrum, field
	if j.inverse {
		dst, src = src, dst
	}
	if j.halved = none; !j.real && !slices.Equal(field, spectrum) {
		return fmt.Errorf("dst has shape %s and src %s; they must be the same", human.Shape(dst), human.Shape(src))
	}
	var shapes [][]int
	for k, n := range field {
		if j.axes[k] && j.kind == fftw.Cosine && n == 1 {
			return fmt.Errorf("axis %d has one point, and a cosine transform of type 1 needs two", k)
		}
		if j.axes[k] && j.real {
			j.halved = k
			if shapes = append(shapes, j.spectrumShape(field)); slices.Equal(shapes[len(shapes)-1], spectrum) {
				return nil
			}
		}
	}
	if j.real {
		return fmt.Errorf("the spectrum has shape %s; for a real array of %s it must be %s", human.Shape(spectrum), human.Shape(field), human.Join(shapes, human.Shape, " or "))
	}
	return nil
}
