// Package frame is the inside of the three models' frames, which convert to it.
// It lets package extrinsic fill a frame that its users cannot.
package frame

import (
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
)

// A Call is a procedure call in progress.
type Call interface {
	Procedure() string
	Team() *team.Team
	Comm() *mpi.Comm
}

// A Frame keeps its field private, so that the public frames show none.
type Frame struct{ call Call }

// New returns the frame of a call.
func New(c Call) *Frame { return &Frame{c} }

// Call returns the frame's call.
func (f *Frame) Call() Call { return f.call }
