package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/ir"
)

// holding is the forms in which an array is up to date.
type holding struct {
	valid   []Form
	first   []Form // the form of its first use, which a loop must come back to
	written bool   // until then, the scatter can deliver any form
	lastOf  bool   // a rank's private copy has been sent to all, which is the gather unless it is used
}

// A state is what the steps so far have left, and cost.
type state struct {
	arrays  []holding
	names   []int // which array each variable stands for
	seconds float64

	// Only the plan that is chosen is accounted for.
	accounting   bool
	rounds       float64
	work, spread float64
	heaviest     Kind
}

func (p *planner) start() *state {
	s := &state{arrays: make([]holding, len(p.index)), names: make([]int, len(p.index)), rounds: 1}
	for i := range s.names {
		s.names[i] = i
	}
	return s
}

func (s *state) clone() *state {
	c := *s
	c.arrays, c.names = slices.Clone(s.arrays), slices.Clone(s.names)
	return &c
}

func (s *state) key(final bool) string {
	var b strings.Builder
	for _, h := range s.arrays {
		if fmt.Fprint(&b, h.valid, ";"); !final {
			fmt.Fprint(&b, h.first, ";")
		}
	}
	return b.String()
}

// beam is how many partial plans are kept, each leaving the arrays in other forms.
const beam = 24

// A setting is where some steps stand.
type setting int

const (
	alone    setting = iota // they are the whole program
	amid                    // so paths that start from different forms are kept apart too
	repeated                // and a path costs what it does after itself
)

// best returns the cheapest paths through some choices.
func (p *planner) best(choices []choice, where setting) (ways choice) {
	type path struct {
		steps []Step
		*state
		cost float64
	}
	paths := []path{{state: p.start()}}
	for _, c := range choices {
		p.Check()
		var next []path
		for _, before := range paths {
			for _, way := range c {
				after := path{append(slices.Clip(before.steps), way...), before.clone(), 0}
				p.run(way, after.state)
				if after.cost = after.seconds; where == repeated {
					again := after.clone()
					p.run(after.steps, again)
					after.cost = again.seconds - after.seconds + after.seconds/float64(p.Options.Size)
				}
				next = append(next, after)
			}
		}
		slices.SortStableFunc(next, func(a, b path) int { return cmp.Compare(a.cost, b.cost) })
		seen := map[string]bool{}
		paths = nil
		for _, candidate := range next {
			if key := candidate.key(where == alone); !seen[key] && len(paths) < beam {
				seen[key], paths = true, append(paths, candidate)
			}
		}
	}
	for _, found := range paths {
		ways = append(ways, found.steps)
	}
	return ways
}

func (p *planner) seconds(steps []Step) float64 {
	s := p.start()
	p.run(steps, s)
	return s.seconds
}

// account records what the chosen plan communicates, and where its arrays lie.
func (p *planner) account() {
	s := p.start()
	s.accounting = true
	p.run(p.Steps, s)
	if s.spread > 0 {
		p.Communication, p.Spread, p.SpeedUp = s.heaviest, s.spread/s.work, s.work/s.seconds
	}
}

func (p *planner) run(steps []Step, s *state) {
	for _, step := range steps {
		switch step := step.(type) {
		case *Phase:
			p.runPhase(step, s)
		case *Loop:
			p.repeat(step.Body, step.trips, s)
		case *Host:
			p.runHost(step, s)
		}
	}
}

// repeat closes a loop: its second round starts from the forms that the first has left, and stands for all later ones.
func (p *planner) repeat(body []Step, trips float64, s *state) {
	p.run(body, s)
	if trips > 1 {
		outer := s.rounds
		s.rounds *= trips - 1
		p.run(body, s)
		s.rounds = outer
	}
}

func (s *state) pay(seconds float64, kind Kind) {
	s.seconds, s.heaviest = s.seconds+s.rounds*seconds, max(s.heaviest, kind)
}

func (p *planner) holding(s *state, v *ir.Var) *holding { return &s.arrays[s.names[p.index[v]]] }

// onFirst is the form of an array in serial code.
var onFirst = Form{Template: &Template{}}

func (p *planner) runHost(h *Host, s *state) {
	switch n := h.Node.(type) {
	case *ir.Make:
		s.names[p.index[n.Array]] = len(s.arrays)
		s.arrays = append(s.arrays, holding{})
	case *ir.Move:
		before := slices.Clone(s.names)
		for i, to := range n.To {
			s.names[p.index[to]] = before[p.index[n.From[i]]]
		}
	case *ir.Serial:
		for _, v := range n.Arrays {
			p.bring(&Use{Array: v, Form: onFirst, Write: n.Writes(v)}, s)
		}
		if slices.ContainsFunc(n.Code.Accesses(), func(a *ir.Access) bool { return a.Write && a.Var.Kind == ir.Scalar }) {
			s.pay(perMessage, Broadcast)
		}
	case *ir.If:
		other := s.clone()
		p.run(h.Else, other)
		s.seconds, s.work, s.spread, s.heaviest = other.seconds, other.work, other.spread, other.heaviest
		if p.run(h.Body, s); leaves(n.Then) || len(h.Body) < len(h.Else) {
			s.arrays, s.names = other.arrays, other.names
		}
	default:
		p.repeat(h.Body, h.trips, s)
	}
}

