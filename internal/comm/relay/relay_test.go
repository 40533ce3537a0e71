package relay_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestVotesAndParcelsGoThroughLeaders(t *testing.T) {
	runtest.Run(t, []int{6}, func(t *testing.T, team *runtime.Team) {
		c := team.Comm()
		for _, hosts := range []struct {
			of       string
			unshared int // a rank
			steps    int
		}{{"aaabbb", -1, 1}, {"abcaab", -1, 2}, {"abcdea", -1, 3}, {"aaaaaa", 4, 1}, {"aaabbb", 3, 2}} {
			var neighbours []int
			for rank := range hosts.of {
				if hosts.of[rank] == hosts.of[c.Rank()] {
					neighbours = append(neighbours, rank)
				}
			}
			shm.Enabled = c.Rank() != hosts.unshared
			require.NoError(t, agree.Open(c, neighbours))
			v := agree.New(c)
			assert.Equal(t, hosts.steps, v.Relay().Steps(), hosts.of)
			parcels(t, v.Relay(), c.Rank())
			votes(t, v, c.Rank())
			agree.Close(c)
		}
	})
}

func parcels(t *testing.T, r *relay.Relay, rank int) {
	contents := func(from, to, k, size int) []byte {
		return bytes.Repeat([]byte{byte(100*k + 10*from + to)}, size+from)
	}
	// The longest make messages in two parts.
	for _, size := range []int{1, 5500, 13} {
		var want []relay.Parcel
		r.Begin()
		for gap := 1; gap < 6; gap++ {
			for k := range 2 {
				to, from := (rank+gap)%6, (rank-gap+6)%6
				copy(r.Post(to, size+rank), contents(rank, to, k, size))
				want = append(want, relay.Parcel{From: from, Bytes: contents(from, rank, k, size)})
			}
		}
		b := relay.Ballot{int64(rank), int64(-rank), 4: int64(size)}
		require.NoError(t, r.Round(&b))
		assert.Equal(t, relay.Ballot{5, 0, 4: int64(size)}, b)
		arrived, _ := r.Arrived()
		assert.Equal(t, want, arrived)
	}

	// Too much for one mailbox does not harm the others.
	r.Begin()
	if rank != 5 {
		r.Post(5, 20_000)
	}
	require.NoError(t, r.Round(new(relay.Ballot)))
	arrived, complete := r.Arrived()
	assert.True(t, complete && rank != 5 && len(arrived) == 0 || rank == 5 && (!complete || len(arrived) == 5))
}

// votes has each rank in turn fail, and then stray, while the others bring parcels.
func votes(t *testing.T, v *agree.Voter, rank int) {
	for odd := range 6 {
		var err error
		step, place := agree.Of("here"), "here"
		if rank == odd {
			err = errors.New("broken")
		}
		var failure *agree.RankError
		require.ErrorAs(t, v.Vote(step, err, nil), &failure)
		assert.Equal(t, odd, failure.Rank)

		if rank == odd {
			step, place = agree.Of("there"), "there"
		} else {
			v.Relay().Begin()
			v.Relay().Post(odd, 100)
		}
		assert.ErrorIs(t, v.Vote(step, nil, func() string { return place }), agree.ErrMismatch)
		_, complete := v.Relay().Arrived()
		assert.False(t, complete)

		// A vote may pass although one rank has come for something else.
		for _, purpose := range []agree.Hash{step, 7} {
			v.Relay().Attend(uint64(purpose))
			if rank != 5-odd {
				v.Relay().Begin()
			}
			assert.NoError(t, v.Vote(0, nil, nil))
			_, complete = v.Relay().Arrived()
			assert.False(t, complete)
			assert.Equal(t, purpose == 7, v.Relay().Attended())
		}
	}
}
