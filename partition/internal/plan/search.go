package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// An arrayState is the layouts in which an array is up to date.
type arrayState struct {
	valid         []Layout
	first         []Layout // the layout of its first use, which a loop must come back to
	written       bool     // before the first write, the scatter can deliver any layout
	lastValueSent bool     // a private copy has been broadcast; unless it is used again, that counts as the final gather
}

// A state is the layouts that the steps so far have left, and their cost.
type state struct {
	arrays  []arrayState
	names   []int // which array each variable stands for
	seconds float64

	// Only the plan that is chosen is accounted for.
	accounting        bool
	repeats           float64
	work, dividedWork float64
	heaviest          Kind
}

func (p *planner) start() *state {
	s := &state{arrays: make([]arrayState, len(p.index)), names: make([]int, len(p.index)), repeats: 1}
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

func (s *state) key(where stepContext) string {
	var b strings.Builder
	for _, h := range s.arrays {
		fmt.Fprint(&b, h.valid, ";")
		if where != wholeProgram {
			fmt.Fprint(&b, h.first, ";")
		}
	}
	return b.String()
}

// beamWidth is how many partial plans are kept, each leaving the arrays in other layouts.
const beamWidth = 24

// A stepContext says what surrounds the steps that are being searched.
type stepContext int

const (
	wholeProgram stepContext = iota // they are the whole program
	inSequence                      // steps come before, so paths that start from different layouts are kept apart too
	inLoop                          // a path's cost is that of its second iteration
)

// cheapest returns the cheapest paths through a sequence of alternatives, by beam search.
func (p *planner) cheapest(sequence []alternatives, where stepContext) alternatives {
	type path struct {
		steps []Step
		*state
		cost float64
	}
	paths := []path{{state: p.start()}}
	for _, c := range sequence {
		p.Check()
		var next []path
		for _, before := range paths {
			for _, alternative := range c {
				after := path{append(slices.Clip(before.steps), alternative...), before.clone(), 0}
				p.simulate(alternative, after.state)
				after.cost = after.seconds
				if where == inLoop {
					again := after.clone()
					p.simulate(after.steps, again)
					after.cost = again.seconds - after.seconds + after.seconds/float64(p.Options.Size)
				}
				next = append(next, after)
			}
		}
		slices.SortStableFunc(next, func(a, b path) int { return cmp.Compare(a.cost, b.cost) })
		seen := map[string]bool{}
		paths = nil
		for _, candidate := range next {
			if key := candidate.key(where); !seen[key] && len(paths) < beamWidth {
				seen[key], paths = true, append(paths, candidate)
			}
		}
	}
	return lists.Map(paths, func(found path) []Step { return found.steps })
}

func (p *planner) seconds(steps []Step) float64 {
	s := p.start()
	p.simulate(steps, s)
	return s.seconds
}

// account records what the chosen plan communicates, and where its arrays lie.
func (p *planner) account() {
	s := p.start()
	s.accounting = true
	p.simulate(p.Steps, s)
	if s.dividedWork > 0 {
		p.Communication, p.Share, p.SpeedUp = s.heaviest, s.dividedWork/s.work, s.work/s.seconds
		p.LeastRanks = p.leastRanks(s.work)
	}
}

// simulate adds the cost of some steps to a state.
func (p *planner) simulate(steps []Step, s *state) {
	for _, step := range steps {
		switch step := step.(type) {
		case *Phase:
			p.simulatePhase(step, s)
		case *Loop:
			p.simulateLoop(step.Body, step.trips, s)
		case *Control:
			p.simulateControl(step, s)
		}
	}
}

// simulateLoop simulates a body twice: the second iteration starts from the layouts that the first has left, and stands for all later ones.
func (p *planner) simulateLoop(body []Step, trips float64, s *state) {
	p.simulate(body, s)
	if trips > 1 {
		outer := s.repeats
		s.repeats *= trips - 1
		p.simulate(body, s)
		s.repeats = outer
	}
}

func (s *state) charge(seconds float64, kind Kind) {
	s.seconds, s.heaviest = s.seconds+s.repeats*seconds, max(s.heaviest, kind)
}

func (p *planner) stateOf(s *state, v *ir.Var) *arrayState { return &s.arrays[s.names[p.index[v]]] }

// onRank0 is the layout of an array in serial code.
var onRank0 = Layout{Template: &Template{}}

func (p *planner) simulateControl(h *Control, s *state) {
	switch n := h.Node.(type) {
	case *ir.Make:
		s.names[p.index[n.Array]] = len(s.arrays)
		s.arrays = append(s.arrays, arrayState{})
	case *ir.Swap:
		before := slices.Clone(s.names)
		for i, to := range n.To {
			s.names[p.index[to]] = before[p.index[n.From[i]]]
		}
	case *ir.Serial:
		for _, v := range n.Arrays {
			p.chargeUse(&Use{Array: v, Layout: onRank0, Write: n.Writes(v)}, s)
		}
		if slices.ContainsFunc(n.Code.Accesses(), func(a *ir.Access) bool { return a.Write && a.Var.Kind == ir.Scalar }) {
			s.charge(perMessage, Broadcast)
		}
	case *ir.If:
		other := s.clone()
		p.simulate(h.Else, other)
		s.seconds, s.work, s.dividedWork, s.heaviest = other.seconds, other.work, other.dividedWork, other.heaviest
		p.simulate(h.Body, s)
		if returns(n.Then) || len(h.Body) < len(h.Else) {
			s.arrays, s.names = other.arrays, other.names
		}
	default:
		p.simulateLoop(h.Body, h.trips, s)
	}
}

func returns(nodes []ir.Node) bool {
	return slices.ContainsFunc(nodes, func(n ir.Node) bool {
		_, returns := n.(*ir.Return)
		return returns
	})
}

func (p *planner) collectiveSeconds() float64 {
	return perMessage * max(1, math.Log2(float64(p.Options.Ranks)))
}

func (p *planner) simulatePhase(ph *Phase, s *state) {
	s.charge(ph.seconds, None)
	s.dividedWork += s.repeats * ph.dividedWork
	if ph.Pipeline != nil {
		s.charge(0, Pipelined)
	}
	for _, st := range ph.placement.statements {
		s.work += s.repeats * st.work
	}
	for _, u := range ph.Uses {
		p.chargeUse(u, s)
		if u.Reduced {
			s.charge(2*(p.collectiveSeconds()+p.size(u.Array)*perSent), Broadcast)
		}
	}
	for range ph.Reductions {
		s.charge(p.collectiveSeconds(), Broadcast)
	}
	for _, last := range ph.LastValues {
		if last.Var.Kind == ir.Array {
			s.charge(p.collectiveSeconds()+p.size(last.Var)*perSent, None)
			p.stateOf(s, last.Var).lastValueSent = true
		} else {
			s.charge(p.collectiveSeconds(), Broadcast)
		}
	}
}

// chargeUse charges for a use of an array, and records the layouts that it leaves up to date.
func (p *planner) chargeUse(u *Use, s *state) {
	h, whole := p.stateOf(s, u.Array), u.Layout == Layout{}
	everywhere := !h.written || slices.Contains(h.valid, Layout{})
	moved, fetched := None, None
	if h.lastValueSent {
		h.lastValueSent, moved = false, Broadcast
	}
	partly := whole && len(u.broadcastReads) > 0 && !u.Write && h.written
	if !slices.Contains(h.valid, u.Layout) && !partly {
		seconds, kind := p.moveCost(u, h, everywhere)
		s.charge(seconds, None)
		h.valid, moved = append(slices.Clip(h.valid), u.Layout), max(moved, kind)
	}
	if len(u.shadowReads) > 0 && !everywhere {
		fetched = ShadowExchange
		s.charge(perMessage+float64(u.Below+u.Above)*p.size(u.Array)/float64(p.Options.Size)*perSent, None)
	}
	if len(u.broadcastReads) > 0 && !everywhere && (partly || !whole) {
		fetched = Broadcast
		s.charge(p.collectiveSeconds()*float64(len(u.broadcastReads))+u.volume*perSent, None)
		if partly && h.valid[0].Axis() > 0 { // each element arrives in a row of its own
			s.charge(u.volume*perTransposed, None)
		}
	} else if len(u.broadcastReads) > 0 && !whole { // the scatter delivers it, but it takes memory
		s.charge(u.volume*perCopied, None)
	}
	if len(u.shadowReads) > 0 && u.Array.Changed { // on distributed arrays, even the first round needs it
		fetched = max(fetched, ShadowExchange)
	}
	if h.first == nil {
		h.first = []Layout{u.Layout}
	}
	if u.Write {
		h.valid, h.written = []Layout{u.Layout}, true
	}
	s.charge(0, max(moved, fetched))
	if s.accounting {
		u.moved, u.fetched = max(u.moved, moved), max(u.fetched, fetched)
		if place := (ArrayLayout{u.Array, u.Layout}); u.Layout != onRank0 && !slices.Contains(p.Layouts, place) {
			p.Layouts = append(p.Layouts, place)
		}
	}
}

// moveCost returns the cost of bringing an array into a layout.
func (p *planner) moveCost(u *Use, h *arrayState, everywhere bool) (float64, Kind) {
	size, ranks := p.size(u.Array), float64(p.Options.Ranks)
	switch {
	case everywhere && u.Layout == Layout{} && u.Write: // nothing moves; the cost stands for the memory of a whole copy
		return size * perMoved, None
	case everywhere && (u.Layout == Layout{} || u.Layout == onRank0):
		return size * perCopied, None
	case everywhere && (u.Layout.Skewed || u.Layout.Axis() != 0):
		return size / ranks * perTransposed, None
	case everywhere:
		return size / ranks * perCopied, None
	case u.Layout == Layout{}:
		return p.collectiveSeconds() + size*perSent, Broadcast
	case u.Layout == onRank0 || h.valid[0] == onRank0:
		return ranks*perMessage + size*perSent, Redistribute
	case u.Layout.Skewed || h.valid[0].Skewed:
		return ranks*perMessage + size/ranks*perSkewed, Redistribute
	}
	return ranks*perMessage + size/ranks*perMoved, Redistribute
}
