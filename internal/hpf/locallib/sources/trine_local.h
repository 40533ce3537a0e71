/* HPF's local library, for routines that Trine calls. The functions are in the
   calling program, so there is nothing to link.

   array is the int that HANDLE(a) supplies. Axes, indices and grid coordinates count
   from 1, and physical processors from 0. Pass NULL for an output that is not wanted.
   An array with a capacity is checked against it. Any other needs one element for
   each axis, and TRINE_MAX_AXES is always enough. A mistake ends the job. */
#ifndef TRINE_LOCAL_H
#define TRINE_LOCAL_H

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TRINE_MAX_AXES = 7,
    TRINE_ALL_AXES = -1, /* as dim of trine_global_size, trine_size and trine_subgrid_info */
    TRINE_SELF = -1      /* as proc */
};

/* A word such as "BLOCK", ending in NUL. */
typedef char trine_axis_type[12];

int trine_global_axes(int array);
void trine_global_shape(int array, int *shape);
int trine_global_size(int array, int dim);
int trine_global_lbound(int array, int dim);
int trine_global_ubound(int array, int dim);
void trine_shape(int array, int *shape);
int trine_size(int array, int dim);

void trine_global_alignment(int array, int *lb, int *ub, int *stride, int *axis_map,
                            int *identity_map, int *dynamic, int *ncopies);
void trine_global_distribution(int array, trine_axis_type *axis_type, int *axis_info,
                               int *processors_rank, int *processors_shape, int *plb, int *pub,
                               int *pstride, int *low_shadow, int *high_shadow);
void trine_global_template(int array, int *template_rank, int *lb, int *ub, trine_axis_type *axis_type,
                           int *axis_info, int *number_aligned, int *dynamic);
void trine_map_array(int array, int template_dim, int *map_array, int capacity);
void trine_number_mapped(int array, int processors_dim, int *number_mapped, int capacity);

int trine_my_processor(int array);
int trine_abstract_to_physical(int array, const int *index);
void trine_physical_to_abstract(int array, int proc, int *index);

void trine_local_to_global(int array, const int *l_index, int *g_index);
void trine_global_to_local(int array, const int *g_index, int *l_index, int *local, int *ncopies,
                           int *procs, int capacity);

int trine_local_blkcnt(int array, int dim, int proc);
void trine_local_lindex(int array, int dim, int proc, int *lindex, int capacity);
void trine_local_uindex(int array, int dim, int proc, int *uindex, int capacity);
void trine_subgrid_info(int array, int *ierr1, int *ierr2, int dim, int *lb, int *ub, int *stride,
                        int *lb_embed, int *ub_embed, int *axis_map);

#ifdef __cplusplus
}
#endif
#endif
