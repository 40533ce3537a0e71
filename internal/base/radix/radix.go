// Package radix sorts by unsigned keys, stably and in linear time.
package radix

import (
	"cmp"
	"slices"
)

// A Record is a key and what travels with it.
type Record struct{ Key, Load uint64 }

const (
	digitBits = 11
	few       = 256 // records, below which comparing is faster
)

// Sort sorts the records by key. Spare is room for as many.
func Sort(records, spare []Record) {
	if len(records) < few {
		slices.SortStableFunc(records, func(a, b Record) int { return cmp.Compare(a.Key, b.Key) })
		return
	}
	var varying uint64
	sorted := true
	for i, r := range records[1:] {
		varying |= r.Key ^ records[0].Key
		sorted = sorted && r.Key >= records[i].Key
	}
	from, to := records, spare[:len(records)]
	for shift := 0; shift < 64 && !sorted; shift += digitBits {
		const mask = 1<<digitBits - 1
		if varying>>shift&mask == 0 {
			continue
		}
		var next [mask + 1]int
		for _, r := range from {
			next[r.Key>>shift&mask]++
		}
		start := 0
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, r := range from {
			at := &next[r.Key>>shift&mask]
			to[*at] = r
			*at++
		}
		from, to = to, from
	}
	if &from[0] != &records[0] {
		copy(records, from)
	}
}
