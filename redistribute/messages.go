package redistribute

import (
	"github.com/trine-hpc/trine/internal/kernel"
	"github.com/trine-hpc/trine/mpi"
)

// pieceBytes is the most in one message: small enough to stay in cache from
// packing to unpacking.
var pieceBytes = 128 << 10

// depth is the number of pieces in flight in each direction.
const depth = 2

// A queue cuts a list of transfers into pieces. Both ends of a transfer cut it
// alike, along the order of the source's layout.
type queue struct {
	list         []transfer
	order        kernel.Vector
	limit        int // elements in a piece
	peer         int
	box          kernel.Box
	tiles        kernel.Tiling
	tile, ending int
}

// next sets piece to the next one, and reports whether there was one.
func (q *queue) next(piece *kernel.Box) bool {
	if q.tile == q.ending {
		if len(q.list) == 0 {
			return false
		}
		q.peer, q.box, q.list = q.list[0].peer, q.list[0].box(), q.list[1:]
		q.tiles = q.box.Tiles(q.order, q.limit)
		q.tile, q.ending = 0, q.tiles.Len()
	}
	q.tiles.Tile(piece, q.tile)
	q.tile++
	return true
}

// A pipeline is the state of an exchange by messages. Its first depth slots
// receive and the others send.
type pipeline struct {
	*exchange
	local, sends, receives queue
	pieces                 [2 * depth]kernel.Transfer
	requests               [2 * depth]*mpi.Request
	kept                   [1]kernel.Transfer
	stream                 bool
}

// post carries out a plan by messages. Packing, unpacking and the rank's own
// copy all overlap with the transfers in flight.
func (x *exchange) post(plan *Plan) error {
	if plan.transfers() == 0 {
		return nil
	}
	if len(plan.sends)+len(plan.receives) == 0 {
		x.copyShared(nil)
		return nil
	}
	p := pipeline{exchange: x, stream: (elements(plan.local)+elements(plan.receives))*x.size >= kernel.StreamBytes}
	if len(x.buffers) != len(p.pieces)*pieceBytes {
		x.buffers = make([]byte, len(p.pieces)*pieceBytes)
	}
	q := queue{order: axisOrder(plan.from), limit: pieceBytes / x.size}
	p.local, p.sends, p.receives = q, q, q
	p.local.list, p.sends.list, p.receives.list = plan.local, plan.sends, plan.receives
	for slot := range p.pieces {
		if err := p.start(slot); err != nil {
			return err
		}
	}
	for {
		slot, err := mpi.WaitAny(p.requests[:]...)
		if err != nil {
			return err
		}
		if slot < 0 {
			break
		}
		if slot < depth {
			x.copier.Copy(x.size, p.stream, p.pieces[slot:slot+1])
		}
		if err := p.start(slot); err != nil {
			return err
		}
	}
	for p.keep() {
	}
	return nil
}

// start puts the next piece of its direction in a free slot.
func (p *pipeline) start(slot int) (err error) {
	piece, q := &p.pieces[slot], &p.receives
	if slot >= depth {
		q = &p.sends
	}
	if !q.next(&piece.Box) {
		return nil
	}
	buf := p.buffers[slot*pieceBytes:][:piece.Size()*p.size]
	packed := piece.Packed(buf, q.order, p.size)
	if slot < depth {
		piece.Src, piece.Dst = packed, p.dst
		p.requests[slot], err = mpi.Irecv(p.comm, buf, q.peer, tagPiece)
		return err
	}
	piece.Src, piece.Dst = p.src, packed
	p.copier.Copy(p.size, false, p.pieces[slot:slot+1])
	p.requests[slot], err = mpi.Isend(p.comm, buf, q.peer, tagPiece)
	p.keep() // its source is likely in cache now
	return err
}

// keep copies one piece within the rank, and reports whether there was one.
func (p *pipeline) keep() bool {
	piece := &p.kept[0]
	if !p.local.next(&piece.Box) {
		return false
	}
	piece.Src, piece.Dst = p.src, p.dst
	p.copier.Copy(p.size, p.stream, p.kept[:])
	return true
}
