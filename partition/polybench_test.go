package partition_test

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/timing"
)

func TestPolyBenchGivesTheOriginalsBits(t *testing.T) {
	t.Parallel()
	p := newProject(t).copy("polybench").translate().build()
	require.Len(t, p.kernels, 30)
	p.check(1, 2, 3, 4, 7)

	manual, err := os.ReadFile("../docs/polybench.md")
	require.NoError(t, err)
	for _, k := range p.kernels {
		assert.Regexp(t, "(?m)^\\| `"+k.name+"` \\|.* "+k.verdict()+" \\|", string(manual))
	}
}

var page = flag.String("page", "", "the page in which BenchmarkPolyBench puts its table")

// BenchmarkPolyBench times each kernel on 2 ranks. Its figures do not depend on -benchtime.
func BenchmarkPolyBench(b *testing.B) {
	p := newProject(b).copy("polybench").translate().build()
	table := "| Kernel | Original, s | Speed-up | Time over hand-written |\n|---|--:|--:|--:|\n"
	for _, k := range p.kernels {
		b.Run(k.name, func(b *testing.B) {
			output, err := p.launch(2, nil, "-time", "-run", "^"+k.name+"$")
			require.NoError(b, err, output)
			_, line, _ := strings.Cut(output, "timed "+k.name)
			var seconds []float64
			for field := range strings.FieldsSeq(line) {
				s, err := strconv.ParseFloat(field, 64)
				require.NoError(b, err, output)
				seconds = append(seconds, s)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(seconds[0], "s/original")
			b.ReportMetric(seconds[0]/seconds[1], "speed-up")
			byHand := ""
			if len(seconds) == 4 {
				b.ReportMetric(seconds[2]/seconds[3], "times-by-hand")
				byHand = fmt.Sprintf("%.2f", seconds[2]/seconds[3])
			}
			table += fmt.Sprintf("| `%s` | %.2f | %.1f | %s |\n", k.name, seconds[0], seconds[0]/seconds[1], byHand)
		})
	}
	if *page != "" && !b.Failed() {
		require.NoError(b, timing.Publish(*page, "polybench", table+"\nOn "+timing.Processor()+".\n"))
	}
}
