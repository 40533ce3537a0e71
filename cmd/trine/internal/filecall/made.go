package filecall

import (
	"fmt"
	"reflect"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// maxShown is the most elements of a new array that the report shows.
const maxShown = 100

// madeOperand passes an array that the routine makes, from in if that is not nil.
func madeOperand[T runtime.Element](it *item, in *runtime.Array[T]) operand {
	made := new(*dist.Array[T])
	return operand{interpret.Made((*dist.Array[T])(in), made), func(o *Outcome) error {
		a := (*runtime.Array[T])(*made)
		switch {
		case a == nil && it.out != "":
			return fmt.Errorf("the routine left %s unallocated, so there is nothing to save in %s", it.Name, it.out)
		case a == nil:
			o.add(it, Output{it.Name, "unallocated", []byte("null")})
			return nil
		case a.Layout().Axes() == 0:
			return addElement(o, it, a)
		case it.out == "" && a.Layout().Axes() == 1 && a.Shape()[0] <= maxShown:
			whole, err := runtime.NewArray[T](a.Team(), layout.Replicated, a.Shape()...)
			if err == nil {
				err = global.Copy(whole, a)
				o.add(it, listOutput(it.Name, leaves(reflect.ValueOf(whole.Local().Data()[:a.Shape()[0]])), true))
			}
			return err
		}
		return o.save(it, a.Shape(), func() error { return arrayio.Write(it.out, a) })
	}}
}
