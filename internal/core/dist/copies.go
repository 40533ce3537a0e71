package dist

import (
	"fmt"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// Checksum returns the CRC-32 of a view's elements, in storage order. Not collective.
func Checksum[T storage.Element](v storage.View[T]) uint32 { return ChecksumRuns(v.Runs()) }

// ChecksumRuns is [Checksum] for elements in separate slices. Not collective.
func ChecksumRuns[K, T any](runs iter.Seq2[K, []T]) (crc uint32) {
	for _, run := range runs {
		crc = crc32.Update(crc, crc32.IEEETable, raw.Cast[byte](run))
	}
	return crc
}

// A Comparer compares the copies of a replicated array. Used again, it needs no new memory.
type Comparer[T storage.Element] struct {
	sums []agree.Hash // by replica
}

// Differing returns two ranks whose copies differ, or nil. Each copy is summed up by adding
// its parts' hashes, and the copies agree if those sums do. Collective.
func (c *Comparer[T]) Differing(comm *mpi.Comm, v storage.View[T], part layout.Part) ([]int, error) {
	l := part.Layout()
	if l.Replicas() == 1 {
		return nil, nil
	}
	c.sums = append(c.sums[:0], make([]agree.Hash, l.Replicas())...)
	if part.Size() > 0 {
		h := agree.Hash(Checksum(v))
		for k := range l.Axes() {
			h = h.Int(part.Indices(k).Global(0))
		}
		c.sums[part.Replica()] = h
	}
	if err := mpi.Allreduce(comm, c.sums, mpi.Sum); err != nil {
		return nil, err
	}
	odd := slices.IndexFunc(c.sums, func(h agree.Hash) bool { return h != c.sums[0] })
	if odd < 0 {
		return nil, nil
	}
	owners := l.Owners(make([]int, l.Axes())...)
	return []int{owners[0], owners[odd]}, nil
}

// RequireSameCopies refuses a replicated array whose ranks have different values. Collective.
func (a *Array[T]) RequireSameCopies() error {
	ranks, err := new(Comparer[T]).Differing(a.team.Comm(), *a.Peek(), a.Part())
	if ranks != nil {
		err = fmt.Errorf("the array is replicated, as %v, but ranks %d and %d have different values for it; "+
			"give all ranks the same values, or a mapping that distributes them", a.Layout(), ranks[0], ranks[1])
	}
	return err
}
