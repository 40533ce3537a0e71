#pragma once
#include <stdatomic.h>
#include <stdint.h>

enum { TRINE_NAME = 128, TRINE_FRAMES = 48, TRINE_CRASH_STATUS = 70, TRINE_EXIT_STATUS = 71 };

// Go writes these.
extern char trine_procedure[TRINE_NAME]; // LOCAL or SERIAL
extern char trine_global[TRINE_NAME];
extern int trine_in_main, trine_guarded;

// Code addresses, the innermost first.
typedef struct {
    int count;
    uintptr_t pc[TRINE_FRAMES];
} trine_trace;

enum { TRINE_SIGNAL, TRINE_OVERFLOW, TRINE_GO_ACCESS, TRINE_EXIT, TRINE_MPI_ABORT, TRINE_MPI_ERROR };

// What ends the job. A process has only one.
typedef struct {
    int kind;
    int code;          // the signal, or the status asked for
    uintptr_t address; // of a bad access
    const char *text;  // of an MPI error
    trine_trace trace;
} trine_incident;

// fault.c
void trine_watch(uint64_t job, int rank);
int trine_claim_report(void);
const char *trine_running_name(void);
trine_incident *trine_next_incident(void);
void trine_reported(void);

// crash.c
void trine_catch_crashes(void);
uintptr_t trine_go_access(void);

// trace.c
void trine_prepare_traces(uintptr_t go_start, uintptr_t go_end);
int trine_trace_thread(uintptr_t thread, trine_trace *t);
const char *trine_object_at(uintptr_t pc, uintptr_t *bias, const char **symbol);

// mpierror.c
void trine_report_errors(int comm);
