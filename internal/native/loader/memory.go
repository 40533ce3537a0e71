package loader

/*
#define _GNU_SOURCE
#include <sys/mman.h>

static int trine_loader_memory_file(void) { return memfd_create("trine", MFD_CLOEXEC); }
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// InMemory returns a path to content that needs no writable directory. It lasts
// until the process ends, because the dynamic loader knows an object by its path.
func InMemory(content []byte) (string, error) {
	fd, err := C.trine_loader_memory_file()
	if fd < 0 {
		return "", os.NewSyscallError("memfd_create", err)
	}
	path := fmt.Sprint("/proc/self/fd/", fd)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return "", errors.Join(err, syscall.Close(int(fd)))
	}
	return path, nil
}
