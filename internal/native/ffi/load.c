#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fenv.h>
#include <stdio.h>
#include <string.h>

#include "native.h"

/* dlerror and the floating-point environment belong to the thread, so both are
   dealt with before the goroutine can move to another. */
void *trine_native_open(const char *path, int mode, char **error) {
	fenv_t saved; /* an -Ofast library turns on flush-to-zero as it loads */
	fegetenv(&saved);
	void *handle = dlopen(path, RTLD_NOW | mode);
	if (!handle) {
		const char *reason = dlerror();
		*error = strdup(reason ? reason : "not loaded");
	}
	fesetenv(&saved);
	fflush(stdout);
	return handle;
}

void *trine_native_function(void *handle, const char *symbol) {
	void *address = dlsym(handle, symbol);
	Dl_info info;
	Elf64_Sym *entry = NULL;
	/* A COMMON block is named just like a subroutine. */
	if (address && dladdr1(address, &info, (void **)&entry, RTLD_DL_SYMENT) && entry &&
	    ELF64_ST_TYPE(entry->st_info) == STT_OBJECT)
		return NULL;
	return address;
}

const char *trine_native_object(uintptr_t code) {
	Dl_info info;
	return dladdr((void *)code, &info) ? info.dli_fname : NULL;
}
