package call

import (
	"errors"
	"hash/maphash"

	"github.com/trine-hpc/trine/internal/core/list"
)

// A List is the slot of a list of particles. It never moves: each rank's body gets that rank's own.
type List struct {
	Name   string
	Intent Intent
	List   *list.List

	digest uint64 // of an input, in the checking mode
}

var listSeed = maphash.MakeSeed()

// Bind passes l, unless it is not usable.
func (s *List) Bind(c *Call, l *list.List) error {
	if err := l.Usable(c.team); err != nil {
		return err
	} else if err := l.Lend(s.Intent.Written()); err != nil {
		return err
	}
	c.slots, s.List, c.Step = append(c.slots, s), l, l.Hash(c.Step)
	return nil
}

func (s *List) enter(c *Call) error {
	if s.Intent == Out {
		s.List.Set(s.List.Bytes()[:0])
	} else if s.Intent == In && c.team.Checking() {
		s.digest = maphash.Bytes(listSeed, s.List.Bytes())
	}
	return nil
}

func (s *List) checkReturn(c *Call) error {
	if s.Intent == In && c.team.Checking() && s.digest != maphash.Bytes(listSeed, s.List.Bytes()) {
		return Blame(s.Name, errors.New("it is an input, but the procedure has changed a particle; declare it InOut"))
	}
	return nil
}

func (s *List) release() {
	s.List.Return()
	s.List = nil
}

func (s *List) combine(*Call, bool) error { return nil }
func (s *List) exit(*Call, bool) error    { return nil }
func (s *List) String() string            { return s.Name + " = " + s.List.String() }
