package fortranbridge_test

import (
	"fmt"
	"log"
	"os"

	"github.com/trine-hpc/trine/fortranbridge"
)

func Example() {
	// SUBROUTINE SCALE(N, ALPHA, X, TOTAL) multiplies X by ALPHA and sums it.
	scale := fortranbridge.Compile(os.DirFS("testdata/example")).Fortran("scale")

	x := []float64{1, 2, 3}
	var total float64
	err := scale.Call(fortranbridge.Int(len(x)), fortranbridge.Const(10.0), fortranbridge.Slice(x), fortranbridge.Ref(&total))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(x, total)
	// Output: [10 20 30] 60
}
