package redistribute

import (
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/base/cores"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/mpi"
)

// In each direction, so many full messages are in flight, or so many short ones.
const minDepth, maxDepth = 2, 8

// A pipeline is the state of an exchange by messages. Its first depth slots
// receive and the others send.
type pipeline struct {
	local, sends, receives queue
	depth, slotBytes       int
	messages               [2 * maxDepth][]piece
	requests               [2 * maxDepth]*mpi.Request
	inPlace                [2 * maxDepth]bool
	kept                   []piece
	fused                  map[boundTransfer]*transfer // local ones, by the arrival that they interleave with
	work                   [2]kernel.Transfer
	aside                  kernel.Copier
	stream                 bool
}

// sendAndReceive does m.transfers by messages. Packing, unpacking and the rank's own copy all overlap
// with the transfers in flight.
func (m *Mover) sendAndReceive() (err error) {
	p, l := &m.pipeline, &m.transfers
	defer p.forget()
	p.stream = bytesOf(l.local)+bytesOf(l.receives) >= kernel.StreamBytes
	p.slotBytes = max(longestMessage(l.sends), longestMessage(l.receives))
	p.depth = min(minDepth*pieceBytes/p.slotBytes, maxDepth)
	if err := m.reserve(2 * p.depth * p.slotBytes); err != nil {
		return err
	}
	if p.stream {
		p.findFused(l)
		m.copier.Cold = true
		defer func() { m.copier.Cold = false }()
	}
	if p.stream && cores.Share() > 1 {
		defer m.copyLocalAside(l)()
	}
	p.local, p.sends, p.receives = queue{Mover: m, list: l.local}, queue{Mover: m, list: l.sends}, queue{Mover: m, list: l.receives, receiving: true}
	for slot := range 2 * p.depth {
		if err := m.start(slot); err != nil {
			return err
		}
	}
	for {
		slot, err := mpi.WaitAny(p.requests[:2*p.depth]...)
		if err != nil {
			return err
		}
		if slot < 0 {
			break
		}
		if slot < p.depth && !p.inPlace[slot] {
			m.unpack(p.messages[slot])
		}
		if err := m.start(slot); err != nil {
			return err
		}
	}
	for m.copyLocalPiece() {
	}
	return nil
}

// reserve makes m.buffers at least so long.
func (m *Mover) reserve(bytes int) (err error) {
	switch full := 2 * minDepth * pieceBytes; {
	case bytes <= len(m.buffers):
	case bytes <= full/8:
		m.buffers = make([]byte, full/8)
	default:
		m.buffers, err = shm.Huge(full)
	}
	return err
}

// copyLocalAside has spare cores do the transfers of l.local while this one sends and receives.
func (m *Mover) copyLocalAside(l *transferLists) (wait func()) {
	var group sync.WaitGroup
	local := slices.Clone(l.local)
	l.local = l.local[:0]
	group.Go(func() {
		for _, g := range local {
			m.pipeline.aside.Copy(g.move.size, true, []kernel.Transfer{g.piece(g.box()).Transfer})
		}
	})
	return group.Wait
}

// forget drops all that would keep the arrays alive.
func (p *pipeline) forget() {
	for slot := range 2 * p.depth {
		if len(p.messages[slot]) > 0 || p.requests[slot] != nil {
			p.messages[slot], p.requests[slot] = emptied(p.messages[slot]), nil
		}
	}
	clear(p.fused)
	p.local, p.sends, p.receives, p.kept, p.work = queue{}, queue{}, queue{}, emptied(p.kept), [2]kernel.Transfer{}
}

// findFused takes off l.local each transfer that shares its target's lines with one that
// arrives. Copying the two together writes those lines once.
func (p *pipeline) findFused(l *transferLists) {
	l.local = slices.DeleteFunc(l.local, func(own boundTransfer) bool {
		x := own.move
		inner := axisOrder(x.plan.to)[0]
		if _, run := own.overlaps[inner].MeanRuns(); run*x.size >= kernel.LongRun || inner != axisOrder(x.plan.from)[0] {
			return false
		}
		i := slices.IndexFunc(l.receives, func(g boundTransfer) bool {
			return g.move == x && p.fused[g] == nil &&
				slices.Equal(g.overlaps[:inner], own.overlaps[:inner]) && slices.Equal(g.overlaps[inner+1:], own.overlaps[inner+1:])
		})
		if i >= 0 {
			if p.fused == nil {
				p.fused = map[boundTransfer]*transfer{}
			}
			p.fused[l.receives[i]] = own.transfer
		}
		return i >= 0
	})
}

// start puts the next message of its direction in a free slot.
func (m *Mover) start(slot int) (err error) {
	p := &m.pipeline
	q, receiving := &p.sends, slot < p.depth
	if receiving {
		q = &p.receives
	}
	message := q.next(p.messages[slot][:0])
	if p.messages[slot] = message; len(message) == 0 {
		return nil
	}
	var buf []byte
	if one := &message[0]; len(message) == 1 && p.fused[one.boundTransfer] == nil {
		buf = one.Unbroken(receiving, axisOrder(one.move.plan.from), one.move.size)
	}
	if p.inPlace[slot] = buf != nil; buf == nil {
		buf = m.arrange(message, m.buffers[slot*p.slotBytes:], receiving)
	}
	if receiving {
		p.requests[slot], err = mpi.Irecv(m.comm, buf, message[0].peer, tagPiece)
		return err
	}
	p.requests[slot], err = mpi.Isend(m.comm, buf, message[0].peer, tagPiece)
	m.copyLocalPiece() // its source is likely in cache now
	return err
}

// arrange gives each piece its place in buf, packs those that are to be sent, and
// returns the part used.
func (m *Mover) arrange(message []piece, buf []byte, receiving bool) []byte {
	used := 0
	for i := range message {
		one := &message[i]
		used = padded(used)
		packed := one.Packed(buf[used:], axisOrder(one.move.plan.from), one.move.size)
		if used += one.bytes(); receiving {
			one.Src = packed
		} else {
			one.Dst = packed
			m.copyPiece(one, false)
		}
	}
	return buf[:used]
}

func (m *Mover) unpack(message []piece) {
	p := &m.pipeline
	for i := range message {
		one, n := &message[i], 1
		p.work[0] = one.Transfer
		if own := p.fused[one.boundTransfer]; own != nil {
			inner := axisOrder(one.move.plan.to)[0]
			if window, found := one.Windows[inner].Beside(own.overlaps[inner]); found {
				p.work[1], n = one.Transfer, 2
				p.work[1].Windows[inner], p.work[1].Src = window, one.move.src
			}
		}
		m.copier.Copy(one.move.size, p.stream, p.work[:n])
	}
}

// copyLocalPiece copies a message's worth within the rank, and reports whether there was any.
func (m *Mover) copyLocalPiece() bool {
	p := &m.pipeline
	p.kept = p.local.next(p.kept[:0])
	for i := range p.kept {
		m.copyPiece(&p.kept[i], p.stream)
	}
	return len(p.kept) > 0
}

func (m *Mover) copyPiece(one *piece, stream bool) {
	m.pipeline.work[0] = one.Transfer
	m.copier.Copy(one.move.size, stream, m.pipeline.work[:1])
}
