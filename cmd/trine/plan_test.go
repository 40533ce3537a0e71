package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func plan(t *testing.T, shape, from, to, flags string) outcome {
	t.Helper()
	return trine(t, append([]string{"plan", "--shape", shape, "--from", from, "--to", to}, strings.Fields(flags)...)...)
}

func TestPlanCountsWhatMoves(t *testing.T) {
	for _, c := range []struct {
		shape, from, to, flags string
		moved, messages        int
	}{
		{"16", "(BLOCK)", "(CYCLIC)", "--ranks 8", 14, 14},
		{"16", "(BLOCK)", "(CYCLIC)", "--ranks 8 --relabel", 8, 8},
		{"48", "(BLOCK)", "(BLOCK)", "--ranks 4 --to-ranks 6", 36, 6},
		{"48", "(BLOCK)", "(BLOCK)", "--ranks 6 --to-ranks 4", 36, 6},
		{"10", "SERIAL", "REPLICATED", "--ranks 2 --to-ranks 4", 30, 3},
		{"0x5", "SERIAL", "(BLOCK,*)", "--ranks 3 --relabel", 0, 0},
		{"1048576x1048576", "(BLOCK,*)", "(*,BLOCK)", "--ranks 65536", 1<<40 - 1<<24, 65536 * 65535},
	} {
		r := object[planReport](t, plan(t, c.shape, c.from, c.to, c.flags+" --json").succeeds(t), "moved_elements", "messages")
		assert.Equal(t, []int{c.moved, 8 * c.moved, c.messages}, []int{r.MovedElements, r.MovedBytes, r.Messages}, "%v", c)
	}
}

func TestPlanShowsTheRelabelling(t *testing.T) {
	assert.Equal(t, `int32 6x6 from (BLOCK,BLOCK) ONTO (2,3) on 6 ranks to (BLOCK,BLOCK) ONTO (2,3) ON (0,2,4,1,3,5) on 6 ranks
relabelled  (BLOCK,BLOCK) ONTO (2,3) ON (0,1,2,3,4,5)
saves       24 elements (100.0%), the best there is
moves       0 elements (0 B) in 0 messages
keeps       36 elements (100.0%)
`, plan(t, "6x6", "(BLOCK,BLOCK) ONTO (2,3)", "(BLOCK,BLOCK) ONTO (2,3) ON (0,2,4,1,3,5)", "--ranks 6 --relabel --type int32").succeeds(t))
}

func TestPlanRefusesBadInput(t *testing.T) {
	plan(t, "8", "(BLOCK)", "(BLOCK,*)", "--ranks 2").fails(t, "--to:", "1 axis")
	plan(t, "8", "(BLOCK) ON (2)", "(BLOCK)", "--ranks 2 --to-ranks 4").fails(t, "--from:", "ON names rank 2")
	plan(t, "8", "(BLOCK)", "(BLOCK)", "--ranks 2 --type real").fails(t, "complex128")
	plan(t, "8", "(BLOCK)", "(BLOCK)", "--ranks 2 --to-ranks 16777216").fails(t, "at most 1048576 ranks")
	plan(t, "8", "(BLOCK)", "(BLOCK)", "--ranks 1048576 --relabel").fails(t, "is 262144")
}
