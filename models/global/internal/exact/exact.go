// Package exact adds floating-point numbers without rounding, so that their order
// cannot matter.
package exact

import (
	"math"
	"math/big"
)

const (
	digitBits = 32
	// Enough for float64's 2,098 bit positions, and the carries of 2^56 terms.
	digits = 68
	// A term adds under 2^53 to a digit, so this many cannot overflow one.
	batch = 1 << 9
)

// The words of a Sum that count the terms which are not finite.
const (
	plusInf = digits + iota
	minusInf
	notANumber
	words
)

// A Sum is a long fixed-point number, in units of the smallest float64. Sums are
// added to each other word by word, up to 2^30 at a time. The zero Sum is 0.
type Sum [words]int64

// Add adds every step-th term to s.
func Add[T float32 | float64](s *Sum, terms []T, step int) {
	for i := 0; i < len(terms); s.carry() {
		for end := min(i+batch*step, len(terms)); i < end; i += step {
			bits := math.Float64bits(float64(terms[i]))
			exponent, mantissa := bits>>52&0x7ff, bits&(1<<52-1)
			if exponent == 0x7ff {
				s[plusInf+max(bits>>63, min(mantissa, 1)*2)]++
				continue
			}
			if exponent > 0 {
				exponent, mantissa = exponent-1, mantissa|1<<52
			}
			digit, shift, sign := exponent/digitBits, exponent%digitBits, int64(bits)>>63
			s[digit] += int64(uint32(mantissa<<shift)) ^ sign - sign
			s[digit+1] += int64(mantissa>>(digitBits-shift)) ^ sign - sign
		}
	}
}

func (s *Sum) carry() {
	for i := range digits - 1 {
		s[i], s[i+1] = s[i]&(1<<digitBits-1), s[i+1]+s[i]>>digitBits
	}
}

// Round returns the T that is nearest to s.
func Round[T float32 | float64](s *Sum) T {
	switch {
	case s[notANumber] > 0 || s[plusInf] > 0 && s[minusInf] > 0:
		return T(math.NaN())
	case s[plusInf] > 0:
		return T(math.Inf(1))
	case s[minusInf] > 0:
		return T(math.Inf(-1))
	}
	var whole, digit big.Int
	for i := digits - 1; i >= 0; i-- {
		whole.Add(whole.Lsh(&whole, digitBits), digit.SetInt64(s[i]))
	}
	value := new(big.Float).SetInt(&whole)
	value.SetMantExp(value, -1074)
	// Rounding to float64 first would round twice.
	if _, single := any(T(0)).(float32); single {
		x, _ := value.Float32()
		return T(x)
	}
	x, _ := value.Float64()
	return T(x)
}
