package graph

import (
	"github.com/trine-hpc/trine/internal/base/cores"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/files/teamfile"
)

// Shrink makes every unit of work so small that tiny graphs need many, among so many workers.
func Shrink(workers int) {
	shuffle.Sizes.Chunk, shuffle.Sizes.BatchBytes = 24, 200
	arcsPerRound, binRecords, teamfile.DefaultBlockBytes = 300, 50, 64
	cores.Set(workers)
}

// Restore undoes the smallest of those units.
func Restore() { shuffle.Sizes, arcsPerRound = usual, 1<<20 }

var usual = shuffle.Sizes

// TechniquesFor returns the defaults for a job.
func TechniquesFor(ranks, perHost, cores int) Techniques {
	return jobShape{ranks, perHost, cores}.techniques()
}
