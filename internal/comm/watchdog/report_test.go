package watchdog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestReportPointsAtTheFew(t *testing.T) {
	answers := slices.Repeat([]answer{{"in global.Sum at a.go:3", 30 * time.Second}}, 8)
	answers[2], answers[7] = answer{Where: "in its own code at a.go:9"}, answer{}
	assert.Equal(t, `an operation has outlasted TRINE_TIMEOUT=30s, so the job ends. The ranks are:
  ranks 0-1, 3-6: in global.Sum at a.go:3, for 30s
> rank 2: in its own code at a.go:9
> rank 7: no answer; stopped, or cut off from the network
Look first at ranks 2, 7, away from the others. If the work only needs longer, raise TRINE_TIMEOUT.`, timeoutReport(30*time.Second, answers))
	assert.Contains(t, timeoutReport(time.Second, answers[1:3]), "Look first at rank 1,")
	assert.Contains(t, timeoutReport(time.Second, []answer{answers[2], answers[1]}), "Look first at rank 0,")
	assert.Contains(t, timeoutReport(time.Second, answers[:2]), "All are in one place")
}

func TestReportOfAHugeJobIsShort(t *testing.T) {
	answers := make([]answer, 65536)
	for rank := range answers {
		answers[rank].Where = fmt.Sprint("at a.go:", rank%1000)
	}
	text := timeoutReport(time.Second, answers)
	assert.Less(t, strings.Count(text, "\n"), 30)
	assert.Less(t, len(text), 5000)
}
