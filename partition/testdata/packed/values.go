package main

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/runtime"
)

func particles(n int) (ps []Particle) {
	for _, v := range rowsOf(matrix(n, 5)) {
		ps = append(ps, Particle{v[0], v[1], v[2], v[3], v[4], -1})
	}
	return ps
}

func bodies(n int) (bs []Body) {
	for _, v := range rowsOf(matrix(n, 5)) {
		bs = append(bs, Body{Vec{v[0], v[1]}, Vec{v[2], v[3]}, v[4]})
	}
	return bs
}

type swarmOf []*Body

func (s swarmOf) String() (text string) {
	for _, b := range s {
		text += fmt.Sprint(*b)
	}
	return text
}

func swarm(n int) (s swarmOf) {
	for _, b := range bodies(n) {
		s = append(s, &b)
	}
	return s
}

func triples(n int) (list [][3]float64) {
	for _, v := range rowsOf(matrix(n, 3)) {
		list = append(list, [3]float64(v))
	}
	return list
}

func grid(n, m int) *Grid {
	return &Grid{m, n, elementsOf(vector(n * m)), elementsOf(vector(n * m)), "plate", 0}
}

// dense returns a part of a wider matrix.
func dense(n, m int) *mat.Dense {
	return mat.NewDense(n, m+2, elementsOf(vector(n*(m+2)))).Slice(0, n, 1, m+1).(*mat.Dense)
}

func init() {
	extras["a method"] = func(t *runtime.Team) error {
		got := grid(9, 8)
		want := &Grid{8, 9, slices.Clone(got.U), slices.Clone(got.V), "", 0}
		if want.Step(0.2); got.StepParallel(t, 0.2) != nil || !slices.Equal(got.V, want.V) {
			return errors.New("StepParallel differs from Step")
		}
		return nil
	}
	extras["overlapping records"] = func(t *runtime.Team) error {
		ps, s := particles(9), swarm(3)
		return errors.Join(fails(FlockParallel(t, append(s, s[1])), "a pointer occurs twice in bs"),
			fails(CopyParallel(t, ps, ps), "to and from share memory"), CopyParallel(t, ps[:4], ps[4:]))
	}
}
