// What the package's C files share, and Go has no use for. All but trine_next_definition is safe in a signal handler.
#pragma once
#include <ucontext.h>

#include "fault.h"

#if defined(__x86_64__)
#define PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define SP(context) ((context)->uc_mcontext.gregs[REG_RSP])
#elif defined(__aarch64__)
#define PC(context) ((context)->uc_mcontext.pc)
#define SP(context) ((context)->uc_mcontext.sp)
#elif defined(__powerpc64__)
#define PC(context) ((context)->uc_mcontext.gp_regs[32])
#define SP(context) ((context)->uc_mcontext.gp_regs[1])
#else
#error "Trine cannot find the program counter on this processor"
#endif

// trine_is_rank is false in a forked child.
int trine_is_rank(void);
// trine_exit_is_premature says whether code that ends the process now is at fault.
int trine_exit_is_premature(void);

// trine_post hands an incident to Go. It returns 0 if there has been another.
int trine_post(const trine_incident *incident);
// trine_report returns once the incident's message is out, in plain words if Go cannot give it.
void trine_report(const trine_incident *incident, const char *plain);
// trine_print_once prints "trine: rank N: ", the running procedure and text, unless another rank reports.
void trine_print_once(const char *text);
void trine_sleep_ms(int milliseconds);
// trine_exit_now is the C library's _exit.
_Noreturn void trine_exit_now(int status);
// trine_end_job is that, and has the job end on all hosts.
_Noreturn void trine_end_job(int status);
// trine_end_job_after_exit has an exit that is under way end likewise.
void trine_end_job_after_exit(void);

int trine_is_go(uintptr_t pc);
// trine_trace_here starts at the caller or, in a signal handler, at the interrupted code.
void trine_trace_here(trine_trace *t, ucontext_t *interrupted);
// trine_abandon_trace does not return if this thread has faulted in making a trace.
void trine_abandon_trace(void);

// trine_next_definition returns the definition that one of this package's hides.
void *trine_next_definition(const char *name);
