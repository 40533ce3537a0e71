package arrayio

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/arrayio/internal/ckpt"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A scalar is the value of [Scalar]. Rank 0 writes and reads it for all.
type scalar[T runtime.Element | int | string] struct{ variable *T }

func (v scalar[T]) describe(direction) string { return "a scalar of " + raw.Name[T]() }
func (v scalar[T]) inPlace() bool             { return false }

func (v scalar[T]) typeName() string {
	if raw.Name[T]() == "int" {
		return "int64"
	}
	return raw.Name[T]()
}

// bytes returns a copy of a string, or the memory of anything else.
func (v scalar[T]) bytes() []byte {
	if text, ok := any(v.variable).(*string); ok {
		return []byte(*text)
	}
	return raw.Cast[byte](unsafe.Slice(v.variable, 1))
}

func (v scalar[T]) check(_ *team.Team, d direction) error {
	if v.variable == nil {
		return errNilPointer
	}
	if text, ok := any(v.variable).(*string); ok && d == saving && len(*text) > ckpt.MaxString {
		return fmt.Errorf("the string has %d bytes; the limit is %s, so save it as an array of uint8", len(*text), human.Bytes(ckpt.MaxString))
	}
	return nil
}

func (v scalar[T]) agree(t *team.Team, name string) error {
	err := t.Voter().Vote(agree.Of(name).Bytes(v.bytes()), nil, func() string {
		return name + " = " + human.Abridge(fmt.Sprintf("%#v", *v.variable))
	})
	if differ := (*agree.Mismatch)(nil); errors.As(err, &differ) {
		differ.Remedy = "a scalar must have the same value on all ranks; keep one for each in an array"
	}
	return err
}

func (v scalar[T]) record() ckpt.Record {
	return ckpt.Record{Type: v.typeName(), Bytes: len(v.bytes())}
}

func (v scalar[T]) write(s *sink, r ckpt.Record) uint32 {
	if s.team.Comm().Rank() != 0 {
		return s.write(r, nil, 0)
	}
	return s.write(r, v.bytes(), 0)
}

func (v scalar[T]) accept(_ *team.Team, r ckpt.Record) error {
	if r.Type != v.typeName() || len(r.Shape) > 0 {
		return mismatchError(r, v.describe(restoring))
	}
	return nil
}

func (v scalar[T]) read(s *source, r ckpt.Record) (assign func()) {
	data := make([]byte, r.Bytes)
	mine := data
	if s.team.Comm().Rank() != 0 {
		mine = nil
	}
	s.read(r, mine, 0)
	collective.Check(mpi.Bcast(s.team.Comm(), data, 0))
	return func() {
		if text, ok := any(v.variable).(*string); ok {
			*text = string(data)
		} else {
			copy(v.bytes(), data)
		}
	}
}
