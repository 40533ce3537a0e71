package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestTheAnswerIsTheSameOnAnyRankCount(t *testing.T) {
	runtest.Run(t, []int{1, 2, 3, 4, 6}, func(t *testing.T, team *runtime.Team) {
		assert.Equal(t, "0.658928", fmt.Sprintf("%.6f", runtime.Must(capacitance(team, 16))))
	})
}

func TestTheDefaultSize(t *testing.T) {
	runtest.Run(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		assert.Equal(t, "0.659370", fmt.Sprintf("%.6f", runtime.Must(capacitance(team, *side))))
	})
}

func TestMoreRanksThanPanels(t *testing.T) {
	runtest.Run(t, []int{7}, func(t *testing.T, team *runtime.Team) {
		alone := runtime.Must(team.Split(team.Rank()))
		assert.InDelta(t, runtime.Must(capacitance(alone, 1)), runtime.Must(capacitance(team, 1)), 1e-14)
		assert.NoError(t, alone.Close())
	})
}
