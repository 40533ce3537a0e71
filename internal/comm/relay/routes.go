package relay

import "math/bits"

// Routes say how parcels travel between hosts. In each step of a round, every leader sends one
// message to the host a power of two ahead, as in Bruck's all-to-all. A parcel takes the steps that
// add up to its distance, and after the last step each leader has heard, through others, from all.
type Routes struct {
	hostOf  []int32 // by rank
	leaders []int   // by host
	most    int     // ranks on a host
}

// newRoutes takes each rank's leader, which is the lowest rank of its host.
func newRoutes(leaderOf []int) Routes {
	r := Routes{hostOf: make([]int32, len(leaderOf))}
	var sizes []int
	for rank, leader := range leaderOf {
		if leader == rank {
			r.hostOf[rank] = int32(len(r.leaders))
			r.leaders, sizes = append(r.leaders, rank), append(sizes, 0)
		}
		host := r.hostOf[leader]
		r.hostOf[rank] = host
		sizes[host]++
		r.most = max(r.most, sizes[host])
	}
	return r
}

// A step is a leader's part in one step of a round.
type step struct {
	to, from  int // ranks
	host, gap int
}

// stepsOf returns those of a rank, which has none unless it leads.
func (r *Routes) stepsOf(rank int) (steps []step) {
	host, hosts := int(r.hostOf[rank]), len(r.leaders)
	for gap := 1; gap < hosts && r.leaders[host] == rank; gap *= 2 {
		steps = append(steps, step{r.leaders[(host+gap)%hosts], r.leaders[(host-gap+hosts)%hosts], host, gap})
	}
	return steps
}

// takes reports whether a step takes along a parcel for a rank.
func (r *Routes) takes(s step, to int) bool {
	distance := int(r.hostOf[to]) - s.host
	if distance < 0 {
		distance += len(r.leaders)
	}
	return distance&s.gap != 0
}

// Steps returns how many a round has.
func (r *Routes) Steps() int { return bits.Len(uint(len(r.leaders) - 1)) }

// Led reports whether any rank has another for its leader.
func (r *Routes) Led() bool { return r.most > 1 }

// Apart reports whether two ranks have different leaders.
func (r *Routes) Apart(a, b int) bool { return r.hostOf[a] != r.hostOf[b] }

const (
	// roundBytes is what a leader copies in about the time of a message. It is under the
	// size at which Open MPI's messages over TCP begin to wait for their receiver.
	roundBytes = 60 << 10
	// messageBytes is what it may copy besides, for each message that a parcel saves.
	messageBytes = 512
)

// room returns the bytes of a rank's mailbox. It holds a number from every rank.
func (r *Routes) room() int { return roomFor(len(r.hostOf)) }

func roomFor(ranks int) int { return min(roundBytes+3*wordBytes*ranks, 1<<lengthBits-wordBytes) }

// Suits reports whether a rank should send, or receive, so many bytes in so many parcels. A leader
// copies them for all its ranks in every step, so larger ones are quicker as messages of their own.
func (r *Routes) Suits(bytes, parcels int) bool {
	bytes += parcels * (2*wordBytes - 1) // a label and padding
	return bytes <= r.room() && bytes*max(r.Steps(), 1) <= roundBytes/r.most+parcels*messageBytes
}

// messages returns how many carry so many words: a receiver is ready for only so much at first.
func (r *Routes) messages(words int) int {
	if words > r.firstWords() {
		return 2
	}
	return 1
}

func (r *Routes) firstWords() int { return headerWords + r.room()/wordBytes }
