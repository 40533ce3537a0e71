package mtx

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/files/teamfile"
)

// Scan calls take for every entry, on the rank that owner names for it or, if owner is nil, on
// the rank that parsed it. Entries that follow by symmetry are included, and duplicates are left
// to take. Each rank gets its entries in the order of the file, whatever the size of the team.
//
// The first line that is faulty, or for which take fails, gives a [*teamfile.LineError].
//
// Collective, inside an operation of the team. All ranks get the same error.
func (f *File) Scan(owner func(row, col int) int, take func(Entry) error) error {
	s := scan{File: f, parser: newParser(&f.Header), owner: owner, take: take}
	return collective.Attempt(func() {
		lines := f.text.ScanBlocks(func(b *teamfile.Block) { s.round(b) })
		if s.seen < f.Entries {
			collective.Check(&teamfile.LineError{Line: lines, Message: fmt.Sprintf("the file ends after %s, but line %d promises %d; it is truncated, or its header is wrong",
				human.Count(s.seen, "entry", "entries"), f.headerLines, f.Entries)})
		}
	})
}

// A scan is one rank's state between the steps of a round.
type scan struct {
	*File
	parser parser
	owner  func(row, col int) int
	take   func(Entry) error
	seen   int // entries of earlier rounds, on all ranks

	// These are reused in each round.
	parsed, mirrored, arrived []Entry
	owners                    []int

	fault    error
	position int // twice the fault's line, plus one if it is in a mirror image
}

// round brings the entries of the ranks' blocks to their owners, and stops at the earliest fault. Collective.
func (s *scan) round(b *teamfile.Block) {
	entries := s.parseBlock(b)
	if s.Symmetry != General {
		entries = s.withMirrors(entries)
	}
	if s.owner != nil && s.text.Ranks() > 1 {
		entries = s.sendToOwners(entries)
	}
	for _, e := range entries {
		if err := s.take(e); err != nil {
			s.noteFault(e, err)
			break
		}
	}
	if position, err := teamfile.FirstFault(s.text.Team, s.position, s.fault); err != nil {
		collective.Check(&teamfile.LineError{Line: position / 2, Message: err.Error()})
	}
}

// parseBlock returns a block's entries, up to any fault. Collective.
//
// A rank that stops at a fault counts too few entries for the ranks after it, but
// theirs come later than the fault, which is all that matters then.
func (s *scan) parseBlock(b *teamfile.Block) []Entry {
	s.parsed = s.parsed[:0]
	var room [maxWords][]byte
	line, fault := b.Visit(func(number int, line []byte) error {
		words := split(room[:0], line)
		if len(words) == 0 || number <= s.headerLines {
			return nil
		}
		e := Entry{Line: number}
		err := s.parser.parse(&e, words, line)
		if err == nil {
			s.parsed = append(s.parsed, e)
		}
		return err
	})
	if fault != nil {
		s.noteFault(Entry{Line: line}, fault)
	}
	before, all := s.text.PrefixSum(len(s.parsed))
	entries, first := s.parsed, s.seen+before
	s.seen += all
	if wanted := max(s.Entries-first, 0); len(entries) > wanted {
		s.noteFault(entries[wanted], fmt.Errorf("there are more entries than the %d that line %d promises; correct the header or remove them", s.Entries, s.headerLines))
		entries = entries[:wanted]
	}
	if !s.Coordinate && len(entries) > 0 {
		s.setIndices(entries, first)
	}
	return entries
}

// withMirrors follows each entry off the diagonal with its mirror image.
func (s *scan) withMirrors(entries []Entry) []Entry {
	s.mirrored = s.mirrored[:0]
	for _, e := range entries {
		s.mirrored = append(s.mirrored, e)
		if e.Row != e.Col {
			s.mirrored = append(s.mirrored, s.mirror(e))
		}
	}
	return s.mirrored
}

// sendToOwners returns this rank's entries of a round, in the order of the file. Collective.
func (s *scan) sendToOwners(entries []Entry) []Entry {
	s.owners = s.owners[:0]
	for k := range entries {
		s.owners = append(s.owners, s.owner(entries[k].Row, entries[k].Col))
	}
	s.arrived = exchange.Send(exchange.ByOwner(s.text.Team.Exchange(), s.owners), s.arrived, entries)
	return s.arrived
}

// noteFault records a fault in an entry, unless this rank has an earlier one.
func (s *scan) noteFault(e Entry, err error) {
	position := 2 * e.Line
	if e.Mirror {
		position++
	}
	if s.fault == nil || position < s.position {
		s.fault, s.position = err, position
	}
}
