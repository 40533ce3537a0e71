package collective

import (
	"cmp"
	"fmt"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
)

// An Array is a dist.Array of any element type. It may hold nil.
type Array interface {
	Team() *team.Team
	Layout() *layout.Layout
	Usable(*team.Team) error
	Hash(agree.Hash) agree.Hash
	Describe() string
}

// A Ballot is what this rank brings to the vote that starts an operation.
type Ballot struct {
	Team *team.Team // unless set, that of the first operand that has one
	Step agree.Hash
	Err  error
}

// Add enters an operand. If it cannot be used, the error gives its role, unless empty.
func (b *Ballot) Add(role string, a Array) {
	b.Team = cmp.Or(b.Team, a.Team())
	switch err := a.Usable(b.Team); {
	case err == nil:
		b.Step = a.Hash(b.Step)
	case role == "":
		b.Err = err
	default:
		b.Err = cmp.Or(b.Err, fmt.Errorf("%s: %w", role, err))
	}
}

// Cast is [team.Team.Do]. Collective, unless all operands are nil.
func (b *Ballot) Cast(op string, details func() string, work func() error) error {
	if b.Team == nil {
		return fmt.Errorf("%s: %w", op, b.Err)
	}
	return b.Team.Do(op, b.Step, b.Err, details, work)
}
