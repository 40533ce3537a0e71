package sparse_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/profile/report"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/runtime"
)

func TestTheProfileCountsShadows(t *testing.T) {
	const products, plane = 7, 4 * 5
	relaunch.Job(t, 3, func() {
		require.NoError(t, os.Chdir(relaunch.Dir()))
		runtime.Main(func(team *runtime.Team) error {
			a, j := runtime.Must(timing.Laplacian(team, [3]int{4, 5, 6})), newJob(t, team)
			x, y := j.zeros(6*plane), j.zeros(6*plane)
			for range products {
				if err := a.Apply(y, x); err != nil {
					return err
				}
			}
			return nil
		})
	}, func(o relaunch.Outcome) {
		data, err := os.ReadFile(filepath.Join(o.Dir, "p.json"))
		require.NoError(t, err, o.Stderr)
		var file struct{ Trine report.Summary }
		require.NoError(t, json.Unmarshal(data, &file))
		const face = products * plane * 8
		const link = face + plane*8 // assembly sends the indices of the shadow
		assert.Equal(t, [][]int{{0, link, 0}, {link, 0, link}, {0, link, 0}}, file.Trine.Traffic.Bytes)
		row := file.Trine.Rows[slices.IndexFunc(file.Trine.Rows, func(r report.Row) bool { return r.Name == "sparse.Matrix.Apply" })]
		assert.Equal(t, 4*face, row.Between)
		assert.Positive(t, row.Moving)
	}, "TRINE_PROFILE=p.json")
}
