package dist

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// Each part of an array may fit where all of a host's do not. The kernel would then kill a
// rank with no message.

// Large reports whether a part is worth the cost of [CheckRoom].
func Large[T storage.Element](part layout.Part) bool { return part.StoredSize()*raw.Size[T]() >= 1<<20 }

// OnHost returns the bytes of the elements that the team's ranks on this host hold.
func OnHost[T storage.Element](t *team.Team, l *layout.Layout) (bytes int) {
	const most = 1 << 60 // so that sums cannot wrap round
	for _, rank := range t.Neighbours() {
		bytes = min(bytes+min(l.Part(rank).Size()*raw.Size[T](), most), most)
	}
	return bytes
}

// CheckRoom refuses an array that this host cannot hold beside so many bytes. Not collective.
func CheckRoom[T storage.Element](t *team.Team, l *layout.Layout, beside int) error {
	need, limit := OnHost[T](t, l), shm.HostLimit()
	if need+beside <= limit.Bytes {
		return nil
	}
	sizes, remedy := human.Bytes(need), "spread it over more hosts"
	switch own := l.Part(t.Comm().Rank()).Size(); {
	case l.Replicas() > 1:
		sizes += fmt.Sprintf(" (%s on each of the ranks that share a host)", human.Bytes(own*raw.Size[T]()))
		remedy = "distribute it, run fewer ranks on a host"
	case own == l.Size() && l.Ranks() > 1:
		sizes, remedy = sizes+" on one rank", "work on it distributed or in sections"
	}
	if beside > 0 {
		sizes += " beside " + human.Bytes(beside) + " in use"
	}
	return fmt.Errorf("%s %v needs %s, but %v; %s, or ask for more memory", raw.Name[T](), l, sizes, limit, remedy)
}

// Alloc is [storage.New] for a part whose peers are allocated along with it. Not collective.
func Alloc[T storage.Element](t *team.Team, part layout.Part) (storage.View[T], error) {
	return alloc[T](t, part, shm.Alloc)
}

// AllocUnset is [Alloc] for a caller that sets every element. Any shadows are zero. Not collective.
func AllocUnset[T storage.Element](t *team.Team, part layout.Part) (storage.View[T], error) {
	if part.StoredSize() != part.Size() {
		return Alloc[T](t, part)
	}
	return alloc[T](t, part, shm.Unset)
}

func alloc[T storage.Element](t *team.Team, part layout.Part, get func(bytes int) ([]byte, error)) (storage.View[T], error) {
	if Large[T](part) {
		if err := CheckRoom[T](t, part.Layout(), 0); err != nil {
			return storage.View[T]{}, err
		}
	}
	memory, err := get(part.StoredSize() * raw.Size[T]())
	if err != nil {
		return storage.View[T]{}, fmt.Errorf("%v: %w", part.Layout(), err)
	}
	return storage.WrapPart(raw.Cast[T](memory), part)
}
