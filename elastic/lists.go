package elastic

import (
	"reflect"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/list"
)

// moveLists takes the state's lists of particles to the next team, and returns their bytes by their numbers. A rank that stays keeps
// its own, since only the program knows where they belong. One that leaves deals its own out to the members. Collective over the pool.
func (j *job) moveLists(m manifest, held map[int]*list.List) map[int][]byte {
	arrived := map[int][]byte{}
	for _, number := range m.Lists {
		var own, outgoing []byte
		counts := make([]int, j.pool.Size())
		if l := held[number]; l != nil {
			if own = l.Bytes(); !slices.Contains(m.Members, j.pool.Rank()) {
				for k, member := range m.Members {
					_, n := list.Share(l.Len(), k, len(m.Members))
					counts[member] = n * int(l.Element().Size())
				}
				own, outgoing = nil, own
			}
			l.Free()
		}
		route := exchange.ByCounts(inner(j.pool).Exchange(), counts)
		arrived[number] = list.Alloc(len(own) + route.Arrived())
		exchange.Send(route, arrived[number][copy(arrived[number], own):], outgoing)
	}
	return arrived
}

// newList returns a pointer of type t to a list of the next team.
func (j *job) newList(t reflect.Type, data []byte) reflect.Value {
	pointer := reflect.New(t.Elem())
	list.At(pointer).Init(inner(j.next.team), list.ElementOf(t))
	list.At(pointer).Set(data)
	return pointer
}
