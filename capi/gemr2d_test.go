//go:build !sitescalapack

package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/testing/env"
)

var scalapack = env.ScaLAPACK()

func TestGemr2d(t *testing.T) {
	program := compile(t, "testdata/gemr2d.c", "trine-gemr2d", scalapack)
	t.Run("agrees with ScaLAPACK", func(t *testing.T) { prints(t, "passed", allRanks, program, "random") })
	t.Run("does not grow", func(t *testing.T) { prints(t, "passed", []int{1}, program, "steady") })
	t.Run("above 2 GiB", func(t *testing.T) {
		if os.Getenv("TRINE_TEST_LARGE") == "" {
			t.Skip("needs 5 GB; set TRINE_TEST_LARGE=1")
		}
		prints(t, "passed", []int{1, 2}, program, "large")
	})
	for mistake, want := range map[string]string{
		"bounds": "pdgemr2d: B has 9 rows, so it lacks those from 2 to 10",
		"lld":    "pdgemr2d: LLD of A is 8 on rank 1, which holds 9 rows",
		"size":   "pdgemr2d: M and N are 9 and 9 on rank 0, but 8 and 9 on rank 1",
		"absent": "pdgemr2d: the grid of B is 1x2, but 1 of the calling ranks are in it",
	} {
		t.Run(mistake, func(t *testing.T) {
			_, stderr, err := run(t, 2, program, "mistake", mistake)
			assert.Error(t, err)
			assert.Contains(t, stderr, want)
		})
	}
}

func TestGemr2dNeedsNoRelinking(t *testing.T) {
	preload := "LD_PRELOAD=" + installed(t, "lib/libtrine-gemr2d.so")
	prints(t, "passed", []int{2}, "env", preload, compile(t, "testdata/gemr2d.c", "", scalapack), "random")
}
