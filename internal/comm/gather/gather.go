// Package gather has the ranks of a team agree on the profile, and at the end brings their
// records to one rank, which writes them.
package gather

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/internal/profile/report"
	"github.com/trine-hpc/trine/mpi"
)

var formats = map[string]func(*report.Report) ([]byte, error){".html": (*report.Report).Page, ".json": (*report.Report).Trace}

func formatOf(path string) func(*report.Report) ([]byte, error) {
	return formats[strings.ToLower(filepath.Ext(path))]
}

// file returns the path that was asked for, or "". The program may change its directory later.
var file = sync.OnceValues(func() (string, error) {
	switch {
	case !profile.On || profile.Setting == "1":
		return "", nil
	case formatOf(profile.Setting) == nil:
		return "", fmt.Errorf("TRINE_PROFILE is %q; it must name a .html or .json file, or be 1 for the summary alone", profile.Setting)
	}
	return filepath.Abs(profile.Setting)
})

// Path returns the file that the profile will go to, or "".
func Path() string {
	path, _ := file() // Join reports a failure
	return path
}

// A Team is the ranks of one team, as the profile knows them. It is nil if there is no profile.
type Team struct {
	comm   *mpi.Comm
	voter  *agree.Voter
	groups []profile.Group
	ranks  []int // in the job
	path   string
	first  bool
}

// Join checks the setting and the path. First says that no rank is in another
// team. Twin is another communicator of the same ranks. The profile must not replace the input. Collective.
func Join(c, twin *mpi.Comm, voter *agree.Voter, first bool, input atomicfile.Named) (*Team, error) {
	path, err := file()
	setting := ""
	if profile.On {
		setting = profile.Setting
	}
	err = voter.Vote(agree.Of(setting), err, func() string { return fmt.Sprintf("TRINE_PROFILE=%q", setting) })
	if split := (*agree.Mismatch)(nil); errors.As(err, &split) {
		split.Remedy = "set it alike on all ranks, as trine run does"
	}
	if err != nil || !profile.On {
		return nil, err
	}
	t := &Team{comm: c, voter: voter, ranks: make([]int, c.Size()), path: path, first: first}
	if err := mpi.Allgather(c, []int{mpi.World().Rank()}, t.ranks); err != nil {
		return nil, err
	}
	// Other ranks of the job may have a profile of their own.
	if lowest, extension := slices.Min(t.ranks), filepath.Ext(path); lowest > 0 && path != "" {
		t.path = fmt.Sprintf("%s.rank%d%s", strings.TrimSuffix(path, extension), lowest, extension)
	}
	if first && path != "" {
		if c.Rank() == 0 {
			err = cmp.Or(atomicfile.Check(t.path), atomicfile.Distinct(
				[]atomicfile.Named{input}, []atomicfile.Named{{Role: "TRINE_PROFILE", Path: t.path}}))
		}
		if err := t.agree(err); err != nil {
			return nil, err
		}
	}
	t.groups = []profile.Group{profile.Group(c.Fortran()), profile.Group(twin.Fortran())}
	for _, g := range t.groups {
		g.Name(t.ranks)
	}
	return t, nil
}

// agree gives rank 0's error to all.
func (t *Team) agree(err error) error {
	text := ""
	if err != nil {
		text = "TRINE_PROFILE: " + err.Error()
	}
	if text, err = t.voter.Text(text, 0); err == nil && text != "" {
		err = errors.New(text)
	}
	return err
}

var held atomic.Bool

// Hold keeps [Team.Close] from writing until release is called, for a caller that will
// [Team.Write] by itself. All ranks of the job must call it.
func Hold() (release func()) {
	held.Store(true)
	return func() { held.Store(false) }
}

// Close writes the profile, if the team was its ranks' first. It is then collective.
func (t *Team) Close() (err error) {
	if t == nil {
		return nil
	}
	if t.first && !held.Load() {
		err = t.Write()
	}
	for _, g := range t.groups {
		g.Name(nil)
	}
	return err
}

// Write prints the summary of all that the ranks have done so far, and writes the file.
// Collective, after a vote.
func (t *Team) Write() error {
	if t == nil {
		return nil
	}
	job := report.Job(slices.Sorted(slices.Values(t.ranks)))
	tally := job.Tally(t.ranks[t.comm.Rank()], profile.Read(job.Segments()))
	// Messages of the team's operations may still be on their way.
	c, err := t.comm.Dup()
	if err != nil {
		return err
	}
	if err = cmp.Or(c.AbortOnError(), reduce(c, tally), c.Free()); err == nil && t.comm.Rank() == 0 {
		err = t.publish(job.Report(filepath.Base(os.Args[0]), tally))
	}
	return t.agree(err)
}

func (t *Team) publish(r *report.Report) error {
	fmt.Fprint(os.Stderr, r.Text())
	if t.path == "" {
		return nil
	}
	data, err := formatOf(t.path)(r)
	if err == nil {
		err = atomicfile.Write(t.path, data)
	}
	if err == nil {
		fmt.Fprintln(os.Stderr, "The profile is in", t.path)
	}
	return err
}
