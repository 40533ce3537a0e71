// Package calibrate measures a cluster through Trine's own paths. Every trial runs once in
// each of several rounds, in a random order, so a slow spell spoils no one curve.
package calibrate

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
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
	step         float64 // from one size of message to the next; other sizes take larger steps
	messageBytes int     // the largest
	// The largest working set of a host, and the least that this leaves for a rank.
	hostBytes, rankBytes int
}

// The efforts. The working sets of the full one leave the largest caches.
var (
	Full  = Effort{budget: 30, span: 2e-4, passes: 4, step: 1.7, messageBytes: 4 << 20, hostBytes: 192 << 20, rankBytes: 24 << 20}
	Quick = Effort{span: 2e-5, passes: 1, step: 6, messageBytes: 64 << 10, hostBytes: 384 << 10, rankBytes: 384 << 10}
)

const minRounds = 3

// A calibration's methods are collective, and stop on all ranks together.
type calibration struct {
	Effort
	ctx     context.Context
	team    *runtime.Team
	alone   *runtime.Team // this rank's own
	hosts   [][]int       // their ranks, with rank 0 first
	groups  []*group
	profile *machine.Profile
	// Rank 0 takes part in every trial, so it has all the samples.
	samples map[*fit.Curve][]*fit.Sample
	share   processorShare
	start   time.Time
	bar     *progress.Bar
}

// Run measures the ranks of t, and returns the same profile on all. Collective.
func Run(ctx context.Context, t *runtime.Team, e Effort) (*machine.Profile, error) {
	return run(ctx, t, e, (*team.Team)(t).Neighbours()[0])
}

// run takes the lowest rank on the caller's host.
func run(ctx context.Context, t *runtime.Team, e Effort, host int) (*machine.Profile, error) {
	own, err := t.Split(0) // the user may have messages under way on t
	if err != nil {
		return nil, err
	}
	c := &calibration{Effort: e, ctx: ctx, team: own, samples: map[*fit.Curve][]*fit.Sample{}, start: time.Now(), bar: progress.Start("calibrating", barLength)}
	defer c.bar.Close()
	err = collective.Attempt(func() {
		c.survey(host)
		c.planMessages()
		c.planCollectives()
		c.planCrowds()
		c.repeat()
		c.conclude()
	})
	for _, g := range c.groups {
		err = errors.Join(err, g.team.Close())
	}
	if err = errors.Join(err, c.alone.Close(), own.Close()); err != nil {
		return nil, err
	}
	return c.profile, nil
}

func (c *calibration) survey(host int) {
	c.hosts = findHosts(c.team, host)
	c.profile = &machine.Profile{Stamp: machine.Current, Setting: machine.Setting{
		Created: c.start.UTC().Format(time.RFC3339), MPI: mpi.Version(),
		Ranks: c.team.Size(), Hosts: len(c.hosts), RanksPerHost: len(c.hosts[0]),
		Oversubscribed: oversubscribed(c.team, host), SharedMemory: shm.Enabled, Quick: c.Effort == Quick,
	}}
}

const barLength = 1000

// elapsed returns the longest time that a rank has taken, and stops if any has been canceled.
func (c *calibration) elapsed() float64 {
	collective.Check(c.team.Agree(c.ctx.Err()))
	seconds := []float64{time.Since(c.start).Seconds()}
	collective.Check(mpi.Allreduce(c.team.Comm(), seconds, mpi.Max))
	c.bar.Set(int64(barLength * seconds[0] / max(c.budget, 1)))
	return seconds[0]
}

func (c *calibration) repeat() {
	for before, now := 0.0, c.elapsed(); c.profile.Rounds < minRounds || now+(now-before) < c.budget; before, now = now, c.elapsed() {
		for k, g := range c.groups {
			c.within(g, func() {
				for _, i := range rand.New(rand.NewPCG(uint64(c.profile.Rounds), uint64(k))).Perm(len(g.trials)) {
					g.trials[i]()
				}
			})
		}
		c.profile.Rounds++
	}
}

// sample starts the timings of one size of a curve. Sizes must ascend. Not collective.
func (c *calibration) sample(curve *fit.Curve, bytes float64) (record func(seconds float64)) {
	s := &fit.Sample{Bytes: bytes}
	c.samples[curve] = append(c.samples[curve], s)
	return func(seconds float64) { s.Seconds = append(s.Seconds, max(seconds, 1e-9)) }
}

// conclude fits the curves on rank 0, and hands the profile round.
func (c *calibration) conclude() {
	p := c.profile
	share := []float64{c.share.value()}
	collective.Check(mpi.Allreduce(c.team.Comm(), share, mpi.Min))
	p.ProcessorShare, p.Seconds = share[0], c.elapsed()
	var text []byte
	var err error
	if c.team.Rank() == 0 {
		for curve, list := range c.samples {
			samples := make([]fit.Sample, len(list))
			for i, s := range list {
				samples[i] = *s
			}
			*curve = fit.Piecewise(samples)
		}
		text, err = p.Encode()
	}
	collective.Check(c.team.Agree(err))
	text, _, err = mpi.Allgatherv(c.team.Comm(), text)
	collective.Check(err)
	c.profile = collective.Must(machine.Decode(text))
}
