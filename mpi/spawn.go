package mpi

/*
#include <stdlib.h>
#include "shim.h"

// unite merges the two sides of a link, the older ranks first.
static int unite(MPI_Comm link, int newer, MPI_Comm *all) {
	int code = MPI_Intercomm_merge(link, newer, all);
	if (code == MPI_SUCCESS) code = MPI_Comm_free(&link);
	return code == MPI_SUCCESS ? trine_return_errors(*all, 0) : code;
}

static int spawn(char **command, char *directory, int n, MPI_Comm c, MPI_Comm *all) {
	MPI_Info info;
	MPI_Info_create(&info);
	MPI_Info_set(info, "wdir", directory);
	// Open MPI refuses to bind more ranks than there are cores.
	MPI_Info_set(info, "bind_to", "none");
	MPI_Comm link;
	int code = MPI_Comm_spawn(command[0], command + 1, n, info, 0, c, &link, MPI_ERRCODES_IGNORE);
	MPI_Info_free(&info);
	return code == MPI_SUCCESS ? unite(link, 0, all) : code;
}

static int join_parents(MPI_Comm *all) {
	MPI_Comm link;
	int code = MPI_Comm_get_parent(&link);
	return code == MPI_SUCCESS ? unite(link, 1, all) : code;
}
*/
import "C"

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

// spawnedVariable tells a process that [Spawn] started it, and not some other code.
const spawnedVariable = "TRINE_SPAWNED"

// setAndRun sets it, since no two MPIs have the same way to.
const setAndRun = spawnedVariable + `=1 exec "$0" "$@"`

// maxCrowding is the most ranks for each slot of an oversubscribed job.
const maxCrowding = 32

// How the program was started, before it could change either.
var (
	arguments                = slices.Clone(os.Args)
	directory, lostDirectory = os.Getwd()
)

// A refusal is a spawn that was not tried.
type refusal string

func (r refusal) Error() string { return string(r) }
func (r refusal) Unwrap() error { return errors.ErrUnsupported }

// Spawn starts n more copies of this program, with the same arguments. Their [Init]
// joins them to [World], after its present ranks. MPI_COMM_WORLD does not grow.
// Most programs want package elastic instead.
//
// If the launch allows no such spawn, all ranks get the same error, which wraps
// [errors.ErrUnsupported], and the job can go on. After any other error it must
// [Abort], as Open MPI leaves the other ranks waiting.
//
// Collective over World, which no other goroutine may be using. Rank 0's n counts.
func Spawn(n int) error {
	c, err := World().Dup()
	if err != nil {
		return err
	}
	var program string
	var why []byte
	if c.rank == 0 {
		if program, err = spawnable(n, c.size); err != nil {
			why = []byte(err.Error())
		}
	}
	if why, _, err = Allgatherv(c, why); err != nil {
		return err
	}
	if len(why) > 0 {
		return cmp.Or(c.Free(), error(refusal(why)))
	}
	var texts []*C.char
	for _, text := range slices.Concat([]string{directory, "/bin/sh", "-c", setAndRun, program}, arguments[1:]) {
		copied := C.CString(text)
		defer C.free(unsafe.Pointer(copied))
		texts = append(texts, copied)
	}
	texts = append(texts, nil)
	all, err := c.derive("Spawn", func(out *C.MPI_Comm) C.int { return C.spawn(&texts[1], texts[0], C.int(n), c.handle, out) })
	if err != nil {
		return err
	}
	return errors.Join(all.AbortOnError(), replaceWorld(all.handle), c.Free())
}

// capacity returns the launcher's slots, or 0 if there is none that spawns, and whether it will go beyond them.
func capacity() (slots int, crowds bool) {
	if mpibuild.MPICH {
		if os.Getenv("MPI_LOCALNRANKS") == "" { // which only its own launcher sets
			return 0, false
		}
		return max(mpibuild.WorldSize, goruntime.NumCPU()), true
	}
	slots, _ = strconv.Atoi(os.Getenv("OMPI_UNIVERSE_SIZE"))
	crowds, _ = strconv.ParseBool(os.Getenv("OMPI_MCA_rmaps_base_oversubscribe"))
	policy := os.Getenv("OMPI_MCA_rmaps_base_mapping_policy")
	if !mpibuild.HasORTE() {
		crowds, policy = false, os.Getenv(mpibuild.MappingPolicy)
	}
	policy = strings.ToUpper(policy)
	return slots, crowds || strings.Contains(policy, "OVERSUBSCRIBE") && !strings.Contains(policy, "NOOVERSUBSCRIBE")
}

