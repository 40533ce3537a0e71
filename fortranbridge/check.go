package fortranbridge

import (
	"bytes"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/native/ffi"
)

// maxArgs leaves room in a frame for every argument to have a hidden length.
const maxArgs = ffi.MaxArgs / 2

// check finds what would make a call invalid, and returns the words of scratch
// memory that the call needs.
func check(args []Arg, fortran bool) (scratch int, err error) {
	results := 0
	for i := range args {
		a := &args[i]
		switch a.passing {
		case passInvalid:
			return 0, fmt.Errorf("argument %d is a zero Arg; make it with Slice, Ref, Int or the like", i+1)
		case passInt:
			if n := int64(a.value[0]); n < math.MinInt32 || n > math.MaxInt32 {
				return 0, fmt.Errorf("argument %d is %d, but Int must fit in 32 bits; "+
					"if the routine takes a 64-bit integer, pass an int64 with Const or Value", i+1, n)
			}
		case passRef:
			if a.pointer == nil {
				return 0, fmt.Errorf("argument %d is a nil Ref; pass the address of a variable", i+1)
			}
		case passResult:
			if a.pointer == nil {
				return 0, fmt.Errorf("argument %d is a nil Result; pass the address of a variable", i+1)
			}
			if results++; results > 1 {
				return 0, fmt.Errorf("argument %d is a second Result, but a function has one value; use Ref for other outputs", i+1)
			}
		case passString:
			if !fortran && bytes.IndexByte(a.bytes(), 0) >= 0 {
				return 0, fmt.Errorf("argument %d holds a NUL, where a C string would end; pass its bytes with Slice", i+1)
			}
			scratch += stringWords(a.length)
		case passLogicals:
			scratch += logicalWords(a.length)
		}
	}
	if n := len(args) - results; n > maxArgs {
		return 0, fmt.Errorf("%d arguments, but a call takes at most %d; gather some into an array", n, maxArgs)
	}
	return scratch, nil
}
