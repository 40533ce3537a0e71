package fault

import _ "unsafe" // for linkname

// Go's testing package uses this to turn os.Exit(0) into a panic. The Go project keeps it
// for outside callers: see go.dev/issue/67401.
//
//go:linkname setPanicOnExit0 internal/testlog.SetPanicOnExit0
func setPanicOnExit0(bool)

const exitPanic = "unexpected call to os.Exit(0) during test"

// RefuseExit says whether os.Exit(0) is a fault. A launcher may take it for the success of the
// job, and end the other ranks with their work undone.
func RefuseExit(refuse bool) { setPanicOnExit0(refuse) }
