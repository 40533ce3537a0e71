package locallib

// The procedures that trine_local.f90 declares. They follow gfortran's own
// convention, because BIND(C) allows neither array results nor default LOGICAL.
// An array result is a hidden first argument, and an absent argument is null.

// #include "convert.h"
import "C"

func elements(d *C.trine_descriptor, size int) vector {
	if d == nil {
		return vector{}
	}
	stride := int(d.stride)
	if stride == 0 { // gfortran's mark of a packed temporary
		stride = 1
	}
	return vector{d.base, stride * size, max(int(d.upper-d.lower)+1, 0)}
}

func shaped(d *C.trine_descriptor) vector { return elements(d, 4) }

func shapedCharacters(d *C.trine_descriptor, width uintptr) texts {
	return texts{elements(d, int(width)), int(width), ' '}
}

func optional(p *int32, absent int32) int32 {
	if p == nil {
		return absent
	}
	return *p
}

//export trine_f90_global_axes_
func trine_f90_global_axes_(array *int32) int32 {
	return int32(ask("global_axes", *array).layout.Axes())
}

//export trine_f90_global_shape_
func trine_f90_global_shape_(shape *C.trine_descriptor, array *int32) {
	ask("global_shape", *array).globalExtents(shaped(shape), allAxes)
}

//export trine_f90_global_size_
func trine_f90_global_size_(array, dim *int32) int32 {
	return ask("global_size", *array).globalSize(optional(dim, allAxes))
}

//export trine_f90_global_lbound_
func trine_f90_global_lbound_(array, dim *int32) int32 {
	return ask("global_lbound", *array).lowerBound(*dim)
}

//export trine_f90_global_lbound_all_
func trine_f90_global_lbound_all_(bounds *C.trine_descriptor, array *int32) {
	ask("global_lbound", *array).lowerBounds(shaped(bounds), allAxes)
}

//export trine_f90_global_ubound_
func trine_f90_global_ubound_(array, dim *int32) int32 {
	return ask("global_ubound", *array).globalExtent(*dim)
}

//export trine_f90_global_ubound_all_
func trine_f90_global_ubound_all_(bounds *C.trine_descriptor, array *int32) {
	ask("global_ubound", *array).globalExtents(shaped(bounds), allAxes)
}

//export trine_f90_shape_
func trine_f90_shape_(shape *C.trine_descriptor, array *int32) {
	ask("shape", *array).localShape(shaped(shape))
}

//export trine_f90_size_
func trine_f90_size_(array, dim *int32) int32 {
	return ask("size", *array).localSize(optional(dim, allAxes))
}

//export trine_f90_global_alignment_
func trine_f90_global_alignment_(array *int32, lb, ub, stride, axisMap *C.trine_descriptor, identity, dynamic, copies *int32) {
	ask("global_alignment", *array).alignment(
		shaped(lb), shaped(ub), shaped(stride), shaped(axisMap), identity, dynamic, copies)
}

//export trine_f90_global_distribution_
func trine_f90_global_distribution_(array *int32, axisType, axisInfo *C.trine_descriptor, gridRank *int32,
	gridShape, plb, pub, pstride, low, high *C.trine_descriptor, width uintptr) {
	ask("global_distribution", *array).distribution(shapedCharacters(axisType, width), shaped(axisInfo), gridRank,
		shaped(gridShape), shaped(plb), shaped(pub), shaped(pstride), shaped(low), shaped(high))
}

//export trine_f90_global_template_
func trine_f90_global_template_(array, rank *int32, lb, ub, axisType, axisInfo *C.trine_descriptor, aligned, dynamic *int32, width uintptr) {
	ask("global_template", *array).template(rank, shaped(lb), shaped(ub),
		shapedCharacters(axisType, width), shaped(axisInfo), aligned, dynamic)
}

//export trine_f90_map_array_
func trine_f90_map_array_(array, dim *int32, owners *C.trine_descriptor) {
	ask("map_array", *array).mapArray(*dim, shaped(owners))
}

//export trine_f90_number_mapped_
func trine_f90_number_mapped_(array, dim *int32, counts *C.trine_descriptor) {
	ask("number_mapped", *array).numberMapped(*dim, shaped(counts))
}

//export trine_f90_my_processor_
func trine_f90_my_processor_(array *int32) int32 {
	return int32(ask("my_processor", *array).rank)
}

//export trine_f90_abstract_to_physical_
func trine_f90_abstract_to_physical_(array *int32, index *C.trine_descriptor, proc *int32) {
	*proc = ask("abstract_to_physical", *array).abstractToPhysical(shaped(index))
}

//export trine_f90_physical_to_abstract_
func trine_f90_physical_to_abstract_(array, proc *int32, index *C.trine_descriptor) {
	ask("physical_to_abstract", *array).physicalToAbstract(*proc, shaped(index))
}

//export trine_f90_global_to_local_
func trine_f90_global_to_local_(array *int32, global, local *C.trine_descriptor, isLocal, copies *int32, procs *C.trine_descriptor) {
	ask("global_to_local", *array).globalToLocal(shaped(global), shaped(local), isLocal, copies, shaped(procs))
}

//export trine_f90_local_blkcnt_
func trine_f90_local_blkcnt_(array, dim, proc *int32) int32 {
	return ask("local_blkcnt", *array).blockCount(*dim, optional(proc, self))
}

//export trine_f90_local_blkcnt_all_
func trine_f90_local_blkcnt_all_(counts *C.trine_descriptor, array *int32) {
	ask("local_blkcnt", *array).blockCounts(shaped(counts), allAxes, self)
}

//export trine_f90_local_lindex_
func trine_f90_local_lindex_(ends *C.trine_descriptor, array, dim *int32) {
	ask("local_lindex", *array).blockEnds(shaped(ends), *dim, self, firstIndex)
}

//export trine_f90_local_lindex_on_
func trine_f90_local_lindex_on_(ends *C.trine_descriptor, array, dim, proc *int32) {
	ask("local_lindex", *array).blockEnds(shaped(ends), *dim, *proc, firstIndex)
}

//export trine_f90_local_uindex_
func trine_f90_local_uindex_(ends *C.trine_descriptor, array, dim *int32) {
	ask("local_uindex", *array).blockEnds(shaped(ends), *dim, self, lastIndex)
}

//export trine_f90_local_uindex_on_
func trine_f90_local_uindex_on_(ends *C.trine_descriptor, array, dim, proc *int32) {
	ask("local_uindex", *array).blockEnds(shaped(ends), *dim, *proc, lastIndex)
}

//export trine_f90_subgrid_info_
func trine_f90_subgrid_info_(array, ierr1, ierr2, dim *int32, lb, ub, stride, lbEmbed, ubEmbed, axisMap *C.trine_descriptor) {
	ask("subgrid_info", *array).subgridInfo(ierr1, ierr2, optional(dim, allAxes),
		shaped(lb), shaped(ub), shaped(stride), shaped(lbEmbed), shaped(ubEmbed), shaped(axisMap))
}
