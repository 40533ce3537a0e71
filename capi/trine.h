/* libtrine: distributed arrays over a program's own buffers and communicator.
 *
 * Every function but trine_error returns a status. Ranks, axes and indices count from 0.
 *
 * A function that takes a team first is collective over it. A mistake on any rank gives
 * the same status and text on all, and no buffer changes. Only a rank whose team is itself
 * wrong cannot tell the others. One thread at a time may use a team. */
#ifndef TRINE_H
#define TRINE_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Handles. 0 stands for none, and freeing it does nothing. Freeing sets a handle to 0. */
typedef int trine_team;
typedef int trine_layout;
typedef int trine_array;

/* Statuses. */
enum {
    TRINE_SUCCESS = 0,
    TRINE_ERROR_ARGUMENT = 1,
    TRINE_ERROR_HANDLE = 2,   /* freed, never made, or of another kind or team */
    TRINE_ERROR_MISMATCH = 3, /* the ranks made different calls, or passed different arguments */
    TRINE_ERROR_FILE = 4,
    TRINE_ERROR_SYSTEM = 5 /* MPI is not running or is in use, or memory is short */
};

/* Element types. A complex number's name counts the bits of both its parts. */
enum {
    TRINE_FLOAT32 = 1,
    TRINE_FLOAT64 = 2,
    TRINE_COMPLEX64 = 3,
    TRINE_COMPLEX128 = 4,
    TRINE_INT32 = 5,
    TRINE_INT64 = 6,
    TRINE_UINT8 = 7
};

/* As the root of a gather or scatter: every rank has the whole array. */
enum { TRINE_ALL_RANKS = -1 };

/* The text of this thread's latest failure, valid until its next. Not collective. */
const char *trine_error(void);

/* Makes a team of comm's ranks, whose messages never meet those on comm. MPI must be
 * running. Collective over comm. */
int trine_team_create(MPI_Comm comm, trine_team *team);

/* Frees a team, before MPI_Finalize. Its layouts and arrays must still be freed. Collective. */
int trine_team_free(trine_team *team);

/* Applies a mapping in HPF's text, such as "(BLOCK,*) SHADOW (1,0) ROW_MAJOR", to a global
 * shape of up to 7 axes. Storage is column-major unless the text says otherwise. */
int trine_layout_create(trine_team team, const char *mapping, int axes, const int64_t *shape, trine_layout *layout);

/* Makes the layout of a ScaLAPACK matrix, with its leading dimension. Row and column are
 * this rank's position, from blacs_gridinfo. Outside the grid they are -1, and descriptor is not read. */
int trine_layout_from_descriptor(trine_team team, const int *descriptor, int row, int column, trine_layout *layout);

/* Gives this rank's extent along each axis, without shadows. Not collective. */
int trine_layout_extents(trine_layout layout, int axes, int64_t *extents);

/* Gives the elements that this rank's buffer needs, with shadows and any descriptor's
 * leading dimension. Not collective. */
int trine_layout_count(trine_layout layout, int64_t *count);

/* Gives the global indices at count local ones along an axis, from first on. Not collective. */
int trine_layout_indices(trine_layout layout, int axis, int64_t first, int64_t count, int64_t *indices);

/* Plans a move, and gives the elements that this rank would send to each of the team's ranks
 * and receive from each. Its own entries are what it keeps. Not collective. */
int trine_layout_plan(trine_layout from, trine_layout to, int ranks, int64_t *sends, int64_t *receives);

/* Arrays made from the layout remain usable. Not collective. */
int trine_layout_free(trine_layout *layout);

/* Makes an array over count elements at data, which hold this rank's part and must last as
 * long as the array is used. Nothing is copied. Dimensions is NULL if the part is dense, or else
 * the buffer's extent along each axis, shadows and padding included. Padding is never touched. */
int trine_array_create(trine_team team, trine_layout layout, void *data, int64_t count, int type,
                       const int64_t *dimensions, trine_array *array);

/* The buffer remains the caller's. Not collective. */
int trine_array_free(trine_array *array);

/* These set target from source. The two have one type and any layouts, and may share memory.
 * Plans are made on first use and cached. The shadows of target are left alone. */
int trine_array_redistribute(trine_team team, trine_array target, trine_array source);

/* Axis k of source becomes axis order[k] of target. A NULL order reverses the axes. */
int trine_array_transpose(trine_team team, trine_array target, trine_array source, int axes, const int *order);

/* Along the axis, element i of target becomes element i + shift of source, wrapping round. */
int trine_array_cshift(trine_team team, trine_array target, trine_array source, int axis, int64_t shift);

/* Likewise, but past the ends it becomes *boundary, of the given type, or zero if that is NULL. */
int trine_array_eoshift(trine_team team, trine_array target, trine_array source, int axis, int64_t shift,
                        const void *boundary, int type);

/* These copy to and from all count elements of the array, dense and in its storage order, on
 * root. On other ranks whole, count and type are ignored. */
int trine_array_gather(trine_team team, void *whole, int64_t count, int type, trine_array source, int root);
int trine_array_scatter(trine_team team, trine_array target, const void *whole, int64_t count, int type, int root);

/* Fills the shadows (halos), corners included. Cells beyond an edge that is not periodic become zero. */
int trine_array_fill_shadows(trine_team team, trine_array array);

/* The name ends in .npy, .mtx, .mtx.gz or, for reading, .mtx.bz2. A file that is read must have
 * the array's shape, and its values are converted to the array's type. */
int trine_array_read(trine_team team, trine_array target, const char *path);
int trine_array_write(trine_team team, trine_array source, const char *path);

/* Gives the shape of the array in a file. */
int trine_file_shape(trine_team team, const char *path, int *axes, int64_t shape[7]);

/* Allocates zeros, aligned to 64 bytes, that the other ranks of the host can map, so that arrays
 * over them move in one copy. A child of fork shares them too. Needs no MPI. Not collective. */
int trine_alloc(size_t bytes, void **memory);

/* Frees memory from trine_alloc, or NULL. Arrays over it are refused from then on. Not collective. */
int trine_free(void *memory);

#ifdef __cplusplus
}
#endif
#endif
