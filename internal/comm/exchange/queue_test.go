package exchange_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/comm/exchange"
)

// The sizes lie on both sides of the limit for rings, and there are more sends than may be under way.
func TestAQueueKeepsTheOrderOfShortAndLongTransfers(t *testing.T) {
	onEveryPath(t, func(t *testing.T, x *exchange.Transport, _ path) {
		rank, ranks := x.Comm().Rank(), x.Comm().Size()
		q := exchange.Queue{Transport: x}
		var want, got [][]byte
		for round := range 40 {
			message := bytes.Repeat([]byte{byte(round)}, 1+round*round%301)
			if rank > 0 {
				want = append(want, message)
				q.Receive(rank-1, len(message), func(b []byte) { got = append(got, bytes.Clone(b)) })
				q.Poll()
			}
			if round%3 == 0 {
				q.WaitReceives()
				assert.Equal(t, want, got)
			}
			if rank+1 < ranks {
				q.Send(rank+1, len(message), func(b []byte) { copy(b, message) })
			}
		}
		q.Wait()
		assert.Equal(t, want, got)
	})
}

func TestBroadcastFromEachRoot(t *testing.T) {
	onEveryPath(t, func(t *testing.T, x *exchange.Transport, _ path) {
		for root := range x.Comm().Size() {
			want := draw(root, 1, 100, 1000)
			got := make([]int, len(want))
			if root == x.Comm().Rank() {
				copy(got, want)
			}
			exchange.Broadcast(x, got, root)
			assert.Equal(t, append([]int{}, want...), got)
		}
	})
}
