package main

import (
	"debug/elf"
	"fmt"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestC(t *testing.T) {
	program := compile(t, "testdata/api.c", "trine", "-lopenblas", "-lm")
	prints(t, "passed", allRanks, program)
	prints(t, "passed", []int{3}, "env", "TRINE_SHARED=0", program)
}

func TestCPlusPlus(t *testing.T) {
	prints(t, "passed", []int{3}, compile(t, "testdata/api.cpp", "trine"))
}

func TestFortran(t *testing.T) {
	program := compile(t, "testdata/api.f90", "trine")
	prints(t, "passed", allRanks, program)

	_, stderr, err := run(t, 1, program, "fail")
	assert.Error(t, err)
	assert.Contains(t, stderr, "the array has 2 axes but the mapping has 1")
}

func TestExamples(t *testing.T) {
	// The plate starts as an eigenvector of the stencil.
	centre := math.Pow(1-4*0.2*(1-math.Cos(math.Pi/32)), 100)
	var sums string
	for j := range 5 {
		sums += fmt.Sprintf("column %d sums to %d\n", j, (j+1)*1000*1001/2)
	}
	for source, want := range map[string]string{
		"sums.c":        sums,
		"transpose.cpp": "11 21 31 41 51\n12 22 32 42 52\n13 23 33 43 53\n",
		"heat.f90":      fmt.Sprintf("the centre is at %.8f\n", centre),
	} {
		t.Run(source, func(t *testing.T) { prints(t, want, []int{4}, compile(t, "../examples/libtrine/"+source, "trine")) })
	}
}

func exports(t *testing.T, library string) (names []string) {
	f, err := elf.Open(installed(t, "lib/"+library))
	require.NoError(t, err)
	defer func() { _ = f.Close() }()
	symbols, err := f.DynamicSymbols()
	require.NoError(t, err)
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_LOCAL {
			names = append(names, s.Name)
		}
	}
	return names
}

func TestOnlyTheHeadersSymbolsAreVisible(t *testing.T) {
	var declared []string
	for _, header := range []string{"trine.h", "private.h"} {
		text, err := os.ReadFile(header)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`(trine_\w+)\(`).FindAllStringSubmatch(string(text), -1) {
			declared = append(declared, match[1])
		}
	}
	assert.ElementsMatch(t, declared, exports(t, "libtrine.so"))

	var routines []string
	for letter := range strings.SplitSeq("sdczi", "") {
		routines = append(routines, "p"+letter+"gemr2d_", "Cp"+letter+"gemr2d")
	}
	assert.ElementsMatch(t, routines, exports(t, "libtrine-gemr2d.so"))
}
