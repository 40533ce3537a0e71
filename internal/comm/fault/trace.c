// Backtraces of native code.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unwind.h>

#include "private.h"

static uintptr_t go_start, go_end;

// Any other model may allocate on first use.
static __thread __attribute__((tls_model("initial-exec"))) sigjmp_buf *escape;

int trine_is_go(uintptr_t pc) { return go_start <= pc && pc < go_end; }

typedef struct {
    trine_trace *trace;
    int in_handler; // its frames are not wanted
} walk;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *data) {
    walk *w = data;
    int interrupted;
    uintptr_t pc = _Unwind_GetIPInfo(frame, &interrupted);
    if (interrupted) w->in_handler = 0;
    if (w->in_handler) return _URC_NO_REASON;
    if (!pc || trine_is_go(pc) || w->trace->count == TRINE_FRAMES) return _URC_END_OF_STACK;
    // A return address may belong to the next line.
    w->trace->pc[w->trace->count++] = interrupted ? pc : pc - 1;
    return _URC_NO_REASON;
}

void trine_abandon_trace(void) {
    if (escape) siglongjmp(*escape, 1);
}

void trine_trace_here(trine_trace *t, ucontext_t *interrupted) {
    // The stack may be corrupt, and then the walk itself faults.
    sigset_t faults, before;
    sigemptyset(&faults), sigaddset(&faults, SIGSEGV), sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, &before);
    sigjmp_buf here;
    t->count = 0;
    if (!sigsetjmp(here, 0)) {
        escape = &here;
        _Unwind_Backtrace(add_frame, &(walk){t, interrupted != NULL});
    }
    escape = NULL;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void trine_prepare_traces(uintptr_t start, uintptr_t end) {
    go_start = start, go_end = end;
    trine_trace first; // the unwinder sets itself up, which a handler should not do
    trine_trace_here(&first, NULL);
}

static trine_trace answer;
static atomic_int answered;

static void on_question(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    int error = errno;
    trine_trace_here(&answer, context);
    answered = 1;
    errno = error;
}

int trine_trace_thread(uintptr_t thread, trine_trace *t) {
    struct sigaction action = {.sa_sigaction = on_question, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    answered = 0;
    // qemu-user keeps the last two signals for itself.
    if (sigaction(SIGRTMAX - 2, &action, NULL) != 0 || pthread_kill((pthread_t)thread, SIGRTMAX - 2) != 0) return 0;
    for (int i = 0; i < 100 && !answered; i++) trine_sleep_ms(10);
    if (!answered) return 0;
    *t = answer;
    return 1;
}

const char *trine_object_at(uintptr_t pc, uintptr_t *bias, const char **symbol) {
    Dl_info info;
    struct link_map *object;
    if (!dladdr1((void *)pc, &info, (void **)&object, RTLD_DL_LINKMAP)) return NULL;
    *bias = object->l_addr, *symbol = info.dli_sname;
    return object->l_name[0] ? object->l_name : "/proc/self/exe";
}
