package profile

// A Group names a communicator by its Fortran handle, since package mpi imports this one.
type Group int32

// These are guarded by the recorder's lock.
var (
	groups   = map[Group][]int{}
	arrivals = map[int]int{} // bytes, by the rank in the job that they came from
)

// Name gives the rank in the job of each rank of g, or with nil forgets them.
func (g Group) Name(ranks []int) {
	recorder.Lock()
	defer recorder.Unlock()
	if groups[g] = ranks; ranks == nil {
		delete(groups, g)
	}
}

// Arrived counts bytes that came from a rank of g, which may be this rank's own.
func (g Group) Arrived(from, bytes int, own bool) {
	r := &recorder
	r.Lock()
	defer r.Unlock()
	if r.stack == nil {
		return
	}
	f, cost := &r.stack[len(r.stack)-1], Cost{Between: bytes}
	if own {
		cost = Cost{Within: bytes}
	} else if ranks := groups[g]; ranks != nil {
		arrivals[ranks[from]] += bytes
	}
	if f.row.Add(cost); f.argument != nil {
		f.argument.Add(cost)
	}
}

// Combined counts the bytes of a vote, a reduction or a broadcast.
func Combined(bytes int) {
	if On {
		countOther(bytes, true)
	}
}

// Sent counts the bytes of a message, unless it is part of a move, whose elements [Group.Arrived] counts.
func Sent(bytes int) {
	if On {
		countOther(bytes, false)
	}
}

func countOther(bytes int, evenInMoves bool) {
	r := &recorder
	r.Lock()
	defer r.Unlock()
	if n := len(r.stack); n > 0 && (evenInMoves || !r.stack[n-1].moving) {
		r.stack[n-1].row.Other += bytes
	}
}
