package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
)

// pieceBytes is the most in one message: small enough to stay in cache from
// packing to unpacking.
var pieceBytes = 512 << 10

// A piece is a box of one transfer.
type piece struct {
	boundTransfer
	kernel.Transfer
}

func (p *piece) bytes() int { return p.Size() * p.move.size }

// padded keeps the next piece of a message aligned for any element.
func padded(bytes int) int { return (bytes + 15) &^ 15 }

// A queue cuts a list of transfers into messages. Both ends of a transfer cut it alike, by its
// layouts alone.
type queue struct {
	*Mover
	list         []boundTransfer
	receiving    bool
	current      boundTransfer
	box          kernel.Box
	tiles        kernel.Tiling
	tile, ending int
	breaks       breaks
	rest         kernel.Box // of a tile, or with no axes
}

// next appends the pieces of the next message, if there is one: a piece of a large transfer,
// or as many small transfers for one peer as fit.
func (q *queue) next(message []piece) []piece {
	if q.tile == q.ending && q.rest.Axes == 0 {
		if len(q.list) == 0 {
			return message
		}
		for room, peer := pieceBytes, q.list[0].peer; len(q.list) > 0 && q.list[0].peer == peer; q.list = q.list[1:] {
			g := q.list[0]
			if q.breaks = q.breaksOf(g); g.bytes() > room || q.breaks != (breaks{}) {
				break
			}
			message, room = append(message, g.piece(g.box())), room-padded(g.bytes())
		}
		if len(message) > 0 {
			return message
		}
		q.cut()
	}
	if q.rest.Axes == 0 {
		q.tiles.Tile(&q.rest, q.tile)
		q.tile++
	}
	message = append(message, q.current.piece(q.rest))
	taken, rest := &message[0].Windows[q.breaks.axis], &q.rest.Windows[q.breaks.axis]
	if q.breaks.source {
		*taken = taken.Stretch(false)
	}
	if q.breaks.target {
		*taken = taken.Stretch(true)
	}
	if rest.Lo = taken.Hi; rest.Lo == rest.Hi {
		q.rest.Axes = 0
	}
	return message
}

func (g boundTransfer) piece(b kernel.Box) piece {
	return piece{g, kernel.Transfer{Box: b, Src: g.move.src, Dst: g.move.dst}}
}

func (q *queue) cut() {
	q.current, q.box, q.list = q.list[0], q.list[0].box(), q.list[1:]
	x := q.current.move
	order, limit := axisOrder(x.plan.from), pieceBytes/x.size
	if across := axisOrder(x.plan.to)[0]; across != order[0] {
		q.tiles = q.box.Squares(order, across, limit)
	} else {
		q.tiles = q.box.Tiles(order, limit)
	}
	q.tile, q.ending = 0, q.tiles.Len()
}

// The shortest stretches that are quicker as messages of their own, in place, than packed together.
var hostStretchBytes, networkStretchBytes = 16 << 10, 256 << 10

// breaks say at which ends a transfer lies in several long stretches, which follow each other along an axis.
type breaks struct {
	axis           int
	source, target bool
}

func (q *queue) breaksOf(g boundTransfer) (b breaks) {
	least, from, to := networkStretchBytes, g.move.plan.from, g.move.plan.to
	if _, near := slices.BinarySearch(q.host, g.peer); near {
		least = hostStretchBytes
	}
	sender, receiver := q.comm.Rank(), g.peer
	if g.bytes() < 2*least || sender == receiver || from.Axes() == 0 {
		return b
	}
	if q.receiving {
		sender, receiver = receiver, sender
	}
	order := axisOrder(from)
	inner, axis := order[:from.Axes()-1], order[from.Axes()-1]
	along := g.overlaps[axis]
	long := func(p layout.Part, run int) bool {
		return run < along.Len() && run*(g.bytes()/along.Len()) >= least && !slices.ContainsFunc(inner, func(k int) bool {
			return g.overlaps[k].Len() < p.Indices(k).Len() || p.Layout().Shadow(k) != layout.Shadow{}
		})
	}
	srcRun, dstRun := along.MeanRuns()
	b.source, b.target = long(from.Part(sender), srcRun), axisOrder(to) == order && long(to.Part(receiver), dstRun)
	if b.source || b.target {
		b.axis = axis
	}
	return b
}

// longestMessage bounds the bytes of any message that a queue makes of list.
func longestMessage(list []boundTransfer) (most int) {
	sum := 0
	for i, g := range list {
		if i > 0 && g.peer != list[i-1].peer {
			sum = 0
		}
		sum += padded(g.bytes())
		most = max(most, sum)
	}
	return min(most, pieceBytes)
}
