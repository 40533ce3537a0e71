package main

// #include "private.h"
import "C"

import (
	"slices"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
)

// onFile returns work on the file that the caller names.
func (c *call) onFile(name *C.const_char, work func(path string)) func() {
	path := textAt(name, "the path")
	c.With("%s", path)
	return func() { work(path) }
}

func (m *hostTeam) fileShape(path string) []int {
	info, err := arrayio.Stat(m.public(), path)
	checkOperation(err)
	return info.Shape
}

//export trine_file_shape
func trine_file_shape(team C.trine_team, path *C.const_char, axes *C.int, shape *C.int64_t) C.int {
	return collectively("trine_file_shape", team, func(c *call) func() {
		needPointer(axes, "axes")
		needPointer(shape, "shape")
		return c.onFile(path, func(path string) {
			extents := c.fileShape(path)
			if len(extents) > layout.MaxAxes {
				refuse(badFile, "%s has %d axes; the limit is %d", path, len(extents), layout.MaxAxes)
			}
			*axes = C.int(len(extents))
			for k, n := range extents {
				sliceAt(shape, len(extents), "shape")[k] = C.int64_t(n)
			}
		})
	})
}

//export trine_array_read
func trine_array_read(team C.trine_team, target C.trine_array, path *C.const_char) C.int {
	return collectively("trine_array_read", team, func(c *call) func() {
		return c.onFile(path, c.array(target, "the target").read)
	})
}

// read goes through a new array, so that a bad file leaves the caller's as it was.
func (a *typedArray[T]) read(path string) {
	found, want := a.fileShape(path), a.layout.Shape()
	vector := len(want) == 1 && (slices.Equal(found, []int{want[0], 1}) || slices.Equal(found, []int{1, want[0]}))
	if !vector && !slices.Equal(found, want) {
		refuse(badFile, "%s has shape %s, but the array has %s", path, human.Shape(found), human.Shape(want))
	}
	loaded, err := arrayio.Read[T](a.public(), a.layout.Mapping(), path)
	checkOperation(err)
	defer loaded.Free()
	checkOperation(global.Copy(a.array, loaded))
}

//export trine_array_write
func trine_array_write(team C.trine_team, source C.trine_array, path *C.const_char) C.int {
	return collectively("trine_array_write", team, func(c *call) func() {
		return c.onFile(path, c.array(source, "the source").write)
	})
}

func (a *typedArray[T]) write(path string) { checkOperation(arrayio.Write(path, a.array)) }
