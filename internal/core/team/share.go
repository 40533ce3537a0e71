package team

import (
	"cmp"
	"encoding/json"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/mpi"
)

// Share returns the same error on all ranks, or nil if none has one. Collective, inside an operation.
func (t *Team) Share(err error) error {
	return t.voter.Vote(agree.Of("a step"), err, func() string { return "a step of an operation" })
}

// Allgather returns each rank's value, which holds no pointers. Collective, inside an operation.
func Allgather[T any](t *Team, mine T) ([]T, error) {
	all := make([]T, t.comm.Size())
	return all, mpi.Allgather(t.comm, raw.Cast[byte]([]T{mine}), raw.Cast[byte](all))
}

// Broadcast returns root's value, as far as JSON carries it, on all ranks. Collective, inside an operation.
func Broadcast[T any](t *Team, mine T, root int) (shared T, err error) {
	var encoded []byte
	if t.comm.Rank() == root {
		encoded, _ = json.Marshal(mine) // after a failure, no rank can decode it
	}
	text, err := t.voter.Text(string(encoded), root)
	err = cmp.Or(err, json.Unmarshal([]byte(text), &shared))
	return shared, err
}
