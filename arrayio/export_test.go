package arrayio

import (
	"os"
	"syscall"

	"github.com/trine-hpc/trine/arrayio/internal/ckpt"
	"github.com/trine-hpc/trine/internal/core/collective"
)

// Deadly returns an item that kills one rank once its bytes are in the file.
func Deadly(it Item, rank int) Item { return Item{name: it.name, value: deadly{it.value, rank}} }

type deadly struct {
	value
	rank int
}

func (d deadly) write(s *sink, r ckpt.Record) uint32 {
	crc := d.value.write(s, r)
	if s.team.Comm().Rank() == d.rank {
		collective.Check(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	return crc
}
