package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/sparse"
)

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
