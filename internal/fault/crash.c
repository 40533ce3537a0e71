// Fatal signals. The handler stands in front of Go's, which keeps the faults of Go code.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "private.h"

enum { PAGE = 4096, SIGNAL_STACK = 64 << 10 };

static struct sigaction go_handler[NSIG];
static atomic_int catching;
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
        trine_nap(1000); // for MPI_Abort, which may need a lock that this thread holds
        trine_leave(TRINE_CRASH_STATUS);
    } else if (number == SIGABRT) {
        // Go's runtime has printed why it cannot go on, and stopped all goroutines.
        trine_say(go_access ? "crashed on a goroutine of its own, which touched memory that it must not; see Go's report above"
                            : "was ended by Go's runtime; its report above starts with the cause, at \"fatal error:\" or \"panic:\"");
        trine_leave(2);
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
    catching = 1;
}

// A handler needs a stack of its own to report that a thread's has overflowed. Go gives
// one to its threads, and this to those that libraries such as OpenMP's start.
typedef struct {
    void *(*run)(void *), *argument;
    char stack[SIGNAL_STACK];
} thread;

static void end_thread(void *t) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(t);
}

static void *run_thread(void *data) {
    thread *t = data;
    void *result;
    sigaltstack(&(stack_t){.ss_sp = t->stack, .ss_size = sizeof t->stack}, NULL);
    pthread_cleanup_push(end_thread, t);
    result = t->run(t->argument);
    pthread_cleanup_pop(1);
    return result;
}

__attribute__((weak)) int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    static __typeof__(pthread_create) *_Atomic create;
    if (!create) create = trine_hidden(__func__);
    sigset_t blocked; // Go starts its threads with every signal blocked
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    thread *t = catching && !sigismember(&blocked, SIGSEGV) ? malloc(sizeof *t) : NULL;
    if (!t) return create(id, attributes, run, argument);
    t->run = run, t->argument = argument;
    int error = create(id, attributes, run_thread, t);
    if (error) free(t);
    return error;
}
