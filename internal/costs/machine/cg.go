package machine

import "github.com/trine-hpc/trine/internal/costs/fit"

// A Share is one rank's part of a sparse matrix.
type Share struct {
	Rows, Entries float64
	Ragged        float64 // rows whose length differs from the last's
	Near, Far     Traffic // its halo, from its own host and from others
}

const (
	entryBytes = 12 // a value and a column
	rowBytes   = 44 // a start, the preconditioner, and the four vectors of an iteration
	sumBytes   = 24
)

// WorkingSet returns the bytes that an iteration touches.
func WorkingSet(rows, entries float64) float64 { return rowBytes*rows + entryBytes*entries }

// Ghosts returns how many elements the rank needs from others.
func (s *Share) Ghosts() float64 { return (s.Near.Bytes + s.Far.Bytes) / 8 }

// A Step is the time of a rank's set-up or of one iteration, without the allreduces.
type Step struct{ Compute, Halo fit.Range }

// CG prices a rank's part in Jacobi PCG.
func (j *Job) CG(s Share) (setup, iteration Step) {
	if s.Rows == 0 {
		return setup, iteration
	}
	// Packing a ghost and visiting its row a second time cost about as much as two entries.
	s.Entries += 2 * s.Ghosts()
	senders := float64(j.PerHost)
	// No credit is given for overlap: within a host, the same processor copies and computes.
	iteration.Halo = j.exchange(s.Near, false, senders).Plus(j.exchange(s.Far, true, senders))
	setup.Halo = iteration.Halo.Times(2)
	iteration.Compute = j.crowded(func(c *Crowd) fit.Range { return j.compute(c, s, func(k *Solver) *fit.Curve { return &k.Iteration }) })
	setup.Compute = j.crowded(func(c *Crowd) fit.Range { return j.compute(c, s, func(k *Solver) *fit.Curve { return &k.Setup }) })
	return setup, iteration
}

// Sums prices the allreduces of PCG's set-up, and those of one iteration.
func (j *Job) Sums() (setup, iteration fit.Range) {
	one := j.Allreduce(sumBytes)
	return one.Times(12), one.Times(2)
}

// compute blends the three kinds of matrix at the same working set. There, time is linear in
// the part of it that entries make up. Ragged rows add mispredicted branches.
func (j *Job) compute(c *Crowd, s Share, curve func(*Solver) *fit.Curve) fit.Range {
	bytes := WorkingSet(s.Rows, s.Entries)
	narrow, wide, ragged := j.at(curve(&c.Narrow), bytes), curve(&c.Wide).At(bytes), curve(&c.Ragged).At(bytes)
	part := func(perRow float64) float64 { return entryBytes * perRow / WorkingSet(1, perRow) }
	regular := func(perRow float64) (wideness, seconds float64) {
		w := (part(perRow) - part(c.Narrow.EntriesPerRow)) / (part(c.Wide.EntriesPerRow) - part(c.Narrow.EntriesPerRow))
		return w, max(narrow.Mid+w*(wide.Mid-narrow.Mid), min(narrow.Mid, wide.Mid)/2)
	}
	_, even := regular(c.Ragged.EntriesPerRow)
	perRaggedRow := max(ragged.Mid-even, 0) / (c.Ragged.Raggedness * bytes / WorkingSet(1, c.Ragged.EntriesPerRow))
	wideness, seconds := regular(s.Entries / s.Rows)
	scatter := narrow.Toward(wide, min(wideness, 1))
	return scatter.Times((seconds + s.Ragged*perRaggedRow) / scatter.Mid)
}
