package sparse

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/solver/csr"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Assemble returns the sum of all ranks' entries, which may be nil and are left as
// they are. The mapping distributes the rows as it would a vector's elements; it cannot be
// replicated. A rank can hold 2³¹-1 rows, and 2³¹-2 entries.
//
// Collective: all ranks pass the same mapping and size.
func Assemble(t *runtime.Team, m layout.Mapping, rows, columns int, entries *Triplets) (*Matrix, error) {
	a := &Matrix{team: (*team.Team)(t)}
	o := collective.Begin("sparse.Assemble", a.team).With("of %dx%d", rows, columns)
	if t != nil {
		o.Refuse(a.distribute(m, rows, columns)).Refuse(entries.check(rows, columns))
	}
	o.WithHash(agree.Hash(0).Layout(a.rows))
	// The text of an INDIRECT mapping lists every row, so its hash alone must do.
	if a.rows != nil && a.rows.Format(0).Name() != "INDIRECT" {
		o.With("%v", m)
	}
	if err := o.Run(func() { a.assemble(entries) }); err != nil {
		return nil, err
	}
	return a, nil
}

// distribute sets the layouts of the rows and columns. Not collective.
func (a *Matrix) distribute(m layout.Mapping, rows, columns int) (err error) {
	ranks := a.team.Comm().Size()
	if a.rows, err = layout.New(m, ranks, rows); err == nil && dist.HasShadows(a.rows) {
		a.rows, err = layout.New(m.Shadow().Periodic(), ranks, rows)
	}
	switch {
	case err != nil:
		return fmt.Errorf("the rows: %w", err)
	case a.rows.Replicas() > 1:
		return fmt.Errorf("the mapping %v gives a row to several ranks; use one such as (BLOCK)", m)
	case rows == columns:
		a.columns = a.rows
	default:
		if a.columns, err = layout.New(layout.Dist(layout.Block), ranks, columns); err != nil {
			return fmt.Errorf("the columns: %w", err)
		}
	}
	if rank := a.team.Comm().Rank(); max(a.rows.Part(rank).Size(), a.columns.Part(rank).Size()) > math.MaxInt32 {
		return fmt.Errorf("a rank's share of %dx%d has more than %d rows or columns; use more ranks", rows, columns, math.MaxInt32)
	}
	if err := checkRoom(a.team, a.rows, 2); err != nil { // what assembly takes even for empty rows
		return fmt.Errorf("the rows: %w", err)
	}
	return nil
}

// A held finds a rank's indices along the one axis of a layout.
type held struct {
	layout.Indices
	lo, hi     int
	contiguous bool
}

func heldBy(l *layout.Layout, rank int) *held {
	h := &held{Indices: l.Part(rank).Indices(0)}
	h.lo, h.hi, h.contiguous = h.Bounds()
	return h
}

func (h *held) find(global int) (int, bool) {
	if global < h.lo || global >= h.hi {
		return 0, false
	}
	if h.contiguous {
		return global - h.lo, true
	}
	return h.Local(global)
}

func (h *held) global(local int) int {
	if h.contiguous {
		return h.lo + local
	}
	return h.Global(local)
}

// A rowEntry is an entry of a known row.
type rowEntry struct {
	column int
	value  float64
}

func byColumn(a, b rowEntry) int { return cmp.Compare(a.column, b.column) }

// assemble stores all ranks' entries. Collective.
func (a *Matrix) assemble(entries *Triplets) {
	c := a.team.Comm()
	rows := heldBy(a.rows, c.Rank())
	ends, stored := byRow(rows, entries.all(), slices.Values(a.sendToOwners(rows, entries)))
	stored, err := merge(rows, ends, stored)
	if len(stored) >= math.MaxInt32 {
		err = fmt.Errorf("its rows have %d entries, and a rank can hold %d; use more ranks", len(stored), math.MaxInt32-1)
	}
	collective.Check(a.team.Share(err))
	a.number = a.team.NextArray()
	a.split(ends, stored)
	total := []int{len(stored)}
	collective.Check(mpi.Allreduce(c, total, mpi.Sum))
	a.entries = total[0]
}

