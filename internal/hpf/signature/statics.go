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
	Each   bool // it runs on every rank, once for each of its cells
	Source Source
}

// admitted holds the routines that this process has loaded. All users of one library share its data.
var admitted = struct {
	sync.Mutex
	uses map[useKey]Use
}{uses: map[useKey]Use{}}

type useKey struct {
	library, symbol string
	serial, each    bool
}

// Admit refuses a SERIAL routine that sets static data for a LOCAL one to read, or the
// LOCAL one, since only rank 0 would have that data. The other may be among declared,
// or have been admitted before. It also refuses an EACH routine whose calls are not independent.
func Admit(u Use, declared []Use) error {
	if !u.Source.Known() {
		return nil
	}
	if data := u.Source.routine.Carried(); u.Each && data != "" {
		return fmt.Errorf("%s keeps %s from one call to the next, so with EACH its results would depend on the number of ranks; "+
			"make that an argument and put it on the EACH line, or drop EACH (or ELEMENTAL) and call it once for each", u.Name, data)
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
		admitted.uses[useKey{u.Source.library, u.Source.symbol, u.Serial, u.Each}] = u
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
	if local.Each {
		if data := fsource.ConflictInEach(serial.Source.routine, local.Source.routine); data != "" {
			return fmt.Errorf("%[1]s is SERIAL, so it sets %[3]s on rank 0 alone, but %[2]s runs on every rank and reads that; "+
				"make %[1]s LOCAL, with its arrays replicated", serial.Name, local.Name, data)
		}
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
	clock   atomic.Int64 // orders the runs of the routines that set static data
	// inObject is set once any that has run is so.
	inObject atomic.Bool
}

// Statics follows the static data of one routine in this process. It is safe for
// concurrent use, and nil stands for a routine that uses none.
type Statics struct {
	use     Use
	first   atomic.Pointer[Statics] // that stands for its routine in the history, once it has run
	lastRun atomic.Int64
	found   atomic.Pointer[Provided]
	// inObject is set if it stands for a SERIAL routine's write to an object to which the data leads.
	inObject bool
}

// Provided is the static data that a routine reads and that others have set in this process.
type Provided struct {
	Data, By string // sorted lists, of the data and of those routines
	asOf     int64
}

// Statics returns nil unless the routine's source shows static data.
func (u Use) Statics() *Statics {
	if !u.Source.Known() || len(u.Source.routine.Stores)+len(u.Source.routine.Loads) == 0 {
		return nil
	}
	return &Statics{use: u}
}

// NoteRun records that this process's team runs the routine.
func (s *Statics) NoteRun() {
	if s == nil || len(s.use.Source.routine.Stores) == 0 {
		return
	}
	if s.first.Load() == nil {
		s.enter()
	}
	s.first.Load().lastRun.Store(history.clock.Add(1))
}

func (s *Statics) enter() {
	history.Lock()
	defer history.Unlock()
	i := slices.IndexFunc(history.ran, func(other *Statics) bool {
		a, b := s.use, other.use
		return a.Source.library == b.Source.library && a.Source.symbol == b.Source.symbol && a.Serial == b.Serial
	})
	if i < 0 {
		i, history.ran = len(history.ran), append(history.ran, s)
		history.changes.Add(1)
	}
	s.first.Store(history.ran[i])
}

// Access returns routines that stand for Go's reading and setting of a variable of a module or a COMMON
// block, or of a component such as "a%b". They are nil if the variable is not among the sources.
func Access(libraries []Library, scope, designator string) (get, set *Statics) {
	for _, l := range libraries {
		if in := l.summary.Scopes[scope]; in == nil || in.Partial || l.path == "" {
			continue
		}
		data := l.summary.StaticName(scope, designator)
		as := func(name string, r *fsource.Routine) *Statics {
			return Use{Name: name, Source: Source{routine: r, library: l.path, symbol: name + " of " + scope}}.Statics()
		}
		return as("reading "+designator, &fsource.Routine{Loads: []string{data}}),
			as("setting "+designator, &fsource.Routine{Stores: []fsource.Store{{Data: data, Always: true}}})
	}
	return nil, nil
}

// SerialSetter returns a SERIAL routine that may have set what s reads, with nothing since that surely
// set it on every rank, or "". Only rank 0 of that routine's team then has the value.
func (s *Statics) SerialSetter() string {
	name, _ := s.serialSetter(func(*Statics) bool { return true })
	return name
}

func (s *Statics) serialSetter(counts func(setter *Statics) bool) (name, data string) {
	if s == nil {
		return "", ""
	}
	history.Lock()
	defer history.Unlock()
	for _, setter := range history.ran {
		if !setter.use.Serial || setter.use.Source.library != s.use.Source.library || !counts(setter) {
			continue
		}
		for _, store := range setter.use.Source.routine.Stores {
			for _, data := range s.use.Source.routine.Loads {
				if fsource.Within(store.Data, data) && !setter.isOverwritten(store.Data) || fsource.Within(data, store.Data) && !setter.isOverwritten(data) {
					return setter.use.Name, data
				}
			}
		}
	}
	return "", ""
}

// holders returns the data of s that may lead to an object. The scan of C knows no types.
func (s *Statics) holders() []string {
	r := s.use.Source.routine
	if r.Typed {
		return r.Holders
	}
	data := slices.Clone(r.Loads)
	for _, store := range r.Stores {
		data = append(data, store.Data)
	}
	return data
}

// HoldsObjects reports whether s uses static data in which an object may lie, or which may point to one.
func (s *Statics) HoldsObjects() bool { return s != nil && s.holders() != nil }

// NoteObjectWrite records that a SERIAL routine has written such an object in this process.
func (s *Statics) NoteObjectWrite(name string) {
	r, source := new(fsource.Routine), s.use.Source
	for _, data := range s.holders() {
		r.Stores = append(r.Stores, fsource.Store{Data: data})
	}
	source = Source{routine: r, library: source.library, symbol: name + " through " + source.symbol}
	(&Statics{use: Use{Name: name, Serial: true, Source: source}, inObject: true}).NoteRun()
	history.inObject.Store(true)
}

// CheckObjects refuses to run s on every rank if it reads data that leads to such an object. [Admit] cannot
// tell, since it depends on which object the SERIAL routine was passed.
func (s *Statics) CheckObjects() error {
	if !history.inObject.Load() {
		return nil
	}
	name, data := s.serialSetter(func(setter *Statics) bool { return setter.inObject })
	if name == "" {
		return nil
	}
	return fmt.Errorf("it reads %s on every rank, but the SERIAL routine %s may have set only rank 0's instance of an object there; "+
		"make %[2]s LOCAL, with no mapping lines, so that every rank does the same", data, name)
}

// isOverwritten reports whether every rank has set some data since s last ran.
func (s *Statics) isOverwritten(data string) bool {
	return slices.ContainsFunc(history.ran, func(later *Statics) bool {
		u := later.use
		return !u.Serial && !u.Each && u.Source.library == s.use.Source.library && later.lastRun.Load() > s.lastRun.Load() &&
			slices.ContainsFunc(u.Source.routine.Stores, func(store fsource.Store) bool { return store.Always && fsource.Within(data, store.Data) })
	})
}

// Provided returns nil if there is no such data. It allocates only after a routine's first run.
func (s *Statics) Provided() *Provided {
	if s == nil || s.use.Serial {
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
		if setter.use.Serial || setter.use.Source.library != s.use.Source.library {
			continue
		}
		for _, name := range fsource.Provides(setter.use.Source.routine, s.use.Source.routine) {
			data[name], by[setter.use.Name] = true, true
		}
	}
	list := func(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), ", ") }
	return &Provided{list(data), list(by), history.changes.Load()}
}
