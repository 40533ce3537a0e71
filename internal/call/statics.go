package call

import (
	"errors"
	"strings"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/hpf/signature"
)

// A routine that initialises module, COMMON or SAVE data may have run on another team, so
// the ranks also vote on which of the data that the body reads has been set.

// staticsState keeps the hash of that, which seldom changes.
type staticsState struct {
	provided *signature.Provided
	hash     agree.Hash
}

const staticsClause = " with module, COMMON or SAVE data from "

// addStatics adds what has been set on this rank to the step.
func (c *Call) addStatics() {
	if provided := c.Statics.Provided(); provided == nil {
		c.staticsSet = staticsState{}
		return
	} else if provided != c.staticsSet.provided {
		c.staticsSet = staticsState{provided, agree.Of(provided.Data)}
	}
	c.Step = c.Step.Int(int(c.staticsSet.hash))
}

func (s staticsState) String() string {
	if s.provided == nil {
		return ""
	}
	return staticsClause + s.provided.By
}

// adviseOnStatics gives the remedy if the ranks differ in nothing else.
func adviseOnStatics(err error) {
	var split *agree.Mismatch
	if !errors.As(err, &split) {
		return
	}
	first, second := split.Places()
	firstCall, _, _ := strings.Cut(first, staticsClause)
	secondCall, _, _ := strings.Cut(second, staticsClause)
	if first != second && firstCall == secondCall {
		split.Remedy = "each rank has its own such data, so first call the routines that set it on this team too"
	}
}
