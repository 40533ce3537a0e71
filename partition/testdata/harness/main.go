// The harness compares translated functions with their originals, or times them. The tests
// put it in one package with some kernels, their translations and a list of cases.
package main

import (
	"errors"
	"flag"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trine-hpc/trine/partition/spmd/spmdtest"
	"github.com/trine-hpc/trine/runtime"
)

// A kernel's functions have types of their own, so they are called by reflection.
type kernel struct {
	name                            string
	original, parallel, distributed any
	arguments                       func(n, m, k int) []any
	timed                           [3]int
	tolerance                       float64
	grid                            bool // its ranks may form one of two axes
}

var (
	kernels []kernel
	extras  = map[string]func(*runtime.Team) error{}

	// Failing have arguments on which the original panics. For those of panicking, the translation does too.
	failing, panicking []kernel

	// Kernels that use globals replace these.
	resetGlobals = func() {}
	globals      = func() string { return "" }
)

var sizes = [][3]int{{0, 0, 0}, {1, 2, 1}, {5, 3, 2}, {13, 17, 3}, {70, 37, 4}}

func main() {
	only := flag.String("run", "", "a pattern for the kernels")
	timing := flag.Bool("time", false, "time them instead")
	fatal := flag.Int("panic", -1, "run only this case that panics")
	flag.Parse()
	runtime.Main(func(t *runtime.Team) error {
		if *fatal >= 0 {
			return compareFailure(t, panicking[*fatal])
		}
		var failures []error
		for _, k := range failing {
			failures = append(failures, t.Agree(compareFailure(t, k)))
		}
		for _, k := range kernels {
			if !regexp.MustCompile(*only).MatchString(k.name) {
				continue
			}
			if *timing {
				measure(t, k)
				continue
			}
			for i, size := range sizes {
				failures = append(failures, t.Agree(compare(t, k, size, -1)), t.Agree(compare(t, k, size, i)))
				if k.grid {
					failures = append(failures, t.Agree(compare(t, k, size, onGrid+i)))
				}
			}
			t.Printf("checked %s\n", k.name)
		}
		for _, name := range sortedKeys(extras) {
			if !*timing && regexp.MustCompile(*only).MatchString(name) {
				failures = append(failures, t.Agree(extras[name](t)))
				t.Printf("checked %s\n", name)
			}
		}
		return errors.Join(failures...)
	})
}

func call(function any, args []reflect.Value) []reflect.Value {
	return reflect.ValueOf(function).Call(args)
}

// callOnTeam returns the results but for the last, which is the error.
func callOnTeam(t *runtime.Team, function any, args []reflect.Value) ([]reflect.Value, error) {
	results := call(function, append([]reflect.Value{reflect.ValueOf(t)}, args...))
	err, _ := results[len(results)-1].Interface().(error)
	return results[:len(results)-1], err
}

// compare runs the drop-in if mapping is negative, and otherwise the form on distributed arrays.
func compare(t *runtime.Team, k kernel, size [3]int, mapping int) error {
	want, _ := k.values(size)
	want = slices.Concat(want, call(k.original, want), []reflect.Value{reflect.ValueOf(globals())})
	for i := range want {
		want[i] = clone(want[i]) // an argument may be a part of a global
	}
	got, shapes := k.values(size)
	function, args, finish := k.parallel, got, func() {}
	if mapping >= 0 {
		if reflect.TypeOf(k.distributed).NumIn() != len(got)+1 { // it takes a struct's fields
			return nil
		}
		if args, finish = distribute(t, k.distributed, got, shapes, mapping); args == nil {
			return nil
		}
		function = k.distributed
	}
	where := fmt.Sprintf("%s at %v with mapping %d", k.name, size, mapping)
	results, err := callOnTeam(t, function, args)
	if err != nil {
		return fmt.Errorf("%s: %w", where, err)
	}
	finish()
	return differences(where, slices.Concat(got, results, []reflect.Value{reflect.ValueOf(globals())}), want, k.tolerance)
}

func clone(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface && !v.IsNil() && v.Elem().Kind() == reflect.Slice {
		return clone(v.Elem())
	}
	if v.Kind() != reflect.Slice || v.IsNil() {
		return v
	}
	copied := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
	for i := range v.Len() {
		copied.Index(i).Set(clone(v.Index(i)))
	}
	return copied
}

// compareFailure checks that the original panics, and that the drop-in gives an error with a line.
func compareFailure(t *runtime.Team, k kernel) error {
	panicked := false
	func() {
		defer func() { panicked = recover() != nil }()
		args, _ := k.values(sizes[0])
		call(k.original, args)
	}()
	args, _ := k.values(sizes[0])
	if _, err := callOnTeam(t, k.parallel, args); !panicked || fails(err, ".go:") != nil {
		return fmt.Errorf("%s: that the original panics is %v, and the error is %v", k.name, panicked, err)
	}
	return nil
}

type recorder struct {
	testing.TB
	failures []error
}

func (r *recorder) Helper() {}
func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Errorf(format, args...))
}

func differences(where string, got, want []reflect.Value, tolerance float64) error {
	r := &recorder{}
	for i := range got {
		name := fmt.Sprintf("%s: value %d", where, i)
		switch g := got[i].Interface().(type) {
		case float64:
			same(r, name, g, want[i], tolerance)
		case []float64:
			same(r, name, g, want[i], tolerance)
		case [][]float64:
			same(r, name, g, want[i], tolerance)
		case [][][]float64:
			same(r, name, g, want[i], tolerance)
		case [][]float32:
			same(r, name, g, want[i], tolerance)
		case [][]int:
			same(r, name, g, want[i], tolerance)
		case interface{ RawRowView(int) []float64 }:
			if !reflect.DeepEqual(g, want[i].Interface()) {
				r.Errorf("%s differs", name)
			}
		case error:
			if want[i].IsNil() {
				r.Errorf("%s is %v", name, g)
			}
		default: // %v tells all numbers apart, and -0 from 0
			if got[i].Kind() != reflect.Func && fmt.Sprint(g) != fmt.Sprint(want[i].Interface()) {
				r.Errorf("%s is %.200s, want %.200s", name, fmt.Sprint(g), fmt.Sprint(want[i].Interface()))
			}
		}
	}
	return errors.Join(r.failures...)
}

func same[S any](r *recorder, name string, got S, want reflect.Value, tolerance float64) {
	spmdtest.Compare(r, name, got, want.Interface().(S), tolerance)
}

func fails(err error, text string) error {
	if err == nil || !strings.Contains(err.Error(), text) {
		return fmt.Errorf("the error is %v, want one with %q", err, text)
	}
	return nil
}
