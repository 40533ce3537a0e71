package main

import (
	"reflect"
	"slices"
	"time"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A peer is a kernel written by hand for Trine, with the parameters of its distributed form.
type peer struct {
	function any
	// lay puts the arguments where a function wants them, before the clock starts.
	lay func(args []reflect.Value, byHand bool)
}

var peers = map[string]*peer{}

// measure prints a kernel's median seconds: the original's on one rank while the others sleep, the
// drop-in's, and if it has a peer, those of the distributed form and the peer. They take turns.
func measure(t *runtime.Team, k kernel) {
	clock := func(run func()) float64 {
		runtime.Check(t.Comm().Barrier())
		start := time.Now()
		run()
		seconds := []float64{time.Since(start).Seconds()}
		runtime.Check(mpi.Allreduce(t.Comm(), seconds, mpi.Max))
		return seconds[0]
	}
	var times [4][]float64
	var want []reflect.Value
	repeats := map[bool]int{false: 3, true: 15}[peers[k.name] != nil]
	for repeat := range repeats {
		got, shapes := k.values(k.timed)
		if repeat < 5 { // it takes longest, and the other ratio needs the repeats more
			want, _ = k.values(k.timed)
			times[0] = append(times[0], alone(t, func() { call(k.original, want) }))
		}
		times[1] = append(times[1], clock(func() { runtime.Must(callOnTeam(t, k.parallel, got)) }))
		check := func(what string) {
			var err error
			if t.Rank() == 0 {
				err = differences(k.name+what, got, want, 0)
			}
			runtime.Check(t.Agree(err))
		}
		if repeat == 0 {
			check("")
		}
		for form := 2; form < 4 && peers[k.name] != nil; form++ {
			got, _ = k.values(k.timed)
			args, finish := distribute(t, k.distributed, got, shapes, -1)
			function := []any{2: k.distributed, 3: peers[k.name].function}[form]
			peers[k.name].lay(args, form == 3)
			times[form] = append(times[form], clock(func() { runtime.Must(callOnTeam(t, function, args)) }))
			if repeat == 0 {
				finish()
				check([]string{2: " on distributed arrays", 3: " by hand"}[form])
			}
		}
	}
	t.Printf("timed %s", k.name)
	for _, seconds := range times {
		if slices.Sort(seconds); seconds != nil {
			t.Printf(" %g", seconds[len(seconds)/2])
		}
	}
	t.Printf("\n")
}

// alone times work on rank 0. The others sleep, since a rank that waited in MPI would take a share of the processor.
func alone(t *runtime.Team, work func()) float64 {
	seconds := []float64{0}
	if t.Rank() > 0 {
		for done := runtime.Must(mpi.Irecv(t.Comm(), seconds, 0, 0)); !runtime.Must(done.Test()); {
			time.Sleep(5 * time.Millisecond)
		}
		return seconds[0]
	}
	start := time.Now()
	work()
	seconds[0] = time.Since(start).Seconds()
	for rank := 1; rank < t.Size(); rank++ {
		runtime.Check(mpi.Send(t.Comm(), seconds, rank, 0))
	}
	return seconds[0]
}
