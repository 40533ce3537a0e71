package locallib_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

const numberInterface = `
INTERFACE
  EXTRINSIC(F77_LOCAL) SUBROUTINE number(a, handle)
    INTEGER, INTENT(OUT) :: a(:,:)
    INTEGER, INTENT(IN) :: handle
    !HPF$ DISTRIBUTE a(CYCLIC(2), BLOCK)
    !TRINE$ SUPPLY handle = HANDLE(a)
  END SUBROUTINE
END INTERFACE
`

func TestAnInterfaceFileSuppliesTheHandle(t *testing.T) {
	number := (&bound.Interface{File: "number.hpf", Text: numberInterface, Sources: os.DirFS("testdata/number")}).Routine("number")
	runtest.Run(t, []int{1, 3, 4}, func(t *testing.T, team *runtime.Team) {
		const rows, columns = 7, 5
		a := runtime.Must(global.Full(team, layout.Replicated, []int{rows, columns}, int32(0)))
		require.NoError(t, number.Call(team, bound.Array(a)))
		for i := range rows {
			for j := range columns {
				assert.EqualValues(t, 1+i+rows*j, a.Local().At(i, j))
			}
		}
	})
}
