package extrinsic

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/hpf"
)

// An inquiry is an INTEGER argument that the call supplies to native code, rank by rank, as
// SUPPLY does in an interface file. It is about the team, or about one axis of an array parameter.
type inquiry struct {
	declaration
	array    *declaration
	axis     int
	function string // as an interface file has it
}

func teamInquiry(name, function string) Param {
	return &inquiry{declaration: declaration{name: name + "()", intent: In, supplied: true}, axis: -1, function: function}
}

func (p *ArrayParam[T]) inquiry(method, function string, axis int) Param {
	text := fmt.Sprintf("%s.%s(%d)", p.name, method, axis)
	return &inquiry{declaration: declaration{name: text, intent: In, supplied: true}, array: p.declared(), axis: axis, function: function}
}

// Comm supplies a LOCAL routine with a private communicator of the team, the same
// in every call, on which an MPI error ends the job. It is a Fortran handle; C
// converts it with MPI_Comm_f2c.
//
// Not collective.
func Comm() Param { return teamInquiry("Comm", "COMM") }

// Rank supplies a routine with its rank in the team, from 0.
//
// Not collective.
func Rank() Param { return teamInquiry("Rank", "RANK") }

// TeamSize supplies a routine with the size of the team.
//
// Not collective.
func TeamSize() Param { return teamInquiry("TeamSize", "NRANKS") }

// GlobalExtent supplies a routine with the global extent of an axis. Here and in the other
// inquiries, axis counts from 0, and the indices supplied count from 1.
func (p *ArrayParam[T]) GlobalExtent(axis int) Param {
	return p.inquiry("GlobalExtent", "SIZE", axis)
}

// LocalExtent supplies a routine with the rank's extent of an axis, without shadows.
func (p *ArrayParam[T]) LocalExtent(axis int) Param {
	return p.inquiry("LocalExtent", "LOCAL_SIZE", axis)
}

// StoredExtent supplies a routine with the extent of an axis in memory: with
// shadows, and at least 1. For the fastest axis that is the leading dimension.
func (p *ArrayParam[T]) StoredExtent(axis int) Param {
	return p.inquiry("StoredExtent", "STORED_SIZE", axis)
}

// LBound supplies a routine with the first global index that the rank holds along
// an axis. The call fails if those indices have gaps.
func (p *ArrayParam[T]) LBound(axis int) Param { return p.inquiry("LBound", "LOCAL_LBOUND", axis) }

// UBound supplies a routine with the last global index that the rank holds along
// an axis; if it holds none, that is LBound less one.
func (p *ArrayParam[T]) UBound(axis int) Param { return p.inquiry("UBound", "LOCAL_UBOUND", axis) }

// GlobalIndices supplies a routine with an INTEGER array: the global index at each
// local position along an axis.
func (p *ArrayParam[T]) GlobalIndices(axis int) Param {
	return p.inquiry("GlobalIndices", "GLOBAL_INDICES", axis)
}

func (q *inquiry) suits(p *Procedure) error {
	switch {
	case p.routine == nil:
		return errors.New("inquiries are supplied to native code only; a Go body asks its frame and its arrays")
	case q.function == "COMM" && p.model != call.Local:
		return errors.New("a SERIAL procedure has no communicator")
	case q.array != nil && p.position(q.array) < 0:
		return fmt.Errorf("%q is not among the parameters", q.array.name)
	}
	return nil
}

func (q *inquiry) describe(a *activation, all []interpret.Param, i int) error {
	supply := &hpf.Inquiry{Name: q.function, Axis: q.axis}
	if q.array != nil {
		array := a.proc.position(q.array)
		if axes := a.axes[array]; q.axis < 0 || q.axis >= axes {
			return fmt.Errorf("the array has %s, counted from 0", human.Count(axes, "axis", "axes"))
		}
		supply.Array = all[array].Arg
	}
	d := &all[i]
	d.Type, d.Role, d.Supply = hpf.Int32, hpf.Supplied, supply
	if q.function == "GLOBAL_INDICES" {
		d.Dims = make([]hpf.Dim, 1)
	} else {
		d.ByValue = !a.proc.routine.IsFortran()
	}
	return nil
}
