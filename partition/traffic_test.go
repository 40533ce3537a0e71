package partition_test

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

func TestStepsSendNoMoreThanTheyMust(t *testing.T) {
	t.Parallel()
	p := newProject(t).copy("traffic").translate()
	p.tool("build", "-tags", mpibuild.Tags, "-o", "harness")
	sent := func(kernel string, steps int) (bytes int) {
		output, err := p.launch(4, []string{"TRINE_PROFILE=" + p.Path("run.json")}, kernel, strconv.Itoa(steps))
		require.NoError(t, err, output)
		var profile struct {
			Trine struct{ Traffic struct{ Bytes [][]int } }
		}
		require.NoError(t, json.Unmarshal([]byte(p.Read("run.json")), &profile))
		for _, row := range profile.Trine.Traffic.Bytes {
			for _, n := range row {
				bytes += n
			}
		}
		return bytes
	}
	// In two steps, each of 3 borders passes two rows of 100 from one array each way, and one from the other.
	assert.Equal(t, 2*3*2*300*8, sent("jacobi", 6)-sent("jacobi", 2))
	assert.Equal(t, 4*(2*50+1)*8, sent("grid", 1)-sent("grid", 0), "each of 2x2 ranks has two sides and a corner")
	scatterAndGather := sent("skew", 1)
	assert.Positive(t, scatterAndGather)
	assert.Equal(t, scatterAndGather, sent("skew", 5))
}
