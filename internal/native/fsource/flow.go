package fsource

import "math/big"

// A flow is a definite-assignment analysis. It follows which variables have been given a value on every path to the current
// statement. It takes a loop to run at least once.
type flow struct {
	bits     map[*Symbol]int
	defined  *big.Int            // never changed in place; nil in unreachable code
	atLabel  map[string]*big.Int // along the jumps to labels that are still to come
	atReturn *big.Int
	passed   map[string]bool // labels
}

func newFlow() flow {
	return flow{bits: map[*Symbol]int{}, defined: new(big.Int), atLabel: map[string]*big.Int{}, passed: map[string]bool{}}
}

// meet returns what holds where two paths join.
func meet(a, b *big.Int) *big.Int {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	default:
		return new(big.Int).And(a, b)
	}
}

func (f *flow) holds(set *big.Int, s *Symbol) bool {
	bit, known := f.bits[s]
	return known && set != nil && set.Bit(bit) == 1
}

func (f *flow) define(s *Symbol) {
	if f.defined == nil || f.holds(f.defined, s) {
		return
	}
	if _, known := f.bits[s]; !known {
		f.bits[s] = len(f.bits)
	}
	f.defined = new(big.Int).SetBit(f.defined, f.bits[s], 1)
}

// mayJump notes a path from here to a label.
func (f *flow) mayJump(label string) {
	if !f.passed[label] && f.defined != nil {
		f.atLabel[label] = meet(f.atLabel[label], f.defined)
	}
}

// passLabel passes a label. One that nothing has led to yet may be the target of a later jump.
func (f *flow) passLabel(label string, lastDefined *big.Int) {
	f.defined, f.passed[label] = meet(f.defined, f.atLabel[label]), true
	delete(f.atLabel, label)
	if f.defined == nil {
		f.defined = lastDefined
	}
}

func (f *flow) noteReturn() { f.atReturn, f.defined = meet(f.atReturn, f.defined), nil }
