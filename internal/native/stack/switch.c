// Calls that change stacks, but not threads.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "stack.h"

struct trine_stack {
    char *low;
    size_t bytes;
    char *thread; // where the free part of the calling thread's own stack starts
};

enum { SWITCH_FRAMES = 1024 }; // bytes, more than trine_stack_run and run_below use

// After a panic this is out of date, but then the thread is not on that stack.
static __thread trine_stack *latest;

trine_stack *trine_stack_new(size_t hint, size_t bytes, size_t guard) {
    char *area = mmap((void *)hint, guard + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (area == MAP_FAILED) return NULL;
    trine_stack *s = mprotect(area + guard, bytes, PROT_READ | PROT_WRITE) == 0 ? calloc(1, sizeof *s) : NULL;
    if (!s) {
        munmap(area, guard + bytes);
        return NULL;
    }
    s->low = area + guard, s->bytes = bytes;
    return s;
}

int trine_stack_allow_code(trine_stack *s) { return mprotect(s->low, s->bytes, PROT_READ | PROT_WRITE | PROT_EXEC); }

// run_below moves the stack pointer with an alloca of the distance, which may wrap round. Unlike
// swapcontext that makes no system call, and backtraces pass through it. It must not be probed.
static __attribute__((noinline)) void run_below(char *top, void (*job)(void *), void *data) {
    void *gap = __builtin_alloca((uintptr_t)__builtin_frame_address(0) - (uintptr_t)top);
    job(data);
    __asm__ volatile("" : : "r"(gap) : "memory");
}

void trine_stack_run(trine_stack *s, void (*job)(void *), void *data) {
    latest = s;
    s->thread = (char *)__builtin_frame_address(0) - SWITCH_FRAMES;
    run_below(s->low + s->bytes, job, data);
}

// Every call from C to Go goes through crosscall2, which the linker's --wrap turns into the last function here.
void __real_crosscall2(void (*function)(void *), void *arguments, int size, size_t context);

typedef struct {
    void (*function)(void *), *arguments;
    int size;
    size_t context;
} go_call;

static void call_go(void *data) {
    go_call *c = data;
    __real_crosscall2(c->function, c->arguments, c->size, c->context);
}

// Go's runtime must be entered on the thread's own stack, whose bounds it checks.
void __wrap_crosscall2(void (*function)(void *), void *arguments, int size, size_t context) {
    trine_stack *s = latest;
    go_call c = {function, arguments, size, context};
    if (s && (uintptr_t)&c - (uintptr_t)s->low < s->bytes) run_below(s->thread, call_go, &c);
    else call_go(&c);
    latest = s; // Go may have run a job on another stack
}
