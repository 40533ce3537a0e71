package graph

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/runtime"
)

// A Program computes a value of type V for each vertex, in steps. In a step, every active
// vertex sends a message of type M along its edges; the messages for a vertex are combined;
// and each vertex that got one updates its value, and says whether it is active in the next.
//
// M is a number, or a struct or array of them, of up to 1 KiB. Several goroutines may call the
// functions at once, for different vertices. Only Before may call a collective operation.
type Program[V runtime.Element, M any] struct {
	// Start reports whether a vertex is active in the first step. If it is nil, all are.
	Start func(v Vertex, value V) bool
	// Before, unless nil, is GLOBAL code that runs before each step, from step 0, with the
	// number of active vertices. It may read and write the values, and end the program.
	Before func(step, active int) (more bool, err error)
	// Send returns the message of an active vertex that has edges.
	Send func(v Vertex, value V) M
	// Along, unless nil, changes a message as it crosses an edge.
	Along func(message M, weight float64) M
	// Combine merges the messages for one vertex, in no stated order.
	Combine Op[M]
	// Update returns a vertex's new value.
	Update func(v Vertex, value V, combined M) (updated V, active bool)
	// UpdateAll calls Update for vertices without a message too, with the Op's identity.
	UpdateAll bool
}

// Run runs a program until no vertex is active, and returns the number of steps. The values
// are by index, and may have any mapping. A step costs in proportion to the active vertices
// and their edges. If ctx ends on any rank, all return its cause before the next step,
// and the values are those of the steps so far.
//
// Collective: all ranks pass the same program.
func Run[V runtime.Element, M any](ctx context.Context, g *Graph, values *runtime.Array[V], p Program[V, M]) (steps int, err error) {
	a := (*dist.Array[V])(values)
	o := g.begin("graph.Run").Writes("values", a).Context(ctx).Refuse(p.check())
	o.With("messages of %s (Before %v, UpdateAll %v)", raw.Name[M](), p.Before != nil, p.UpdateAll)
	err = o.Run(func() {
		g.requireShape(values.Shape())
		runProgram(ctx, o, g, values, p, &steps)
	})
	return steps, err
}

// runProgram is [Run] inside an operation. It counts the steps as it goes, since it may stop. Collective.
func runProgram[V runtime.Element, M any](ctx context.Context, o *collective.Operation, g *Graph, values *runtime.Array[V], p Program[V, M], steps *int) {
	a := (*dist.Array[V])(values)
	a.Pin(1)
	defer a.Pin(-1)
	r := &runner[V, M]{Program: p, o: o, g: g, given: a, own: collective.Fetch(o, a, g.layout, collective.Dense)}
	r.run(ctx, steps)
}

func (p *Program[V, M]) check() error {
	switch size := raw.Size[M](); {
	case p.Send == nil || p.Update == nil || p.Combine.fold == nil:
		return errors.New("a program needs Send, Combine and Update")
	case !plainData(reflect.TypeFor[M]()):
		return fmt.Errorf("a message of type %s holds a pointer, string, slice, map or interface, which means nothing on another rank", raw.Name[M]())
	case size == 0 || size > shuffle.MaxValue:
		return fmt.Errorf("a message of type %s has %d bytes; it must have from 1 to %d", raw.Name[M](), size, shuffle.MaxValue)
	}
	return nil
}

