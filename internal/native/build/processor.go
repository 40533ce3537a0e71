package build

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// featureSection lists, by Linux's names, what a library needs of a processor.
const featureSection = ".trine.processor"

// A target is the processor that sources are compiled for.
type target struct{ features, flags []string }

// wide is x86-64-v3 less FMA. GCC fuses the operations of a complex product even under -ffp-contract=off,
// so only the lack of that instruction keeps the rounding. AVX-512 cannot be had without it.
var wide = target{
	features: []string{"abm", "avx", "avx2", "bmi1", "bmi2", "movbe", "popcnt"},
	flags:    []string{"-mlzcnt", "-mavx2", "-mbmi", "-mbmi2", "-mmovbe", "-mpopcnt"},
}

var (
	featureLine = regexp.MustCompile(`(?m)^(?:flags|Features)\s*:(.*)`)
	// Of x86's flags, these are instructions that a compiler may choose. Most others depend on the kernel.
	instructionSet = regexp.MustCompile(`^(s?sse|avx|amx|bmi|fma|f16c|abm|adx|movbe|popcnt|pni|xop|tbm|gfni|v?aes|v?pclmul|sha_ni|apx)`)
	// With these flags the user has chosen the processor, or lets the width of a vector change the rounding.
	untunable = regexp.MustCompile(`^-(march=|mcpu=|m(no-)?(avx|sse|fma)|Ofast|ffast-math|fassociative-math|funsafe-math|flto)`)
	// An OpenMP SIMD loop may sum in any order.
	simdLoop = regexp.MustCompile(`(?i)omp\b[^\n]*\bsimd\b`)
)

var processorFeatures = sync.OnceValue(func() (features []string) {
	text, _ := os.ReadFile("/proc/cpuinfo") // without it, no feature is known
	if m := featureLine.FindSubmatch(text); m != nil {
		features = strings.Fields(string(m[1]))
	}
	return slices.DeleteFunc(features, func(name string) bool { return runtime.GOARCH == "amd64" && !instructionSet.MatchString(name) })
})

// usableFeatures returns those of this processor, or none if the user wants code that runs anywhere.
func usableFeatures() []string {
	if os.Getenv("TRINE_PORTABLE") == "1" {
		return nil
	}
	return processorFeatures()
}

func lacking(features, present []string) []string {
	return slices.DeleteFunc(slices.Clone(features), func(name string) bool { return slices.Contains(present, name) })
}

func chooseTarget(options Options) target {
	switch flags := options.allFlags(); {
	case slices.ContainsFunc(flags, func(flag string) bool { return strings.HasSuffix(flag, "=native") }):
		return target{features: processorFeatures()}
	case runtime.GOARCH == "amd64" && (options.shared || options.inlined) && len(lacking(wide.features, usableFeatures())) == 0:
		return wide
	}
	return target{}
}

// tuning returns the flags that fit a source to the processor, or nil if they might change its results.
func (c *compilation) tuning(flags []string) []string {
	hasOpenMP := slices.Contains(flags, "-fopenmp") || slices.Contains(flags, "-fopenmp-simd")
	if slices.ContainsFunc(flags, untunable.MatchString) || hasOpenMP && c.hasSIMDLoops() {
		return nil
	}
	return c.target.flags
}

// isVectorMath spots a call of glibc's vector routines, such as _ZGVdN4v_sin. Each width rounds in its own way.
func isVectorMath(symbol string) bool {
	return strings.HasPrefix(symbol, "_ZGV") && !strings.HasPrefix(symbol, "_ZGVZ")
}

// CheckProcessor fails, with a clause, if this node cannot run an object that Trine built.
func CheckProcessor(object string) error {
	if missing := lacking(strings.Fields(string(solib.Section(object, featureSection))), usableFeatures()); len(missing) > 0 {
		return fmt.Errorf("is for a processor with %s, which this node's lacks; build it once more on a node with a compiler, "+
			"with TRINE_PORTABLE=1 set and no -march=native", strings.Join(missing[:min(len(missing), 3)], ", "))
	}
	return nil
}
