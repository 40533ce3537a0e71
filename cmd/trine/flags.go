package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
)

// A count is a flag that is at least 1 once it is set.
type count int

func (c *count) String() string { return strconv.Itoa(int(*c)) }
func (c *count) Type() string   { return "count" }

func (c *count) Set(text string) error {
	const limit = 1 << 24
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > limit {
		return fmt.Errorf("it must be a whole number from 1 to %d", limit)
	}
	*c = count(n)
	return nil
}

// A fileName is a flag that cannot be set to nothing.
type fileName string

func (f *fileName) String() string { return string(*f) }
func (f *fileName) Type() string   { return "file" }

func (f *fileName) Set(path string) error {
	if *f = fileName(path); path == "" {
		return errors.New("it must name a file")
	}
	return nil
}

// extents is a flag that holds a shape.
type extents []int

func (e *extents) String() string { return human.Join(*e, strconv.Itoa, "x") }
func (e *extents) Type() string   { return "shape" }

func (e *extents) Set(text string) error {
	*e = extents{}
	if text == "scalar" {
		return nil
	}
	for field := range strings.SplitSeq(strings.ToLower(text), "x") {
		n, err := strconv.Atoi(field)
		if err != nil || n < 0 {
			return errors.New("a shape is written 100, 4096x512 or scalar")
		}
		*e = append(*e, n)
	}
	return nil
}

// mapping is a flag that holds a mapping in HPF's text.
type mapping struct {
	layout.Mapping
	text string
}

func (m *mapping) String() string { return m.text }
func (m *mapping) Type() string   { return "mapping" }

func (m *mapping) Set(text string) (err error) {
	m.text = text
	m.Mapping, err = layout.Parse(text)
	return err
}

func requireFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
}

const many = math.MaxInt

// operands checks the number of words that are not flags; what names them.
func operands(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError(cmd, fmt.Errorf("%s takes %s, but got %s", cmd.Name(), what, human.Count(len(args), "argument", "arguments")))
		}
		return nil
	}
}
