package agree

import (
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/memory/shm"
)

// A Carrier takes small parcels along with a vote, on the terms of a [relay.Relay].
type Carrier interface {
	Attend(purpose uint64)
	Attended() bool
	Add(l *relay.Load, rank, peer, bytes int)
	Suits(relay.Load) bool
	Begin()
	Post(to, bytes int) []byte
	// Expect names a rank that has parcels for this one, after Begin. They come in the order of Arrived.
	Expect(from int)
	Arrived() ([]relay.Parcel, bool)
}

// Carrier returns that of the votes, or nil. Not collective.
func (v *Voter) Carrier() Carrier {
	switch {
	case v.shared != nil:
		return v.shared
	case v.relay != nil:
		return leaders{v.relay}
	}
	return nil
}

// Leaders find out for themselves who has sent what.
type leaders struct{ *relay.Relay }

func (leaders) Expect(int) {}

// A mailbox holds the parcels of one vote in shared memory, each after its label. Larger ones are quicker in one copy.
type mailbox [8 << 10 / 8]uint64

// A receiver reads the labels of all parcels before its own.
const maxParcels = 32

type label struct{ to, bytes int32 }

func (l label) words() int { return 1 + int(l.bytes+7)/8 }

// An intent is what a rank comes to a vote for, or what all did.
type intent struct {
	purpose        uint64
	attends, posts bool
	length         int32 // of its mailbox, in words
}

func (i *intent) join(other intent) {
	i.attends = i.attends && other.attends && i.purpose == other.purpose
	i.posts = i.posts && other.posts && i.attends
}

// A post is one rank's side of the parcels.
type post struct {
	coming, last intent
	senders      []int
	inbox        mailbox
	arrived      []relay.Parcel
}

func (p *post) Attend(purpose uint64) { p.coming = intent{purpose: purpose, attends: true} }
func (p *post) Attended() bool        { return p.last.attends }
func (p *post) Begin()                { p.coming.posts, p.senders = true, p.senders[:0] }
func (p *post) Expect(from int)       { p.senders = append(p.senders, from) }

func (p *post) Arrived() ([]relay.Parcel, bool) { return p.arrived, p.last.posts }

func (p *post) Add(l *relay.Load, _, _, bytes int) { l.Bytes, l.Parcels = l.Bytes+bytes, l.Parcels+1 }

func (p *post) Suits(l relay.Load) bool {
	return l.Parcels <= maxParcels && l.Bytes+16*l.Parcels <= min(raw.Size[mailbox](), shm.MinBytes)
}

func (s *sharedVotes) Post(to, bytes int) []byte {
	l, rest := label{int32(to), int32(bytes)}, s.slots[s.comm.Rank()].mailboxes[(s.sequence+1)%2][s.coming.length:]
	raw.Cast[label](rest)[0] = l
	s.coming.length += int32(l.words())
	return raw.Cast[byte](rest[1:l.words()])[:bytes]
}

// collect copies this rank's parcels while the vote lasts, since a sender may free its mailbox afterwards.
func (s *sharedVotes) collect() {
	if s.arrived = s.arrived[:0]; !s.last.posts {
		return
	}
	room, parity := raw.Cast[byte](s.inbox[:]), s.sequence%2
	for _, from := range s.senders {
		theirs := s.slots[from]
		for rest := theirs.mailboxes[parity][:theirs.ballots[parity].length]; len(rest) > 0; {
			l := raw.Cast[label](rest)[0]
			if int(l.to) == s.comm.Rank() {
				n := copy(room, raw.Cast[byte](rest[1:])[:l.bytes])
				s.arrived, room = append(s.arrived, relay.Parcel{From: from, Bytes: room[:n]}), room[(n+7)&^7:]
			}
			rest = rest[l.words():]
		}
	}
}
