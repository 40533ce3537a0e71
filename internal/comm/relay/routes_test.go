package relay

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func evenRoutes(hosts, each int) Routes {
	leaderOf := make([]int, hosts*each)
	for rank := range leaderOf {
		leaderOf[rank] = rank / each * each
	}
	return newRoutes(leaderOf)
}

// count follows so many numbers from each host to every other, and returns the messages of that round.
func count(t *testing.T, r Routes, numbers int) (messages int) {
	steps, words := map[int][]step{}, map[step]int{}
	for _, leader := range r.leaders {
		steps[leader] = r.stepsOf(leader)
	}
	for _, from := range r.leaders {
		for _, to := range r.leaders {
			at := from
			for k := range r.Steps() {
				if s := steps[at][k]; r.takes(s, to) {
					require.Equal(t, at, steps[s.to][k].from)
					words[s], at = words[s]+numbers*label(wordBytes).words(), s.to
				}
			}
			require.Equal(t, to, at)
		}
	}
	for rank := range r.hostOf {
		for _, s := range r.stepsOf(rank) {
			messages += r.messages(headerWords + words[s])
		}
	}
	return messages
}

func TestParcelsArriveAmongAnyNumberOfHosts(t *testing.T) {
	for hosts := 1; hosts < 20; hosts++ {
		r := evenRoutes(hosts, 3)
		assert.Equal(t, hosts*r.Steps(), count(t, r, 1))
	}
}

func TestTheManualHasTheCountsFor128HostsOf64Ranks(t *testing.T) {
	const hosts, each, ranks = 128, 64, 128 * 64
	manual, err := os.ReadFile("../../../docs/clusters.md")
	require.NoError(t, err)
	has := func(work string, without, with int) {
		assert.Contains(t, string(manual), fmt.Sprintf("| %s | %d | %d |", work, without, with))
	}
	led, unled, crossing := evenRoutes(hosts, each), evenRoutes(ranks, 1), 0
	for rank := range ranks {
		for _, s := range unled.stepsOf(rank) {
			if led.apart(rank, s.to) {
				crossing++
			}
		}
	}
	has("a vote", crossing, count(t, led, 0))
	for work, partners := range map[string]int{"a number from each rank to one on every host": 1, "a number from each rank to every other": each} {
		require.True(t, led.Suits(Load{hosts * partners * wordBytes, hosts * partners, (hosts - 1) * partners}))
		has(work, ranks*(hosts-1)*partners, count(t, led, each*partners))
	}
	assert.True(t, led.Suits(Load{127 * 40, 127, 127}))
	assert.False(t, led.Suits(Load{127 * 48, 127, 127}))
	assert.False(t, led.Suits(Load{63 * 40, 63, 0}), "ranks of a host reach each other more quickly")
}
