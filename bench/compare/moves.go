package main

import (
	"errors"
	"fmt"
	"slices"
)

const ranks = 2

// A move is one case, in Trine's terms and in the peers'.
type move struct {
	letter   string
	from, to string
	src, dst blockCyclic
}

// blockCyclic is a grid's rows and columns, then a block's.
type blockCyclic [4]int

func allMoves(n int) []move {
	half := (n + 1) / 2
	const tiles = "(CYCLIC(64),CYCLIC(64)) ONTO (1,2)"
	return []move{
		{"a", "(BLOCK,*)", "(*,BLOCK)", blockCyclic{2, 1, half, n}, blockCyclic{1, 2, n, half}},
		{"b", "(BLOCK,*)", tiles, blockCyclic{2, 1, half, n}, blockCyclic{1, 2, 64, 64}},
		{"c", "(CYCLIC(36),CYCLIC(36)) ONTO (2,1)", "(CYCLIC(128),CYCLIC(128)) ONTO (2,1)", blockCyclic{2, 1, 36, 36}, blockCyclic{2, 1, 128, 128}},
		{"d", "(BLOCK,*)", "(CYCLIC,*)", blockCyclic{2, 1, half, n}, blockCyclic{2, 1, 1, n}},
		{"e", "(CYCLIC(3),*)", "(CYCLIC(5),*)", blockCyclic{2, 1, 3, n}, blockCyclic{2, 1, 5, n}},
		{"f", "SERIAL", tiles, blockCyclic{1, 1, n, n}, blockCyclic{1, 2, 64, 64}},
	}
}

func chooseMoves(letters string, n int) (chosen []move, err error) {
	all := allMoves(n)
	for _, letter := range letters {
		i := slices.IndexFunc(all, func(m move) bool { return m.letter == string(letter) })
		if i >= 0 {
			chosen = append(chosen, all[i])
		} else if letter != ',' {
			return nil, fmt.Errorf("-cases has %q; the cases are a to f", letter)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("-cases is empty; the cases are a to f")
	}
	return chosen, nil
}
