// Package calibrate measures a cluster through Trine's own paths. Every benchmark runs once in
// each of several rounds, in a random order, so that a disturbance does not bias any one curve.
package calibrate

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// An Effort says how thorough a calibration is.
type Effort struct {
	budget       float64 // seconds, within which further rounds must end
	span         float64 // seconds that one timing should last
	passes       int     // over the messages and collectives, in a round
	step         float64 // the factor from one size of message to the next; other sizes take larger steps
	messageBytes int     // the largest
	// The largest working set of a host, and the least that this leaves for a rank.
	hostBytes, rankBytes int
}

// The efforts. The working sets of the full one exceed the largest caches.
var (
	Full  = Effort{budget: 30, span: 2e-4, passes: 4, step: 1.7, messageBytes: 4 << 20, hostBytes: 192 << 20, rankBytes: 24 << 20}
	Quick = Effort{span: 2e-5, passes: 1, step: 6, messageBytes: 64 << 10, hostBytes: 384 << 10, rankBytes: 384 << 10}
)

const minRounds = 3

// A calibration's methods are collective, and stop on all ranks together.
type calibration struct {
	Effort
	op      *collective.Operation
	team    *runtime.Team
	self    *runtime.Team // of this rank only
	hosts   [][]int       // their ranks, with rank 0 first
	groups  []*group
	profile *machine.Profile
	// Rank 0 takes part in every benchmark, so it has all the samples.
	samples  map[*fit.Curve][]fit.Sample
	problems map[problemKey]*problem // for all the occupancies that this rank takes part in
	closeErr error
	usage    cpuUsage
	start    time.Time
	bar      *progress.Bar
}

// Run is the work of an operation: it measures the ranks of its team, and returns the same
// profile on all. Collective.
func Run(o *collective.Operation, e Effort) (*machine.Profile, error) {
	return run(o, e, func() int { return o.Team.Neighbours()[0] })
}

// run takes a function that returns the lowest rank on the caller's host.
func run(o *collective.Operation, e Effort, host func() int) (*machine.Profile, error) {
	c := &calibration{Effort: e, op: o, samples: map[*fit.Curve][]fit.Sample{}, problems: map[problemKey]*problem{}, start: time.Now()}
	err := o.Compose(func() {
		c.bar = progress.Start("calibrating", barLength)
		defer c.bar.Close()
		c.team = c.split((*runtime.Team)(o.Team), 0) // the user may have messages under way on that one
		c.describeHosts(host())
		c.planMessages()
		c.planCollectives()
		c.planOccupancies()
		c.runRounds()
		c.fitCurves()
	})
	return c.profile, errors.Join(err, c.closeErr)
}

// split is [runtime.Team.Split] for a team that lasts until the calibration ends.
func (c *calibration) split(t *runtime.Team, color int) *runtime.Team {
	part := collective.Must(t.Split(color))
	c.op.Defer(func() { c.closeErr = errors.Join(c.closeErr, part.Close()) })
	return part
}

func (c *calibration) describeHosts(host int) {
	c.hosts = findHosts(c.team, host)
	c.profile = &machine.Profile{Header: machine.Current, Setting: machine.Setting{
		Created: c.start.UTC().Format(time.RFC3339), MPI: mpi.Version(),
		Ranks: c.team.Size(), Hosts: len(c.hosts), RanksPerHost: len(c.hosts[0]),
		Oversubscribed: oversubscribed(c.team, host), SharedMemory: shm.Enabled, Quick: c.Effort == Quick,
	}}
}

const barLength = 1000

// elapsed returns the longest time that a rank has taken, and stops if any has been canceled.
func (c *calibration) elapsed() float64 {
	c.op.StopIfCancelled()
	seconds := []float64{time.Since(c.start).Seconds()}
	collective.Check(mpi.Allreduce(c.team.Comm(), seconds, mpi.Max))
	c.bar.Set(int64(barLength * seconds[0] / max(c.budget, 1)))
	return seconds[0]
}

func (c *calibration) runRounds() {
	now := c.elapsed()
	for lastRound := now; c.profile.Rounds < minRounds || now+lastRound < c.budget; {
		for k, g := range c.groups {
			c.onMembers(g, func() {
				sameOnAllRanks := rand.New(rand.NewPCG(uint64(c.profile.Rounds), uint64(k)))
				for _, i := range sameOnAllRanks.Perm(len(g.benchmarks)) {
					g.benchmarks[i]()
				}
			})
		}
		c.profile.Rounds++
		start := now
		now = c.elapsed()
		lastRound = now - start
	}
}

// sample adds a size to a curve, and returns the function that records its timings. Sizes must ascend. Not collective.
func (c *calibration) sample(curve *fit.Curve, bytes float64) (record func(seconds float64)) {
	i := len(c.samples[curve])
	c.samples[curve] = append(c.samples[curve], fit.Sample{Bytes: bytes})
	return func(seconds float64) {
		c.samples[curve][i].Seconds = append(c.samples[curve][i].Seconds, max(seconds, 1e-9))
	}
}

// fitCurves fits the curves on rank 0, and broadcasts the profile.
func (c *calibration) fitCurves() {
	p := c.profile
	share := []float64{c.usage.value()}
	collective.Check(mpi.Allreduce(c.team.Comm(), share, mpi.Min))
	p.ProcessorShare, p.Seconds = share[0], c.elapsed()
	var text []byte
	var err error
	if c.team.Rank() == 0 {
		for curve, samples := range c.samples {
			*curve = fit.Piecewise(samples)
		}
		text, err = p.Encode()
	}
	c.op.Share(err)
	text, _, err = mpi.Allgatherv(c.team.Comm(), text)
	collective.Check(err)
	c.profile = collective.Must(machine.Decode(text))
}
