package signature

import (
	"slices"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// OnlySerial reports whether what s reads is data that, among these routines, SERIAL ones may set and no others use.
// A routine whose source is not known may use anything, and so may any routine if s is nil.
func (s *Statics) OnlySerial(routines []Use) (set bool) {
	for _, u := range routines {
		stores, loads := true, true
		if s != nil && u.Source.Known() {
			wanted := s.use.Source.routine.Loads[0]
			overlaps := func(data string) bool { return fsource.Within(data, wanted) || fsource.Within(wanted, data) }
			stores = slices.ContainsFunc(u.Source.routine.Stores, func(store fsource.Store) bool { return overlaps(store.Data) })
			loads = slices.ContainsFunc(u.Source.routine.Loads, overlaps)
		}
		if (stores || loads) && (!u.Serial || u.Each) {
			return false
		}
		set = set || stores
	}
	return set
}
