#define _GNU_SOURCE
#include "fault.h"
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

char trine_procedure[128];
int trine_in_main;

static uint64_t job_key;
static int job_rank;
static volatile int ending;
static pid_t watched;

// The first rank of a host to bind the job's name reports; an abstract name
// leaves no file behind. The others give it time to end the job.
int trine_claim_report(void) {
    ending = 1;
    if (!watched) return 1;
    struct sockaddr_un name = {AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "trine-report-%016" PRIx64, job_key);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&name, sizeof name) == 0 || errno != EADDRINUSE) return 1;
    for (int i = 0; i < 30; i++) usleep(100000);
    return 0;
}

// Fortran's STOP exits with status 0, which would pass for success.
static void on_early_exit(int status, void *unused) {
    (void)unused;
    if (ending || getpid() != watched || !(trine_in_main || trine_procedure[0])) return;
    if (trine_claim_report())
        fprintf(stderr, "trine: rank %d: %s ended the process with status %d (by STOP, exit or a run-time error) "
                        "instead of returning\n", job_rank, trine_procedure[0] ? trine_procedure : "native code", status);
    // glibc runs the remaining handlers, so Fortran still flushes its files.
    if (status % 256 == 0) exit(71);
}

void trine_watch(uint64_t job, int rank) {
    if (watched) return;
    job_key = job, job_rank = rank, watched = getpid();
    on_exit(on_early_exit, NULL);
}
