package mpibuild

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/procmaps"
)

// Version is the name and version of the MPI that is loaded. Package mpi sets it.
var Version string

// release returns the first number of the version, or 0 if it is not that of the named MPI.
func release(prefix string) (major int) {
	_, _ = fmt.Sscanf(Version, prefix+"%d", &major) // it stays 0
	return major
}

// HasORTE reports whether the MPI is an Open MPI before 5, which has another launcher.
func HasORTE() bool { return !MPICH && release("Open MPI v") < 5 }

// CanSpawn reports whether the MPI is known to start more ranks in a running job.
func CanSpawn() bool { return !MPICH || release("MPICH ") >= 5 }

// MappingPolicy is the variable that lets the launcher of Open MPI 5 oversubscribe.
const MappingPolicy = "PRTE_MCA_rmaps_default_mapping_policy"

// Libraries returns the paths of the MPI libraries in this process. There should be one at most.
func Libraries() []string { return procmaps.Files(`libmpi(ch)?\.so[.\d]*`) }

// CheckLoaded refuses a process that has parts of two MPIs. Each would take the other's handles for its own.
func CheckLoaded() error {
	parts := procmaps.Files(`libmpi(ch|_mpifh)?\.so[.\d]*`)
	isApart := func(path string) bool { return filepath.Dir(path) != filepath.Dir(parts[0]) }
	if len(Libraries()) < 2 && !slices.ContainsFunc(parts, isApart) {
		return nil
	}
	return fmt.Errorf("this program is built for %s, but has loaded parts of two MPIs: %s. "+
		"Build ScaLAPACK and its other libraries with the same MPI, and see that LD_LIBRARY_PATH names no other", Name, strings.Join(parts, " and "))
}

// siteDirs returns where the programs of a site's MPI may be: those of the loaded library come first.
func siteDirs(wrapper string) (dirs []string) {
	for _, library := range Libraries() {
		lib := filepath.Dir(library)
		dirs = append(dirs, filepath.Join(lib, "../bin"))
		if filepath.Base(filepath.Dir(lib)) == "lib" && !strings.HasPrefix(lib, "/usr/lib/") { // as Intel's lib/release
			dirs = append(dirs, filepath.Join(lib, "../../bin"))
		}
	}
	if wrapper != "" {
		dirs = append(dirs, filepath.Dir(wrapper))
	}
	return dirs
}
