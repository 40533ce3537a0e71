package redistribute

import "github.com/trine-hpc/trine/internal/memory/kernel"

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
	list         []boundTransfer
	current      boundTransfer
	box          kernel.Box
	tiles        kernel.Tiling
	tile, ending int
}

// next appends the pieces of the next message, if there is one: a piece of a large transfer,
// or as many small transfers for one peer as fit.
func (q *queue) next(message []piece) []piece {
	if q.tile == q.ending {
		if len(q.list) == 0 {
			return message
		}
		for room, peer := pieceBytes, q.list[0].peer; len(q.list) > 0 && q.list[0].peer == peer && q.list[0].bytes() <= room; q.list = q.list[1:] {
			g := q.list[0]
			message, room = append(message, g.piece(g.box())), room-padded(g.bytes())
		}
		if len(message) > 0 {
			return message
		}
		q.cut()
	}
	message = append(message, q.current.piece(kernel.Box{}))
	q.tiles.Tile(&message[0].Box, q.tile)
	q.tile++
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
