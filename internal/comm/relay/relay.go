// Package relay carries votes and small parcels between hosts through one leader on each.
//
// In a round, each rank leaves a ballot and its parcels in memory that its leader shares. The leaders
// combine the ballots and pass on the parcels in the same few messages, and hand each rank the
// result. Every round has the same messages, so ranks meet in it whatever they have come to do.
package relay

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/window"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
)

// A Ballot is numbers of which all ranks learn the maxima.
type Ballot [5]int64

// A header comes before the parcels, in a mailbox and in a message.
type header struct {
	ballot  Ballot
	purpose uint64
	words   int64 // of the parcels, or the reason that there are none
}

const (
	wordBytes   = 8
	headerWords = int(unsafe.Sizeof(header{}) / wordBytes)
)

// The least reason of any rank stands for all.
const (
	withheld = -1
	absent   = -2 // the rank has come to do something else
)

func (h *header) combine(other *header) {
	for i, word := range &other.ballot {
		h.ballot[i] = max(h.ballot[i], word)
	}
	if other.purpose != h.purpose {
		h.words = absent
	} else if other.words < 0 {
		h.words = min(h.words, other.words)
	}
}

// A label is the word before a parcel: its receiver, its sender and its bytes.
type label uint64

const rankBits, lengthBits = 22, 20

func (l label) to() int    { return int(l >> (rankBits + lengthBits)) }
func (l label) from() int  { return int(l>>lengthBits) % (1 << rankBits) }
func (l label) bytes() int { return int(l % (1 << lengthBits)) }
func (l label) words() int { return 1 + (l.bytes()+wordBytes-1)/wordBytes }

// A mailbox passes from a rank to its leader and back in each round. It lies in the
// rank's memory, which the rank can therefore free whenever it has it.
type mailbox struct {
	*flap
	parcels []label
}

type flap struct {
	// turn is odd while the leader has the mailbox. It starts at random, so that reused memory cannot match.
	turn atomic.Uint64
	header
}

// A Relay holds rounds among the ranks of a communicator. One goroutine at a time may use it.
type Relay struct {
	Routes
	comm   *mpi.Comm
	tag    int
	window *window.Window
	own    mailbox
	turn   uint64
	header header  // of the last round
	coming header  // what this rank has said of the next
	mail   []label // the parcels that this rank holds: its own, and then those that have arrived
	sorted []Parcel

	// Only a leader has these.
	led     []int     // its other ranks
	boxes   []mailbox // theirs
	steps   []step
	out, in []label // messages
	latest  []label // the parcels in r.in, which join r.mail only if there is another step
}

// New returns a relay whose messages have a tag of their own on c. Neighbours are the ranks on this host
// in ascending order, this one among them. One whose memory the first cannot map leads itself. Collective.
func New(c *mpi.Comm, neighbours []int, tag int) (*Relay, error) {
	room := roomFor(c.Size())
	w, err := window.New(c, raw.Size[flap]()+room)
	if err != nil {
		return nil, err
	}
	mailboxAt := func(block unsafe.Pointer) mailbox {
		return mailbox{(*flap)(block), unsafe.Slice((*label)(unsafe.Add(block, raw.Size[flap]())), room/wordBytes)}
	}
	r, leader := &Relay{comm: c, tag: tag, window: w, coming: header{words: absent}}, c.Rank()
	if leader == neighbours[0] {
		r.turn = 2 * (1 + rand.Uint64N(1<<62))
		for _, rank := range neighbours[1:] {
			if block := w.Block(rank); block != nil {
				r.led, r.boxes = append(r.led, rank), append(r.boxes, mailboxAt(block))
				(*flap)(block).turn.Store(r.turn)
			}
		}
	}
	err = c.Barrier()
	if block := w.Block(c.Rank()); block != nil && (*flap)(block).turn.Load() != 0 {
		r.own, leader = mailboxAt(block), neighbours[0]
		r.turn = r.own.turn.Load()
	}
	leaderOf := make([]int, c.Size())
	if err = cmp.Or(err, mpi.Allgather(c, []int{leader}, leaderOf)); err != nil {
		w.Free()
		return nil, err
	}
	r.Routes = newRoutes(leaderOf)
	r.networked = len(neighbours) < c.Size()
	if r.own.flap == nil {
		// A leader needs no mailbox. Blocks are cheaper to give to MPI than other memory.
		w.Free()
		r.window, r.steps = nil, r.stepsOf(leader)
		n := r.firstWords()
		block, err := shm.Unshared(2 * n * wordBytes)
		if err != nil {
			return nil, err
		}
		both := raw.Cast[label](block)
		r.out, r.in = both[:headerWords:n], both[n:]
	}
	return r, nil
}

