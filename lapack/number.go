package lapack

import (
	"math"
	"math/cmplx"
)

func toComplex[T Float](x T) complex128 {
	switch x := any(x).(type) {
	case float32:
		return complex(float64(x), 0)
	case float64:
		return complex(x, 0)
	case complex64:
		return complex128(x)
	}
	return any(x).(complex128)
}

// fromComplex drops the imaginary part if T is real.
func fromComplex[T Float](z complex128) (x T) {
	switch p := any(&x).(type) {
	case *float32:
		*p = float32(real(z))
	case *float64:
		*p = real(z)
	case *complex64:
		*p = complex64(z)
	case *complex128:
		*p = z
	}
	return x
}

func fromReal[T Float](x float64) T { return fromComplex[T](complex(x, 0)) }

func isComplex[T Float]() bool { return fromComplex[T](1i) != 0 }

func abs[T Float](x T) float64 { return cmplx.Abs(toComplex(x)) }

func conj[T Float](x T) T { return fromComplex[T](cmplx.Conj(toComplex(x))) }

func isFinite[T Float](x T) bool { return x*0 == 0 }

func infiniteIfNaN(x float64) float64 {
	if math.IsNaN(x) {
		return math.Inf(1)
	}
	return x
}

func ldexp(z complex128, exponent int) complex128 {
	return complex(math.Ldexp(real(z), exponent), math.Ldexp(imag(z), exponent))
}

// roundoff returns the largest relative error of one operation.
func roundoff[T Float]() float64 {
	if fromReal[T](1+0x1p-30) == 1 {
		return 0x1p-24
	}
	return 0x1p-53
}

// smallestNormal returns the least magnitude that has all its digits.
func smallestNormal[T Float]() float64 {
	if roundoff[T]() > 0x1p-53 {
		return 0x1p-126
	}
	return 0x1p-1022
}

// A determinant is fraction times two to the exponent, so that it cannot overflow.
type determinant struct {
	fraction complex128
	exponent int
}

func (d *determinant) multiply(z complex128) {
	_, exponent := math.Frexp(max(math.Abs(real(z)), math.Abs(imag(z))))
	d.fraction *= ldexp(z, -exponent)
	_, excess := math.Frexp(cmplx.Abs(d.fraction))
	d.fraction, d.exponent = ldexp(d.fraction, -excess), d.exponent+exponent+excess
}

func (d determinant) value() complex128 { return ldexp(d.fraction, d.exponent) }

func (d determinant) log() float64 {
	return math.Log(cmplx.Abs(d.fraction)) + float64(d.exponent)*math.Ln2
}
