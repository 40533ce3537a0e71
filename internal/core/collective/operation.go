package collective

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// An Array is a dist.Array of any element type. It may hold nil.
type Array interface {
	Team() *team.Team
	Layout() *layout.Layout
	Usable(*team.Team) error
	Hash(agree.Hash) agree.Hash
	Describe() string
}

// An Operand is an array that the user passed, and what messages call it.
type Operand struct {
	Role string // may be empty
	Array
	Written bool
}

// writable is what a dist.Array has beyond an [Array], for operations that write it.
type writable interface {
	Writable() error
	NoteStale(by string) error
	Use(written bool) dist.Use
}

// An Operation is one collective call. Nothing is collective until it runs. It must not be copied.
type Operation struct {
	Name string     // as the user called it, such as "global.Copy"
	Team *team.Team // unless set, that of the first operand that has one

	operands  []Operand
	object    object
	arguments []argument
	numbers   []int // of those
	given     option.Given
	step      agree.Hash
	mistake   error
	ctx       context.Context

	composed bool // the work runs without holding the team
	owned    []Resource

	// The first operands and arguments lie here, so that they cost no allocation.
	operandRoom  [4]Operand
	argumentRoom [2]argument
}

// Reset makes an operation that has ended like a new one, but for the memory that it has grown.
func (o *Operation) Reset() {
	clear(o.operands)
	clear(o.arguments)
	o.operands, o.arguments, o.numbers = o.operands[:0], o.arguments[:0], o.numbers[:0]
	o.Team, o.object, o.given, o.step, o.mistake, o.ctx, o.composed = nil, object{}, option.Given{}, 0, nil, nil, false
}

// An object is what [Operation.On] was given.
type object struct {
	noun   string
	number int
	value  fmt.Stringer
}

// Begin returns an operation on a team, or with nil on that of its operands.
func Begin(name string, t *team.Team) *Operation { return &Operation{Name: name, Team: t} }

// Reads adds an array that must be usable, and the same one on all ranks.
func (o *Operation) Reads(role string, a Array) *Operation {
	return o.Add(Operand{Role: role, Array: a})
}

// Writes is [Operation.Reads] for a dist.Array whose elements change. It must be writable, and
// in the checking mode its shadows then count as stale.
func (o *Operation) Writes(role string, a Array) *Operation {
	return o.Add(Operand{Role: role, Array: a, Written: true})
}

// Add adds an operand.
func (o *Operation) Add(a Operand) *Operation {
	if o.operands == nil {
		o.operands = o.operandRoom[:0]
	}
	o.operands = append(o.operands, a)
	return o
}

// Operands returns those added so far, in order.
func (o *Operation) Operands() []Operand { return o.operands }

// On names the matrix, graph or the like that the operation belongs to, by the number that it
// has on all ranks. The value, which may be nil, describes it if they disagree.
func (o *Operation) On(noun string, number int, value fmt.Stringer) *Operation {
	o.object = object{noun, number, value}
	return o.WithHash(agree.Hash(number))
}

// WithHash is [Operation.With] for an argument that is too long to quote.
func (o *Operation) WithHash(h agree.Hash) *Operation {
	o.step = o.step.Int(int(h))
	return o
}

// Options takes the results of [option.Apply]. All ranks must have the same options.
func (o *Operation) Options(given option.Given, err error) *Operation {
	o.given, o.step = given, o.step.Text(given.String())
	return o.Refuse(err)
}

// Has reports whether an option of any of the kinds was given.
func (o *Operation) Has(kinds option.Kind) bool { return o.given.Has(kinds) }

// Refuse notes a mistake in this rank's arguments, unless err is nil. All ranks then
// fail at the vote. The first mistake counts.
func (o *Operation) Refuse(err error) *Operation {
	o.mistake = cmp.Or(o.mistake, err)
	return o
}

// ErrNilContext refuses a call whose context is nil.
var ErrNilContext = errors.New("the context is nil; pass context.Background()")

// Context gives the operation a context for [Operation.StopIfCancelled], and refuses nil.
func (o *Operation) Context(ctx context.Context) *Operation {
	if o.ctx = ctx; ctx == nil {
		o.Refuse(ErrNilContext)
	}
	return o
}

// Run has the ranks vote, and then does the work, which may be nil, in the operation's span of
// the profile. No other operation can use the team meanwhile. Collective, unless there is no team.
func (o *Operation) Run(work func()) error { return o.RunAfter(nil, work) }

// RunAfter is [Operation.Run] with something that the rank does just before the vote, if its own arguments are valid.
func (o *Operation) RunAfter(first, work func()) error {
	o.examineOperands()
	if o.Team == nil && o.mistake != nil {
		return fmt.Errorf("%s: %w", o.Name, o.mistake)
	}
	return o.Team.DoAfter(first, o.Name, o.step, o.mistake, func() string { return o.describe() }, func() error {
		if work == nil {
			return nil
		}
		if err := o.attempt(work); err != nil {
			return err
		}
		return o.noteWrites()
	})
}

