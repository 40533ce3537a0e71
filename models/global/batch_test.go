package global_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestCopyAllReadsEverySourceFirst(t *testing.T) {
	runtest.Run(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		type arrays = []*runtime.Array[int64]
		label := func(k int, i []int) int64 { return int64(((k*100+i[0])*100+i[1])*100 + i[2]) }
		pencils := make(arrays, 3)
		for k := range pencils {
			formats := []layout.Format{layout.Block, layout.Block, layout.Block}
			formats[k] = layout.Whole
			pencils[k] = runtime.Must(global.FromFunc(team, layout.Dist(formats...), []int{31, 26, 29}, func(i []int) int64 { return label(k, i) }))
		}
		require.NoError(t, global.CopyAll(pencils, arrays{pencils[1], pencils[2], pencils[0]}))
		for k, a := range pencils {
			want := runtime.Must(global.FromFunc(team, a.Layout().Mapping(), a.Shape(), func(i []int) int64 { return label((k+1)%3, i) }))
			require.Equal(t, want.Local().Data(), a.Local().Data())
		}
		short := runtime.Must(runtime.NewArray[int64](team, layout.Serial, 2))
		assert.ErrorContains(t, global.CopyAll(pencils, pencils[:1]), "3 targets for 1 source")
		assert.ErrorContains(t, global.CopyAll(arrays{short}, pencils[:1]), "target 0 has shape 2 but source 0 has 31x26x29")
		assert.ErrorContains(t, global.CopyAll(arrays{pencils[0], pencils[0]}, pencils[1:]), "shares memory")
	})
}
