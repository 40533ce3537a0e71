// Package teamfile reads and writes one file from all ranks of a team. Each rank opens the file
// by itself and uses pread and pwrite: callers have already moved the data so that a rank has one
// contiguous range, which is all that MPI's collective I/O would do for them.
package teamfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/infile"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
)

// Replace has all ranks write into one temporary file, which becomes path unless
// write stops. Collective; all ranks call write, or none does.
func Replace(t *team.Team, path string, write func(io.WriterAt)) error {
	out := &output{team: t}
	err := collective.Attempt(func() {
		defer out.discard()
		// Only ranks that share rank 0's /proc can open an unnamed file.
		if !t.OnOneHost() || collective.Attempt(func() { out.create(path, atomicfile.Create) }) != nil {
			out.discard()
			out.create(path, atomicfile.CreateNamed)
		}
		write(out.file)
		// Each host's cache is flushed before the rename.
		Share(t, cmp.Or(out.file.Sync(), out.file.Close()))
		if t.Comm().Rank() == 0 {
			collective.Check(out.pending.Commit())
		}
	})
	// No rank returns before the file is in place, or gone.
	return share(t, err)
}

// An output is a temporary file that all ranks have open.
type output struct {
	team    *team.Team
	pending *atomicfile.Pending // on rank 0
	file    *os.File
}

func (out *output) discard() {
	_ = out.file.Close() // it is nil or closed, or its contents are unwanted
	if out.pending != nil {
		out.pending.Discard()
	}
}

// create has rank 0 create a temporary file, and all ranks open it. Collective.
func (out *output) create(path string, create func(string) (*atomicfile.Pending, error)) {
	var name, identity string
	var err error
	t := out.team
	if t.Comm().Rank() == 0 {
		if out.pending, err = create(path); err == nil {
			name = out.pending.Name()
			identity = identityOf(name)
		}
	}
	Share(t, err)
	name = collective.Must(t.Voter().Text(name, 0))
	identity = collective.Must(t.Voter().Text(identity, 0))
	if out.file, err = openForWriting(t, name, identity); err != nil {
		err = fmt.Errorf("cannot open the file that rank 0 made: %w; write to a directory that all ranks share", infile.WithoutPath(err))
	}
	Share(t, err)
}

// identityOf tells the files under /proc apart, whose paths mean others in another PID namespace.
// It is empty for any other path, and for a missing file.
func identityOf(name string) string {
	var s syscall.Stat_t
	if !strings.HasPrefix(name, "/proc/") || syscall.Stat(name, &s) != nil {
		return ""
	}
	return fmt.Sprint(s.Dev, s.Ino, s.Ctim)
}

func openForWriting(t *team.Team, name, identity string) (*os.File, error) {
	if identityOf(name) != identity {
		return nil, errors.New("this rank sees another file there")
	}
	flags := os.O_WRONLY
	// Linux's NFS client pads a cached write to whole pages, which would overwrite another
	// host's bytes at the ends of a range. It sends a synchronous write as it is.
	var system unix.Statfs_t
	if !t.OnOneHost() && unix.Statfs(name, &system) == nil && system.Type == unix.NFS_SUPER_MAGIC {
		flags |= unix.O_DSYNC
	}
	return os.OpenFile(name, flags, 0)
}
