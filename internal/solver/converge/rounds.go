package converge

// Rounds plans the stretches of iterations between which a solver computes the residual afresh.
type Rounds struct {
	// Resumes tells that a round can take up the recurrence of the last, as CG's can.
	Resumes bool
	// Such a solver pauses at this scaled residual and below it, to be measured.
	PauseAt float64
	needed  float64 // what the last round had to reach to be of use, or 0
}

// Next returns the goal for the solver's own estimates in the next round, and whether its
// recurrence is still true. It takes the true scaled residual, and the last estimate or 0.
func (r *Rounds) Next(scaled, estimate, target float64) (goal float64, resume bool) {
	// Below the floor, an estimate says nothing of the truth and would soon underflow.
	const floor = 1e-18
	goal, resume = max(target, floor), r.Resumes && scaled <= 2*estimate
	if r.Resumes && scaled > r.PauseAt {
		goal = max(goal, r.PauseAt)
	} else if r.Resumes {
		goal = max(goal, scaled/100)
	}
	if estimate > 0 && estimate <= goal {
		// The estimate was too hopeful. A round that gained only the little that is missing would look stagnant.
		goal = min(goal, scaled/4)
	}
	switch {
	case !r.Resumes:
		r.needed = scaled * (1 - 1e-6)
	case !resume && goal <= scaled/4:
		r.needed = scaled / 2
	default:
		r.needed = 0
	}
	return goal, resume
}

// Stagnated reports whether the last round was of no use, given the true scaled residual after it.
func (r *Rounds) Stagnated(scaled float64) bool { return r.needed > 0 && scaled > r.needed }
