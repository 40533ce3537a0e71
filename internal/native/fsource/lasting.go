package fsource

import (
	"slices"
	"strings"
)

// This file answers what routines mean to each other through static data.

// A Store is static data that a routine sets. A component of a module's variable is data of its own.
type Store struct {
	Data    string
	SetUpBy string `json:",omitempty"` // the procedure that sets it up on first use, if one does
	Only    bool   `json:",omitempty"` // it is set only by that
	Saved   bool   `json:"-"`          // it is one procedure's own
	Always  bool   `json:",omitempty"` // on every path
	// Tally is set if the routine only updates it, as a counter or a sum, and Timer if any routine sets it from a clock.
	Tally, Timer bool `json:",omitempty"`
	// Carried is set if what a call computes may depend on the value that the last call left.
	Carried bool `json:",omitempty"`
}

// Conflict returns static data that setter sets and that reader would read without
// setting it up itself, or "".
func Conflict(setter, reader *Routine) string {
	return conflict(setter, reader, func(Store) bool { return false })
}

// ConflictInEach is [Conflict] for a reader whose calls are independent, so that what it
// both sets and reads, as a solver does its state, does not come from another call.
func ConflictInEach(setter, reader *Routine) string {
	return conflict(setter, reader, func(own Store) bool { return !own.Only && !own.Tally })
}

func conflict(setter, reader *Routine, isWorkspace func(Store) bool) string {
	for _, store := range setter.Stores {
		if store.Timer || !reader.loads(store.Data) {
			continue
		}
		isHarmless := func(own Store) bool {
			return own.Data == store.Data &&
				(store.Only && own.SetUpBy == store.SetUpBy || store.Tally && own.Tally || isWorkspace(own) && setter.loads(store.Data))
		}
		if !slices.ContainsFunc(reader.Stores, isHarmless) {
			return store.Data
		}
	}
	return ""
}

// Provides returns the static data that reader reads, and that setter gives a value which is
// not made from the one before. That leaves out counters, timers, and what is set up on first use.
func Provides(setter, reader *Routine) (data []string) {
	for _, store := range setter.Stores {
		if reader.loads(store.Data) && !setter.loads(store.Data) && !store.Only && !store.Timer {
			data = append(data, store.Data)
		}
	}
	return data
}

// Carried returns static data by which one call of r may change what the next computes, or "".
func (r *Routine) Carried() string {
	if i := slices.IndexFunc(r.Stores, func(s Store) bool { return s.Carried }); i >= 0 {
		return r.Stores[i].Data
	}
	return ""
}

// loads reports whether r loads data, a component of it, or what it is a component of.
func (r *Routine) loads(data string) bool {
	variable := data[:strings.IndexAny(data+" ", "% ")]
	first, _ := slices.BinarySearch(r.Loads, variable)
	for _, loaded := range r.Loads[first:] {
		if !strings.HasPrefix(loaded, variable) {
			break
		} else if Within(loaded, data) || Within(data, loaded) {
			return true
		}
	}
	return false
}

// Within reports whether some static data is other data, or a component of that.
func Within(part, whole string) bool {
	path, place, _ := strings.Cut(part, " ")
	wholePath, wholePlace, _ := strings.Cut(whole, " ")
	rest, ok := strings.CutPrefix(path, wholePath)
	return ok && place == wholePlace && (rest == "" || rest[0] == '%')
}

// StaticName returns what Stores and Loads call a variable of a module or a COMMON block, or a component such as "a%b".
func (s *Summary) StaticName(scope, designator string) string {
	name, components, isPart := strings.Cut(designator, "%")
	if in := s.Scopes[scope]; in != nil && in.Imports[name] != "" {
		scope, name, _ = strings.Cut(in.Imports[name], ".")
	}
	if common := s.InCommon[scope+"."+name]; common != "" {
		return common
	} else if isPart {
		name += "%" + components
	}
	return moduleData(name, scope)
}
