// Package mpi is a thin typed binding to Open MPI or, with the build tag mpich,
// to MPICH. Buffers are slices, and may be empty or larger than 2 GiB.
//
// Their elements are numbers, booleans, or arrays and structs of those. A struct
// travels as its bytes, so both ends must use the same type. One that holds a
// pointer, slice, string, map or interface is an error. Reductions take only an [Element].
//
// Most programs meet it inside a LOCAL procedure, whose frame supplies a [Comm];
// runtime.Main starts and ends MPI for them.
//
// As in MPI itself, an error here is known only to the rank that gets it. The
// packages above this one make all ranks agree on their errors.
//
// Goroutines may transfer at the same time. These uses return [ErrConcurrent]:
// two collectives at once on one communicator, two waits on one request, and
// any two calls at once if MPI runs below MPI_THREAD_MULTIPLE. Below
// MPI_THREAD_SERIALIZED, only the goroutine that called [Init] may make calls.
package mpi

// #include "shim.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

// ErrConcurrent marks a call that was refused because another goroutine was in
// one that cannot overlap with it. The refused call did nothing.
var ErrConcurrent = errors.New("in use by another goroutine")

var library struct {
	sync.Mutex // guards starting and ending
	ready      atomic.Bool
	ours       bool
	exclusive  bool // calls must not overlap
	busy       atomic.Bool
	world      *Comm
}

// Init starts MPI, or joins it if the host program has done so. Later calls do
// nothing. The goroutine keeps its thread from then on, which is MPI's main one.
//
// Collective over the job when it starts MPI.
func Init() error {
	library.Lock()
	defer library.Unlock()
	var started, ended C.int
	C.MPI_Finalized(&ended)
	if ended != 0 {
		return errors.New("mpi: Init: MPI has been finalised and cannot start again in this process")
	}
	if library.ready.Load() {
		return nil
	}
	spawned := wasSpawned()
	C.MPI_Initialized(&started)
	avoidWrongSums(started != 0)
	goruntime.LockOSThread()
	if started == 0 {
		if err := start(spawned); err != nil {
			return err
		}
	}
	restoreHandlers()
	if err := keepToLevel(); err != nil {
		return err
	}
	C.trine_make_ops()
	library.world = wrap(C.trine_world(), false)
	mpibuild.WorldSize = library.world.size
	if spawned {
		if err := joinParents(); err != nil {
			return err
		}
	}
	library.ready.Store(true)
	return nil
}

func start(spawned bool) error {
	level, err := levelAsked()
	if err = cmp.Or(err, mpibuild.CheckLoaded()); err != nil {
		return err
	}
	keepSignalHandlers()
	if !spawned { // or else it has its parents' settings, and must keep them
		tuneForOneHost()
	}
	err = failure("Init", C.MPI_Init_thread(nil, nil, level, &level))
	library.ours = err == nil
	return err
}

// tuneForOneHost spares a job that needs no network a quarter of a second of
// probing for one. The user's own settings win.
func tuneForOneHost() {
	if mpibuild.MPICH {
		return
	}
	size := os.Getenv("OMPI_COMM_WORLD_SIZE")
	alone := size == "" && os.Getenv("PMIX_RANK") == "" && os.Getenv("PMI_RANK") == "" && os.Getenv("SLURM_PROCID") == ""
	if alone {
		setDefault("OMPI_MCA_ess_singleton_isolated", "1")
	}
	if alone || size != "" && size == os.Getenv("OMPI_COMM_WORLD_LOCAL_SIZE") {
		setDefault("OMPI_MCA_pml", "ob1")
		if !mpibuild.HasORTE() {
			setDefault("OMPI_MCA_btl", "^ofi,uct")
			setDefault("OMPI_MCA_btl_tcp_disable_family", "6") // or it complains of addresses that it will never use
		}
	}
}

func setDefault(name, value string) {
	if _, set := os.LookupEnv(name); !set {
		_ = os.Setenv(name, value) // fails only for a malformed name
	}
}

// Finalize ends MPI if [Init] started it. An MPI that was joined is left to its
// host program. Call it from the goroutine that called Init, as MPI asks. A Go
// program that ends MPI itself should call it afterwards, which MPICH 4.2 and later need.
//
// Collective over the job when it ends MPI.
func Finalize() error {
	library.Lock()
	defer library.Unlock()
	if !library.ours || !library.ready.Load() {
		var ended C.int
		if C.MPI_Finalized(&ended); ended != 0 {
			signOff()
		}
		return nil
	}
	if err := mpibuild.CheckThread(); err != nil {
		return fmt.Errorf("mpi: Finalize: %w", err)
	}
	heartbeat.BeforeFinalize()
	library.ready.Store(false)
	err := disband()
	avoidLastHang()
	defer signOff()
	defer restoreHandlers()
	return errors.Join(err, failure("Finalize", C.MPI_Finalize()))
}

// Version returns the name and version of the linked MPI. It needs no [Init].
//
// Not collective.
func Version() string {
	var text [C.MPI_MAX_LIBRARY_VERSION_STRING]C.char
	var n C.int
	C.MPI_Get_library_version(&text[0], &n)
	line, _, _ := strings.Cut(C.GoString(&text[0]), "\n")
	line, _, _ = strings.Cut(line, ",")
	return strings.Join(strings.Fields(strings.Replace(line, "Version:", "", 1)), " ")
}

// enter admits one call into MPI; leave ends it.
func enter(op string) error {
	if !library.ready.Load() {
		return fmt.Errorf("mpi: %s: MPI is not running; call this inside runtime.Main, or after mpi.Init", op)
	}
	if err := mpibuild.CheckThread(); err != nil {
		return fmt.Errorf("mpi: %s: %w", op, err)
	}
	if library.exclusive && !library.busy.CompareAndSwap(false, true) {
		return fmt.Errorf("mpi: %s: MPI is %w, and was started without MPI_THREAD_MULTIPLE", op, ErrConcurrent)
	}
	return nil
}

func leave() {
	if library.exclusive {
		library.busy.Store(false)
	}
}

func failure(op string, code C.int) error {
	if code == C.MPI_SUCCESS {
		return nil
	}
	var class, n C.int
	if C.MPI_Error_class(code, &class); class == C.MPI_ERR_TRUNCATE {
		return fmt.Errorf("mpi: %s: the message is longer than the buffer that receives it", op)
	}
	var text [C.MPI_MAX_ERROR_STRING]C.char
	if C.MPI_Error_string(code, &text[0], &n) != C.MPI_SUCCESS {
		return errors.New("mpi: " + op + ": error " + strconv.Itoa(int(code)))
	}
	return fmt.Errorf("mpi: %s: %s", op, C.GoString(&text[0]))
}
