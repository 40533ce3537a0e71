package machine

import "fmt"

// Doubts are the ways in which a prediction goes beyond what was measured.
type Doubts uint

// The doubts, in the order of their names.
const (
	MoreRanks Doubts = 1 << iota
	NoNetwork
	LargerSize
	GuessedIterations
	GuessedPartition
	PoorCalibration
)

var doubts = [...]struct{ name, meaning string }{
	{"ranks", "more ranks than were measured, in all or on a host"},
	{"network", fmt.Sprintf("no network was measured; %g µs and %g GB/s a host are assumed", assumedLatency*1e6, assumedBandwidth/1e9)},
	{"size", "a rank has more data than was measured; the last rate is kept"},
	{"iterations", "the number of iterations is an estimate"},
	{"partition", "parts and halos are scaled from a partition for fewer ranks"},
	{"calibration", "the calibration was quick, oversubscribed or disturbed"},
}

// If returns the doubts if they apply, and otherwise none.
func (d Doubts) If(applies bool) Doubts {
	if applies {
		return d
	}
	return 0
}

// Names returns a word for each doubt, and never nil.
func (d Doubts) Names() []string {
	names := []string{}
	for i, doubt := range doubts {
		if d>>i&1 != 0 {
			names = append(names, doubt.name)
		}
	}
	return names
}

// Meaning explains one of [Doubts.Names].
func Meaning(name string) string {
	for _, doubt := range doubts {
		if doubt.name == name {
			return doubt.meaning
		}
	}
	return ""
}
