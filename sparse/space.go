package sparse

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

func inner(a *runtime.Array[float64]) *dist.Array[float64] { return (*dist.Array[float64])(a) }

// An operand is an array that the user passed, and what messages call it.
type operand struct {
	name  string
	array *runtime.Array[float64]
}

// A space is one operation's team and temporaries. Its methods are collective.
type space struct {
	team     *team.Team
	borrowed []*vector
}

// A vector is a temporary, both as this rank's elements and as an array.
type vector struct {
	data  []float64
	view  storage.View[float64]
	array *dist.Array[float64]
}

// run has the ranks agree on a ballot and the operands, and then does the work, which
// writes the first of them.
func run(op string, ballot collective.Ballot, details func() string, work func(*space), operands ...operand) error {
	for _, o := range operands {
		ballot.Add(o.name, inner(o.array))
	}
	describe := func() string {
		text := details()
		for _, o := range operands {
			text += fmt.Sprintf(", with %s %s", o.name, inner(o.array).Describe())
		}
		return text
	}
	return ballot.Cast(op, describe, func() error {
		s := &space{team: ballot.Team}
		defer s.release()
		err := collective.Attempt(func() { work(s) })
		if err == nil && len(operands) > 0 && s.team.Checking() {
			err = inner(operands[0].array).NoteStale(op)
		}
		return err
	})
}

// operate is run for an operation of a matrix.
func (a *Matrix) operate(op string, work func(*space), operands ...operand) error {
	return run(op, a.ballot(), func() string { return "on " + a.describe() }, work, operands...)
}

func (a *Matrix) ballot() collective.Ballot {
	if a == nil || a.team == nil {
		return collective.Ballot{Err: errNoMatrix}
	}
	return collective.Ballot{Team: a.team, Step: agree.Hash(0).Int(a.number)}
}

func (a *Matrix) describe() string {
	if a == nil || a.team == nil {
		return "no matrix"
	}
	return fmt.Sprintf("matrix #%d (%s)", a.number, human.Abridge(a.String()))
}

// checkRoom refuses n vectors that the host cannot hold, before the kernel kills a rank
// for them. Not collective.
func checkRoom(t *team.Team, l *layout.Layout, n int) error {
	need, limit := float64(n)*float64(dist.OnHost[float64](t, l)), shm.HostLimit()
	if need > float64(limit.Bytes) {
		return fmt.Errorf("%d vectors of %v need %s, but %v; use more hosts", n, l, human.Bytes(int(min(need, 1<<62))), limit)
	}
	return nil
}

// vectors returns temporaries of arbitrary values, which last until the operation ends.
func (s *space) vectors(l *layout.Layout, n int) []*vector {
	first, part := len(s.borrowed), l.Part(s.team.Comm().Rank())
	err := checkRoom(s.team, l, first+n)
	for i := 0; i < n && err == nil; i++ {
		v := new(vector)
		if v.view, err = dist.Borrow[float64](part, false); err == nil {
			v.data, s.borrowed = elements(v.view), append(s.borrowed, v)
		}
	}
	collective.Check(s.team.Share(err))
	made := s.borrowed[first:len(s.borrowed):len(s.borrowed)]
	for _, v := range made {
		v.array = dist.Over(s.team, l, v.view)
		v.array.Pin(1) // a user's operator must not remap it
	}
	return made
}

func (s *space) release() {
	for _, v := range s.borrowed {
		if v.array != nil {
			v.array.Free() // in case an operator has kept it
		}
		dist.Return(v.view)
	}
}

func elements(v storage.View[float64]) []float64 {
	if v.Size() == 0 {
		return nil
	}
	return v.Data()[v.Origin():][:v.Size()]
}

func (s *space) copy(dst, src *dist.Array[float64]) {
	collective.Check(redistribute.Copy(s.team.Mover(), dst.View(), dst.Layout(), src.View(), src.Layout()))
}

func requireShape(name string, a *runtime.Array[float64], l *layout.Layout) {
	have, want := human.Shape(a.Shape()), human.Shape(l.Shape())
	require(have == want, "%s has shape %s; it must be %s", name, have, want)
}

// apply runs a kernel whose vectors have the given layouts, moving only those that must.
func (s *space) apply(y *runtime.Array[float64], to *layout.Layout, x *runtime.Array[float64], from *layout.Layout, kernel func(y, x []float64)) {
	requireShape("y", y, to)
	requireShape("x", x, from)
	var in []float64
	if inner(x).Strided() && x.Layout().SameStorage(from) && !inner(x).Region().Overlaps(inner(y).Region()) {
		in = elements(x.Local())
	} else {
		v := s.vectors(from, 1)[0]
		s.copy(v.array, inner(x))
		in = v.data
	}
	if inner(y).Strided() && y.Layout().SameStorage(to) {
		kernel(elements(y.Local()), in)
		return
	}
	v := s.vectors(to, 1)[0]
	kernel(v.data, in)
	s.copy(inner(y), v.array)
}
