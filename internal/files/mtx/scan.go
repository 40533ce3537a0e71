package mtx

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/mpi"
)

// In each round every rank parses one chunk of the text, in rank order. All of a
// round may go to one owner, so chunks shrink as the team grows.
const (
	roundBytes = 4 << 20
	minChunk   = 4 << 10
	maxChunk   = 256 << 10
)

// Scan calls take for every entry, on the rank that owner names for it. Entries
// that follow by symmetry are included, and duplicates are left to take. Each
// rank gets its entries in the order of the file, whatever the size of the team.
// A file can be scanned once.
//
// The first line that is faulty, or for which take fails, gives an [*Error].
//
// Collective, inside an operation of the team. All ranks get the same error.
func (f *File) Scan(owner func(row, col int) int, take func(Entry) error) error {
	s := scan{File: f, comm: f.team.Comm(), parser: newParser(&f.Header), line: f.sizeLine}
	bar := progress.Start("reading "+f.name, f.size)
	defer bar.Close()
	for round, more := int64(0), true; more; round++ {
		var err error
		if more, err = s.number(s.read(round)); err != nil {
			return err
		}
		arrived, err := s.exchange(owner)
		if err != nil {
			return err
		}
		for _, e := range arrived {
			if err := take(e); err != nil {
				s.fail(e.Line, e.Mirror, err)
				break
			}
		}
		if err := s.firstFault(); err != nil {
			return err
		}
		bar.Set(f.position())
	}
	return s.finish()
}

func (s *scan) finish() error {
	if s.seen < s.Entries {
		return &Error{Line: s.line, Message: fmt.Sprintf("the file ends after %s, but line %d promises %d; it is truncated, or its header is wrong",
			human.Count(s.seen, "entry", "entries"), s.sizeLine, s.Entries)}
	}
	return nil
}

// position returns how far into the file this rank has read.
func (f *File) position() int64 {
	if !f.compressed {
		return f.in.offset
	}
	at, _ := f.stream.Seek(0, io.SeekCurrent) // it cannot fail
	return at
}

// A scan is one rank's state between the steps of a round.
type scan struct {
	*File
	comm       *mpi.Comm
	parser     parser
	line, seen int // lines and entries of earlier rounds, on all ranks

	entries, sorted []Entry
	owners          []int

	fault error
	at    int // twice the fault's line, plus one if it is in a mirror image
}

// fail records a fault, unless this rank has an earlier one.
func (s *scan) fail(line int, mirror bool, err error) {
	at := 2 * line
	if mirror {
		at++
	}
	if s.fault == nil || at < s.at {
		s.fault, s.at = err, at
	}
}

// read parses this rank's chunk of a round, counting lines from its start. It
// stops at a faulty line.
func (s *scan) read(round int64) (more bool, err error) {
	s.entries, s.in.number = s.entries[:0], 0
	rank, ranks := int64(s.comm.Rank()), int64(s.comm.Size())
	if s.compressed {
		if rank != 0 {
			return false, nil
		}
		return s.parseUpTo(s.in.offset + maxChunk)
	}
	chunk := min(max(roundBytes/ranks, minChunk), maxChunk, (s.size-s.start)/ranks+1)
	lo := s.start + (round*ranks+rank)*chunk
	hi := min(lo+chunk, s.size)
	if lo >= hi {
		return false, nil
	}
	if err = s.in.seek(s.file, s.size, lo, hi); err == nil {
		_, err = s.parseUpTo(hi)
	}
	return hi < s.size, err
}

// parseUpTo parses the lines that start before an offset.
func (s *scan) parseUpTo(end int64) (more bool, err error) {
	var room [maxWords][]byte
	for s.in.offset < end {
		line, err := s.in.next()
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if words := split(room[:0], line); len(words) > 0 {
			e := Entry{Line: s.in.number}
			if err := s.parser.parse(&e, words, line); err != nil {
				return false, err
			}
			s.entries = append(s.entries, e)
		}
	}
	return true, nil
}

// number takes the results of read, and learns from the other ranks where the
// chunk lies among the file's lines and entries. It reports whether another round
// follows.
//
// A rank that stopped at a fault counts too few lines for those after it, but
// theirs still come later than the fault, which is all that matters then.
func (s *scan) number(more bool, fault error) (bool, error) {
	mine := []int{s.in.number, len(s.entries), 0}
	if more {
		mine[2] = 1
	}
	all := make([]int, len(mine)*s.comm.Size())
	if err := mpi.Allgather(s.comm, mine, all); err != nil {
		return false, err
	}
	var line, seen int
	for rank := range s.comm.Size() {
		if rank == s.comm.Rank() {
			line, seen = s.line, s.seen
		}
		theirs := all[rank*len(mine):]
		s.line, s.seen, more = s.line+theirs[0], s.seen+theirs[1], theirs[2] == 1
		if s.compressed { // only rank 0 knows
			more = all[2] == 1
		}
	}
	s.settle(line, seen, fault)
	return more, nil
}

// settle numbers a chunk that has so many lines and entries before it.
func (s *scan) settle(line, seen int, fault error) {
	for k := range s.entries {
		s.entries[k].Line += line
	}
	if fault != nil {
		s.fail(line+s.in.number, false, fault)
	}
	if room := max(s.Entries-seen, 0); len(s.entries) > room {
		s.fail(s.entries[room].Line, false, fmt.Errorf("there are more entries than the %d that line %d promises; correct the header or remove them", s.Entries, s.sizeLine))
		s.entries = s.entries[:room]
	}
	if !s.Coordinate && len(s.entries) > 0 {
		s.place(s.entries, seen)
	}
}

// exchange sends the entries and their mirror images to their owners, in order.
func (s *scan) exchange(owner func(row, col int) int) ([]Entry, error) {
	mirrored := func(e *Entry) bool { return s.Symmetry != General && e.Row != e.Col }
	s.owners = s.owners[:0]
	for k := range s.entries {
		e := &s.entries[k]
		if s.owners = append(s.owners, owner(e.Row, e.Col)); mirrored(e) {
			s.owners = append(s.owners, owner(e.Col, e.Row))
		}
	}
	counts, next := make([]int, s.comm.Size()), make([]int, s.comm.Size())
	for _, rank := range s.owners {
		counts[rank]++
	}
	for rank := range next[1:] {
		next[rank+1] = next[rank] + counts[rank]
	}
	s.sorted = slices.Grow(s.sorted[:0], len(s.owners))[:len(s.owners)]
	owners := s.owners
	put := func(e Entry) {
		s.sorted[next[owners[0]]] = e
		next[owners[0]]++
		owners = owners[1:]
	}
	for _, e := range s.entries {
		if put(e); mirrored(&e) {
			put(s.mirror(e))
		}
	}
	for rank := range counts {
		counts[rank] *= raw.Size[Entry]() / raw.Size[int64]()
	}
	arrived, _, err := mpi.Alltoallv(s.comm, raw.Cast[int64](s.sorted), counts)
	return raw.Cast[Entry](arrived), err
}

// firstFault returns the earliest of all ranks' faults.
func (s *scan) firstFault() error {
	at, message, err := teamfile.FirstFault(s.team, s.at, s.fault)
	if message != "" {
		return &Error{Line: at / 2, Message: message}
	}
	return err
}