func leaves(nodes []ir.Node) bool {
	return slices.ContainsFunc(nodes, func(n ir.Node) bool {
		_, returns := n.(*ir.Return)
		return returns
	})
}

func (p *planner) collective() float64 {
	return perMessage * max(1, math.Log2(float64(p.Options.Ranks)))
}

func (p *planner) runPhase(ph *Phase, s *state) {
	s.pay(ph.seconds, None)
	if s.spread += s.rounds * ph.spread; ph.Pipeline != nil {
		s.pay(0, Pipelined)
	}
	for _, it := range ph.placement.items {
		s.work += s.rounds * it.work
	}
	for _, u := range ph.Uses {
		if p.bring(u, s); u.Reduced {
			s.pay(2*(p.collective()+p.size(u.Array)*perSent), Broadcast)
		}
	}
	for range ph.Reductions {
		s.pay(p.collective(), Broadcast)
	}
	for _, last := range ph.Lasts {
		if last.Var.Kind == ir.Array {
			s.pay(p.collective()+p.size(last.Var)*perSent, None)
			p.holding(s, last.Var).lastOf = true
		} else {
			s.pay(p.collective(), Broadcast)
		}
	}
}

// bring pays for a use of an array, and notes the forms that it leaves.
func (p *planner) bring(u *Use, s *state) {
	h, whole := p.holding(s, u.Array), u.Form == Form{}
	everywhere := !h.written || slices.Contains(h.valid, Form{})
	moved, fetched := None, None
	if h.lastOf {
		h.lastOf, moved = false, Broadcast
	}
	partly := whole && len(u.far) > 0 && !u.Write && h.written
	if !slices.Contains(h.valid, u.Form) && !partly {
		seconds, kind := p.move(u, h, everywhere)
		s.pay(seconds, None)
		h.valid, moved = append(slices.Clip(h.valid), u.Form), max(moved, kind)
	}
	if len(u.near) > 0 && !everywhere {
		fetched = Halo
		s.pay(perMessage+float64(u.Below+u.Above)*p.size(u.Array)/float64(p.Options.Size)*perSent, None)
	}
	if len(u.far) > 0 && !everywhere && (partly || !whole) {
		fetched = Broadcast
		s.pay(p.collective()*float64(len(u.far))+u.volume*perSent, None)
		if partly && h.valid[0].Axis() > 0 { // each element arrives in a row of its own
			s.pay(u.volume*perTurned, None)
		}
	} else if len(u.far) > 0 && !whole { // the scatter's doing, but it takes memory
		s.pay(u.volume*perCopied, None)
	}
	if len(u.near) > 0 && u.Array.Changed { // on distributed arrays, even the first round needs it
		fetched = max(fetched, Halo)
	}
	if h.first == nil {
		h.first = []Form{u.Form}
	}
	if u.Write {
		h.valid, h.written = []Form{u.Form}, true
	}
	if s.pay(0, max(moved, fetched)); s.accounting {
		u.moved, u.fetched = max(u.moved, moved), max(u.fetched, fetched)
		if place := (Place{u.Array, u.Form}); u.Form != onFirst && !slices.Contains(p.Places, place) {
			p.Places = append(p.Places, place)
		}
	}
}

// move returns what it takes to bring an array into a form.
func (p *planner) move(u *Use, h *holding, everywhere bool) (float64, Kind) {
	size, ranks := p.size(u.Array), float64(p.Options.Ranks)
	switch {
	case everywhere && u.Form == Form{} && u.Write: // it is the memory that counts against this
		return size * perMoved, None
	case everywhere && (u.Form == Form{} || u.Form == onFirst):
		return size * perCopied, None
	case everywhere && (u.Form.Skewed || u.Form.Axis() != 0):
		return size / ranks * perTurned, None
	case everywhere:
		return size / ranks * perCopied, None
	case u.Form == Form{}:
		return p.collective() + size*perSent, Broadcast
	case u.Form == onFirst || h.valid[0] == onFirst:
		return ranks*perMessage + size*perSent, Redistribute
	case u.Form.Skewed || h.valid[0].Skewed:
		return ranks*perMessage + size/ranks*perDealt, Redistribute
	}
	return ranks*perMessage + size/ranks*perMoved, Redistribute
}
