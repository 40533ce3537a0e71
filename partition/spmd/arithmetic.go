package spmd

import (
	"fmt"
	"slices"
)

// FloorDiv is x/d rounded down, for a positive d.
//
// Not collective.
func FloorDiv(x, d int) int {
	if x < 0 {
		x -= d - 1
	}
	return x / d
}

func ceilDiv(x, d int) int { return -FloorDiv(-x, d) }

// Int returns n, but is no constant. An iterator with one value stays a variable this way,
// so that the compiler does not refuse 1/float64(i).
//
// Not collective.
func Int(n int) int { return n }

// If returns yes if the condition holds, and otherwise no.
//
// Not collective.
func If(condition bool, yes, no int) int {
	if condition {
		return yes
	}
	return no
}

// Min is the built-in min, for packages that have their own.
//
// Not collective.
func Min(x ...int) int { return slices.Min(x) }

// Max is the built-in max, for packages that have their own.
//
// Not collective.
func Max(x ...int) int { return slices.Max(x) }

// Check panics with a message, where the original would have, unless a condition holds. It returns true.
//
// Not collective.
func Check(holds bool, otherwise string) bool {
	if !holds {
		panic(otherwise)
	}
	return true
}

// Index returns i, or panics if that is no index of a slice of some length.
//
// Not collective.
func Index(i, length int) int {
	if uint(i) >= uint(length) {
		panic(indexError{i, length})
	}
	return i
}

type indexError struct{ index, length int }

func (e indexError) Error() string {
	return fmt.Sprintf("index out of range [%d] with length %d", e.index, e.length)
}
