package team

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
)

// A taskError is the failure of a region, in the numbering of the region's team.
type taskError struct {
	Task    string // outer/inner, if nested
	Ranks   []int
	Rank    int // the one that failed alone, or -1
	Message string
	cause   error
}

func (e *taskError) Unwrap() error { return e.cause }

func (e *taskError) Error() string {
	if e.Rank < 0 {
		return label(e.Task, e.Ranks) + ": " + e.Message
	}
	return fmt.Sprintf("%s: rank %d: %s", label(e.Task, e.Ranks), e.Rank, e.Message)
}

// An outerError reached a task from an enclosing team, and counts that one's ranks.
type outerError struct{ error }

func (e outerError) Unwrap() error { return e.error }

func label(task string, ranks []int) string {
	return fmt.Sprintf("task %q on %s", task, RankList(ranks))
}

// RankList returns text such as "rank 3" or "ranks 0-2,5".
func RankList(ranks []int) string { return human.Ranks(ranks, ",") }

// newTaskError restates the error of this rank's task for the region's team.
func (r *region) newTaskError(err error) *taskError {
	task := r.tasks[r.mine]
	e := &taskError{Task: task.Name, Ranks: task.Ranks, Rank: -1, Message: err.Error()}
	var nested *taskError
	var rankErr *agree.RankError
	switch {
	case errors.As(err, &outerError{}):
		return e
	case errors.As(err, &nested):
		if ranks, ok := renumber(task.Ranks, nested.Ranks...); ok {
			e.Task, e.Ranks = task.Name+"/"+nested.Task, ranks
			e.Message = strings.Replace(e.Message, nested.Error(), nested.Message, 1)
			if nested.Rank >= 0 {
				e.Rank = task.Ranks[nested.Rank]
			}
		}
	case errors.As(err, &rankErr):
		if ranks, ok := renumber(task.Ranks, rankErr.Rank); ok {
			e.Rank, e.Message = ranks[0], strings.Replace(e.Message, rankErr.Error(), rankErr.Message, 1)
		}
	}
	if errors.Is(err, agree.ErrMismatch) {
		e.Message = rankPhrase.ReplaceAllStringFunc(e.Message, func(phrase string) string {
			rank, _ := strconv.Atoi(strings.Fields(phrase)[1]) // too long a number is out of range
			if ranks, ok := renumber(task.Ranks, rank); ok {
				return fmt.Sprintf("rank %d is at", ranks[0])
			}
			return phrase
		})
	}
	return e
}

// rankPhrase is how a mismatch names ranks. One that has been relayed is only text.
var rankPhrase = regexp.MustCompile(`rank \d+ is at`)

// renumber fails on ranks from an error that the body brought from some other team.
func renumber(outer []int, inner ...int) (ranks []int, ok bool) {
	for _, rank := range inner {
		if rank < 0 || rank >= len(outer) {
			return nil, false
		}
		ranks = append(ranks, outer[rank])
	}
	return ranks, true
}

// broadcastError returns the root's error on all ranks of the region. Collective.
func (r *region) broadcastError(root int, err error) error {
	var e *taskError
	if r.team.comm.Rank() == root {
		e = r.newTaskError(err)
	} else {
		err = nil
	}
	cause := r.team.voter.Vote(0, err, nil)
	if e, err = Broadcast(r.team, e, root); err != nil {
		return err
	}
	e.cause = cause
	if rankErr := (*agree.RankError)(nil); errors.As(e.cause, &rankErr) {
		rankErr.Message = e.Message
		if e.Rank >= 0 {
			rankErr.Rank = e.Rank
		}
	}
	return e
}

func (r *region) mismatch(task int, message string) error {
	return &taskError{r.tasks[task].Name, r.tasks[task].Ranks, -1, message, agree.ErrMismatch}
}
