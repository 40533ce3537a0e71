package signature

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A Use is a routine with the model in which it is called.
type Use struct {
	Name   string
	Serial bool
	Source Source
}

// admitted holds the routines that this process has loaded. All users of one library share its data.
var admitted = struct {
	sync.Mutex
	uses map[useKey]Use
}{uses: map[useKey]Use{}}

type useKey struct {
	library, symbol string
	serial          bool
}

// Admit refuses a SERIAL routine that sets static data for a LOCAL one to read, or the
// LOCAL one, since only rank 0 would have that data. The other may be among declared,
// or have been admitted before.
func Admit(u Use, declared []Use) error {
	if !u.Source.Known() {
		return nil
	}
	for _, other := range declared {
		if err := checkModels(u, other); err != nil {
			return err
		}
	}
	admitted.Lock()
	defer admitted.Unlock()
	var first error // alphabetically, so that all ranks report the same one
	for _, other := range admitted.uses {
		if err := checkModels(u, other); err != nil && (first == nil || err.Error() < first.Error()) {
			first = err
		}
	}
	if first == nil {
		admitted.uses[useKey{u.Source.library, u.Source.symbol, u.Serial}] = u
	}
	return first
}

func checkModels(serial, local Use) error {
	if local.Serial {
		serial, local = local, serial
	}
	if serial.Serial == local.Serial || !serial.Source.Known() || !local.Source.Known() || serial.Source.library != local.Source.library {
		return nil
	}
	data := fsource.Conflict(serial.Source.routine, local.Source.routine)
	if data == "" {
		return nil
	}
	return fmt.Errorf("%[1]s is SERIAL, so it sets %[3]s on rank 0 alone, but %[2]s is LOCAL and reads that on every rank; "+
		"make %[1]s LOCAL too, with its arrays replicated, or make %[2]s SERIAL", serial.Name, local.Name, data)
}

// A LOCAL routine sets static data only on the ranks of its team. Each process notes which
// routines it has run, so that a later team can tell whether all its ranks have the data.

var history struct {
	sync.Mutex
	ran     []*Statics
	changes atomic.Int64
}

// Statics follows the static data of one LOCAL routine in this process. It is safe for
// concurrent use, and nil stands for a routine that uses none.
type Statics struct {
	use    Use
	hasRun atomic.Bool
	found  atomic.Pointer[Provided]
}

// Provided is the static data that a routine reads and that others have set in this process.
type Provided struct {
	Data, By string // sorted lists, of the data and of those routines
	asOf     int64
}

// Statics returns nil unless the routine is LOCAL, and its source shows static data.
func (u Use) Statics() *Statics {
	if u.Serial || !u.Source.Known() || len(u.Source.routine.Stores)+len(u.Source.routine.Loads) == 0 {
		return nil
	}
	return &Statics{use: u}
}

// NoteRun records that this process runs the routine.
func (s *Statics) NoteRun() {
	if s == nil || s.hasRun.Swap(true) {
		return
	}
	history.Lock()
	defer history.Unlock()
	if !slices.ContainsFunc(history.ran, s.sameRoutine) {
		history.ran = append(history.ran, s)
		history.changes.Add(1)
	}
}

func (s *Statics) sameRoutine(other *Statics) bool {
	return s.use.Source.library == other.use.Source.library && s.use.Source.symbol == other.use.Source.symbol
}

// Provided returns nil if there is no such data. It allocates only after a routine's first run.
func (s *Statics) Provided() *Provided {
	if s == nil {
		return nil
	}
	found := s.found.Load()
	if found == nil || found.asOf != history.changes.Load() {
		found = s.search()
		s.found.Store(found)
	}
	if found.Data == "" {
		return nil
	}
	return found
}

func (s *Statics) search() *Provided {
	history.Lock()
	defer history.Unlock()
	data, by := map[string]bool{}, map[string]bool{}
	for _, setter := range history.ran {
		if setter.use.Source.library != s.use.Source.library {
			continue
		}
		for _, name := range fsource.Provides(setter.use.Source.routine, s.use.Source.routine) {
			data[name], by[setter.use.Name] = true, true
		}
	}
	list := func(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), ", ") }
	return &Provided{list(data), list(by), history.changes.Load()}
}
