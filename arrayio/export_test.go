package arrayio

import (
	"os"
	"syscall"

	"github.com/trine-hpc/trine/arrayio/internal/ckpt"
)

// Deadly returns an item that kills one rank once its bytes are in the file.
func Deadly(it Item, rank int) Item { return Item{name: it.name, value: deadly{it.value, rank}} }

type deadly struct {
	value
	rank int
}

func (d deadly) write(s *sink, r ckpt.Record) (uint32, error) {
	crc, err := d.value.write(s, r)
	if s.team.Comm().Rank() == d.rank {
		err = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	return crc, err
}