func plainData(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return plainData(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if !plainData(t.Field(i).Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128
}

// A runner is a program under way.
type runner[V runtime.Element, M any] struct {
	Program[V, M]
	o          *collective.Operation
	g          *Graph
	given, own *dist.Array[V] // the latter has the graph's layout, and may be the former
	values     []V            // by position
	bySlot     []V            // a copy of the values, for steps in which many vertices send
	active     []bool         // by slot, or in update by position among the recipients
	frontier   []uint32       // ascending slots
	messages   shuffle.Records[M]
	pusher     *pusher[M]
}

func (r *runner[V, M]) run(ctx context.Context, steps *int) {
	g := r.g
	r.values, r.active = collective.Elements(r.own), allocate[bool](len(g.ids))
	if !g.weighted && r.Along != nil {
		send, along := r.Send, r.Along
		r.Send, r.Along = func(v Vertex, value V) M { return along(send(v, value), 1) }, nil
	}
	r.pusher = newPusher(g, r.Combine, r.Along)
	r.pusher.updateAll = r.UpdateAll
	g.divide(len(r.values), func(lo, hi int) {
		for position := lo; position < hi; position++ {
			slot := g.slots[position]
			r.active[slot] = r.Start == nil || r.Start(Vertex{g, uint32(position), slot}, r.values[position])
		}
	})
	r.frontier = marked(r.frontier, r.active)
	for ; ; *steps++ {
		c := g.measureFrontier(ctx, r.frontier)
		if c.cancelled {
			r.assign(r.given, r.own) // the caller gets the steps so far
			r.o.StopIfCancelled()
		}
		if c.vertices == 0 || r.Before != nil && !r.before(*steps, c.vertices) {
			break
		}
		r.send()
		r.pusher.push(r.messages, c)
		if r.UpdateAll {
			r.updateAll()
		} else {
			r.update()
		}
	}
	r.assign(r.given, r.own)
}

// assign copies between the caller's values and the runner's, unless they are the same array. Collective.
func (r *runner[V, M]) assign(dst, src *dist.Array[V]) {
	if dst != src {
		collective.Assign(r.o, dst, src)
	}
}

// before calls the program's Before. Collective.
func (r *runner[V, M]) before(step, active int) (more bool) {
	r.assign(r.given, r.own)
	collective.Check(r.g.team.Yield("the program's Before", func() (err error) {
		more, err = r.Before(step, active)
		return err
	}))
	outcome := fmt.Sprintf("Before returned %v at step %d", more, step)
	collective.Check(r.g.team.Voter().Vote(agree.Of(outcome), r.given.Usable(r.g.team), func() string { return outcome }))
	r.assign(r.own, r.given)
	return more
}

// send makes the messages of the frontier.
func (r *runner[V, M]) send() {
	g, n := r.g, 0
	r.messages.Resize(len(r.frontier))
	for _, slot := range r.frontier {
		r.messages.To[n] = slot
		n += oneIf(g.degrees[slot] > 0)
	}
	r.messages = r.messages.Slice(0, n)
	if n < len(r.values)/8 {
		g.divide(n, func(lo, hi int) {
			for k, slot := range r.messages.To[lo:hi] {
				position := g.positions[slot]
				r.messages.Values[lo+k] = r.Send(Vertex{g, position, slot}, r.values[position])
			}
		})
		return
	}
	// Copying the values into the order of the slots first causes far fewer cache misses.
	if r.bySlot == nil {
		r.bySlot = allocate[V](len(r.values))
	}
	g.divide(len(r.values), func(lo, hi int) {
		bySlot, values := r.bySlot, r.values[lo:hi]
		for k, slot := range g.slots[lo:hi] {
			bySlot[slot] = values[k]
		}
	})
	g.divide(n, func(lo, hi int) {
		send, bySlot, positions, messages := r.Send, r.bySlot, g.positions, r.messages.Values[lo:hi]
		for k, slot := range r.messages.To[lo:hi] {
			messages[k] = send(Vertex{g, positions[slot], slot}, bySlot[slot])
		}
	})
}

// update updates the vertices that got a message, and finds the next frontier.
func (r *runner[V, M]) update() {
	g, inbox := r.g, r.pusher.inbox
	slots := inbox.recipients()
	g.divide(len(slots), func(lo, hi int) {
		for k := lo; k < hi; k++ {
			position := g.positions[slots[k]]
			r.values[position], r.active[k] = r.Update(Vertex{g, position, slots[k]}, r.values[position], inbox.take(slots[k]))
		}
	})
	r.frontier = slices.Grow(r.frontier[:0], len(slots))
	for k, slot := range slots {
		if r.active[k] {
			r.frontier = append(r.frontier, slot)
		}
	}
}

// updateAll is update for every vertex.
func (r *runner[V, M]) updateAll() {
	g, inbox := r.g, r.pusher.inbox
	g.divide(len(r.values), func(lo, hi int) {
		// Loading a block of messages before calling Update lets their cache misses overlap.
		combined := make([]M, min(hi-lo, 256))
		for update, active := r.Update, r.active; lo < hi; lo += len(combined) {
			slots, values := g.slots[lo:min(lo+len(combined), hi)], r.values[lo:]
			inbox.takeAll(combined, slots)
			for k, slot := range slots {
				values[k], active[slot] = update(Vertex{g, uint32(lo + k), slot}, values[k], combined[k])
			}
		}
	})
	r.frontier = marked(r.frontier, r.active)
}
