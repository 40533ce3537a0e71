/* Routines that were once programs start and end MPI themselves. The loader prefers
   these definitions to MPI's, and they do nothing while a Trine procedure runs.
   MPI is found at run time, because a program need not link it to call native code. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

/* Weak, so that a program may lack trine_procedure, and may define these routines itself. */
#define WEAK __attribute__((weak))
extern char trine_procedure[] WEAK;

enum { SUCCESS = 0 };

/* hidden returns the definition that one here hides, or NULL to do nothing. The program may not
   link MPI's Fortran library, which is then among those of the caller. */
static void *hidden(const char *name, void *caller) {
	if (trine_procedure && trine_procedure[0]) return NULL;
	void *next = dlsym(RTLD_NEXT, name), *library;
	Dl_info from;
	if (!next && dladdr(caller, &from) && (library = dlopen(from.dli_fname, RTLD_LAZY | RTLD_NOLOAD))) {
		next = dlsym(library, name);
		dlclose(library);
	}
	return next;
}

#define real_mpi(name) hidden(name, __builtin_return_address(0))

static int report_level(int required, int *provided) {
	int (*query)(int *) = dlsym(RTLD_DEFAULT, "MPI_Query_thread");
	*provided = required;
	return query ? query(provided) : SUCCESS;
}

WEAK int MPI_Init(int *argc, char ***argv) {
	int (*next)(int *, char ***) = real_mpi(__func__);
	return next ? next(argc, argv) : SUCCESS;
}

WEAK int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
	int (*next)(int *, char ***, int, int *) = real_mpi(__func__);
	return next ? next(argc, argv, required, provided) : report_level(required, provided);
}

WEAK int MPI_Finalize(void) {
	int (*next)(void) = real_mpi(__func__);
	return next ? next() : SUCCESS;
}

/* In mpi_f08, ierror is optional. */
#define PLAIN(name)                                    \
	WEAK void name(int *ierror) {                  \
		void (*next)(int *) = real_mpi(__func__); \
		if (next)                              \
			next(ierror);                  \
		else if (ierror)                       \
			*ierror = SUCCESS;             \
	}

#define THREADED(name)                                               \
	WEAK void name(int *required, int *provided, int *ierror) {  \
		void (*next)(int *, int *, int *) = real_mpi(__func__); \
		if (next) {                                          \
			next(required, provided, ierror);            \
			return;                                      \
		}                                                    \
		int status = report_level(*required, provided);      \
		if (ierror)                                          \
			*ierror = status;                            \
	}

PLAIN(mpi_init_)
PLAIN(mpi_init_f08_)
PLAIN(mpi_finalize_)
PLAIN(mpi_finalize_f08_)
THREADED(mpi_init_thread_)
THREADED(mpi_init_thread_f08_)
