// MPI-IO calls that also return errno, which says more than MPI's error classes.
#pragma once
#include <mpi.h>
#include <stdint.h>

typedef struct { int code, cause, bytes; } trine_io_result;

trine_io_result trine_io_open(int descriptor, int writable, MPI_File *file);
trine_io_result trine_io_transfer(MPI_File file, int writing, int64_t offset, char *buf, int bytes);
trine_io_result trine_io_close(MPI_File file);