// spawnable returns the program to start, or why MPI would fail to. It must
// be known beforehand, since a failed spawn hangs the job.
func spawnable(n, running int) (program string, err error) {
	slots, crowds := capacity()
	crowding := "--oversubscribe"
	if !mpibuild.HasORTE() { // the ranks cannot see that flag
		crowding = mpibuild.MappingPolicy + "=slot:oversubscribe"
	}
	transports := os.Getenv("OMPI_MCA_btl")
	listed, excludes := strings.CutPrefix(transports, "^")
	switch {
	case n < 1:
		return "", fmt.Errorf("the number of ranks to spawn must be at least 1, not %d", n)
	case !mpibuild.CanSpawn():
		return "", fmt.Errorf("ranks can be spawned only under Open MPI or MPICH 5, and this program links %s", Version())
	case slots == 0:
		return "", errors.New("ranks can be spawned only in a job that mpirun started")
	case !crowds && n > slots-running:
		return "", fmt.Errorf("mpirun has slots for only %d, and was not given %s", slots, crowding)
	case n > slots*maxCrowding-running:
		return "", fmt.Errorf("mpirun has slots for only %d, and spawning stops at %d ranks a slot", slots, maxCrowding)
	case !mpibuild.MPICH && os.Getenv("OMPI_MCA_pml") == "ob1" && listed != "" && excludes == slices.Contains(strings.Split(listed, ","), "tcp"):
		return "", fmt.Errorf("spawned ranks are reached by tcp, which Open MPI's setting btl=%s leaves out", transports)
	case lostDirectory != nil || len(directory) >= C.MPI_MAX_INFO_VAL:
		return "", fmt.Errorf("spawned ranks need a working directory with a path of under %d bytes", C.MPI_MAX_INFO_VAL)
	}
	if _, err := os.Stat(directory); err != nil {
		return "", fmt.Errorf("spawned ranks need the job's first working directory: %w", err)
	}
	if program, err = os.Executable(); err != nil {
		return "", err
	}
	// A file that cannot be found is the same as no other.
	loaded, _ := os.Stat("/proc/self/exe")
	if stored, _ := os.Stat(program); !os.SameFile(loaded, stored) {
		return "", fmt.Errorf("%s has been removed or rebuilt since the job began, so it cannot be spawned", program)
	}
	return program, nil
}

// wasSpawned reports, once, whether [Spawn] started this process. What the process
// starts in turn must not think so.
func wasSpawned() bool {
	_, spawned := os.LookupEnv(spawnedVariable)
	return spawned && os.Unsetenv(spawnedVariable) == nil
}

func joinParents() error {
	var all C.MPI_Comm
	if err := failure("Init", C.join_parents(&all)); err != nil {
		return err
	}
	return replaceWorld(all)
}

// replaceWorld changes World in place, for those who hold it.
func replaceWorld(handle C.MPI_Comm) error {
	world, next := library.world, wrap(handle, false)
	old := world.handle
	world.handle, world.rank, world.size = next.handle, next.rank, next.size
	if old == C.trine_world() {
		return nil
	}
	return failure("Spawn", C.MPI_Comm_free(&old))
}

func hasGrown() bool { return library.world != nil && library.world.handle != C.trine_world() }

// splitByName is SplitByHost for a job that has spawned. Open MPI 4.1 gives ranks of
// different spawns different ideas of who shares their host, and they then hang.
func (c *Comm) splitByName() (*Comm, error) {
	if err := c.enter("SplitByHost"); err != nil {
		return nil, err
	}
	var name [C.MPI_MAX_PROCESSOR_NAME]byte
	var length C.int
	C.MPI_Get_processor_name((*C.char)(unsafe.Pointer(&name[0])), &length)
	leave()
	names := make([]byte, len(name)*c.size)
	if err := Allgather(c, name[:], names); err != nil {
		return nil, err
	}
	first := 0
	for !bytes.HasPrefix(names[first*len(name):], name[:]) {
		first++
	}
	return c.Split(first, 0)
}

// disband waits for all ranks of a job that has spawned. MPI_Finalize waits only
// for those that started together.
func disband() error {
	if !hasGrown() {
		return nil
	}
	return cmp.Or(failure("Finalize", C.MPI_Barrier(library.world.handle)), replaceWorld(C.trine_world()))
}
