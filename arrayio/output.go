package arrayio

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/google/renameio/v2"

	"github.com/trine-hpc/trine/internal/outfile"
	"github.com/trine-hpc/trine/internal/team"
)

// replace has all ranks write into one temporary file, which becomes path only
// if all succeed. Collective; all ranks call write, or none does.
func replace(t *team.Team, path string, write func(io.WriterAt) error) (err error) {
	var pending *renameio.PendingFile
	var name string
	if t.Comm().Rank() == 0 {
		if pending, err = outfile.Create(path); err == nil {
			name = pending.Name()
		}
	}
	if err := share(t, err); err != nil {
		return err
	}
	if name, err = t.Voter().Text(name, 0); err == nil {
		err = writeAll(t, name, write)
	}
	var last error
	if pending != nil {
		if err == nil {
			last = pending.CloseAtomicallyReplace()
		}
		_ = pending.Cleanup() // it can fail only after an error that says more
	}
	// No rank returns before the file is in place, or gone.
	return cmp.Or(err, share(t, last))
}

func writeAll(t *team.Team, name string, write func(io.WriterAt) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		err = fmt.Errorf("cannot open the file that rank 0 made: %w; write to a directory that all ranks share", withoutPath(err))
	}
	if err := share(t, err); err != nil {
		_ = file.Close() // nothing was written
		return err
	}
	// Each host must flush its own cache before the rename.
	if err = write(file); err == nil {
		err = file.Sync()
	}
	return share(t, cmp.Or(err, file.Close()))
}
