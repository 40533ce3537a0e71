// Fatal signals. The handler stands in front of Go's, which keeps the faults of Go code.
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "private.h"

enum { PAGE = 4096 };

static struct sigaction go_handler[NSIG];
static _Atomic uintptr_t go_access;

uintptr_t trine_go_access(void) { return go_access; }

// A push has met the guard page, or a large frame has put the stack pointer beyond it.
static int overflowed(uintptr_t sp, uintptr_t address) {
    return sp - address <= PAGE || (access((const char *)sp, F_OK) != 0 && errno == EFAULT);
}

static void on_signal(int number, siginfo_t *info, void *data) {
    trine_abandon_trace();
    ucontext_t *context = data;
    int sent = info->si_code <= 0, in_go = trine_is_go(PC(context));
    int bad_access = !sent && (number == SIGSEGV || number == SIGBUS);
    trine_incident incident = {TRINE_SIGNAL, number, sent ? 0 : (uintptr_t)info->si_addr};

    if (!trine_is_rank() || (sent && info->si_pid != getpid())) {
        // It is a child's, or came from outside.
    } else if (!in_go) {
        if (number == SIGSEGV && bad_access && overflowed(SP(context), incident.address)) incident.kind = TRINE_OVERFLOW;
        trine_trace_here(&incident.trace, context);
        trine_report(&incident, "crashed in native code");
        trine_sleep_ms(1000); // for MPI_Abort, which may need a lock that this thread holds
        trine_end_job(TRINE_CRASH_STATUS);
    } else if (number == SIGABRT) {
        // Go's runtime has printed why it cannot go on, and stopped all goroutines.
        trine_print_once(go_access ? "crashed on a goroutine of its own, which touched memory that it must not; see Go's report above"
                            : "was ended by Go's runtime; its report above starts with the cause, at \"fatal error:\" or \"panic:\"");
        trine_end_job(2);
    } else if (bad_access && trine_guarded && incident.address >= PAGE) {
        // Go would print every stack and exit. For a nil pointer it panics, which finds the line.
        go_access = incident.address;
        incident.kind = TRINE_GO_ACCESS;
        trine_post(&incident);
        info->si_addr = NULL;
    }
    go_handler[number].sa_sigaction(number, info, data);
}

void trine_catch_crashes(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction *old = &go_handler[fatal[i]], ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
        sigfillset(&ours.sa_mask); // as Go's handler needs
        if (sigaction(fatal[i], NULL, old) == 0 && old->sa_flags & SA_SIGINFO) sigaction(fatal[i], &ours, NULL);
    }
}
