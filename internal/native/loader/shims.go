package loader

import (
	"fmt"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// Each interface file's shims link their own copy of the members of an archive that they
// call. Two copies of a variable would each hold half of the program's state.
var linked = struct {
	sync.Mutex
	holders map[variable]string // the object's path
}{holders: map[variable]string{}}

// A variable is known by its name among the shims for one set of sources and libraries.
type variable struct{ family, name string }

// claimVariables refuses shims that define a variable of other shims, or of base, which may be "".
func claimVariables(shims, base string) error {
	family := solib.ShimsName(shims)
	if family == "" {
		return nil
	}
	names := solib.Variables(shims)
	if len(names) == 0 {
		return nil
	}
	inBase := solib.Variables(base)
	linked.Lock()
	defer linked.Unlock()
	for _, name := range names {
		if holder, held := linked.holders[variable{family, name}]; held && holder != shims || slices.Contains(inBase, name) {
			return fmt.Errorf("it would get its own copy of the variable %s from a static archive, apart from the copy that the sources "+
				"or another interface file use; link a shared library in place of the archive", name)
		}
	}
	for _, name := range names {
		linked.holders[variable{family, name}] = shims
	}
	return nil
}
