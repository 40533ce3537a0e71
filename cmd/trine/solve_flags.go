package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/sparse"
)

const (
	defaultTolerance = 1e-8
	defaultLimit     = 10_000
	longestRestart   = 10_000
)

// A tolerance is a flag that is between 0 and 1 once it is set.
type tolerance float64

func (t *tolerance) String() string { return fmt.Sprint(float64(*t)) }
func (t *tolerance) Type() string   { return "number" }

func (t *tolerance) Set(text string) error {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !(x > 0 && x < 1) {
		return errors.New("it must be above 0 and below 1, such as 1e-8")
	}
	*t = tolerance(x)
	return nil
}

// preconditioners are the values of --precond. Each is collective.
var preconditioners = map[string]func(*sparse.Matrix) (sparse.Operator, error){
	"none":   func(*sparse.Matrix) (sparse.Operator, error) { return nil, nil },
	"jacobi": func(a *sparse.Matrix) (sparse.Operator, error) { return sparse.Jacobi(a) },
	"ic":     func(a *sparse.Matrix) (sparse.Operator, error) { return sparse.IncompleteCholesky(a) },
	"amg":    func(a *sparse.Matrix) (sparse.Operator, error) { return sparse.AMG(a) },
}

// A precond is a flag that names a preconditioner.
type precond string

func precondNames() string { return strings.Join(slices.Sorted(maps.Keys(preconditioners)), ", ") }

func (p *precond) String() string { return string(*p) }
func (p *precond) Type() string   { return "name" }

func (p *precond) Set(text string) error {
	if preconditioners[text] == nil {
		return fmt.Errorf("it must be one of %s", precondNames())
	}
	*p = precond(text)
	return nil
}
