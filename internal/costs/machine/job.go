package machine

import (
	"math"

	"github.com/trine-hpc/trine/internal/costs/fit"
)

// A network that was not measured is taken for 100 Gb/s with RDMA. Its interval reaches
// from twice that speed to a tenth.
const (
	assumedLatency   = 2e-6
	assumedBandwidth = 12.5e9
)

// A Job is some ranks that fill the hosts of a profile's cluster one after another. It
// collects the doubts of all the prices that it gives.
type Job struct {
	profile        *Profile
	Ranks, PerHost int
	Doubts         Doubts
}

// Job places ranks. If perHost is 0, a host takes as many as it had in the calibration.
func (p *Profile) Job(ranks, perHost int) *Job {
	if perHost == 0 {
		perHost = p.RanksPerHost
	}
	j := &Job{profile: p, Ranks: ranks, PerHost: min(perHost, ranks)}
	j.Doubts = MoreRanks.If(ranks > p.Ranks || j.PerHost > p.RanksPerHost) | PoorCalibration.If(p.Quick || p.Oversubscribed || p.disturbed())
	return j
}

// Hosts returns how many the job takes.
func (j *Job) Hosts() int { return (j.Ranks + j.PerHost - 1) / j.PerHost }

func (j *Job) at(c *fit.Curve, bytes float64) fit.Range {
	j.Doubts |= LargerSize.If(bytes > c.Largest())
	return c.At(bytes)
}

// among interpolates between the two items whose counts lie round n, or takes the nearest.
func among[T any](list []T, n float64, count func(*T) int, time func(*T) fit.Range) fit.Range {
	for i := range list {
		switch hi := float64(count(&list[i])); {
		case hi < n:
		case hi == n || i == 0:
			return time(&list[i])
		default:
			return time(&list[i-1]).Toward(time(&list[i]), fit.Share(n, float64(count(&list[i-1])), hi))
		}
	}
	return time(&list[len(list)-1])
}

// crowded returns a time while the job's ranks keep a host busy. Those that were not
// measured are taken to have memory of their own, which errs on the fast side.
func (j *Job) crowded(time func(*Crowd) fit.Range) fit.Range {
	return among(j.profile.Crowds, float64(j.PerHost), func(c *Crowd) int { return c.Ranks }, time)
}

// Traffic is what a rank exchanges with others at one time, in each direction.
type Traffic struct{ Messages, Bytes float64 }

// exchange prices traffic within or between hosts, while that many of a host's ranks send.
func (j *Job) exchange(t Traffic, far bool, senders float64) fit.Range {
	if t.Messages == 0 {
		return fit.Range{}
	}
	link := j.profile.BetweenHosts
	if !far && j.profile.WithinHost != nil {
		link = j.profile.WithinHost
	}
	if link == nil {
		j.Doubts |= NoNetwork
		// Latencies overlap, but each message costs the processor about a quarter of one.
		wire := assumedLatency*(3+t.Messages)/4 + senders*t.Bytes/assumedBandwidth
		time := fit.Range{Low: wire / 2, Mid: wire, High: wire * 10}
		if j.profile.WithinHost != nil {
			time = time.Max(j.exchange(t, false, senders))
		}
		return time
	}
	each := t.Bytes / t.Messages
	if far { // senders beyond those measured share the same wire
		each *= max(senders/float64(link.Loads[len(link.Loads)-1].Senders), 1)
	}
	return among(link.Loads, senders, func(l *Contention) int { return l.Senders }, func(l *Contention) fit.Range {
		return j.at(&l.Exchange, each).Plus(l.Stream.At(each).Times(max(t.Messages-1, 0)))
	})
}

// Allreduce prices a sum of a few numbers. Past the ranks that were measured, each doubling
// adds an exchange, as in recursive doubling.
func (j *Job) Allreduce(bytes float64) (time fit.Range) {
	p := j.profile
	// Measurements apply for as long as their ranks lay as the job's do.
	known := min(j.Ranks, p.Ranks)
	if j.PerHost != p.RanksPerHost {
		known = min(j.PerHost, p.RanksPerHost)
	}
	if known > 1 {
		time = among(p.Collectives, float64(known), func(c *Collective) int { return c.Ranks }, func(c *Collective) fit.Range { return c.Allreduce.At(bytes) })
	}
	double := func(to int, far bool) {
		if to > known {
			time, known = time.Plus(j.exchange(Traffic{1, bytes}, far, float64(j.PerHost)).Times(math.Log2(float64(to)/float64(known)))), to
		}
	}
	double(j.PerHost, false)
	double(j.Ranks, true)
	return time
}
