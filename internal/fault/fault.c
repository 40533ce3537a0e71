// A thread that fails in native code may hold any lock, so it leaves the wording of its
// report to a goroutine, and waits only so long for that.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include "private.h"

enum { PATIENCE = 3000 }; // milliseconds

char trine_procedure[TRINE_NAME], trine_global[TRINE_NAME];
int trine_in_main, trine_guarded;

static pid_t watched;
static struct sockaddr_un job_name = {AF_UNIX};
static char heading[32] = "trine: ";
static atomic_int ending, posted, reported;
static sem_t pending;
static trine_incident first;

int trine_is_rank(void) { return getpid() == watched; }
int trine_on_duty(void) { return !ending && trine_is_rank(); }
int trine_premature(void) { return trine_on_duty() && (trine_in_main || trine_procedure[0] || trine_global[0]); }

const char *trine_culprit(void) { return trine_procedure[0] ? trine_procedure : trine_global[0] ? trine_global : "the program"; }

void trine_nap(int milliseconds) {
    for (; milliseconds > 0; milliseconds -= 10) poll(NULL, 0, 10); // in steps, since any signal cuts one short
}

// The first rank of a host to bind the job's name reports; an abstract name
// leaves no file behind. The others give it time to end the job.
int trine_claim_report(void) {
    ending = 1;
    if (!watched) return 1;
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&job_name, sizeof job_name) == 0 || errno != EADDRINUSE) return 1;
    trine_nap(PATIENCE);
    return 0;
}

// MPICH's launcher drops what it has not read when a job ends.
static void await_launcher(void) {
    struct stat s;
    if (fstat(2, &s) != 0 || !S_ISFIFO(s.st_mode)) return;
    for (int i = 0, unread; i < 100 && ioctl(2, FIONREAD, &unread) == 0 && unread > 0; i++) trine_nap(10);
}

void trine_say(const char *text) {
    if (!trine_claim_report()) return;
    const char *words[] = {heading, trine_culprit(), " ", text, "\n"};
    struct iovec line[5];
    for (int i = 0; i < 5; i++) line[i] = (struct iovec){(char *)words[i], strlen(words[i])};
    if (writev(2, line, 5) > 0) await_launcher();
}

int trine_post(const trine_incident *incident) {
    if (atomic_exchange(&posted, 1)) return 0;
    first = *incident;
    sem_post(&pending);
    return 1;
}

trine_incident *trine_next_incident(void) {
    while (sem_wait(&pending) != 0) {}
    return &first;
}

void trine_reported(void) { reported = 1; }

void trine_report(const trine_incident *incident, const char *plain) {
    // The thread that failed first decides how the process ends.
    if (ending || !trine_post(incident)) trine_nap(PATIENCE);
    else for (int waited = 0; !reported && waited < PATIENCE; waited += 10) trine_nap(10);
    if (reported) await_launcher();
    else trine_say(plain);
}

// Fortran's STOP exits with status 0, which would pass for success.
static void on_early_exit(int status, void *unused) {
    (void)unused;
    if (!trine_premature()) return;
    trine_incident incident = {TRINE_EXIT, status};
    trine_trace_here(&incident.trace, NULL);
    trine_report(&incident, "ended the process instead of returning");
    // glibc runs the remaining handlers, so Fortran still flushes its files.
    if (status % 256 == 0) exit(TRINE_EXIT_STATUS);
}

void trine_watch(uint64_t job, int rank) {
    if (watched) return;
    snprintf(job_name.sun_path + 1, sizeof job_name.sun_path - 1, "trine-report-%016" PRIx64, job);
    snprintf(heading, sizeof heading, "trine: rank %d: ", rank);
    watched = getpid();
    on_exit(on_early_exit, NULL);
}

__attribute__((constructor)) static void prepare(void) { sem_init(&pending, 0, 0); }

// libtrine does not export these definitions, and may come after the real ones.
void *trine_hidden(const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    return next ? next : dlsym(RTLD_DEFAULT, name);
}
