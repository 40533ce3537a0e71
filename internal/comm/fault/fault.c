// A thread that fails in native code may hold any lock, so it leaves the writing of its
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

enum { REPORT_WAIT_MS = 3000 };
enum { INBOXES = 256 }; // as many datagrams as one socket can have on their way

char trine_procedure[TRINE_NAME], trine_global[TRINE_NAME];
int trine_in_main, trine_guarded;

static pid_t watched;
static struct sockaddr_un job_name = {AF_UNIX};
static int inbox = -1; // where this rank hears that another has reported
static char heading[32] = "trine: ";
static atomic_int ending, posted, reported;
static sem_t pending;
static trine_incident first;

int trine_is_rank(void) { return getpid() == watched; }
int trine_exit_is_premature(void) { return !ending && trine_is_rank() && (trine_in_main || trine_procedure[0] || trine_global[0]); }

const char *trine_running_name(void) { return trine_procedure[0] ? trine_procedure : trine_global[0] ? trine_global : "the program"; }

void trine_sleep_ms(int milliseconds) {
    for (; milliseconds > 0; milliseconds -= 10) poll(NULL, 0, 10); // in steps, since any signal cuts one short
}

// The ranks of a host elect one reporter with abstract sockets, which leave no file behind.
// Name 0 is the lock that the reporter holds, and the rest are the ranks' inboxes.
static struct sockaddr_un name_of(int number) {
    struct sockaddr_un name = job_name;
    memcpy(name.sun_path + sizeof name.sun_path - sizeof number, &number, sizeof number);
    return name;
}

static int is_taken(int fd, int number) {
    struct sockaddr_un name = name_of(number);
    return bind(fd, (struct sockaddr *)&name, sizeof name) != 0 && errno == EADDRINUSE;
}

// The first rank of a host to take the lock reports, and the others give it time to end the
// job. Its death frees the name, so it also tells them, for a rank that fails just after that.
int trine_claim_report(void) {
    ending = 1;
    int fd = watched ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (fd < 0) return 1;
    if (is_taken(fd, 0) || recv(inbox, &(char){0}, 1, MSG_DONTWAIT | MSG_PEEK) > 0) {
        trine_sleep_ms(REPORT_WAIT_MS);
        return 0;
    }
    for (int number = 1; number <= INBOXES; number++) {
        struct sockaddr_un name = name_of(number);
        sendto(fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, (struct sockaddr *)&name, sizeof name);
    }
    return 1;
}

// MPICH's launcher drops what it has not read when a job ends.
static void await_launcher(void) {
    struct stat s;
    if (fstat(2, &s) != 0 || !S_ISFIFO(s.st_mode)) return;
    for (int i = 0, unread; i < 100 && ioctl(2, FIONREAD, &unread) == 0 && unread > 0; i++) trine_sleep_ms(10);
}

void trine_print_once(const char *text) {
    if (!trine_claim_report()) return;
    const char *words[] = {heading, trine_running_name(), " ", text, "\n"};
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
    if (ending || !trine_post(incident)) trine_sleep_ms(REPORT_WAIT_MS);
    else for (int waited = 0; !reported && waited < REPORT_WAIT_MS; waited += 10) trine_sleep_ms(10);
    if (reported) await_launcher();
    else trine_print_once(plain);
}

static void report_exit(int status) {
    trine_incident incident = {TRINE_EXIT, status};
    trine_trace_here(&incident.trace, NULL);
    trine_report(&incident, "ended the process instead of returning");
}

// Fortran's STOP exits with status 0, which would pass for success.
static void on_early_exit(int status, void *unused) {
    (void)unused;
    if (!trine_exit_is_premature()) return;
    report_exit(status);
    trine_end_job_after_exit();
    // glibc runs the remaining handlers, so Fortran still flushes its files.
    if (status % 256 == 0) exit(TRINE_EXIT_STATUS);
}

// These run no handlers, so they are replaced.
__attribute__((weak)) void _exit(int status) {
    if (!trine_exit_is_premature()) trine_exit_now(status);
    report_exit(status);
    trine_end_job(status % 256 ? status : TRINE_EXIT_STATUS);
}

__attribute__((weak)) void _Exit(int status) { _exit(status); }

void trine_watch(uint64_t job, int rank) {
    if (watched) return;
    snprintf(job_name.sun_path + 1, sizeof job_name.sun_path - 1, "trine-report-%016" PRIx64, job);
    snprintf(heading, sizeof heading, "trine: rank %d: ", rank);
    inbox = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    for (int number = 1; number <= INBOXES && is_taken(inbox, number); number++) {}
    watched = getpid();
    on_exit(on_early_exit, NULL);
}

__attribute__((constructor)) static void prepare(void) { sem_init(&pending, 0, 0); }

// libtrine does not export these definitions, and may come after the real ones.
void *trine_next_definition(const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    return next ? next : dlsym(RTLD_DEFAULT, name);
}
