package mpi

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <sys/auxv.h>
#include "shim.h"

void __cxa_finalize(void *library);

// A library's exit handlers are filed under a word in its data that holds its own address. For any other such word, none is.
static void run_exit_handlers(void) {
	Dl_info in;
	if (!dladdr(dlsym(RTLD_NEXT, "PMPI_Get_library_version"), &in)) return;
	char *base = in.dli_fbase;
	ElfW(Ehdr) *header = in.dli_fbase;
	ElfW(Phdr) *segment = (void *)(base + header->e_phoff);
	for (int i = 0; i < header->e_phnum; i++, segment++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
		void **word = (void **)(base + (segment->p_vaddr & -sizeof(void *)));
		for (size_t n = segment->p_filesz / sizeof(void *); n > 0; n--, word++)
			if (*word == word) __cxa_finalize(word);
	}
}

static const int needed[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGUSR1};
enum { NEEDED = sizeof needed / sizeof *needed };

// These stay out of Go's memory: on arm64 the C library leaves rubbish in one of their pointers.
static struct sigaction go_handlers[NEEDED];

static void save_handlers(void) {
	for (int i = 0; i < NEEDED; i++) sigaction(needed[i], NULL, &go_handlers[i]);
}

static int in_library(void *code) {
	Dl_info in, program;
	return dladdr(code, &in) && dladdr((void *)getauxval(AT_PHDR), &program) && in.dli_fbase != program.dli_fbase;
}

static void restore_handlers(void) {
	if (in_library(restore_handlers)) return; // a host of libtrine keeps those that it has
	struct sigaction now;
	for (int i = 0; i < NEEDED; i++)
		if (sigaction(needed[i], NULL, &now) == 0 && in_library(now.sa_sigaction)) sigaction(needed[i], &go_handlers[i], NULL);
}

static int misadds(void) {
#ifdef MPICH_NUMVERSION
	return MPICH_NUMVERSION < 40200000;
#else
	return 0;
#endif
}
*/
import "C"

import (
	"fmt"
	"os"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/base/procmaps"
)

// Older MPICHs get an MPI_Reduce of over 2 KiB wrong, without a sign, if its root is alone on a host
// and other ranks share one. ScaLAPACK's solves do that. This setting turns the faulty algorithm off.
const reduceSetting = "MPIR_CVAR_REDUCE_DEVICE_COLLECTIVE"

// avoidWrongSums comes before MPI starts, which is when MPICH reads the setting.
func avoidWrongSums(started bool) {
	if C.misadds() == 0 {
		return
	}
	if !started {
		setDefault(reduceSetting, "0")
	}
	if os.Getenv(reduceSetting) != "0" {
		mpibuild.UnsafeBetweenHosts = fmt.Errorf("%s gives wrong sums between hosts; start the job with %s=0", Version(), reduceSetting)
	}
}

// ranksOnHost is read before the program can change it, since all ranks must decide alike.
var ranksOnHost = os.Getenv("MPI_LOCALNRANKS")

// avoidLastHang comes just before MPI ends.
func avoidLastHang() {
	if mpibuild.MPICH && mpibuild.WorldSize > 1 && ranksOnHost != strconv.Itoa(mpibuild.WorldSize) {
		C.trine_leave_together()
	}
}

// signOff comes just after MPI ends. Since 4.2, MPICH tells its launcher so only in an exit
// handler, which Go does not run. The launcher would take the first rank to exit for a failure, and kill the rest.
func signOff() {
	if mpibuild.MPICH {
		C.run_exit_handlers()
	}
}

func init() { C.save_handlers() }

// restoreHandlers follows MPI's start, whoever made it, and its end. UCX replaces the handlers by which Go turns a nil
// dereference into a panic. MPICH replaces that of SIGUSR1, by which schedulers warn, with one that Go dies of.
func restoreHandlers() { C.restore_handlers() }

// keepSignalHandlers stops a UCX that has yet to load from replacing any. One that is linked in, as with
// MPICH, loaded before Go set them, and would complain of the variable on standard output.
func keepSignalHandlers() {
	if !procmaps.Has(`/libucs\.`) {
		setDefault("UCX_ERROR_SIGNALS", "")
	}
}
