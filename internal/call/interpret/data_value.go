package interpret

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/mpi"
)

// Get copies a datum to a Go variable: a number, a logical, a string, a record, or a slice of those in storage order. Collective.
func (d *Datum) Get(t *team.Team, owner *Object, to reflect.Value) error {
	a := d.begin(d.getting, t, owner)
	return a.run(func() {
		p, absent := a.locate()
		if d.Private && d.Dims != nil {
			a.requireSomewhere(absent)
		} else {
			a.requireEverywhere(absent)
		}
		value := &packed{decl: &d.Arg}
		if absent == nil {
			value.Block.Block = *d.Read(p)
		}
		switch {
		case a.serial:
			collective.Check(call.Broadcast(a.Comm(), &value.Block.Block, 0))
		case !d.Private && d.Reduce == "":
			a.requireAlike(agree.Hash(value.Count(len(d.Dims))).Bytes(value.Bytes), func() string { return "the value " + value.show() }, adviseOnCopies(d.Datum))
		}
		if value.Exists {
			value.unpack(to)
		}
		if d.Reduce != "" {
			collective.Check(reduceValue(a.Comm(), to, reductions[d.Reduce]))
		}
	})
}

// requireAlike stops unless all ranks have the same hash. Collective.
func (a *access) requireAlike(h agree.Hash, describe func() string, remedy string) {
	err := a.Team.Voter().Vote(h.Text(a.Name), nil, describe)
	if split := (*agree.Mismatch)(nil); errors.As(err, &split) {
		split.Remedy = remedy
	}
	collective.Check(err)
}

// reduceValue combines the ranks' numbers or logicals. Integers have 64 bits, so that sums do not wrap round. Collective.
func reduceValue(c *mpi.Comm, v reflect.Value, op mpi.Op) (err error) {
	switch {
	case v.CanInt():
		x := []int64{v.Int()}
		err = mpi.Allreduce(c, x, op)
		v.SetInt(x[0])
	case v.CanUint():
		x := []int64{int64(int8(v.Uint()))}
		if err = mpi.Allreduce(c, x, op); err == nil && x[0] != int64(int8(x[0])) {
			err = fmt.Errorf("its sum over the ranks, %d, does not fit in an INTEGER(1); make it PRIVATE, and add up the values in Go", x[0])
		}
		v.SetUint(uint64(uint8(x[0])))
	case v.CanFloat():
		x := []float64{v.Float()}
		err = mpi.Allreduce(c, x, op)
		v.SetFloat(x[0])
	case v.CanComplex():
		x := []complex128{v.Complex()}
		err = mpi.Allreduce(c, x, op)
		v.SetComplex(x[0])
	default:
		x := []bool{v.Bool()}
		err = mpi.Allreduce(c, x, op)
		v.SetBool(x[0])
	}
	return err
}

// Set is the reverse of Get, on every rank. The variable must be addressable. Collective.
func (d *Datum) Set(t *team.Team, owner *Object, from reflect.Value) error {
	a := d.beginSetting(t, owner)
	b, n, err := d.pack(from)
	if a.Refuse(err); err == nil && !d.Private {
		a.WithHash(agree.Hash(n).Bytes(b.Bytes)).With("the value %s", human.Abridge(fmt.Sprint(from)))
	}
	return a.run(func() {
		p, err := a.placeFor(n, b.Width)
		if err == nil {
			err = d.Accepts(b, n)
		}
		if isAbsent(err) {
			a.Share(nil)
		} else if a.Share(err); err == nil {
			d.Write(p, b)
		}
		a.finishSetting(err)
	})
}

// pack returns a Go value as a block of n elements.
func (d *Datum) pack(v reflect.Value) (b *abi.Block, n int, err error) {
	b, n = new(abi.Block), 1
	if d.Dims != nil {
		n = v.Len()
	}
	width := abi.PackedWidth(&d.Arg)
	if d.Type == hpf.Character {
		width = 0
		for i := range n {
			width = max(width, elementOf(&d.Arg, v, i).Len())
		}
	}
	b.Resize(n, width)
	for i := 0; i < n && err == nil; i++ {
		err = Pack(&d.Arg, elementOf(&d.Arg, v, i), b.Element(i))
	}
	return b, n, err
}

// placeFor returns room for n elements, which it allocates as Fortran's assignment would. Length is that of a string.
func (a *access) placeFor(n, length int) (abi.Place, error) {
	p, err := a.Locate(a.base)
	deferred := a.Type == hpf.Character && a.Length == 0
	switch {
	case err == nil && p.Size() == n && (!deferred || p.Bytes == length || !a.IsDynamic()):
		return p, nil
	case err != nil && (!isAbsent(err) || !abi.CanAllocate(a.Data.Datum)):
		return p, err
	case err == nil && p.Size() == n:
		return a.allocate(p.Lower[:p.Axes], p.Extents[:p.Axes], length)
	case abi.CanAllocate(a.Data.Datum) && len(a.Dims) <= 1:
		extents := slices.Repeat([]int{n}, len(a.Dims))
		lower, err := a.lowerBounds(nil)
		if err != nil {
			return p, err
		}
		return a.allocate(lower, extents, length)
	case err == nil:
		return p, fmt.Errorf("it has the shape %s, but the slice has %d elements; pass one for each, in storage order", human.Shape(p.Extents[:p.Axes]), n)
	}
	return p, fmt.Errorf("%v, and a slice does not give its shape; first call the routine that allocates it", err) //nolint:errorlint // it is not to be passed over
}
