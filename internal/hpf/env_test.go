package hpf_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
)

var errUnknown = errors.New("the test gives no such value")

// An env is a call, with its arguments by name.
type env struct {
	ranks   int
	scalars map[string]int
	shapes  map[string][]int
	vectors map[string][]int
	layouts map[string]*layout.Layout
}

func (e *env) Scalar(a *hpf.Arg) (hpf.Value, error) {
	if a.Role == hpf.Supplied {
		return hpf.Eval(a.Supply, e)
	}
	n, ok := e.scalars[a.Name]
	if !ok {
		return hpf.Value{}, errUnknown
	}
	return hpf.Value{Type: hpf.Int64, Int: n}, nil
}

func (e *env) Inquire(q *hpf.Inquiry) (int, error) {
	switch {
	case q.Name == "NRANKS":
		return e.ranks, nil
	case q.Name != "SIZE" || q.Axis < 0 || q.Axis >= len(e.shapes[q.Array.Name]):
		return 0, errUnknown
	}
	return e.shapes[q.Array.Name][q.Axis], nil
}

func (e *env) Integers(a *hpf.Arg) ([]int, error) {
	if v, ok := e.vectors[a.Name]; ok {
		return v, nil
	}
	return nil, errUnknown
}

func (e *env) Layout(a *hpf.Arg) (*layout.Layout, error) {
	if l, ok := e.layouts[a.Name]; ok {
		return l, nil
	}
	return nil, errUnknown
}

// file returns an interface file of one routine.
func file(header, body string) string {
	return "INTERFACE\n" + header + "\n" + body + "\nEND\nEND INTERFACE\n"
}

func parse(t *testing.T, text string) *hpf.Routine {
	t.Helper()
	f, err := hpf.Parse("t.hpf", []byte(text), nil)
	require.NoError(t, err)
	return f.Routines[0]
}

func arg(t *testing.T, r *hpf.Routine, name string) *hpf.Arg {
	t.Helper()
	for _, a := range r.Args {
		if a.Name == name {
			return a
		}
	}
	require.FailNow(t, "no argument "+name)
	return nil
}
