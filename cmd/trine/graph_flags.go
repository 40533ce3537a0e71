package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/runtime"
)

// techniqueFlags adds a switch for each technique, and returns the option that applies those given.
func techniqueFlags(flags *pflag.FlagSet) graph.Option {
	var changes []func(*graph.Techniques)
	toggle := func(name, usage string, field func(*graph.Techniques) *bool) {
		flags.Func(name, usage+": `on|off`", func(text string) error {
			if text != "on" && text != "off" {
				return errors.New("it must be on or off")
			}
			changes = append(changes, func(t *graph.Techniques) { *field(t) = text == "on" })
			return nil
		})
	}
	size := func(name, usage string, field func(*graph.Techniques) *int) {
		flags.Func(name, usage+": `N|off`", func(text string) error {
			var n count
			if err := n.Set(text); err != nil && text != "off" {
				return fmt.Errorf("%w, or off", err)
			}
			changes = append(changes, func(t *graph.Techniques) { *field(t) = int(n) })
			return nil
		})
	}
	toggle("lock-free", "sort records by prefix sums instead of locks", func(t *graph.Techniques) *bool { return &t.LockFree })
	toggle("pipeline", "make, send and apply records at once", func(t *graph.Techniques) *bool { return &t.Pipeline })
	size("groups", "relay messages between groups of N ranks", func(t *graph.Techniques) *int { return &t.GroupSize })
	size("hubs", "mirror the vertices that have at least N edges", func(t *graph.Techniques) *int { return &t.HubDegree })
	size("bins", "apply records in bins of N vertices", func(t *graph.Techniques) *int { return &t.BinSize })
	toggle("bottom-up", "let a wide search start from the unreached vertices", func(t *graph.Techniques) *bool { return &t.BottomUp })
	return graph.Tune(func(t *graph.Techniques) {
		for _, change := range changes {
			change(t)
		}
	})
}

// graphFacts are part of every report on a graph.
type graphFacts struct {
	Vertices    int              `json:"vertices"`
	Edges       int              `json:"edges"`
	Duplicates  int              `json:"duplicates"`
	Directed    bool             `json:"directed"`
	Ranks       int              `json:"ranks"`
	Techniques  graph.Techniques `json:"techniques"`
	Bytes       int              `json:"bytes"`
	StoredEdges int              `json:"stored_edges"`
	Hubs        int              `json:"hubs"`
	Messages    int              `json:"messages"`
	Records     int              `json:"records"`
	kind        string
}

// factsOf returns the size of a graph, and its traffic so far. Collective.
func factsOf(g *graph.Graph) graphFacts {
	u := runtime.Must(g.Usage())
	return graphFacts{g.Vertices(), g.Edges(), g.Duplicates(), g.Directed(), g.Team().Size(), g.Techniques(),
		u.Bytes, u.StoredEdges, u.Hubs, u.Messages, u.Records, g.String()}
}

func (f graphFacts) String() string {
	var text strings.Builder
	text.WriteString(f.kind)
	if f.Duplicates > 0 {
		fmt.Fprintf(&text, " (%s merged)", human.Count(f.Duplicates, "duplicate", "duplicates"))
	}
	fmt.Fprintf(&text, ", in %s on %s\n", human.Bytes(f.Bytes), human.Count(f.Ranks, "rank", "ranks"))
	return text.String()
}
