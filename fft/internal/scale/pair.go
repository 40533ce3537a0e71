package scale

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/trine-hpc/trine/internal/base/raw"
)

//go:generate go run github.com/trine-hpc/trine/internal/base/genasm

var hasAVX2 = cpu.X86.HasAVX2

// Pair takes the spectra of real lines of 4q points that were transformed as 2q complex ones, and makes them the lines' own
// 2q+1 coefficients; or back. Turn k of q, which is even, is exp(-2πik/4q)·(-i/2), or back exp(2πik/4q)·i.
func Pair[C complex64 | complex128](start unsafe.Pointer, pitch, lines int, turns []complex128, back bool) {
	q, weight := len(turns), 0.5
	if back {
		weight = 1
	}
	for i := range lines {
		z := unsafe.Slice((*C)(unsafe.Add(start, i*pitch)), 2*q+1)
		if back {
			z[0], z[2*q] = C(complex(real(complex128(z[0])), 0)), C(complex(real(complex128(z[2*q])), 0))
		} else {
			z[2*q] = z[0]
		}
		middle := complex128(z[q])
		z[q] = C(complex(2*weight*real(middle), -2*weight*imag(middle)))
		for k := 0; k < q && !hasAVX2; k++ {
			a, b := complex128(z[k]), complex128(z[2*q-k])
			re, im := weight*(real(a)+real(b)), weight*(imag(a)-imag(b))
			d := turns[k] * complex(real(a)-real(b), imag(a)+imag(b))
			z[k], z[2*q-k] = C(complex(re+real(d), im+imag(d))), C(complex(re-real(d), imag(d)-im))
		}
	}
	if hasAVX2 && lines > 0 {
		mirrorAVX2(start, pitch, lines, turns, weight, raw.Size[C]() == 8)
	}
}