// Close frees the relay, unless it is nil. Not collective.
func (r *Relay) Close() {
	if r != nil && r.window != nil {
		r.window.Free()
	}
}

// Begin says that this rank will post all that it has to send in the coming round. Parcels
// are delivered only if every rank does. Not collective.
func (r *Relay) Begin() {
	r.coming.words = 0
	r.mail, r.latest, r.out = r.mail[:0], nil, r.out[:min(len(r.out), headerWords)]
}

// Attend says what this rank comes to the next round for. It calls Begin next if its data suit. Not collective.
func (r *Relay) Attend(purpose uint64) { r.coming = header{purpose: purpose, words: withheld} }

// Attended reports whether all ranks came to the last round for one purpose. Not collective.
func (r *Relay) Attended() bool { return r.header.words != absent }

// Post returns a parcel for another rank, to be filled at once. [Routes.Suits] must allow
// all since Begin. Not collective.
func (r *Relay) Post(to, bytes int) []byte {
	list := &r.mail
	if len(r.steps) > 0 && r.takes(r.steps[0], to) {
		list = &r.out
	}
	l, at := label(to<<rankBits|r.comm.Rank())<<lengthBits|label(bytes), len(*list)
	*list = slices.Grow(*list, l.words())[:at+l.words()]
	(*list)[at] = l
	return raw.Cast[byte]((*list)[at+1:])[:bytes]
}

// Round replaces b by the maxima of all ranks' ballots, and carries the parcels. Collective.
func (r *Relay) Round(b *Ballot) (err error) {
	if r.comm.Size() > 1 {
		profile.Combined(raw.Size[Ballot]())
	}
	defer profile.Move().End() // outside a move, package mpi would count the leaders' messages too
	defer profile.Wait().End()
	if r.header = r.coming; r.header.words < 0 {
		r.Begin() // drops the last round's parcels
	} else {
		r.header.words = int64(len(r.mail))
	}
	r.header.ballot, r.coming = *b, header{words: absent}
	r.turn += 2
	if r.own.flap != nil {
		r.follow()
	} else {
		err = r.lead()
	}
	*b = r.header.ballot
	return err
}

// A Parcel is bytes that have arrived.
type Parcel struct {
	From  int
	Bytes []byte
}

// Arrived returns the parcels of the last round, until the next begins: first those of the rank just
// behind this one, and so on round the ring, each rank's in its order. It returns false on all ranks
// if one did not call Begin, and on any that was sent more than suits it and fits its mailbox. Not collective.
func (r *Relay) Arrived() ([]Parcel, bool) {
	if r.header.words < 0 {
		return nil, false
	}
	r.sorted = r.sorted[:0]
	for _, rest := range [][]label{r.mail, r.latest} {
		for ; len(rest) > 0; rest = rest[rest[0].words():] {
			r.sorted = append(r.sorted, Parcel{rest[0].from(), raw.Cast[byte](rest[1:])[:rest[0].bytes()]})
		}
	}
	rank, n := r.comm.Rank(), r.comm.Size()
	slices.SortStableFunc(r.sorted, func(a, b Parcel) int { return (rank-a.From+n)%n - (rank-b.From+n)%n })
	return r.sorted, true
}

