package spmd

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// post holds a rank's messages in flight. Both ends of a message know its size and its
// turn, so all have one tag.
type post struct {
	comm         *mpi.Comm
	group        profile.Group
	sent, coming []message
	spare        [][]byte
	below, above int // the widest of the halos that are coming
}

type message struct {
	request *mpi.Request
	buffer  []byte
	deliver func([]byte)
}

// mostSent bounds the messages that a rank leaves behind it.
const mostSent = 16

func (p *post) buffer(size int) []byte {
	if last := len(p.spare) - 1; last >= 0 {
		b := p.spare[last]
		if p.spare = p.spare[:last]; cap(b) >= size {
			return b[:size]
		}
	}
	return raw.Cast[byte](make([]complex128, size/16+1))[:size] // aligned for any element
}

func (p *post) recycle(b []byte) { p.spare = append(p.spare, b) }

func (p *post) send(buffer []byte, peer int) {
	p.sent = append(p.sent, message{request: runtime.Must(mpi.Isend(p.comm, buffer, peer, 0)), buffer: buffer})
	for len(p.sent) > mostSent || len(p.sent) > 1 && runtime.Must(p.sent[0].request.Test()) {
		p.retire()
	}
}

func (p *post) retire() {
	runtime.Must(p.sent[0].request.Wait())
	p.recycle(p.sent[0].buffer)
	p.sent = slices.Delete(p.sent, 0, 1)
}

// receive asks for a message, which wait will deliver.
func (p *post) receive(size, peer int, deliver func([]byte)) {
	buffer := p.buffer(size)
	p.arrived(peer, size)
	p.coming = append(p.coming, message{runtime.Must(mpi.Irecv(p.comm, buffer, peer, 0)), buffer, deliver})
}

// arrived counts an array's bytes for the profile.
func (p *post) arrived(from, bytes int) {
	if profile.On && from != p.comm.Rank() {
		p.group.Arrived(from, bytes, false)
	}
}

// poll lets MPI move the messages on.
func (p *post) poll() {
	for _, m := range p.coming {
		runtime.Must(m.request.Test())
	}
}

func (p *post) wait() {
	if len(p.coming) > 0 {
		defer profile.Wait().End()
	}
	for _, m := range p.coming {
		runtime.Must(m.request.Wait())
		m.deliver(m.buffer)
		p.recycle(m.buffer)
	}
	p.coming, p.below, p.above = p.coming[:0], 0, 0
}

func (p *post) finish() {
	p.wait()
	for len(p.sent) > 0 {
		p.retire()
	}
}
