package signature

import (
	"slices"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// UsedBy reports whether a routine may set and read the data that s, from [Access], reads. It may do both if either is not known.
func (s *Statics) UsedBy(source Source) (stores, loads bool) {
	if s == nil || !source.Known() {
		return true, true
	}
	wanted := s.use.Source.routine.Loads[0]
	overlaps := func(data string) bool { return fsource.Within(data, wanted) || fsource.Within(wanted, data) }
	stores = slices.ContainsFunc(source.routine.Stores, func(store fsource.Store) bool { return overlaps(store.Data) })
	return stores, slices.ContainsFunc(source.routine.Loads, overlaps)
}

// OnlySerial reports whether, among these routines, SERIAL ones may set that data, and no others use it.
func (s *Statics) OnlySerial(routines []Use) (set bool) {
	for _, u := range routines {
		stores, loads := s.UsedBy(u.Source)
		if (stores || loads) && (!u.Serial || u.Each) {
			return false
		}
		set = set || stores
	}
	return set
}
