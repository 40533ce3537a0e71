package option_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/option"
)

type settings struct {
	size     int
	triangle string
	flags    []string
}

type Option option.Of[settings]

const (
	size option.Kind = 1 << iota
	triangle
	exact
)

var (
	Lower = Option(option.Single(triangle, "Lower", func(s *settings) { s.triangle = "L" }))
	Upper = Option(option.Single(triangle, "Upper", func(s *settings) { s.triangle = "U" }))
	Exact = Option(option.New[settings](exact, "Exact", nil))
)

func Size(n int) Option {
	return Option(option.New(size, fmt.Sprintf("Size(%d)", n), func(s *settings) { s.size = n }))
}

func Flag(text string) Option {
	return Option(option.New(option.General, "Flag", func(s *settings) { s.flags = append(s.flags, text) }))
}

func TestOptionsApplyInOrder(t *testing.T) {
	var s settings
	given, err := option.Apply(&s, size|triangle|exact, []Option{Size(1), {}, Flag("a"), Lower, Size(2), Flag("b")})
	require.NoError(t, err)
	assert.Equal(t, settings{2, "L", []string{"a", "b"}}, s)
	assert.Equal(t, "Size(1), Flag, Lower, Size(2), Flag", given.String())
	assert.True(t, given.Has(triangle|exact))
	assert.False(t, given.Has(exact))
}

func TestRefusals(t *testing.T) {
	_, err := option.Apply(new(settings), triangle, []Option{Lower, Upper})
	require.EqualError(t, err, "the option Upper repeats or contradicts an earlier one")
	given, err := option.Apply(new(settings), option.General, []Option{Flag("a"), Size(3)})
	require.EqualError(t, err, "it does not take the option Size")
	assert.True(t, given.Has(size))
}

func TestOneOptionAllocatesNothing(t *testing.T) {
	s, options := new(settings), []Option{Exact}
	assert.Zero(t, testing.AllocsPerRun(10, func() { _, _ = option.Apply(s, exact, options) }))
}
