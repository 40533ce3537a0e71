package machine

import "github.com/trine-hpc/trine/internal/costs/fit"

// A Part is one rank's part of a sparse matrix.
type Part struct {
	Rows, Entries   float64
	Ragged          float64 // rows whose length differs from the previous row's
	OnHost, OffHost Traffic // its shadow, from its own host and from others
}

const (
	entryBytes     = 12 // a value and a column
	rowBytes       = 44 // a start, the preconditioner, and the four vectors of an iteration
	allreduceBytes = 24
)

// WorkingSet returns the bytes that an iteration touches.
func WorkingSet(rows, entries float64) float64 { return rowBytes*rows + entryBytes*entries }

// Shadows returns how many elements the rank needs from others.
func (p *Part) Shadows() float64 { return (p.OnHost.Bytes + p.OffHost.Bytes) / 8 }

// A Step is the time of a rank's set-up or of one iteration, without the allreduces.
type Step struct{ Compute, Exchange fit.Range }

// CG prices a rank's part in Jacobi PCG.
func (j *Job) CG(p Part) (setup, iteration Step) {
	if p.Rows == 0 {
		return setup, iteration
	}
	// Packing a shadow element and visiting its row a second time cost about as much as two entries.
	p.Entries += 2 * p.Shadows()
	senders := float64(j.PerHost)
	// No credit is given for overlap: within a host, the same processor copies and computes.
	iteration.Exchange = j.exchange(p.OnHost, onHost, senders).Plus(j.exchange(p.OffHost, offHost, senders))
	setup.Exchange = iteration.Exchange.Times(2)
	iteration.Compute = j.atOccupancy(func(c *Occupancy) fit.Range {
		return j.compute(c, p, func(k *Solver) *fit.Curve { return &k.Iteration })
	})
	setup.Compute = j.atOccupancy(func(c *Occupancy) fit.Range { return j.compute(c, p, func(k *Solver) *fit.Curve { return &k.Setup }) })
	return setup, iteration
}

// Allreduces prices the allreduces of PCG's set-up, and those of one iteration.
func (j *Job) Allreduces() (setup, iteration fit.Range) {
	one := j.Allreduce(allreduceBytes)
	return one.Times(12), one.Times(2)
}

// compute interpolates between the three measured kinds of matrix. At a given working set, time is
// linear in the fraction of it that the entries take. Ragged rows add mispredicted branches.
func (j *Job) compute(c *Occupancy, p Part, curve func(*Solver) *fit.Curve) fit.Range {
	bytes := WorkingSet(p.Rows, p.Entries)
	narrow, wide, ragged := j.at(curve(&c.Narrow), bytes), curve(&c.Wide).At(bytes), curve(&c.Ragged).At(bytes)
	entryFraction := func(perRow float64) float64 { return entryBytes * perRow / WorkingSet(1, perRow) }
	regular := func(perRow float64) (wideness, seconds float64) {
		w := (entryFraction(perRow) - entryFraction(c.Narrow.EntriesPerRow)) / (entryFraction(c.Wide.EntriesPerRow) - entryFraction(c.Narrow.EntriesPerRow))
		return w, max(narrow.Mid+w*(wide.Mid-narrow.Mid), min(narrow.Mid, wide.Mid)/2)
	}
	_, ifRegular := regular(c.Ragged.EntriesPerRow)
	perRaggedRow := max(ragged.Mid-ifRegular, 0) / (c.Ragged.Raggedness * bytes / WorkingSet(1, c.Ragged.EntriesPerRow))
	wideness, seconds := regular(p.Entries / p.Rows)
	scatter := narrow.Interpolate(wide, min(wideness, 1))
	return scatter.Times((seconds + p.Ragged*perRaggedRow) / scatter.Mid)
}
