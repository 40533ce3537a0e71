#include "mpiio.h"

#include <errno.h>
#include <stdio.h>

trine_io_result trine_io_open(int descriptor, int writable, MPI_File *file) {
	char name[32];
	snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
	int code = MPI_File_open(MPI_COMM_SELF, name, writable ? MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL, file);
	// A host program may have made errors on files fatal, for all that are opened later.
	if (code == MPI_SUCCESS) MPI_File_set_errhandler(*file, MPI_ERRORS_RETURN);
	return (trine_io_result){.code = code};
}

trine_io_result trine_io_transfer(MPI_File file, int writing, int64_t offset, char *buf, int bytes) {
	trine_io_result r = {0};
	MPI_Status status;
	errno = 0;
	r.code = writing ? MPI_File_write_at(file, offset, buf, bytes, MPI_BYTE, &status)
	                 : MPI_File_read_at(file, offset, buf, bytes, MPI_BYTE, &status);
	r.cause = errno;
	if (r.code == MPI_SUCCESS) r.code = MPI_Get_count(&status, MPI_BYTE, &r.bytes);
	return r;
}

trine_io_result trine_io_close(MPI_File file) { return (trine_io_result){.code = MPI_File_close(&file)}; }
