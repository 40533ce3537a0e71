package locallib

// The routines as Fortran 77 calls them: all by reference, results first, and the
// length of a CHARACTER argument last.

import "C"

import "unsafe"

func characters(p *byte, width uintptr) texts {
	return texts{vector{unsafe.Pointer(p), int(width), unknownLength}, int(width), ' '}
}

//export trine_global_axes_
func trine_global_axes_(axes, array *int32) {
	*axes = int32(ask("global_axes", *array).layout.Axes())
}

//export trine_global_shape_
func trine_global_shape_(shape, array *int32) {
	ask("global_shape", *array).globalExtents(assumed(shape), allAxes)
}

//export trine_global_size_
func trine_global_size_(size, array, dim *int32) {
	*size = ask("global_size", *array).globalSize(*dim)
}

//export trine_global_lbound_
func trine_global_lbound_(bound, array, dim *int32) {
	ask("global_lbound", *array).lowerBounds(assumed(bound), *dim)
}

//export trine_global_ubound_
func trine_global_ubound_(bound, array, dim *int32) {
	ask("global_ubound", *array).globalExtents(assumed(bound), *dim)
}

//export trine_shape_
func trine_shape_(shape, array *int32) {
	ask("shape", *array).localShape(assumed(shape))
}

//export trine_size_
func trine_size_(size, array, dim *int32) {
	*size = ask("size", *array).localSize(*dim)
}

//export trine_global_alignment_
func trine_global_alignment_(array, lb, ub, stride, axisMap, identity, dynamic, copies *int32) {
	ask("global_alignment", *array).alignment(
		assumed(lb), assumed(ub), assumed(stride), assumed(axisMap), identity, dynamic, copies)
}

//export trine_global_distribution_
func trine_global_distribution_(array *int32, axisType *byte, axisInfo, gridRank, gridShape, plb, pub, pstride, low, high *int32, width uintptr) {
	ask("global_distribution", *array).distribution(characters(axisType, width), assumed(axisInfo), gridRank,
		assumed(gridShape), assumed(plb), assumed(pub), assumed(pstride), assumed(low), assumed(high))
}

//export trine_global_template_
func trine_global_template_(array, rank, lb, ub *int32, axisType *byte, axisInfo, aligned, dynamic *int32, width uintptr) {
	ask("global_template", *array).template(rank, assumed(lb), assumed(ub),
		characters(axisType, width), assumed(axisInfo), aligned, dynamic)
}

//export trine_map_array_
func trine_map_array_(array, dim, owners *int32) {
	ask("map_array", *array).mapArray(*dim, assumed(owners))
}

//export trine_number_mapped_
func trine_number_mapped_(array, dim, counts *int32) {
	ask("number_mapped", *array).numberMapped(*dim, assumed(counts))
}

//export trine_my_processor_
func trine_my_processor_(proc, array *int32) {
	*proc = int32(ask("my_processor", *array).rank)
}

//export trine_abstract_to_physical_
func trine_abstract_to_physical_(array, index, proc *int32) {
	*proc = ask("abstract_to_physical", *array).abstractToPhysical(assumed(index))
}

//export trine_physical_to_abstract_
func trine_physical_to_abstract_(array, proc, index *int32) {
	ask("physical_to_abstract", *array).physicalToAbstract(*proc, assumed(index))
}

//export trine_global_to_local_
func trine_global_to_local_(array, global, local, isLocal, copies, procs *int32) {
	ask("global_to_local", *array).globalToLocal(assumed(global), assumed(local), isLocal, copies, assumed(procs))
}

//export trine_local_blkcnt_
func trine_local_blkcnt_(counts, array, dim, proc *int32) {
	ask("local_blkcnt", *array).blockCounts(assumed(counts), *dim, *proc)
}

//export trine_local_lindex_
func trine_local_lindex_(ends, array, dim, proc *int32) {
	ask("local_lindex", *array).blockEnds(assumed(ends), *dim, *proc, firstIndex)
}

//export trine_local_uindex_
func trine_local_uindex_(ends, array, dim, proc *int32) {
	ask("local_uindex", *array).blockEnds(assumed(ends), *dim, *proc, lastIndex)
}

//export trine_subgrid_info_
func trine_subgrid_info_(array, ierr1, ierr2, dim, lb, ub, stride, lbEmbed, ubEmbed, axisMap *int32) {
	ask("subgrid_info", *array).subgridInfo(ierr1, ierr2, *dim,
		assumed(lb), assumed(ub), assumed(stride), assumed(lbEmbed), assumed(ubEmbed), assumed(axisMap))
}
