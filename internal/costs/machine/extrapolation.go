package machine

import "fmt"

// Extrapolations are the ways in which a prediction goes beyond what was measured.
type Extrapolations uint

// The extrapolations, in the order of their names.
const (
	MoreRanks Extrapolations = 1 << iota
	NoNetwork
	LargerSize
	EstimatedIterations
	ScaledPartition
	PoorCalibration
)

var extrapolations = [...]struct{ name, meaning string }{
	{"ranks", "more ranks than were measured, in all or on a host"},
	{"network", fmt.Sprintf("no network was measured; %g µs and %g GB/s a host are assumed", assumedLatency*1e6, assumedBandwidth/1e9)},
	{"size", "a rank has more data than was measured; the last rate is kept"},
	{"iterations", "the number of iterations is an estimate"},
	{"partition", "parts and halos are scaled from a partition for fewer ranks"},
	{"calibration", "the calibration was quick, oversubscribed or disturbed"},
}

// If returns the set if the condition applies, and otherwise none.
func (set Extrapolations) If(applies bool) Extrapolations {
	if applies {
		return set
	}
	return 0
}

// Names returns a word for each extrapolation, and never nil.
func (set Extrapolations) Names() []string {
	names := []string{}
	for i, e := range extrapolations {
		if set&(1<<i) != 0 {
			names = append(names, e.name)
		}
	}
	return names
}

// Meaning explains one of [Extrapolations.Names].
func Meaning(name string) string {
	for _, e := range extrapolations {
		if e.name == name {
			return e.meaning
		}
	}
	return ""
}
