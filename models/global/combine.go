package global

import (
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/runtime"
)

// A subscript is a place in a rank's slice.
type subscript interface{ int | uint32 }

// combineAt combines each terms[k] in turn into values[at[k]]. The usual operators have loops of their own, since
// a call for each element would keep the processor from fetching many values at once.
func combineAt[T runtime.Element, I subscript](values []T, at []I, terms []T, rule *Rule[T]) {
	terms, done := terms[:len(at)], false
	switch any(*new(T)).(type) {
	case float32:
		done = realAt(raw.Cast[float32](values), at, raw.Cast[float32](terms), rule.name)
	case float64:
		done = realAt(raw.Cast[float64](values), at, raw.Cast[float64](terms), rule.name)
	case complex64:
		done = numberAt(raw.Cast[complex64](values), at, raw.Cast[complex64](terms), rule.name)
	case complex128:
		done = numberAt(raw.Cast[complex128](values), at, raw.Cast[complex128](terms), rule.name)
	case int32:
		done = integerAt(raw.Cast[int32](values), at, raw.Cast[int32](terms), rule.name)
	case int64:
		done = integerAt(raw.Cast[int64](values), at, raw.Cast[int64](terms), rule.name)
	case uint8, bool:
		done = integerAt(raw.Cast[uint8](values), at, raw.Cast[uint8](terms), rule.name)
	}
	if !done {
		for k, i := range at {
			values[i] = rule.combine(values[i], terms[k])
		}
	}
}

func integerAt[T int32 | int64 | uint8, I subscript](values []T, at []I, terms []T, op string) (done bool) {
	switch terms = terms[:len(at)]; op {
	case "And":
		for k, i := range at {
			values[i] &= terms[k]
		}
	case "Or":
		for k, i := range at {
			values[i] |= terms[k]
		}
	case "Xor":
		for k, i := range at {
			values[i] ^= terms[k]
		}
	default:
		return realAt(values, at, terms, op)
	}
	return true
}

func realAt[T Real, I subscript](values []T, at []I, terms []T, op string) (done bool) {
	switch terms = terms[:len(at)]; op {
	case "Maximum":
		for k, i := range at {
			values[i] = max(values[i], terms[k])
		}
	case "Minimum":
		for k, i := range at {
			values[i] = min(values[i], terms[k])
		}
	default:
		return numberAt(values, at, terms, op)
	}
	return true
}

func numberAt[T Number, I subscript](values []T, at []I, terms []T, op string) (done bool) {
	switch terms = terms[:len(at)]; op {
	case "Add":
		for k, i := range at {
			values[i] += terms[k]
		}
	case "Multiply":
		for k, i := range at {
			values[i] *= terms[k]
		}
	case "Last":
		for k, i := range at {
			values[i] = terms[k]
		}
	default:
		return false
	}
	return true
}
