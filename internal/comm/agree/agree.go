// Package agree makes all ranks learn of an error that only some of them met,
// and notices ranks that are not doing the same thing.
//
// Every vote is the same small allreduce, so ranks that have strayed into
// different operations still meet, and get an error instead of a hang.
package agree

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/callsite"
	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// A Hash sums up what must be equal on all ranks. It is the same in every process.
type Hash uint64

// Of returns the hash of an operation's name.
func Of(op string) Hash { return Hash(1).Text(op) }

// Int adds a number.
func (h Hash) Int(n int) Hash {
	h = (h ^ Hash(n)) * 0x9e3779b97f4a7c15
	return h ^ h>>29 + 1
}

// Text adds a string.
func (h Hash) Text(s string) Hash {
	h = h.Int(len(s))
	for ; len(s) >= 8; s = s[8:] {
		h = h.Int(int(binary.LittleEndian.Uint64([]byte(s[:8]))))
	}
	last := 0
	for i := range len(s) {
		last = last<<8 | int(s[i])
	}
	return h.Int(last)
}

// Bytes adds a few bytes.
func (h Hash) Bytes(b []byte) Hash { return h.Text(string(b)) }

// Layout adds a layout, which may be nil.
func (h Hash) Layout(l *layout.Layout) Hash {
	if l == nil {
		return h
	}
	id := l.ID()
	return h.Int(int(binary.LittleEndian.Uint64(id[:])))
}

// A RankError is an error that not all ranks met, as all of them receive it.
// errors.Is finds the sentinels that the original wrapped, such as io.EOF, on
// every rank alike; errors.As finds nothing inside it on any.
type RankError struct {
	Rank    int    // the lowest in the team that failed
	Message string // its error's text
	causes  []string
}

// Error returns the rank and its message.
func (e *RankError) Error() string { return fmt.Sprintf("rank %d: %s", e.Rank, e.Message) }

// Is reports whether the original wrapped an error of target's type and text.
func (e *RankError) Is(target error) bool { return slices.Contains(e.causes, identity(target)) }

func identity(err error) string { return fmt.Sprintf("%T %v", err, err) }

// causes lists err and all that it wraps.
func causes(err error) []string {
	list := []string{identity(err)}
	inner := []error{errors.Unwrap(err)}
	switch e := err.(type) { //nolint:errorlint // this walks the chain itself
	case *RankError:
		list = append(list, e.causes...)
	case interface{ Unwrap() []error }:
		inner = e.Unwrap()
	}
	for _, e := range inner {
		if e != nil {
			list = append(list, causes(e)...)
		}
	}
	// System errors match these without wrapping them.
	for _, sentinel := range systemSentinels {
		if errors.Is(err, sentinel) {
			list = append(list, identity(sentinel))
		}
	}
	return list
}

var systemSentinels = []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission}

// A Voter holds votes on one communicator, without allocating while all is well.
type Voter struct {
	comm   *mpi.Comm
	shared *sharedVotes // or nil
	relay  *relay.Relay // or nil
	ballot ballot
}

// A ballot is the step and its complement, the error's hash and its complement, and a priority.
type ballot = relay.Ballot

// New returns a voter for c. Not collective.
func New(c *mpi.Comm) *Voter {
	found, _ := opened.Load(c)
	shared, _ := found.(*sharedVotes)
	leaders, _ := found.(*relay.Relay)
	return &Voter{comm: c, shared: shared, relay: leaders}
}

// Vote returns nil if err is nil everywhere and all ranks pass the same step.
// Otherwise all ranks return the same error: err itself if it reads the same on
// all, a [RankError] if not, or one that quotes describe from two ranks.
//
// Collective.
func (v *Voter) Vote(step Hash, err error, describe func() string) error {
	return v.vote(step, err, false, describe)
}

// Any is a vote that also reports whether yes is true on any rank. Collective.
func (v *Voter) Any(step Hash, yes bool, describe func() string) (bool, error) {
	err := v.vote(step, nil, yes, describe)
	return err == nil && v.ballot[4] != 0, err
}

