package extrinsic

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/layout"
)

// A fact is an INTEGER argument that the call supplies to native code, rank by
// rank. It is about the team, or about one axis of an array parameter.
type fact struct {
	decl  declaration
	array *declaration
	axis  int
	kind  factKind
}

type factKind string

const (
	commFact       factKind = "Comm"
	rankFact       factKind = "Rank"
	ranksFact      factKind = "TeamSize"
	sizeFact       factKind = "GlobalExtent"
	localSizeFact  factKind = "LocalExtent"
	storedSizeFact factKind = "StoredExtent"
	lboundFact     factKind = "LBound"
	uboundFact     factKind = "UBound"
	indicesFact    factKind = "GlobalIndices"
)

func teamFact(kind factKind) Param {
	return &fact{decl: declaration{string(kind) + "()", In, true}, kind: kind}
}

func (p *ArrayParam[T]) fact(kind factKind, axis int) Param {
	return &fact{declaration{fmt.Sprintf("%s.%s(%d)", p.decl.name, kind, axis), In, true}, &p.decl, axis, kind}
}

// Comm supplies a LOCAL routine with a private communicator of the team, the same
// in every call, on which an MPI error ends the job. It is a Fortran handle; C
// converts it with MPI_Comm_f2c.
//
// Not collective.
func Comm() Param { return teamFact(commFact) }

// Rank supplies a routine with its rank in the team, from 0.
//
// Not collective.
func Rank() Param { return teamFact(rankFact) }

// TeamSize supplies a routine with the size of the team.
//
// Not collective.
func TeamSize() Param { return teamFact(ranksFact) }

// GlobalExtent supplies a routine with the global extent of an axis. Here and in the other
// facts, axis counts from 0, and the indices supplied count from 1.
func (p *ArrayParam[T]) GlobalExtent(axis int) Param { return p.fact(sizeFact, axis) }

// LocalExtent supplies a routine with the rank's extent of an axis, without shadows.
func (p *ArrayParam[T]) LocalExtent(axis int) Param { return p.fact(localSizeFact, axis) }

// StoredExtent supplies a routine with the extent of an axis in memory: with
// shadows, and at least 1. For the fastest axis that is the leading dimension.
func (p *ArrayParam[T]) StoredExtent(axis int) Param { return p.fact(storedSizeFact, axis) }

// LBound supplies a routine with the first global index that the rank holds along
// an axis. The call fails if those indices have gaps.
func (p *ArrayParam[T]) LBound(axis int) Param { return p.fact(lboundFact, axis) }

// UBound supplies a routine with the last global index that the rank holds along
// an axis; if it holds none, that is LBound less one.
func (p *ArrayParam[T]) UBound(axis int) Param { return p.fact(uboundFact, axis) }

// GlobalIndices supplies a routine with an INTEGER array: the global index at each
// local position along an axis.
func (p *ArrayParam[T]) GlobalIndices(axis int) Param { return p.fact(indicesFact, axis) }

func (f *fact) declaration() *declaration { return &f.decl }

func (f *fact) suits(p *Procedure) error {
	switch {
	case p.routine == nil:
		return errors.New("facts are supplied to native code only; a Go body asks its frame and its arrays")
	case f.kind == commFact && p.model != call.Local:
		return errors.New("a SERIAL procedure has no communicator")
	case f.array != nil && p.position(f.array) < 0:
		return fmt.Errorf("%q is not among the parameters", f.array.name)
	}
	return nil
}

func (f *fact) newSlot() slot { return &factSlot{fact: f} }

type factSlot struct {
	passive
	*fact
	value   int
	indices []int32
}

func (s *factSlot) bind(a *activation, _ Arg) error {
	a.Step = a.Step.Text(string(s.kind))
	switch s.kind {
	case commFact:
	case rankFact:
		s.value = a.Team().Comm().Rank()
	case ranksFact:
		s.value = a.Team().Comm().Size()
	default:
		array := a.slots[a.proc.position(s.array)].(interface{ placement() layout.Part })
		if err := s.inquire(array.placement()); err != nil {
			return err
		}
	}
	return call.CheckInteger(s.value)
}

func (s *factSlot) inquire(part layout.Part) (err error) {
	l := part.Layout()
	if s.axis < 0 || s.axis >= l.Axes() {
		return fmt.Errorf("the array has %s, counted from 0", human.Count(l.Axes(), "axis", "axes"))
	}
	switch s.kind {
	case sizeFact:
		s.value = l.Extent(s.axis)
	case localSizeFact:
		s.value = part.Indices(s.axis).Len()
	case storedSizeFact:
		s.value = call.StoredExtent(part, s.axis)
	case indicesFact:
		s.indices, err = call.AppendIndices(s.indices[:0], part, s.axis)
	case lboundFact:
		s.value, _, err = call.Bounds(part, s.axis, string(indicesFact))
	default:
		_, s.value, err = call.Bounds(part, s.axis, string(indicesFact))
	}
	return err
}

func (s *factSlot) native(a *activation, _ bool) fortranbridge.Arg {
	if s.kind == indicesFact {
		return fortranbridge.Slice(s.indices)
	}
	if s.kind == commFact {
		s.value = int(a.Comm().Fortran())
	}
	return fortranbridge.Int(s.value)
}
