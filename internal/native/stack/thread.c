// The stacks of new threads, which glibc would make as large as ulimit -s, or 2 MiB if that is unlimited.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "stack.h"

enum { SIGNAL_STACK = 64 << 10, LEAST = 8 << 20, LEAST_GUARD = 1 << 20 };

static _Atomic size_t native_bytes, native_guard;

void trine_stack_size_threads(size_t bytes, size_t guard) { native_bytes = bytes, native_guard = guard; }

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

// enlarge keeps a size that was asked for, as by OMP_STACKSIZE.
static void enlarge(pthread_attr_t *attributes, size_t bytes, size_t guard) {
    void *address;
    size_t asked, usual, guarded;
    pthread_attr_getstack(attributes, &address, &asked);
    pthread_attr_getstacksize(attributes, &usual);
    pthread_attr_getguardsize(attributes, &guarded);
    if (asked == 0) pthread_attr_setstacksize(attributes, larger(usual, larger(bytes, LEAST)));
    pthread_attr_setguardsize(attributes, larger(guarded, larger(guard, LEAST_GUARD)));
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

__attribute__((weak)) int pthread_create(pthread_t *id, const pthread_attr_t *given, void *(*run)(void *), void *argument) {
    // libtrine does not export this definition, and may come after the real one.
    static __typeof__(pthread_create) *_Atomic create;
    if (!create) create = dlsym(RTLD_NEXT, __func__);
    if (!create) create = dlsym(RTLD_DEFAULT, __func__);

    sigset_t blocked; // Go starts its threads with every signal blocked
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    int native = !sigismember(&blocked, SIGSEGV);
    pthread_attr_t attributes; // a copy shares what it points to, so it is not destroyed
    if (given) attributes = *given;
    else pthread_attr_init(&attributes);
    enlarge(&attributes, native ? native_bytes : 0, native ? native_guard : 0);

    thread *t = native ? malloc(sizeof *t) : NULL;
    if (t) t->run = run, t->argument = argument, run = run_thread, argument = t;
    int error = create(id, &attributes, run, argument);
    if (error) free(t);
    return error;
}
