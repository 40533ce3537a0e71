/* Runs main programs as routines. A line for each program, and for each routine of the
   run-time libraries that the linker's --wrap sends here, is added at the end. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern char **environ;
extern int omp_in_parallel(void) __attribute__((weak));

static __thread jmp_buf *running;
static __thread int io_statements; /* each holds the lock of its unit */
static int in_mpi;                 /* between the program's MPI_INIT and its MPI_FINALIZE */

/* stop returns from the program that this thread runs, unless that would leave others waiting. */
static void stop(void) {
	if (running && !io_statements && !in_mpi && !(omp_in_parallel && omp_in_parallel()))
		longjmp(*running, 1);
}

/* The arguments are never freed, since libgfortran keeps them. */
static void run(int (*program)(int, char **, char **), char *name) {
	char *words = strdup(getenv("TRINE_ARGS") ? getenv("TRINE_ARGS") : ""), *rest;
	char **argv = words ? calloc(strlen(words) + 2, sizeof *argv) : NULL;
	if (!argv)
		abort();
	int argc = 0;
	for (char *word = name; word; word = strtok_r(argc == 1 ? words : NULL, " \t\n", &rest))
		argv[argc++] = word;

	jmp_buf start;
	running = &start, io_statements = in_mpi = 0, optind = 1;
	int status = 0;
	if (!setjmp(start))
		status = program(argc, argv, environ);
	running = NULL;
	if (status)
		exit(status);
}

#define PROGRAM(name)                                     \
	int trine_main_##name(int, char **, char **);     \
	int trine_started_##name;                         \
	void trine_program_##name(void) {                 \
		static char own_name[] = #name;           \
		trine_started_##name = 1;                 \
		run(trine_main_##name, own_name);         \
	}

/* Each of these routines takes at most four integers or addresses. */
#define WRAP(name, before, after)                                                              \
	long __real_##name(long, long, long, long);                                            \
	__attribute__((visibility("hidden"))) long __wrap_##name(long a, long b, long c, long d) { \
		before;                                                                        \
		long result = __real_##name(a, b, c, d);                                       \
		after;                                                                         \
		return result;                                                                 \
	}

#define IGNORE(name) WRAP(name, return 0, ) /* it would take over the signals, which are Go's */
#define STOP_STRING(name) WRAP(name, if (!a) stop(), )
#define STOP_NUMERIC(name) WRAP(name, if (!(int)a) stop(), )
#define EXIT(name) WRAP(name, if (!a || !*(int *)a) stop(), )
#define START_IO(name) WRAP(name, io_statements++, )
#define END_IO(name) WRAP(name, , io_statements--)
#define START_MPI(name) WRAP(name, in_mpi = 1, )
#define END_MPI(name) WRAP(name, in_mpi = 0, )
