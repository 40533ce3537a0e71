// Package teamfile reads and writes one file from all ranks of a team.
package teamfile

import (
	"cmp"
	"fmt"
	"io"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/mpiio"
)

// Replace has all ranks write into one temporary file, which becomes path only
// if all succeed. Collective; all ranks call write, or none does.
func Replace(t *team.Team, path string, write func(io.WriterAt) error) (err error) {
	var pending *atomicfile.Pending
	var name string
	if t.Comm().Rank() == 0 {
		if pending, err = atomicfile.Create(path); err == nil {
			name = pending.Name()
		}
	}
	if err := Share(t, err); err != nil {
		return err
	}
	if name, err = t.Voter().Text(name, 0); err == nil {
		err = writeAll(t, name, write)
	}
	var last error
	switch {
	case pending == nil:
	case err == nil:
		last = pending.Commit()
	default:
		_ = pending.Discard() // err says more
	}
	// No rank returns before the file is in place, or gone.
	return cmp.Or(err, Share(t, last))
}

func writeAll(t *team.Team, name string, write func(io.WriterAt) error) error {
	file, err := mpiio.Update(name)
	if err != nil {
		err = fmt.Errorf("cannot open the file that rank 0 made: %w; write to a directory that all ranks share", mpiio.WithoutPath(err))
	}
	if err := Share(t, err); err != nil {
		_ = file.Close() // nothing was written
		return err
	}
	// Closing flushes each host's cache, which must come before the rename.
	return Share(t, cmp.Or(write(file), file.Close()))
}

// Share returns the same error on all ranks, without the path in it, or nil if none has one. Collective.
func Share(t *team.Team, err error) error { return t.Share(mpiio.WithoutPath(err)) }
