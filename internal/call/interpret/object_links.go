package interpret

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf/signature"
)

// links are the other objects with which one may share memory. A walk along a list makes a chain as
// long as the list, so the answers that need all of them are kept until something can change them.
type links struct {
	within []*Object        // whose memory it may lie in
	roots  []*Object        // the outermost of those
	keeps  map[*Object]bool // to which it may point, so that they are not freed as dropped
	pruned int              // the size of keeps when it last held nothing that was freed

	// The counts at which it was last found not to be an orphan, and not to lead to what a SERIAL routine has written.
	soundAt, cleanAt uint64
}

// These count the objects that have ended, and the calls of SERIAL routines that have written one.
var endings, serialWrites atomic.Uint64

// lieIn notes that o may lie in the memory of a parent.
func (o *Object) lieIn(parent *Object) {
	if parent == o || slices.Contains(o.within, parent) {
		return
	}
	o.within = append(o.within, parent)
	roots := parent.roots
	if roots == nil {
		roots = []*Object{parent}
	}
	for _, root := range roots {
		if !slices.Contains(o.roots, root) {
			o.roots = append(o.roots, root)
		}
	}
}

// Keep makes other last as long as o does, unless the program frees it.
func (o *Object) Keep(other *Object) {
	if o = o.root(); o == other {
		return
	} else if o.keeps == nil {
		o.keeps = map[*Object]bool{}
	}
	if len(o.keeps) > 2*o.pruned {
		maps.DeleteFunc(o.keeps, func(kept *Object, _ bool) bool { return kept.freed })
		o.pruned = len(o.keeps)
	}
	o.keeps[other] = true
	for _, holder := range o.Origin.holders {
		other.heldBy(holder)
	}
	if o.find != nil || !o.owned && o.Origin.holders != nil { // static data outlasts a handle to it
		tableOf(o.team).pin(other)
	}
}

// isOrphan reports whether o may lie in an object that has been freed.
func (o *Object) isOrphan() bool {
	isGone := func(parent *Object) bool { return parent.isGone() }
	return slices.ContainsFunc(o.within, isGone) || slices.ContainsFunc(o.roots, isGone) || o.liesInFreed(endings.Load())
}

func (o *Object) liesInFreed(now uint64) bool {
	if o.soundAt == now {
		return false
	}
	o.soundAt = now // first, since links may form a ring
	if slices.ContainsFunc(o.within, func(parent *Object) bool { return parent.freed || parent.liesInFreed(now) }) {
		endings.Add(1) // which withdraws the answers that rested on this one
		return true
	}
	return false
}

// noteSerialWriter records that a routine has written rank 0's instance alone, and so that of what it lies in.
func (o *Object) noteSerialWriter(name string) {
	o.Origin.noteSerialWriter(o.team, name)
	for _, root := range o.roots {
		root.Origin.noteSerialWriter(o.team, name)
	}
	serialWrites.Add(1)
}

// serialWriter returns a SERIAL routine that has written o, what it lies in or what it points to; or "".
func (o *Object) serialWriter() string {
	writer, now := o.Origin.SerialWriter, serialWrites.Load()
	if writer != "" || o.cleanAt == now {
		return writer
	}
	o.cleanAt = now // first, since links may form a ring
	for _, other := range slices.AppendSeq(slices.Clone(o.roots), maps.Keys(o.keeps)) {
		if other.freed {
			continue
		} else if writer = other.serialWriter(); writer != "" {
			serialWrites.Add(1) // which withdraws the answers that rested on this one
			break
		}
	}
	return writer
}

// heldBy notes that the static data of a routine or a getter may lead to o, and so to all that o points to.
func (o *Object) heldBy(holder *signature.Statics) {
	if slices.Contains(o.Origin.holders, holder) || !holder.HoldsObjects() {
		return
	}
	o.Origin.holders = append(o.Origin.holders, holder)
	o.targetsHeldBy(holder)
}

func (o *Object) targetsHeldBy(holder *signature.Statics) {
	for kept := range o.root().keeps {
		kept.heldBy(holder)
	}
}

// noteSerialWriter also counts the write as one to the static data that leads here, on the rank that made it.
func (o *Origin) noteSerialWriter(t *team.Team, name string) {
	if o.SerialWriter = name; t.Comm().Rank() == 0 {
		for _, holder := range o.holders {
			holder.NoteObjectWrite(name)
		}
	}
}
