package watchdog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// Each letter is what a rank does for half a second, and what the look after it must find.
func TestActivities(t *testing.T) {
	const period = 500 * time.Millisecond
	actions := map[rune]func(*reading){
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
		var observer observer
		now, got := reading{at: time.Unix(1, 0)}, ""
		for _, action := range story {
			now.at, now.blocked = now.at.Add(period), false
			actions[action](&now)
			got += map[activity]string{working: "+", overlapped: "o", waiting: "."}[observer.classify(now)]
		}
		assert.Equal(t, want, got, story)
	}
}
