package locallib

// The routines that trine_local.h declares.

import "C"

import "unsafe"

func typeNames(p *byte) texts {
	const width = 12 // of trine_axis_type
	return texts{vector{unsafe.Pointer(p), width, unknownLength}, width, 0}
}

//export trine_global_axes
func trine_global_axes(array int32) int32 {
	return int32(ask("global_axes", array).layout.Axes())
}

//export trine_global_shape
func trine_global_shape(array int32, shape *int32) {
	ask("global_shape", array).globalExtents(assumed(shape), allAxes)
}

//export trine_global_size
func trine_global_size(array, dim int32) int32 {
	return ask("global_size", array).globalSize(dim)
}

//export trine_global_lbound
func trine_global_lbound(array, dim int32) int32 {
	return ask("global_lbound", array).lowerBound(dim)
}

//export trine_global_ubound
func trine_global_ubound(array, dim int32) int32 {
	return ask("global_ubound", array).globalExtent(dim)
}

//export trine_shape
func trine_shape(array int32, shape *int32) {
	ask("shape", array).localShape(assumed(shape))
}

//export trine_size
func trine_size(array, dim int32) int32 {
	return ask("size", array).localSize(dim)
}

//export trine_global_alignment
func trine_global_alignment(array int32, lb, ub, stride, axisMap, identity, dynamic, copies *int32) {
	ask("global_alignment", array).alignment(
		assumed(lb), assumed(ub), assumed(stride), assumed(axisMap), identity, dynamic, copies)
}

//export trine_global_distribution
func trine_global_distribution(array int32, axisType *byte, axisInfo, gridRank, gridShape, plb, pub, pstride, low, high *int32) {
	ask("global_distribution", array).distribution(typeNames(axisType), assumed(axisInfo), gridRank,
		assumed(gridShape), assumed(plb), assumed(pub), assumed(pstride), assumed(low), assumed(high))
}

//export trine_global_template
func trine_global_template(array int32, rank, lb, ub *int32, axisType *byte, axisInfo, aligned, dynamic *int32) {
	ask("global_template", array).template(rank, assumed(lb), assumed(ub),
		typeNames(axisType), assumed(axisInfo), aligned, dynamic)
}

//export trine_map_array
func trine_map_array(array, dim int32, owners *int32, capacity int32) {
	ask("map_array", array).mapArray(dim, sized(owners, capacity))
}

//export trine_number_mapped
func trine_number_mapped(array, dim int32, counts *int32, capacity int32) {
	ask("number_mapped", array).numberMapped(dim, sized(counts, capacity))
}

//export trine_my_processor
func trine_my_processor(array int32) int32 {
	return int32(ask("my_processor", array).rank)
}

//export trine_abstract_to_physical
func trine_abstract_to_physical(array int32, index *int32) int32 {
	return ask("abstract_to_physical", array).abstractToPhysical(assumed(index))
}

//export trine_physical_to_abstract
func trine_physical_to_abstract(array, proc int32, index *int32) {
	ask("physical_to_abstract", array).physicalToAbstract(proc, assumed(index))
}

//export trine_global_to_local
func trine_global_to_local(array int32, global, local, isLocal, copies, procs *int32, capacity int32) {
	ask("global_to_local", array).globalToLocal(assumed(global), assumed(local), isLocal, copies, sized(procs, capacity))
}

//export trine_local_blkcnt
func trine_local_blkcnt(array, dim, proc int32) int32 {
	return ask("local_blkcnt", array).blockCount(dim, proc)
}

//export trine_local_lindex
func trine_local_lindex(array, dim, proc int32, ends *int32, capacity int32) {
	ask("local_lindex", array).blockEnds(sized(ends, capacity), dim, proc, firstIndex)
}

//export trine_local_uindex
func trine_local_uindex(array, dim, proc int32, ends *int32, capacity int32) {
	ask("local_uindex", array).blockEnds(sized(ends, capacity), dim, proc, lastIndex)
}

//export trine_subgrid_info
func trine_subgrid_info(array int32, ierr1, ierr2 *int32, dim int32, lb, ub, stride, lbEmbed, ubEmbed, axisMap *int32) {
	ask("subgrid_info", array).subgridInfo(ierr1, ierr2, dim,
		assumed(lb), assumed(ub), assumed(stride), assumed(lbEmbed), assumed(ubEmbed), assumed(axisMap))
}
