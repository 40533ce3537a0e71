// Package perfmodel measures a cluster once, and then predicts the time and memory of
// solves and redistributions on any number of its ranks, without a job.
//
//	profile, err := perfmodel.ReadProfile("cluster.json") // from Calibrate, or trine calibrate
//	problem, err := perfmodel.Grid(500)
//	forecast, err := profile.PredictCG(ctx, problem, []int{16, 64, 256})
//	fmt.Println(forecast.Fastest, forecast.Predictions[0].Seconds)
//
// Only [Calibrate] is collective, and nothing else needs MPI to have started.
package perfmodel

import (
	"context"
	"errors"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/perfmodel/internal/calibrate"
	"github.com/trine-hpc/trine/perfmodel/internal/page"
	"github.com/trine-hpc/trine/runtime"
)

// A Profile is the fitted times of a cluster's messages, collectives, copies and solver.
// It never changes, so goroutines may share it.
type Profile struct {
	private //nolint:unused // the command reaches it
	fitted  *machine.Profile
}

var errNoProfile = errors.New("there is no profile; get one from perfmodel.Calibrate or perfmodel.ReadProfile")

func (p *Profile) missing() bool { return p == nil || p.fitted == nil }

// Calibrate measures the ranks of a team, in about half a minute. They should fill their
// hosts as later jobs will, and lie on at least two if those will.
//
// Collective. All ranks get the same profile, and stop within
// seconds of ctx ending on any.
func Calibrate(ctx context.Context, t *runtime.Team, options ...Option) (*Profile, error) {
	o := collective.Begin("perfmodel.Calibrate", (*team.Team)(t)).Context(ctx)
	o.Options(option.Apply(new(settings), quickOption, options))
	effort := calibrate.Full
	if o.Has(quickOption) {
		effort = calibrate.Quick
	}
	fitted, err := calibrate.Run(o, effort)
	if err != nil {
		return nil, err
	}
	return &Profile{fitted: fitted}, nil
}

// ReadProfile reads a profile that this release or an earlier one has saved. Not collective.
func ReadProfile(path string) (*Profile, error) {
	fitted, err := machine.Load(path)
	if err != nil {
		return nil, err
	}
	return &Profile{fitted: fitted}, nil
}

// WriteJSON writes the profile as JSON, whole or not at all. Not collective: call it on one rank.
func (p *Profile) WriteJSON(path string) error {
	if p.missing() {
		return errNoProfile
	}
	return p.fitted.Save(path)
}

// WriteHTML writes one HTML page, which needs no other file, with plots of the measurements
// and tables of the fits. Not collective: call it on one rank.
func (p *Profile) WriteHTML(path string) error {
	if p.missing() {
		return errNoProfile
	}
	html, err := page.Render(p.fitted)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, html)
}

// Warnings returns a sentence for each reason to distrust the profile, such as an
// oversubscribed host. Not collective.
func (p *Profile) Warnings() []string {
	if p.missing() {
		return nil
	}
	return p.fitted.Warnings()
}

// String returns the main figures, in a few lines. Not collective.
func (p *Profile) String() string {
	if p.missing() {
		return "no profile"
	}
	return p.fitted.String()
}