// Compose is [Operation.Run] for work that calls other operations of the team. There is no vote
// after it, so it must not run a user's code.
func (o *Operation) Compose(work func()) error {
	defer profile.Call(o.Name, profile.Library).End()
	if err := o.Run(nil); err != nil {
		return err
	}
	o.composed = true
	if err := o.attempt(work); err != nil {
		return fmt.Errorf("%s: %w", o.Name, err)
	}
	return nil
}

func (o *Operation) attempt(work func()) error {
	defer o.release()
	return Attempt(work)
}

// examineOperands finds the team, and adds the operands to the vote.
func (o *Operation) examineOperands() {
	for _, a := range o.operands {
		o.Team = cmp.Or(o.Team, a.Team())
		if err := a.Usable(o.Team); err != nil {
			if a.Role != "" {
				err = fmt.Errorf("%s: %w", a.Role, err)
			}
			o.Refuse(err)
			continue
		}
		o.step = a.Hash(o.step)
		if a.Written {
			o.Refuse(a.Array.(writable).Writable())
		}
	}
}

// describe says what this rank passed, for ranks that disagree.
func (o *Operation) describe() string {
	var subjects []string
	if v := o.object; v.value != nil {
		subjects = append(subjects, fmt.Sprintf("%s #%d (%s)", v.noun, v.number, human.Abridge(v.value.String())))
	} else if v.noun != "" {
		subjects = append(subjects, fmt.Sprintf("%s #%d", v.noun, v.number))
	}
	for _, a := range o.operands {
		subjects = append(subjects, a.Describe())
	}
	var arguments []string
	for _, a := range o.arguments {
		arguments = append(arguments, a.String(o.numbers))
	}
	if options := o.given.String(); options != "" {
		arguments = append([]string{options}, arguments...)
	}
	on, with := "on "+strings.Join(subjects, " and "), strings.Join(arguments, ", ")
	switch {
	case len(subjects) == 0:
		return with
	case with == "":
		return on
	}
	return on + " with " + with
}

// noteWrites tells the arrays what the operation did to them, for the checks of swapped
// arrays and stale shadows. Collective.
func (o *Operation) noteWrites() error {
	if dist.WatchingSwaps() {
		o.noteUses()
	}
	for _, a := range o.operands {
		if a.Written && o.Team.Checking() {
			if err := a.Array.(writable).NoteStale(o.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *Operation) noteUses() {
	uses, writes := make([]dist.Use, 0, 8), false
	for _, a := range o.operands {
		if elements, ok := a.Array.(writable); ok {
			uses, writes = append(uses, elements.Use(o.writes(a.Array))), writes || a.Written
		}
	}
	if writes {
		dist.NoteUses(uses)
	}
}

// writes reports whether the operation writes an array, in any of its roles.
func (o *Operation) writes(a Array) bool {
	for _, other := range o.operands {
		if other.Written && other.Array == a {
			return true
		}
	}
	return false
}

// Comm returns the team's own communicator, for the work of [Operation.Run].
func (o *Operation) Comm() *mpi.Comm { return o.Team.Comm() }

// Share stops the work on all ranks, with the same error, if any has one. Collective.
func (o *Operation) Share(err error) {
	if o.composed {
		Check(o.Team.Enter())
		defer o.Team.Leave()
	}
	Check(o.Team.Voter().Vote(agree.Of(o.Name).Int(1), err, func() string { return "a step of " + o.Name }))
}

// Communicate lends the team's own communicator to a step of [Operation.Compose], which
// must fail on all ranks or none. Collective.
func (o *Operation) Communicate(step func(*mpi.Comm) error) {
	o.Share(nil)
	Check(o.Team.Enter())
	defer o.Team.Leave()
	Check(step(o.Comm()))
}

// Yield runs GLOBAL code, which may be a user's, in the work of [Operation.Run]. The ranks
// then agree on how it ended. Collective.
func (o *Operation) Yield(body func()) {
	Check(o.Team.Yield(o.Name, func() error { return Attempt(body) }))
}

// StopIfCancelled stops the work if the context has ended on any rank. That takes a vote, so a
// hot loop adds a flag for ctx.Err() to a sum that it makes anyway, and calls this once the
// flag is set. Collective.
func (o *Operation) StopIfCancelled() { o.Share(Cancelled(o.ctx)) }

// Cancelled returns why ctx has ended, or nil. The error wraps both ctx.Err() and any cause.
func Cancelled(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		return nil
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}
