package extrinsic

import (
	"fmt"
	"io"
	"os"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/runtime"
)

// set changes how a team's calls behave, once all ranks have asked alike.
func set(t *runtime.Team, op string, on bool, err error, change func(*team.Calls)) error {
	inner, state := (*team.Team)(t), "off"
	if on {
		state = "on"
	}
	return collective.Begin(op, inner).With("%s", state).Refuse(err).Run(func() { change(inner.Calls()) })
}

// Log makes rank 0 write a line to w for each call on t that succeeds: the
// procedure, its model, the bytes that moved between ranks and that were copied
// within them, summed over the team, and the time. A nil w ends that.
//
// Collective: w is nil on all ranks or on none.
func Log(t *runtime.Team, w io.Writer) error {
	return set(t, "extrinsic.Log", w != nil, nil, func(c *team.Calls) { c.Log = w })
}

// A Movement is what a call does with one array argument.
type Movement struct {
	Procedure string `json:"procedure"`
	Argument  string `json:"argument"`
	Moves     bool   `json:"moves"`
	Reason    string `json:"reason"`
	// Bytes are copied in and back, summed over the team; Between of them change rank.
	// Neither counts shadows.
	Bytes   int `json:"bytes"`
	Between int `json:"bytes_between_ranks"`
	// Temporary is the size of the copy, in bytes, on the rank that holds most of it.
	Temporary int `json:"temporary_bytes"`
	// Seconds is the predicted time of the copies, or 0 without a profile: see [Explain].
	// Extrapolated says that the profile did not measure their like, or did so poorly.
	Seconds      float64 `json:"seconds,omitempty"`
	Extrapolated bool    `json:"extrapolated,omitempty"`
}

// String returns the movement as a sentence.
//
// Not collective.
func (m Movement) String() string {
	if !m.Moves {
		return fmt.Sprintf("%s: %s stays in place: %s", m.Procedure, m.Argument, m.Reason)
	}
	var time string
	if m.Seconds > 0 {
		time = " in about " + human.Seconds(m.Seconds)
	}
	if m.Extrapolated {
		time += " (extrapolated)"
	}
	return fmt.Sprintf("%s: %s moves %s%s, %s of it between ranks, through a temporary of up to %s a rank: %s",
		m.Procedure, m.Argument, human.Bytes(m.Bytes), time, human.Bytes(m.Between), human.Bytes(m.Temporary), m.Reason)
}

// Explain makes every call on t pass each of its array arguments to report, on all
// ranks alike, before it moves. The function must call nothing collective. A nil
// report ends that. If TRINE_MACHINE names a profile from trine calibrate, which only
// rank 0 needs to see, movements have seconds too.
//
//	extrinsic.Explain(t, func(m extrinsic.Movement) { t.Printf("%v\n", m) })
//
// Collective: report is nil on all ranks or on none.
func Explain(t *runtime.Team, report func(Movement)) error {
	var profile *machine.Profile
	var err error
	if path := os.Getenv(machine.Variable); path != "" && report != nil && t != nil && t.Rank() == 0 {
		profile, err = machine.Load(path)
	}
	return set(t, "extrinsic.Explain", report != nil, err, func(c *team.Calls) {
		if c.Explain, c.Machine = nil, profile; report != nil {
			c.Explain = func(m team.Movement) { report(Movement(m)) }
		}
	})
}

// RequireInPlace makes it an error, or no longer one, for a call on t to move or
// copy an array argument. Shadows are still refreshed. Libraries that are built on
// calls, such as lapack, are bound by it too.
//
// Collective: all ranks pass the same.
func RequireInPlace(t *runtime.Team, on bool) error {
	return set(t, "extrinsic.RequireInPlace", on, nil, func(c *team.Calls) { c.InPlace = on })
}