// sendToOwners sends away the entries of other ranks' rows, and returns those that arrive. Collective.
func (a *Matrix) sendToOwners(rows *held, entries *Triplets) []triplet {
	var outgoing []triplet
	var owners []int
	for e := range entries.all() {
		if _, own := rows.find(e.row); !own {
			outgoing, owners = append(outgoing, e), append(owners, a.rows.Owner(e.row))
		}
	}
	return exchange.Send(exchange.ByOwner(a.team.Exchange(), owners), nil, outgoing)
}

// byRow sorts the entries of a rank's own rows by counting, and says where each row ends.
func byRow(rows *held, sources ...iter.Seq[triplet]) (ends []int, stored []rowEntry) {
	each := func(visit func(row int, e triplet)) {
		for _, source := range sources {
			for e := range source {
				if row, own := rows.find(e.row); own {
					visit(row, e)
				}
			}
		}
	}
	next := make([]int, rows.Len()+1)
	each(func(row int, _ triplet) { next[row+1]++ })
	for row := range rows.Len() {
		next[row+1] += next[row]
	}
	stored = make([]rowEntry, next[rows.Len()])
	each(func(row int, e triplet) {
		stored[next[row]] = rowEntry{e.column, e.value}
		next[row]++
	})
	return next[:rows.Len()], stored
}

// merge sorts each row, adds up its repeats in the order given, and updates ends.
func merge(rows *held, ends []int, stored []rowEntry) ([]rowEntry, error) {
	merged, start := stored[:0], 0
	for i, end := range ends {
		row, first := stored[start:end], len(merged)
		slices.SortStableFunc(row, byColumn)
		for _, e := range row {
			if last := len(merged) - 1; last >= first && merged[last].column == e.column {
				merged[last].value += e.value
			} else {
				merged = append(merged, e)
			}
		}
		for _, e := range merged[first:] {
			if !finite(e.value) {
				return nil, fmt.Errorf("the entry at (%d,%d) is %w", rows.Global(i), e.column, ErrNotFinite)
			}
		}
		start, ends[i] = end, len(merged)
	}
	return merged, nil
}

func finite(x float64) bool { return x-x == 0 }

// split divides the rows between the columns that this rank holds and the shadow. Collective.
func (a *Matrix) split(ends []int, stored []rowEntry) {
	columns := heldBy(a.columns, a.team.Comm().Rank())
	var remote []int
	for _, e := range stored {
		if _, own := columns.find(e.column); !own {
			remote = append(remote, e.column)
		}
	}
	a.own, a.remote = csr.NewBlock(len(ends), len(stored)-len(remote)), csr.NewBlock(0, len(remote))
	slots := a.planShadow(remote)
	start := 0
	for i, end := range ends {
		before := len(a.remote.Values)
		for _, e := range stored[start:end] {
			if j, own := columns.find(e.column); own {
				a.own.Add(j, e.value)
			} else {
				a.remote.Add(int(slots[0]), e.value)
				slots = slots[1:]
			}
		}
		a.own.EndRow()
		if len(a.remote.Values) > before {
			a.remote.EndRow()
			a.remoteRows = append(a.remoteRows, int32(i))
		}
		start = end
	}
	a.own.Narrow()
}

// planShadow plans the fetching of other ranks' columns, and returns the place of each in the shadow. Collective.
func (a *Matrix) planShadow(columns []int) (slots []uint32) {
	s := &a.shadow
	s.plan, slots = exchange.NewPlan(a.team.Exchange(), exchange.Want(raw.Cast[int64](columns), a.columns.Size()), a.columns)
	s.columns, s.values = make([]int, s.plan.Copies()), make([]float64, s.plan.Copies())
	for k, slot := range slots {
		s.columns[slot] = columns[k]
	}
	return slots
}
