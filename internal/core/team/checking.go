package team

import (
	"fmt"
	"os"

	"github.com/trine-hpc/trine/mpi"
)

// CheckVariable turns the checking mode on, if it is 1.
const CheckVariable = "TRINE_CHECK"

// Checking reports whether the checking mode is on, alike on all ranks.
func (t *Team) Checking() bool { return t.checking }

func checkAsked() (bool, error) {
	text := os.Getenv(CheckVariable)
	if text != "" && text != "0" && text != "1" {
		return false, fmt.Errorf("%s is %q; it must be 0 or 1", CheckVariable, text)
	}
	return text == "1", nil
}

// agreeOnChecking refuses ranks that differ, since the checks communicate. Collective.
func agreeOnChecking(c *mpi.Comm) (bool, error) {
	const on, off = 0, 1
	lowest := []int{on: c.Size(), off: c.Size()}
	if asked, err := checkAsked(); asked {
		lowest[on] = c.Rank()
	} else if err == nil { // a bad value is left to CheckSettings
		lowest[off] = c.Rank()
	}
	err := mpi.Allreduce(c, lowest, mpi.Min)
	if err == nil && max(lowest[on], lowest[off]) < c.Size() {
		err = fmt.Errorf("%s is 1 on rank %d but not on rank %d; set it alike on all ranks, as trine run --check does",
			CheckVariable, lowest[on], lowest[off])
	}
	return lowest[on] < c.Size(), err
}
