package partition_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/partition"
)

func translate(ctx context.Context, t *testing.T, source string) (*partition.Result, error) {
	path := filepath.Join(t.TempDir(), "f.go")
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	return partition.Translate(ctx, path, "F")
}

const scaling = "package p\n\nfunc F(a []float64) {\n\tfor i := range a { // all\n\t\ta[i] *= 2\n\t}\n}\n"

func TestWhatCannotBeTranslatedIsRefusedWithItsLine(t *testing.T) {
	var fanOut string
	for level := range 11 {
		fanOut += fmt.Sprintf("func h%d(a []int) { %s }\n", level, strings.Repeat(fmt.Sprintf("h%d(a); ", level+1), 4))
	}
	for source, want := range map[string]string{
		"func F(a []int) {\n\ta[0] =\n}":                                "f.go:4:1: expected operand",
		"func F(a []int) {\n\ta[0] = b\n}":                              "f.go:3:9: undefined: b",
		"func G() {}":                                                   "has no function F; it has G",
		"type T map[int]int\nfunc (t T) F() {}":                         "f.go:3: F is a method",
		"func F[T any](a []T) {}":                                       "f.go:2:1: F is generic",
		"func F(a ...int) {}":                                           "f.go:2:1: F is variadic",
		"func F() map[int]int { return nil }":                           "f.go:2:10: a result of type map[int]int cannot be sent",
		"func F(m map[int]int) { m[1] = 2 }":                            "f.go:2:7: m may be changed",
		"func F() {}\nfunc FParallel() {}":                              "f.go:3:6: FParallel is declared here",
		"func F(a []int) { h0(a) }\n" + fanOut + "func h11(a []int) {}": "more than 5000 statements",
		"func F(n int) {" + strings.Repeat("for range n {", 13) + strings.Repeat("}", 14): "nested more than 12 deep",
	} {
		_, err := translate(t.Context(), t, "package p\n"+source)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheAnalysisEndsWithItsContext(t *testing.T) {
	var body string
	for k := range 300 {
		body += fmt.Sprintf("a[i+%d][j] = a[j/3][i+j+%d] + a[(i+j)/5][j]\n", k%7, k%11)
	}
	cause := errors.New("time is up")
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, cause)
	defer cancel()
	_, err := translate(ctx, t, "package p\nfunc F(n int, a [][]int) {\nfor i := range n {\nfor j := range n {\n"+body+"}}}")
	assert.ErrorContains(t, err, "f.go:3")
	assert.ErrorContains(t, err, "time is up")
}

func TestTheWayAFileIsSavedChangesNothing(t *testing.T) {
	clean, err := translate(t.Context(), t, scaling)
	require.NoError(t, err)
	for _, source := range []string{scaling, "\ufeff" + scaling, strings.ReplaceAll(scaling, "\n", "\r\n"), strings.ReplaceAll(scaling, "\t", "  ")} {
		result, err := translate(t.Context(), t, source)
		require.NoError(t, err)
		assert.Equal(t, clean, result)
	}
}

func TestOtherMistakesInThePackageDoNotMatter(t *testing.T) {
	result, err := translate(t.Context(), t, "//go:build linux\n\n"+scaling+"func main() { FParallel(nil, nil) }\nfunc min(x, y float64) float64 { return x }\n")
	require.NoError(t, err)
	assert.True(t, result.Report.Distributed)
	assert.Contains(t, string(result.Code), "\n//go:build linux\n")
}

func ExampleTranslate() {
	result, err := partition.Translate(context.Background(), "testdata/traffic/kernels.go", "Jacobi")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Report.Communication, result.Report.Arrays[0].Mapping)
	// Output: halo (BLOCK,*)
}
