package machine

import (
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/costs/fit"
)

// A network that was not measured is assumed to run at 100 Gb/s with RDMA. Its interval reaches
// from twice that speed to a tenth.
const (
	assumedLatency   = 2e-6
	assumedBandwidth = 12.5e9
)

// A Job is some ranks that fill the hosts of a profile's cluster one after another. It
// records the extrapolations that its estimates have needed.
type Job struct {
	profile        *Profile
	Ranks, PerHost int
	Extrapolated   Extrapolations
}

// Job places ranks. If perHost is 0, a host takes as many as it had in the calibration.
func (p *Profile) Job(ranks, perHost int) *Job {
	if perHost == 0 {
		perHost = p.RanksPerHost
	}
	j := &Job{profile: p, Ranks: ranks, PerHost: min(perHost, ranks)}
	j.Extrapolated = MoreRanks.If(ranks > p.Ranks || j.PerHost > p.RanksPerHost) | PoorCalibration.If(p.Quick || p.Oversubscribed || p.disturbed())
	return j
}

// Hosts returns how many the job takes.
func (j *Job) Hosts() int { return (j.Ranks + j.PerHost - 1) / j.PerHost }

func (j *Job) at(c *fit.Curve, bytes float64) fit.Range {
	j.Extrapolated |= LargerSize.If(bytes > c.Largest())
	return c.At(bytes)
}

// interpolateByCount interpolates between the two items whose counts bracket n, or takes the nearest.
func interpolateByCount[T any](list []T, n float64, count func(*T) int, time func(*T) fit.Range) fit.Range {
	for i := range list {
		switch hi := float64(count(&list[i])); {
		case hi < n:
		case hi == n || i == 0:
			return time(&list[i])
		default:
			return time(&list[i-1]).Interpolate(time(&list[i]), fit.LogFraction(n, float64(count(&list[i-1])), hi))
		}
	}
	return time(&list[len(list)-1])
}

// atOccupancy returns a time while the job's ranks keep a host busy. Ranks beyond those
// measured are assumed not to compete for memory, which is optimistic.
func (j *Job) atOccupancy(time func(*Occupancy) fit.Range) fit.Range {
	return interpolateByCount(j.profile.Occupancies, float64(j.PerHost), func(c *Occupancy) int { return c.Ranks }, time)
}

// Traffic is what a rank exchanges with others at one time, in each direction.
type Traffic struct{ Messages, Bytes float64 }

// A path is where a message goes.
type path int

const (
	onHost path = iota
	offHost
)

// exchange prices traffic within or between hosts, while that many of a host's ranks send.
func (j *Job) exchange(t Traffic, path path, senders float64) fit.Range {
	if t.Messages == 0 {
		return fit.Range{}
	}
	link := j.profile.BetweenHosts
	if path == onHost && j.profile.WithinHost != nil {
		link = j.profile.WithinHost
	}
	if link == nil {
		j.Extrapolated |= NoNetwork
		// Latencies overlap, but each message costs the processor about a quarter of one.
		wire := assumedLatency*(3+t.Messages)/4 + senders*t.Bytes/assumedBandwidth
		time := fit.Range{Low: wire / 2, Mid: wire, High: wire * 10}
		if j.profile.WithinHost != nil {
			time = time.Max(j.exchange(t, onHost, senders))
		}
		return time
	}
	each := t.Bytes / t.Messages
	if path == offHost { // senders beyond those measured share the same wire
		each *= max(senders/float64(link.Loads[len(link.Loads)-1].Senders), 1)
	}
	return interpolateByCount(link.Loads, senders, func(l *Contention) int { return l.Senders }, func(l *Contention) fit.Range {
		return j.at(&l.Exchange, each).Plus(l.Stream.At(each).Times(max(t.Messages-1, 0)))
	})
}

// Allreduce prices a sum of a few numbers. Past the ranks that were measured, each doubling
// adds an exchange, as in recursive doubling.
func (j *Job) Allreduce(bytes float64) (time fit.Range) {
	p := j.profile
	// Measurements apply up to the most ranks that were placed on hosts as the job's are.
	known := min(j.Ranks, p.Ranks)
	if j.PerHost != p.RanksPerHost {
		known = min(j.PerHost, p.RanksPerHost)
	}
	if known > 1 {
		time = interpolateByCount(p.Collectives, float64(known), func(c *Collective) int { return c.Ranks }, func(c *Collective) fit.Range { return c.Allreduce.At(bytes) })
	}
	extend := func(to int, path path) {
		if to > known {
			step, doublings := j.exchange(Traffic{Messages: 1, Bytes: bytes}, path, float64(j.PerHost)), math.Log2(float64(to)/float64(known))
			time, known = time.Plus(step.Times(doublings)), to
		}
	}
	extend(j.PerHost, onHost)
	extend(j.Ranks, offHost)
	return time
}

// Extrapolations are the ways in which a prediction goes beyond what was measured.
type Extrapolations uint

// The extrapolations, in the order of their names.
const (
	MoreRanks Extrapolations = 1 << iota
	NoNetwork
	LargerSize
	EstimatedIterations
	ScaledPartition
	PoorCalibration
)

var extrapolations = [...]struct{ name, meaning string }{
	{"ranks", "more ranks than were measured, in all or on a host"},
	{"network", fmt.Sprintf("no network was measured; %g µs and %g GB/s a host are assumed", assumedLatency*1e6, assumedBandwidth/1e9)},
	{"size", "a rank has more data than was measured; the last rate is kept"},
	{"iterations", "the number of iterations is an estimate"},
	{"partition", "parts and shadows are scaled from a partition for fewer ranks"},
	{"calibration", "the calibration was quick, oversubscribed or disturbed"},
}

// If returns the set if the condition applies, and otherwise none.
func (set Extrapolations) If(applies bool) Extrapolations {
	if applies {
		return set
	}
	return 0
}

// Names returns a word for each extrapolation, and never nil.
func (set Extrapolations) Names() []string {
	names := []string{}
	for i, e := range extrapolations {
		if set&(1<<i) != 0 {
			names = append(names, e.name)
		}
	}
	return names
}

// Meaning explains one of [Extrapolations.Names].
func Meaning(name string) string {
	for _, e := range extrapolations {
		if e.name == name {
			return e.meaning
		}
	}
	return ""
}
