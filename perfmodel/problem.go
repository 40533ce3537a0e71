package perfmodel

import (
	"fmt"

	"github.com/trine-hpc/trine/perfmodel/internal/workload"
)

// A Problem is a linear system whose solve can be predicted.
type Problem struct{ work workload.Workload }

func problemOf(work workload.Workload, err error) (*Problem, error) {
	if err != nil {
		return nil, err
	}
	return &Problem{work}, nil
}

// Grid returns the problem of trine bench cg: the seven-point Laplacian of n×n×n points in
// row blocks. The limit on n is 100,000. Not collective.
func Grid(n int) (*Problem, error) {
	if n < 1 || n > workload.MaxEdge {
		return nil, fmt.Errorf("a grid has from 1 to %d points along an edge, not %d", workload.MaxEdge, n)
	}
	return &Problem{workload.Grid(n)}, nil
}

// ReadMatrix returns the problem of trine solve: a symmetric positive definite Matrix Market
// file in row blocks, with its product with ones on the right. The calling process holds it
// whole. Not collective.
func ReadMatrix(path string) (*Problem, error) { return problemOf(workload.ReadMatrix(path)) }

// Poisson returns what trine fem poisson solves on a Gmsh file, "square:N" or "cube:N" when it
// is given no conditions: a uniform load, and a Dirichlet condition on the whole boundary. Other conditions
// change the iterations, but hardly the time of each. Not collective.
func Poisson(mesh string) (*Problem, error) {
	return problemOf(workload.ReadMesh(mesh, workload.Poisson))
}

// Elasticity is [Poisson] for trine fem elasticity, with a Poisson's ratio of 0.3. Not collective.
func Elasticity(mesh string) (*Problem, error) {
	return problemOf(workload.ReadMesh(mesh, workload.Elasticity))
}
