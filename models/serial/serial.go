// Package serial is what a SERIAL procedure sees. It runs once, always on rank 0
// of the team, with each array whole in one memory, as a storage.View.
//
// Package extrinsic declares and calls such procedures. Nothing here is collective.
package serial

import "github.com/trine-hpc/trine/internal/core/team"

// A Frame is the procedure's view of a call. It is valid until the procedure
// returns. It has no communicator: the other ranks are waiting.
type Frame team.Frame

// Procedure returns the name of the running procedure.
func (f *Frame) Procedure() string { return (*team.Frame)(f).Call().Procedure() }