func (r *Relay) follow() {
	r.own.header = r.header
	copy(r.own.parcels[:len(r.mail)], r.mail)
	r.own.turn.Store(r.turn - 1)
	window.Await(r.comm, func() bool { return r.own.turn.Load() == r.turn })
	r.header = r.own.header
	r.mail = append(r.mail[:0], r.own.parcels[:max(r.header.words, 0)]...)
}

func (r *Relay) lead() error {
	for _, box := range r.boxes {
		window.Await(r.comm, func() bool { return box.turn.Load() == r.turn-1 })
		r.header.combine(&box.header)
		r.mail = append(r.mail, box.parcels[:max(box.words, 0)]...)
	}
	for _, s := range r.steps {
		h := r.header
		if h.words < 0 {
			r.out = r.out[:headerWords]
		} else {
			r.out, r.mail = r.divide(s, r.out, append(r.mail, r.latest...))
			h.words = int64(len(r.out) - headerWords)
		}
		*headerOf(r.out) = h
		if err := r.swap(s); err != nil {
			return err
		}
		r.header.combine(headerOf(r.in))
		r.out, r.latest = r.out[:headerWords], r.in[headerWords:][:max(headerOf(r.in).words, 0)]
	}
	for _, box := range r.boxes {
		box.header = header{ballot: r.header.ballot, words: min(r.header.words, 0)}
	}
	if r.header.words >= 0 {
		r.mail, r.latest = r.deliver(r.mail), r.deliver(r.latest)
	}
	for _, box := range r.boxes {
		box.turn.Store(r.turn)
	}
	return nil
}

func headerOf(message []label) *header { return (*header)(unsafe.Pointer(&message[0])) }

// divide appends to out the parcels that a step takes, and closes up the rest.
func (r *Routes) divide(s step, out, mail []label) (leaving, staying []label) {
	staying = mail[:0]
	for len(mail) > 0 {
		parcel := mail[:mail[0].words()]
		if mail = mail[len(parcel):]; r.takes(s, parcel[0].to()) {
			out = append(out, parcel...)
		} else {
			staying = append(staying, parcel...)
		}
	}
	return out, staying
}

// swap sends r.out and receives r.in.
func (r *Relay) swap(s step) error {
	first := r.firstWords()
	out := raw.Cast[byte](r.out[:min(len(r.out), first)])
	if _, err := mpi.Sendrecv(r.comm, out, s.to, raw.Cast[byte](r.in[:first]), s.from, r.tag); err != nil {
		return err
	}
	var rest [2]*mpi.Request
	var errs [2]error
	if words := headerWords + int(headerOf(r.in).words); r.messages(words) > 1 {
		r.in = slices.Grow(r.in[:first], words-first)[:words]
		rest[0], errs[0] = mpi.Irecv(r.comm, raw.Cast[byte](r.in[first:]), s.from, r.tag)
	}
	if r.messages(len(r.out)) > 1 {
		rest[1], errs[1] = mpi.Isend(r.comm, raw.Cast[byte](r.out[first:]), s.to, r.tag)
	}
	return cmp.Or(errs[0], errs[1], mpi.WaitAll(rest[:]...))
}

// deliver puts parcels in their mailboxes, and closes up the leader's own.
func (r *Relay) deliver(mail []label) (own []label) {
	for own = mail[:0]; len(mail) > 0; {
		parcel := mail[:mail[0].words()]
		mail = mail[len(parcel):]
		if k, other := slices.BinarySearch(r.led, parcel[0].to()); !other {
			own = append(own, parcel...)
		} else if box := r.boxes[k]; box.words < 0 || int(box.words)+len(parcel) > len(box.parcels) {
			box.words = withheld
		} else {
			box.words += int64(copy(box.parcels[box.words:], parcel))
		}
	}
	return own
}
