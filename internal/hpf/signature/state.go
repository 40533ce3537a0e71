package signature

import (
	"fmt"
	"sync"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A Use is a routine with the model in which it is called.
type Use struct {
	Name   string
	Serial bool
	Source Source
}

// admitted holds the routines that this process has loaded, by their libraries. All
// users of one library share its data.
var admitted = struct {
	sync.Mutex
	uses map[string]map[useKey]Use
}{uses: map[string]map[useKey]Use{}}

type useKey struct {
	symbol string
	serial bool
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
	uses := admitted.uses[u.Source.library]
	var first error // alphabetically, so that all ranks report the same one
	for _, other := range uses {
		if err := checkModels(u, other); err != nil && (first == nil || err.Error() < first.Error()) {
			first = err
		}
	}
	if first != nil {
		return first
	}
	if uses == nil {
		uses = map[useKey]Use{}
		admitted.uses[u.Source.library] = uses
	}
	uses[useKey{u.Source.symbol, u.Serial}] = u
	return nil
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
