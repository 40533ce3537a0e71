package team

import "github.com/trine-hpc/trine/mpi"

// A Call is a procedure call in progress.
type Call interface {
	Procedure() string
	Team() *Team
	Comm() *mpi.Comm
}

// A Frame is the inside of the three models' frames, which convert to it. Its field is
// private, so that package extrinsic can fill a frame and its users cannot.
type Frame struct{ call Call }

// NewFrame returns the frame of a call.
func NewFrame(c Call) *Frame { return &Frame{c} }

// Call returns the frame's call.
func (f *Frame) Call() Call { return f.call }
