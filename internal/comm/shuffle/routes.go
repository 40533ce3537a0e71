package shuffle

// Routes arranges ranks in groups of consecutive ones. A record for another group goes
// to that group's rank in the sender's own position, which relays it.
type Routes struct {
	Ranks int
	Group int // ranks in each group but perhaps the last; with 0, all are one group
}

// group returns the first rank of a rank's group, and its size.
func (r Routes) group(rank int) (first, size int) {
	if r.Group == 0 {
		return 0, r.Ranks
	}
	first = rank / r.Group * r.Group
	return first, min(r.Group, r.Ranks-first)
}

// Next returns where a rank sends a record that is for rank to.
func (r Routes) Next(rank, to int) int {
	own, _ := r.group(rank)
	theirs, size := r.group(to)
	if own == theirs {
		return to
	}
	return theirs + (rank-own)%size
}

// The two stages of a route.
const (
	toRelay = iota // across groups
	toOwner        // inside one
	stages
)

// A routingTable is one rank's view of the routes. It has a bucket for each rank that it sends
// to, and one for itself.
type routingTable struct {
	bucketOf []int32       // by the rank that a record is for
	peers    []int         // by bucket
	stage    []int         // by bucket
	self     int           // this rank's own bucket
	senders  [stages][]int // the ranks that send to this one
}

func (r Routes) table(rank int) routingTable {
	p := routingTable{bucketOf: make([]int32, r.Ranks)}
	first, size := r.group(rank)
	for other := range r.Ranks {
		stage := toRelay
		if other >= first && other < first+size {
			stage = toOwner
		}
		if next := r.Next(rank, other); len(p.peers) == 0 || p.peers[len(p.peers)-1] != next {
			p.peers, p.stage = append(p.peers, next), append(p.stage, stage)
		}
		p.bucketOf[other] = int32(len(p.peers) - 1)
		if other != rank && r.Next(other, rank) == rank {
			p.senders[stage] = append(p.senders[stage], other)
		}
	}
	p.self = int(p.bucketOf[rank])
	return p
}

// Cost returns the fewest messages that a rank sends in a run, which is one to each
// of its peers, and the most bytes that it can hold in batches, if no peer shares its host.
func (r Routes) Cost(rank int) (messages, bytes int) {
	peers := len(r.table(rank).peers) - 1
	return peers, (batchesPerPeer*peers + stages + queuedBatches + 1) * Sizes.BatchBytes
}
