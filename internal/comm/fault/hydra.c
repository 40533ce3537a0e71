// MPICH's launcher ends the ranks on other hosts if a rank aborts or is killed, but not if it exits. Nor does srun end any.
// A rank that has failed may be unable to call MPI, so it says so itself, in the launcher's protocol.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "private.h"

static int launcher = -1, exiting;

__attribute__((constructor)) static void find_launcher(void) {
    const char *fd = getenv("PMI_FD"), *here = getenv("MPI_LOCALNRANKS"), *all = getenv("PMI_SIZE");
    if (!here && getenv("SLURM_STEP_NUM_TASKS")) here = "1";
    if (fd && here && all && strcmp(here, all) != 0) launcher = atoi(fd);
}

void trine_exit_now(int status) {
    for (;;) syscall(SYS_exit_group, status);
}

void trine_end_job(int status) {
    char line[] = "cmd=abort exitcode=NNN\n", *digit = strchr(line, 'N');
    for (int unit = 100; unit > 0; unit /= 10) *digit++ = '0' + (status & 255) / unit % 10;
    if (launcher >= 0 && send(launcher, line, strlen(line), MSG_NOSIGNAL) > 0) trine_sleep_ms(1000);
    trine_exit_now(status);
}

static void end_job_last(int status, void *unused) {
    (void)unused;
    fflush(NULL);
    trine_sleep_ms(200); // the launcher drops output that it has not read
    trine_end_job(status);
}

void trine_end_job_after_exit(void) { exiting = launcher >= 0; }

// A handler that is added now runs after all destructors, in one of which Fortran closes its files.
__attribute__((destructor)) static void add_last_handler(void) {
    if (exiting) on_exit(end_job_last, NULL);
}
