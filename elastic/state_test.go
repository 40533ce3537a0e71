package elastic

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlainValuesAreCopiedExactly(t *testing.T) {
	type tree struct {
		name     string
		children []tree
	}
	type state struct {
		Wide         complex128
		narrow       [3]int8
		spent        time.Duration
		source       rand.PCG
		none, empty  []float32
		some         []uint16
		root         tree
		absent, dict map[string][2]string
		last         bool
	}
	build := func() state {
		return state{
			complex(math.Inf(-1), 5e-324), [3]int8{-128, 0, 1}, time.Hour, *rand.NewPCG(3, 4), nil, []float32{}, []uint16{1, 65535},
			tree{"a\x00\xff", []tree{{"", nil}, {"c", []tree{}}}}, nil, map[string][2]string{"": {"x", ""}, "k": {}, "j": {"", "y"}}, true,
		}
	}
	require.NoError(t, checkState(reflect.TypeFor[state]()))
	encoded := func() []byte {
		var e encoder
		s := build()
		e.encode(reflect.ValueOf(&s).Elem())
		return e.bytes
	}
	for range 20 {
		require.Equal(t, encoded(), encoded(), "ranks compare their bytes")
	}
	var got state
	d := decoder{bytes: encoded()}
	d.decode(reflect.ValueOf(&got).Elem())
	assert.Equal(t, build(), got)
	assert.Empty(t, d.bytes)
}

func TestWhatCannotBeCopiedIsNamed(t *testing.T) {
	for want, state := range map[string]reflect.Type{
		"must be a struct, not int":       reflect.TypeFor[int](),
		"state.p has type *int":           reflect.TypeFor[struct{ p *int }](),
		"state.s[].f has type func()":     reflect.TypeFor[struct{ s []struct{ f func() } }](),
		"state.m has type map[int]bool":   reflect.TypeFor[struct{ m map[int]bool }](),
		"state.e has type error":          reflect.TypeFor[struct{ e error }](),
		"state.address has type uintptr,": reflect.TypeFor[struct{ address uintptr }](),
	} {
		assert.ErrorContains(t, checkState(state), want)
	}
}
