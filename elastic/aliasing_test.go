package elastic

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSharedMemoryIsRefused(t *testing.T) {
	type tree struct{ below []tree }
	type state struct {
		a, b  []int
		m, n  map[string][]int
		fixed [3]int
		root  tree
	}
	check := func(set func(*state)) error {
		s := &state{a: make([]int, 4), m: map[string][]int{"x": {1}}}
		set(s)
		return checkUnshared(reflect.ValueOf(s).Elem())
	}
	assert.NoError(t, check(func(s *state) { s.a, s.b = s.a[:2], s.a[2:] }))
	assert.NoError(t, check(func(s *state) { s.b = s.a[1:1] }))
	assert.ErrorContains(t, check(func(s *state) { s.b = s.a[1:] }), "state.b shares memory with state.a")
	assert.ErrorContains(t, check(func(s *state) { s.n = s.m }), "state.n shares memory with state.m")
	assert.ErrorContains(t, check(func(s *state) { s.m["y"] = s.a }), "state.m shares memory with state.a")
	assert.ErrorContains(t, check(func(s *state) { s.b = s.fixed[1:] }), "state.b shares memory with state.fixed")
	assert.ErrorContains(t, check(func(s *state) {
		s.root.below = make([]tree, 1)
		s.root.below[0] = s.root
	}), "state.root shares memory with state.root")
}
