package main

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
)

// indexRange is a flag LO:HI, where either end may be left out.
type indexRange struct {
	text   string
	lo, hi int
	toEnd  bool
}

func (r *indexRange) String() string { return r.text }
func (r *indexRange) Type() string   { return "LO:HI" }

func (r *indexRange) Set(text string) error {
	first, second, found := strings.Cut(text, ":")
	lo, errLo := strconv.Atoi(cmp.Or(first, "0"))
	hi, errHi := strconv.Atoi(cmp.Or(second, strconv.Itoa(lo)))
	if !found || errLo != nil || errHi != nil || lo < 0 || hi < lo {
		return errors.New("it must be LO:HI, whole numbers with 0 <= LO <= HI, such as 0:10 for the lowest ten")
	}
	*r = indexRange{text, lo, hi, second == ""}
	return nil
}

// valueRange is indexRange for reals.
type valueRange struct {
	text   string
	lo, hi float64
}

func (r *valueRange) String() string { return r.text }
func (r *valueRange) Type() string   { return "LO:HI" }

func (r *valueRange) Set(text string) error {
	first, second, found := strings.Cut(text, ":")
	lo, errLo := strconv.ParseFloat(cmp.Or(first, "-Inf"), 64)
	hi, errHi := strconv.ParseFloat(cmp.Or(second, "+Inf"), 64)
	if !found || errLo != nil || errHi != nil || math.IsNaN(lo) || math.IsNaN(hi) || hi < lo {
		return errors.New("it must be LO:HI, numbers with LO <= HI, such as -1:2.5")
	}
	*r = valueRange{text, lo, hi}
	return nil
}
