package graph

import (
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
)

// An Option changes how a graph is made. The zero Option changes nothing. Making one is
// not collective.
type Option option.Of[settings]

// fileOptions is the kind of those that only [Read] takes.
const fileOptions option.Kind = 1

type settings struct {
	undirected, unweighted bool
	format                 Format
	vertexFile             string
	tunings                []func(*Techniques)
}

var (
	// Undirected makes every edge lead both ways.
	Undirected = Option(option.New(option.General, "Undirected", func(s *settings) { s.undirected = true }))
	// Unweighted ignores any weights, which saves half the memory. Every edge then weighs 1.
	Unweighted = Option(option.New(option.General, "Unweighted", func(s *settings) { s.unweighted = true }))
)

// InFormat tells [Read] the format of a text file.
func InFormat(f Format) Option {
	return Option(option.New(fileOptions, fmt.Sprintf("InFormat(%q)", f), func(s *settings) { s.format = f }))
}

// VertexFile gives [Read] a file with the id of a vertex on each line, such as LDBC's .v.
// The graph then has exactly those vertices.
func VertexFile(path string) Option {
	return Option(option.New(fileOptions, fmt.Sprintf("VertexFile(%q)", path), func(s *settings) { s.vertexFile = path }))
}

// Tune lets change alter the techniques that were chosen for the job.
//
//	graph.Tune(func(t *graph.Techniques) { t.HubDegree = 0 })
func Tune(change func(*Techniques)) Option {
	return Option(option.New(option.General, "Tune", func(s *settings) { s.tunings = append(s.tunings, change) }))
}

// Techniques change how fast a graph's algorithms run. Results stay the same, but for the
// last bits of sums and the choice among equally near parents. The zero value has all off.
type Techniques struct {
	// LockFree has workers sort records by destination through counts and prefix sums,
	// instead of taking a lock for each.
	LockFree bool `json:"lock_free"`
	// Pipeline makes, sends and applies records at the same time, instead of by turns.
	Pipeline bool `json:"pipeline"`
	// GroupSize is how many consecutive ranks form a group. A rank sends to each other
	// group through one relay. With 0 it sends to every rank directly.
	GroupSize int `json:"group_size"`
	// HubDegree is how many edges, in or out, make a vertex a hub, which all ranks mirror.
	// With 0 there are none.
	HubDegree int `json:"hub_degree"`
	// BinSize is how many vertices share a bin, rounded up to a power of two. Arriving
	// records are sorted into bins, and each bin is updated by one worker. With 0 they are
	// applied as they come.
	BinSize int `json:"bin_size"`
	// BottomUp lets [BFS] search from the unreached vertices while the frontier is large.
	BottomUp bool `json:"bottom_up"`
}

// A jobShape is what the choice of techniques depends on.
type jobShape struct{ ranks, perHost, cores int }

const (
	directRanks    = 64 // up to which every rank can afford a batch for every other
	pipelineCores  = 3  // one for each stage
	binCores       = 4  // with fewer, sorting costs more than one worker takes to apply the records
	defaultBinSize = 1 << 15
)

func (j jobShape) techniques() Techniques {
	t := Techniques{LockFree: true, Pipeline: j.cores >= pipelineCores, HubDegree: 2 * j.ranks, BottomUp: true}
	if j.cores >= binCores {
		t.BinSize = defaultBinSize
	}
	if j.ranks > directRanks && j.perHost < j.ranks {
		// A rank has the fewest peers at the square root. Whole hosts keep the second hop on one host.
		t.GroupSize = j.perHost * max(int(math.Round(math.Sqrt(float64(j.ranks))/float64(j.perHost))), 1)
	}
	return t
}

// chooseTechniques returns the techniques for a team. Collective.
func (s settings) chooseTechniques(t *team.Team) Techniques {
	least := []int{-len(t.Neighbours()), team.Threads()} // the most ranks on a host, and the fewest cores
	collective.Check(mpi.Allreduce(t.Comm(), least, mpi.Min))
	chosen := jobShape{t.Comm().Size(), -least[0], least[1]}.techniques()
	for _, change := range s.tunings {
		change(&chosen)
	}
	text := fmt.Sprintf("the techniques %+v", chosen)
	collective.Check(t.Voter().Vote(agree.Of(text), nil, func() string { return text }))
	collective.Require(min(chosen.GroupSize, chosen.HubDegree, chosen.BinSize) >= 0, "%s have a negative size; 0 turns one off", text)
	return chosen
}
