package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/internal/base/human"
)

// A groupValue is one use of a flag such as --fix: [GROUP=]V,V or [GROUP=]x:V,z:V.
type groupValue struct {
	text, group string
	values      []float64
	axes        []int // of each value, if they have any
}

// A groupFlag can be repeated.
type groupFlag struct {
	defaultGroup string
	maxValues    int
	takesAxes    bool
	given        []groupValue
}

func (s *groupFlag) Type() string { return "GROUP=V" }
func (s *groupFlag) String() string {
	return human.Join(s.given, func(s groupValue) string { return s.text }, " ")
}

func (s *groupFlag) Set(text string) error {
	one, list := groupValue{text: text, group: s.defaultGroup}, text
	if i := strings.LastIndex(text, "="); i >= 0 {
		one.group, list = strings.TrimSpace(text[:i]), text[i+1:]
		if one.group == "" {
			return errors.New("there is no group before the =")
		}
	}
	for item := range strings.SplitSeq(strings.ToLower(list), ",") {
		if name, rest, found := strings.Cut(item, ":"); found && s.takesAxes {
			axis := slices.Index([]string{"x", "y", "z"}, strings.TrimSpace(name))
			if axis < 0 || slices.Contains(one.axes, axis) {
				return errors.New("an axis is x, y or z, and comes once")
			}
			one.axes, item = append(one.axes, axis), rest
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("%q is not a finite number; the form is GROUP=V", item)
		}
		one.values = append(one.values, value)
	}
	if len(one.values) > s.maxValues {
		return fmt.Errorf("it has %d values, and takes at most %d", len(one.values), s.maxValues)
	} else if one.axes != nil && len(one.axes) != len(one.values) {
		return errors.New("give all values an axis, as in x:0,z:1, or none")
	}
	s.given = append(s.given, one)
	return nil
}

// conditions calls fem.Fix or fem.Load for each use of the flag. A node has the given number of components.
func (s *groupFlag) conditions(condition func(string, ...float64) fem.Condition, components int) (list []fem.Condition) {
	for _, one := range s.given {
		switch {
		case one.axes != nil:
			for i, axis := range one.axes {
				list = append(list, condition(one.group, one.values[i]).Along(axis))
			}
		case slices.Equal(one.values, []float64{0}): // the one vector that needs no direction
			list = append(list, condition(one.group, make([]float64, components)...))
		default:
			list = append(list, condition(one.group, one.values...))
		}
	}
	return list
}
