package graph

import (
	"math"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
)

// An Op merges the messages for one vertex. Making one is not collective.
type Op[M any] struct {
	identity M
	// The loops are here so that the operation is inlined in them.
	spread func(into []M, at []uint32, m M)          // combines one message into many elements
	fold   func(into []M, at []uint32, messages []M) // combines a message into each
}

// Number is a type of message that [Add], [Minimum] and [Maximum] combine.
type Number interface {
	~int | ~int32 | ~int64 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// NewOp returns an Op for an associative and commutative operation, where
// combining identity with any message gives that message. Not collective.
func NewOp[M any](identity M, combine func(a, b M) M) Op[M] {
	if combine == nil {
		return Op[M]{}
	}
	return Op[M]{identity, func(into []M, at []uint32, m M) {
		for _, i := range at {
			into[i] = combine(into[i], m)
		}
	}, func(into []M, at []uint32, messages []M) {
		for k, i := range at {
			into[i] = combine(into[i], messages[k])
		}
	}}
}

// Add returns the Op that sums messages. Not collective.
func Add[M Number]() Op[M] {
	return Op[M]{0, func(into []M, at []uint32, m M) {
		// This loop is most of PageRank, and checking bounds would add two thirds to its instructions.
		sums, size, k := unsafe.Pointer(unsafe.SliceData(into)), unsafe.Sizeof(m), 0
		for ; k < len(at)-3; k += 4 {
			four := (*[4]uint32)(unsafe.Pointer(&at[k]))
			*(*M)(unsafe.Add(sums, uintptr(four[0])*size)) += m
			*(*M)(unsafe.Add(sums, uintptr(four[1])*size)) += m
			*(*M)(unsafe.Add(sums, uintptr(four[2])*size)) += m
			*(*M)(unsafe.Add(sums, uintptr(four[3])*size)) += m
		}
		for _, i := range at[k:] {
			into[i] += m
		}
	}, func(into []M, at []uint32, messages []M) {
		for k, i := range at {
			into[i] += messages[k]
		}
	}}
}

// Minimum returns the Op that keeps the least message. Not collective.
func Minimum[M Number]() Op[M] {
	_, highest := extremes[M]()
	return Op[M]{highest, func(into []M, at []uint32, m M) {
		for _, i := range at {
			into[i] = min(into[i], m)
		}
	}, func(into []M, at []uint32, messages []M) {
		for k, i := range at {
			into[i] = min(into[i], messages[k])
		}
	}}
}

// Maximum returns the Op that keeps the greatest message. Not collective.
func Maximum[M Number]() Op[M] {
	lowest, _ := extremes[M]()
	return Op[M]{lowest, func(into []M, at []uint32, m M) {
		for _, i := range at {
			into[i] = max(into[i], m)
		}
	}, func(into []M, at []uint32, messages []M) {
		for k, i := range at {
			into[i] = max(into[i], messages[k])
		}
	}}
}

func extremes[M Number]() (lowest, highest M) {
	switch zero, one := M(0), M(1); {
	case one/2 > 0: // floating point
		return M(math.Inf(-1)), M(math.Inf(1))
	case zero-one > 0: // unsigned
		return 0, zero - one
	}
	highest = M(uint64(1)<<(8*raw.Size[M]()-1) - 1)
	return -highest - 1, highest
}
