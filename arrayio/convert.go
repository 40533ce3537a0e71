package arrayio

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/runtime"
)

// A number is a value from a file, without loss.
type number struct {
	value complex128
	whole int64 // the value, if exact
	exact bool
}

func (n number) String() string {
	switch {
	case n.exact:
		return strconv.FormatInt(n.whole, 10)
	case imag(n.value) == 0:
		return fmt.Sprint(real(n.value))
	}
	return fmt.Sprint(n.value)
}

var (
	errImaginary = errors.New("it has an imaginary part; read the file as complex128")
	errFraction  = errors.New("it is not a whole number; read the file as float64")
	errRange     = errors.New("it is out of range; read the file as a wider type")
	errSum       = errors.New("the sum is out of range; read the file as a wider type")
)

// conversionError describes a failure to convert n to T.
func conversionError[T runtime.Element](n number, why error) error {
	return fmt.Errorf("%s cannot hold %v: %w", raw.Name[T](), n, why)
}

// store converts n to T, unless that would change it by more than rounding.
func store[T runtime.Element](dst *T, n number) (err error) {
	var whole int64
	switch p := any(dst).(type) {
	case *float64:
		*p, err = n.real()
	case *complex128:
		*p = n.value
	case *float32:
		if _, err = n.real(); err == nil {
			*p, err = n.single()
		}
	case *complex64:
		var re, im float32
		if re, err = n.single(); err == nil {
			im, err = narrow(imag(n.value))
		}
		*p = complex(re, im)
	case *int64:
		*p, err = n.integer(math.MinInt64, math.MaxInt64)
	case *int32:
		whole, err = n.integer(math.MinInt32, math.MaxInt32)
		*p = int32(whole)
	case *uint8:
		whole, err = n.integer(0, math.MaxUint8)
		*p = uint8(whole)
	case *bool:
		whole, err = n.integer(0, 1)
		*p = whole == 1
	}
	return err
}

func (n number) real() (float64, error) {
	if imag(n.value) != 0 {
		return 0, errImaginary
	}
	return real(n.value), nil
}

// single returns the real part, rounded only once.
func (n number) single() (float32, error) {
	if n.exact {
		return float32(n.whole), nil
	}
	return narrow(real(n.value))
}

func narrow(x float64) (float32, error) {
	if y := float32(x); !math.IsInf(float64(y), 0) || math.IsInf(x, 0) {
		return y, nil
	}
	return 0, errRange
}

func (n number) integer(lo, hi int64) (int64, error) {
	if !n.exact {
		x, err := n.real()
		switch {
		case err != nil:
			return 0, err
		case x != math.Trunc(x):
			return 0, errFraction
		case x < -0x1p63 || x >= 0x1p63:
			return 0, errRange
		}
		n.whole = int64(x)
	}
	if n.whole < lo || n.whole > hi {
		return 0, errRange
	}
	return n.whole, nil
}

// add adds x to dst, and reports whether T holds the sum.
func add[T runtime.Element](dst *T, x T) bool {
	if *dst == *new(T) { // the usual case, and it keeps the sign of a zero
		*dst = x
		return true
	}
	switch p := any(dst).(type) {
	case *float32:
		return addFloat(p, any(x).(float32))
	case *float64:
		return addFloat(p, any(x).(float64))
	case *complex64:
		z, re, im := any(x).(complex64), real(*p), imag(*p)
		ok := addFloat(&re, real(z)) && addFloat(&im, imag(z))
		*p = complex(re, im)
		return ok
	case *complex128:
		z, re, im := any(x).(complex128), real(*p), imag(*p)
		ok := addFloat(&re, real(z)) && addFloat(&im, imag(z))
		*p = complex(re, im)
		return ok
	case *int32:
		return addInt(p, any(x).(int32))
	case *int64:
		return addInt(p, any(x).(int64))
	case *uint8:
		return addInt(p, any(x).(uint8))
	}
	return x == *new(T) // a bool that is already true
}

func addFloat[F float32 | float64](dst *F, x F) bool {
	finite := !math.IsInf(float64(*dst), 0) && !math.IsInf(float64(x), 0)
	*dst += x
	return !finite || !math.IsInf(float64(*dst), 0)
}

func addInt[I int32 | int64 | uint8](dst *I, x I) bool {
	old := *dst
	*dst += x
	return (*dst > old) == (x > 0)
}