func (v *Voter) vote(step Hash, err error, yes bool, describe func() string) error {
	defer profile.Wait().End()
	// The rank with the highest priority is the one to quote: the lowest that has an error.
	var failure Hash
	priority := 0
	if yes {
		priority = 1 // no error has less
	}
	if err != nil {
		failure, priority = Of(strings.Join(causes(err), "\n"))|1, v.comm.Size()-v.comm.Rank()
		// A rank that only passes on what another told it is not the one to quote.
		if relayed := (*RankError)(nil); !errors.As(err, &relayed) {
			priority += v.comm.Size()
		}
	}
	// The maximum of x and of ^x tell whether x is the same everywhere.
	b := &v.ballot
	*b = ballot{int64(step), ^int64(step), int64(failure), ^int64(failure), int64(priority)}
	if err := v.maximum(b); err != nil {
		return err
	}
	switch {
	case b[2] != ^b[3]:
		return v.broadcastError((2*v.comm.Size()-int(b[4]))%v.comm.Size(), err)
	case err == nil && !v.InStep():
		return v.mismatch(step, describe()+"\x00"+source())
	}
	return err
}

// maximum is an allreduce of a ballot. Collective.
func (v *Voter) maximum(b *ballot) error {
	switch {
	case v.shared != nil:
		v.shared.maximum(b)
		return nil
	case v.relay != nil:
		return v.relay.Round(b)
	}
	return mpi.Allreduce(v.comm, b[:], mpi.Max)
}

// Relay returns the relay whose rounds are the votes, so that parcels can go with one, or nil. Not collective.
func (v *Voter) Relay() *relay.Relay { return v.relay }

// InStep reports whether all ranks passed the same step to the last vote.
// Not collective.
func (v *Voter) InStep() bool { return v.ballot[0] == ^v.ballot[1] }

// broadcastError returns one rank's error on all. Collective.
func (v *Voter) broadcastError(rank int, err error) error {
	const separator = "\x00\x01"
	var text string
	if v.comm.Rank() == rank {
		text = err.Error() + separator + strings.Join(causes(err), separator)
	}
	text, err = v.Text(text, rank)
	if err != nil {
		return err
	}
	parts := strings.Split(text, separator)
	return &RankError{rank, parts[0], parts[1:]}
}

// source returns the program's line, or "". The vote at the end of runtime.Main has none.
func source() string {
	if p := callsite.Here(); p.File != "" && p.Operation != "runtime.Main" {
		return p.Source()
	}
	return ""
}

// mismatch describes rank 0's step and the lowest rank's that differs. Collective.
func (v *Voter) mismatch(step Hash, mine string) error {
	steps := make([]Hash, v.comm.Size())
	if err := mpi.Allgather(v.comm, []Hash{step}, steps); err != nil {
		return err
	}
	differing := slices.IndexFunc(steps, func(h Hash) bool { return h != steps[0] })
	first, errFirst := v.Text(mine, 0)
	second, errSecond := v.Text(mine, differing)
	if err := cmp.Or(errFirst, errSecond); err != nil {
		return err
	}
	first, firstLine, _ := strings.Cut(first, "\x00")
	second, secondLine, _ := strings.Cut(second, "\x00")
	return &Mismatch{differing, first, second, lines(firstLine, secondLine), "all ranks must make the same collective calls, with the same arguments"}
}

func lines(first, second string) string {
	switch {
	case first == "" && second == "":
		return ""
	case first == second:
		return " (both at " + first + ")"
	case first == "":
		return " (the second at " + second + ")"
	case second == "":
		return " (the first at " + first + ")"
	}
	return " (the first at " + first + ", the second at " + second + ")"
}

// A Mismatch says that rank 0 and another are not doing the same thing.
type Mismatch struct {
	rank          int
	first, second string
	lines         string
	Remedy        string
}

// ErrMismatch is what every Mismatch wraps.
var ErrMismatch = errors.New("the ranks disagree")

// Places returns what rank 0 and the other are doing.
func (e *Mismatch) Places() (first, second string) { return e.first, e.second }

func (e *Mismatch) Unwrap() error { return ErrMismatch }

func (e *Mismatch) Error() string {
	return fmt.Sprintf("%v: rank 0 is at %s but rank %d is at %s; %s%s", ErrMismatch, e.first, e.rank, e.second, e.Remedy, e.lines)
}

// Text returns root's text on all ranks. Collective.
func (v *Voter) Text(text string, root int) (string, error) {
	length := []int{len(text)}
	if err := mpi.Bcast(v.comm, length, root); err != nil {
		return "", err
	}
	buf := make([]byte, length[0])
	copy(buf, text)
	err := mpi.Bcast(v.comm, buf, root)
	return string(buf), err
}
