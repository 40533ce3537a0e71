package global

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/runtime"
)

// A ForAll fills its stencils' shadows itself, so they go stale only if the elements change
// while it runs. The checking mode looks for that.

// watchInput notes the elements of an input. The function that it returns fails if one has changed.
func watchInput[T runtime.Element](a *dist.Array[T], name string, stencil bool) func() error {
	var before []byte
	for _, run := range a.Peek().Runs() {
		before = append(before, raw.Cast[byte](run)...)
	}
	return func() error {
		for index, run := range a.Peek().Runs() {
			now := raw.Cast[byte](run)
			if offset := guard.Difference(before[:len(now)], now); offset >= 0 {
				return changedInput(a, name, stencil, index, offset/raw.Size[T]())
			}
			before = before[len(now):]
		}
		return nil
	}
}

// changedInput words the change of an element that lies some steps into the run at an index.
func changedInput[T runtime.Element](a *dist.Array[T], name string, stencil bool, index []int, steps int) error {
	local, global := slices.Clone(index), make([]int, len(index))
	for k := range local {
		if v := a.Peek(); steps > 0 && v.Extent(k) > 1 && v.Stride(k) == 1 {
			local[k], steps = local[k]+steps, 0
		}
		global[k] = a.Part().Indices(k).Global(local[k])
	}
	harm := "Read may have given old values or new"
	if stencil {
		harm = "its shadows were stale"
	}
	return fmt.Errorf("%s changed at [%s], globally [%s], while the loop was reading it, so %s; "+
		"let the body write only to out", name, human.Join(local, strconv.Itoa, ", "), human.Join(global, strconv.Itoa, ", "), harm)
}
