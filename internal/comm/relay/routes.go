package relay

import "math/bits"

// Routes say how parcels travel between hosts. In each step of a round, every leader sends one
// message to the host a power of two ahead, as in Bruck's all-to-all. A parcel takes the steps that
// add up to its distance, and after the last step each leader has heard, through others, from all.
type Routes struct {
	hostOf  []int32 // by rank
	leaders []int   // by host
	most    int     // ranks on a host
	// Ranks that cannot share memory count as hosts, though no network lies between them.
	networked bool
}

// newRoutes takes each rank's leader, which is the lowest rank of its host.
func newRoutes(leaderOf []int) Routes {
	r := Routes{hostOf: make([]int32, len(leaderOf)), networked: true}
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

// apart reports whether two ranks have different leaders.
func (r *Routes) apart(a, b int) bool { return r.hostOf[a] != r.hostOf[b] }

const (
	// roundBytes is what a host may send for the one message that a rank would otherwise wait for. It is
	// under the size at which Open MPI's messages over TCP begin to wait for their receiver.
	roundBytes = 60 << 10
	// hostRoundBytes is the same within a host, where a message takes a microsecond.
	hostRoundBytes = 4 << 10
	// messageBytes is what a leader may copy besides, for each message that a parcel keeps off the network.
	messageBytes = 512
)

// room returns the bytes of a rank's mailbox. It holds a number from every rank.
func (r *Routes) room() int { return roomFor(len(r.hostOf)) }

func roomFor(ranks int) int { return min(roundBytes+3*wordBytes*ranks, 1<<lengthBits-wordBytes) }

// A Load is what a rank sends to others, or receives from them.
type Load struct {
	Bytes, Parcels int
	Far            int // parcels to or from another host
}

// Add counts a parcel between two ranks.
func (r *Routes) Add(l *Load, rank, peer, bytes int) {
	l.Bytes, l.Parcels = l.Bytes+bytes, l.Parcels+1
	if r.apart(rank, peer) {
		l.Far++
	}
}

// Suits reports whether a load should go as parcels. A leader copies them for all its ranks, on the
// way in, in every step and on the way out, so larger ones are quicker as messages of their own.
func (r *Routes) Suits(l Load) bool {
	const leastCopies = 3
	bytes := l.Bytes + l.Parcels*(2*wordBytes-1) // with labels and padding
	worth := roundBytes
	if !r.networked && len(r.leaders) > 1 {
		worth = hostRoundBytes
	}
	return bytes <= r.room() && bytes*max(r.Steps()+2, leastCopies) <= leastCopies*worth/r.most+l.Far*messageBytes
}

// messages returns how many carry so many words: a receiver is ready for only so much at first.
func (r *Routes) messages(words int) int {
	if words > r.firstWords() {
		return 2
	}
	return 1
}

func (r *Routes) firstWords() int { return headerWords + r.room()/wordBytes }
