#include <string.h>

#include "trine_local.h"

#define IS(name) (strcmp(routine, name) == 0)

/* The counterpart of ask_module. */
void ask_c(const char *routine, int a, const int *in, int n, int room, int o[8][128], trine_axis_type *types) {
    (void)n;
    if (IS("global_axes")) *o[0] = trine_global_axes(a);
    if (IS("global_shape")) trine_global_shape(a, o[0]);
    if (IS("global_size")) *o[0] = trine_global_size(a, *in);
    if (IS("shape")) trine_shape(a, o[0]);
    if (IS("size")) *o[0] = trine_size(a, *in);
    if (IS("my_processor")) *o[0] = trine_my_processor(a);
    if (IS("global_alignment")) {
        trine_global_alignment(a, o[0], o[1], o[2], NULL, NULL, NULL, NULL);
        trine_global_alignment(a, NULL, NULL, NULL, o[3], o[4], o[5], o[6]);
    }
    if (IS("global_distribution")) trine_global_distribution(a, types, o[0], o[1], o[2], o[3], o[4], o[5], o[6], o[7]);
    if (IS("global_template")) trine_global_template(a, o[0], o[1], o[2], types, o[3], o[4], o[5]);
    if (IS("map_array")) trine_map_array(a, *in, o[0], room);
    if (IS("number_mapped")) trine_number_mapped(a, *in, o[0], room);
    if (IS("abstract_to_physical")) *o[0] = trine_abstract_to_physical(a, in);
    if (IS("physical_to_abstract")) trine_physical_to_abstract(a, *in, o[0]);
    if (IS("local_to_global")) trine_local_to_global(a, in, o[0]);
    if (IS("global_to_local")) trine_global_to_local(a, in, o[0], o[1], o[2], o[3], room);
    if (IS("local_lindex")) trine_local_lindex(a, in[0], in[1], o[0], room);
    if (IS("local_uindex")) trine_local_uindex(a, in[0], in[1], o[0], room);
    if (IS("subgrid_info")) trine_subgrid_info(a, o[0], o[1], *in, o[2], o[3], o[4], o[5], o[6], o[7]);
    if (IS("global_lbound") || IS("global_ubound") || IS("local_blkcnt")) {
        int all = *in == TRINE_ALL_AXES;
        for (int k = 0; k < (all ? trine_global_axes(a) : 1); k++) {
            int dim = all ? k + 1 : *in;
            o[0][k] = IS("global_lbound")   ? trine_global_lbound(a, dim)
                      : IS("global_ubound") ? trine_global_ubound(a, dim)
                                            : trine_local_blkcnt(a, dim, in[1]);
        }
    }
}
