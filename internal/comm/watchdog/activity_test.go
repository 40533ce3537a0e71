package watchdog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// Each letter is what a rank does for half a second, and what the look after it must find.
func TestActivities(t *testing.T) {
	const period = 500 * time.Millisecond
	deeds := map[rune]func(*reading){
		's': func(*reading) {}, // sleeps
		'c': func(r *reading) { r.cpu += period },
		'b': func(r *reading) { r.blocked, r.cpu = true, r.cpu+period },
		't': func(r *reading) { r.blocked, r.transfers = true, r.transfers+1000 },
		'w': func(r *reading) { r.blocked, r.waits = true, r.waits+2 },
		'p': func(r *reading) { r.polls++ },
		'P': func(r *reading) { r.polls, r.cpu = r.polls+100_000, r.cpu+period },
		'o': func(r *reading) { r.polls, r.cpu = r.polls+50, r.cpu+period },
	}
	for story, want := range map[string]string{
		"cccsss":        "++++++",
		"cbbbc":         "+...+",
		"tttwwbb":       "+++++..",
		"cPPPPt":        "+++..+",
		"cpsssss":       "+++++++",
		"cpsspsspssp":   "+++++++....",
		"cppppsssss":    "+++....+++",
		"coooootoooPP":  "+++ooo+++o..",
		"cPPPccccccccc": "+++.oo+++++++",
	} {
		var observer Observer
		now, got := reading{at: time.Unix(1, 0)}, ""
		for _, deed := range story {
			now.at, now.blocked = now.at.Add(period), false
			deeds[deed](&now)
			got += map[Activity]string{Working: "+", Overlapped: "o", Waiting: "."}[observer.judge(now)]
		}
		assert.Equal(t, want, got, story)
	}
}
