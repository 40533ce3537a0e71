// Package mpibuild names the MPI that this build links, and finds its programs.
package mpibuild

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// WorldSize is the size of this process's MPI_COMM_WORLD, once package mpi has started.
var WorldSize int

// UnsafeBetweenHosts, unless nil, says why this MPI must not be used on several hosts. Package mpi sets it.
var UnsafeBetweenHosts error

// Launcher returns the path of the linked MPI's mpirun.
func Launcher() (string, error) { return find("TRINE_MPIRUN", "mpirun") }

// Fortran returns the path of the linked MPI's Fortran compiler wrapper.
func Fortran() (string, error) { return find("TRINE_FC", "mpifort") }

// C returns the path of the linked MPI's C compiler wrapper.
func C() (string, error) { return find("TRINE_CC", "mpicc") }

// CXX returns the path of the linked MPI's C++ compiler wrapper.
func CXX() (string, error) { return find("TRINE_CXX", "mpicxx") }

// find takes a site's program from the installation that is loaded, whatever is on PATH. Otherwise it prefers
// Debian's suffixed names, because with two MPIs installed the plain name belongs to only one of them.
func find(setting, program string) (string, error) {
	if chosen := os.Getenv(setting); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%s: %w", setting, err)
		}
		return path, nil
	}
	names := []string{program + "." + Tag, program}
	if Site {
		wrapper, _ := exec.LookPath(os.Getenv("MPICC")) // it is only one more place to look
		names = nil
		for _, dir := range siteDirs(wrapper) {
			names = append(names, filepath.Join(dir, program))
		}
		names = append(names, program)
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s's %s is not on PATH; install it (Debian: %s) or name it in %s",
		Name, program, Packages, setting)
}
