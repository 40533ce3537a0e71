package runtime

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/launch"
)

// ErrTimeUp is for a body to return when it has saved its state after [Team.TimeIsUp].
// [Main] then exits with status 75, by which a job script knows to queue the job again.
var ErrTimeUp = errors.New("the job's time is up")

// timeUpStatus is EX_TEMPFAIL.
const timeUpStatus = 75

// warnings keeps the first warning for good, since nothing receives from it.
var warnings = sync.OnceValue(func() chan os.Signal {
	received := make(chan os.Signal, 1)
	signal.Notify(received, launch.Warnings...)
	return received
})

// TimeIsUp reports whether the scheduler has warned that the job's time is about to end: that
// is, whether any rank of the team has had SIGUSR1 or SIGUSR2. Slurm sends one under
// --signal=USR1@300. It costs one vote, so a time loop can ask at each step.
//
// Signals count from the start of [Main] or, in a program without that, from the first call.
//
// Collective.
func (t *Team) TimeIsUp() (up bool, err error) {
	const op = "Team.TimeIsUp"
	if refused := t.inner().Enter(); refused != nil {
		return false, fmt.Errorf("%s: %w", op, refused)
	}
	defer t.inner().Leave()
	return t.inner().Voter().Any(agree.Of(op), len(warnings()) > 0, func() string { return op })
}
