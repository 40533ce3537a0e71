package arrayio

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/arrayio/internal/ckpt"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/teamfile"
)

// checksum returns that of a record, given each rank's range of it, unless some
// rank has failed. Collective.
func checksum(t *team.Team, r ckpt.Record, mine ckpt.Range, err error) (crc uint32) {
	teamfile.Share(t, err)
	for _, term := range collective.Must(team.Allgather(t, mine.Term(r.Bytes))) {
		crc ^= term
	}
	return crc
}

// A sink is a checkpoint that all ranks are writing.
type sink struct {
	team *team.Team
	file io.WriterAt
	bar  *progress.Bar
}

// write puts this rank's bytes at an offset within a record, and returns the
// checksum of the whole. Collective.
func (s *sink) write(r ckpt.Record, data []byte, at int) uint32 {
	mine := ckpt.Range{End: at}
	mine.Append(data)
	return checksum(s.team, r, mine, writeAt(s.file, data, r.Offset+int64(at), s.bar))
}

// A source is a checkpoint that all ranks are reading.
type source struct {
	team    *team.Team
	file    io.ReaderAt
	records []ckpt.Record
	bar     *progress.Bar
}

// readSource gives use a checkpoint whose index has been read. Collective.
func readSource(t *team.Team, path string, use func(*source)) {
	checkFile(path, teamfile.Read(t, path, func(in *teamfile.Input) {
		records, crc, err := ckpt.ReadIndex(in, in.Size())
		in.Agree(fmt.Sprintf("a checkpoint whose index has the checksum %08x", crc), err)
		use(&source{team: t, file: in, records: records})
	}))
}

func (s *source) find(name string) ckpt.Record {
	k, found := slices.BinarySearchFunc(s.records, name, func(r ckpt.Record, name string) int { return cmp.Compare(r.Name, name) })
	if !found {
		names := human.Join(s.records, func(r ckpt.Record) string { return strconv.Quote(r.Name) }, ", ")
		collective.Check(fmt.Errorf("there is no item %q; the checkpoint holds %s", name, cmp.Or(human.Abridge(names), "nothing")))
	}
	return s.records[k]
}

// read fills dst from an offset within a record. The ranks' ranges must cover
// the record, which is checked. Collective.
func (s *source) read(r ckpt.Record, dst []byte, at int) {
	mine := ckpt.Range{End: at}
	err := s.extend(&mine, r, dst)
	s.compare(r, mine, err)
}

// verify checks a record without keeping it. Collective.
func (s *source) verify(r ckpt.Record) {
	var err error
	each := r.Bytes/s.team.Comm().Size() + 1
	mine := ckpt.Range{End: min(each*s.team.Comm().Rank(), r.Bytes)}
	end, buf := min(mine.End+each, r.Bytes), make([]byte, min(each, maxTransfer))
	for mine.End < end && err == nil {
		err = s.extend(&mine, r, buf[:min(len(buf), end-mine.End)])
	}
	s.compare(r, mine, err)
}

// extend reads the bytes of a record that follow a range, and adds them to it.
func (s *source) extend(mine *ckpt.Range, r ckpt.Record, dst []byte) error {
	if err := readAt(s.file, dst, r.Offset+int64(mine.End), s.bar); err != nil {
		return err
	}
	// Go's booleans can hold nothing else.
	if r.Type == "bool" && len(dst) > 0 && slices.Max(dst) > 1 {
		return fmt.Errorf("%q has a boolean that is neither 0 nor 1; %w", r.Name, ckpt.ErrDamaged)
	}
	mine.Append(dst)
	return nil
}

func (s *source) compare(r ckpt.Record, mine ckpt.Range, err error) {
	collective.Require(checksum(s.team, r, mine, err) == r.CRC, "%q does not match its checksum; %w", r.Name, ckpt.ErrDamaged)
}
