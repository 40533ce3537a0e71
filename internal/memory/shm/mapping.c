// Mappings go through libc, not straight to the kernel, because MPIs hook libc to
// learn when memory that they registered with a network card is replaced.
#define _GNU_SOURCE
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mapping.h"

// The shared blocks, for fork's handlers, which cannot run Go.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block { char *at; size_t bytes; } blocks[TRINE_MAX_BLOCKS];
static int count;

// The hooks of UCX, libfabric and Open MPI all act before they pass the call on, and the kernel then refuses an
// odd address. That also spares a transfer in flight, for which Open MPI ends the job if it starts at the same address.
void trine_forget(uintptr_t at, size_t bytes) { madvise((void *)(at | 1), at + bytes - (at | 1), MADV_REMOVE); }

int trine_map_shared(char *at, size_t bytes, int fd, off_t offset, int flags) {
    pthread_mutex_lock(&lock);
    int mapped = mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED | flags, fd, offset) == at;
    if (mapped) blocks[count++] = (struct block){at, bytes};
    pthread_mutex_unlock(&lock);
    return mapped;
}

int trine_map_private(char *at, size_t bytes) {
    pthread_mutex_lock(&lock);
    int mapped = mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == at;
    for (int i = count - 1; i >= 0; i--)
        if (blocks[i].at == at) {
            blocks[i] = blocks[--count];
            break;
        }
    pthread_mutex_unlock(&lock);
    return mapped;
}

// A child of fork must have the values of that moment to itself. So the parent copies the blocks to private
// memory first, and the child moves the copies into place. system, posix_spawn and Go's os/exec run no handlers.
static char *copies;
static size_t copied;

static void before_fork(void) {
    pthread_mutex_lock(&lock);
    copied = 0;
    for (int i = 0; i < count; i++) copied += blocks[i].bytes;
    if (count == 0) return;
    copies = mmap(NULL, copied, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    char *copy = copies;
    for (int i = 0; i < count && copies != MAP_FAILED; i++) copy = mempcpy(copy, blocks[i].at, blocks[i].bytes);
}

static void in_parent(void) {
    if (count > 0 && copies != MAP_FAILED) munmap(copies, copied);
    pthread_mutex_unlock(&lock);
}

static void in_child(void) {
    static const char refusal[] = "trine: a forked child has no room for its copy of the arrays; start it with posix_spawn or system, or set TRINE_SHARED=0\n";
    char *copy = copies;
    for (int i = 0; i < count; copy += blocks[i++].bytes)
        // The system call avoids MPI's hooks, whose locks may be held by a thread that the child lacks.
        if (copies == MAP_FAILED || syscall(SYS_mremap, copy, blocks[i].bytes, blocks[i].bytes, MREMAP_MAYMOVE | MREMAP_FIXED, blocks[i].at) == -1) {
            (void)!write(2, refusal, sizeof refusal - 1);
            _exit(127);
        }
    count = 0;
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(before_fork, in_parent, in_child); }
