package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A move is one case, in Trine's terms and in the peers'.
type move struct {
	letter   string
	from, to string
	src, dst blockCyclic
}

// forPeers returns their arguments.
func (m move) forPeers(n, repeats int) []string {
	return words(slices.Concat([]int{n, n}, m.src[:], m.dst[:], []int{repeats})...)
}

// blockCyclic is a grid's rows and columns, then a block's.
type blockCyclic [4]int

// blocks are the block sizes of the cases.
type blocks struct{ tile, narrow, wide, few, more int }

var usualBlocks, oddBlocks = blocks{64, 36, 128, 3, 5}, blocks{61, 37, 101, 7, 13}

func allMoves(n int, b blocks) []move {
	half := (n + 1) / 2
	tiles := func(block int, grid string) string {
		return fmt.Sprintf("(CYCLIC(%d),CYCLIC(%[1]d)) ONTO (%s)", block, grid)
	}
	rows, dealt := blockCyclic{2, 1, half, n}, blockCyclic{1, 2, b.tile, b.tile}
	return []move{
		{"a", "(BLOCK,*)", "(*,BLOCK)", rows, blockCyclic{1, 2, n, half}},
		{"b", "(BLOCK,*)", tiles(b.tile, "1,2"), rows, dealt},
		{"c", tiles(b.narrow, "2,1"), tiles(b.wide, "2,1"), blockCyclic{2, 1, b.narrow, b.narrow}, blockCyclic{2, 1, b.wide, b.wide}},
		{"d", "(BLOCK,*)", "(CYCLIC,*)", rows, blockCyclic{2, 1, 1, n}},
		{"e", fmt.Sprintf("(CYCLIC(%d),*)", b.few), fmt.Sprintf("(CYCLIC(%d),*)", b.more), blockCyclic{2, 1, b.few, n}, blockCyclic{2, 1, b.more, n}},
		{"f", "SERIAL", tiles(b.tile, "1,2"), blockCyclic{1, 1, n, n}, dealt},
	}
}

// moveTimes are the times of all programs in one case.
type moveTimes struct {
	move
	trine, messages, alltoallw, gemr2d, untuned, relinked, memcpy result
}

func (h *moveTimes) bestPeer() float64 {
	return min(h.alltoallw.Seconds, h.gemr2d.Seconds, h.untuned.Seconds)
}

func redistribution(shape, from, to string, repeats int) []string {
	return []string{"redistribute", "--shape", shape, "--from", from, "--to", to, "--repeats", strconv.Itoa(repeats)}
}

func memcpy(best *result, rows, columns, repeats int) variant {
	return variant{best, "copy", append([]string{"memcpy"}, words(rows, columns, repeats)...), tuned}
}

func timeMoves(ctx context.Context, moves []move, n, repeats int, relink bool) (cases []moveTimes, err error) {
	for _, m := range moves {
		h := moveTimes{move: m}
		ours := redistribution(fmt.Sprintf("%dx%[1]d", n), m.from, m.to, repeats)
		theirs := m.forPeers(n, repeats)
		variants := []variant{
			trine(&h.trine, true, ours...), {&h.alltoallw, "alltoallw", theirs, nil}, {&h.untuned, "gemr2d", theirs, nil}, memcpy(&h.memcpy, n, n, repeats),
			trine(&h.messages, false, ours...), {&h.alltoallw, "alltoallw", theirs, tuned}, {&h.gemr2d, "gemr2d", theirs, tuned},
		}
		if relink {
			variants = append(variants, variant{&h.relinked, "relinked/gemr2d", theirs, nil}, variant{&h.relinked, "relinked/gemr2d", theirs, tuned})
		}
		if err := timeInTurns(ctx, variants...); err != nil {
			return nil, fmt.Errorf("case %s: %w", m.letter, err)
		}
		h.gemr2d.Seconds = min(h.gemr2d.Seconds, h.untuned.Seconds)
		cases = append(cases, h)
	}
	return cases, nil
}

// moveReport tabulates the cases. Those of large arrays have targets of their own.
func moveReport(cases []moveTimes, large bool) *report {
	r, product := new(report), 1.0
	r.heading("Case", "Trine", "Messages", "`memcpy`", "`MPI_Alltoallw`", "`pdgemr2d`", "Best peer / Trine", "Trine / `memcpy`", "`MPI_Alltoallw` / messages", "Messages / `memcpy`")
	for _, h := range cases {
		gain, copies := h.bestPeer()/h.trine.Seconds, h.trine.Seconds/h.memcpy.Seconds
		messageGain, messageCopies := h.alltoallw.Seconds/h.messages.Seconds, h.messages.Seconds/h.memcpy.Seconds
		r.row(h.letter, ms(h.trine), ms(h.messages), ms(h.memcpy), ms(h.alltoallw), ms(h.gemr2d), ratio(gain), ratio(copies), ratio(messageGain), ratio(messageCopies))
		if product *= gain; large {
			r.atLeast(gain, 1.3, "case "+h.letter+", best peer / Trine")
			r.atMost(copies, 1.5, "case "+h.letter+", Trine / memcpy")
			r.atLeast(messageGain, 1, "case "+h.letter+", MPI_Alltoallw / messages")
			r.atMost(messageCopies, 2, "case "+h.letter+", messages / memcpy")
		}
	}
	mean := math.Pow(product, 1/float64(len(cases)))
	r.row("geometric mean", "", "", "", "", "", ratio(mean), "", "", "")
	r.atLeast(mean, 2.5, "the geometric mean of best peer / Trine")
	return r
}

func largeMoves(ctx context.Context) (*report, error) {
	cases, err := timeMoves(ctx, allMoves(*size, usualBlocks), *size, *repeats, true)
	if err != nil {
		return nil, err
	}
	r := moveReport(cases, true)
	r.heading("Case", "First move", "Untuned `pdgemr2d`", "Relinked", "`pdgemr2d` / relinked")
	for _, h := range cases {
		gain := h.gemr2d.Seconds / h.relinked.Seconds
		r.row(h.letter, ms(result{Seconds: h.trine.First}), ms(h.untuned), ms(h.relinked), ratio(gain))
		r.atMost(h.trine.First/h.untuned.Seconds, 1, "case "+h.letter+", first move / untuned pdgemr2d")
		r.atLeast(gain, 2, "case "+h.letter+", pdgemr2d / relinked")
	}
	r.bars = cases
	return r, nil
}

func oddMoves(ctx context.Context) (*report, error) {
	cases, err := timeMoves(ctx, allMoves(*size+3, oddBlocks), *size+3, *repeats, false)
	return moveReport(cases, true), err
}

func smallMoves(ctx context.Context) (*report, error) {
	cases, err := timeMoves(ctx, allMoves(scaled(512), usualBlocks), scaled(512), 10**repeats, false)
	return moveReport(cases, false), err
}

// messageMoves times the path between hosts at all sizes, in the cases that suit MPI_Alltoallw best.
func messageMoves(ctx context.Context) (*report, error) {
	r := new(report)
	r.heading("Size, case", "Messages", "`MPI_Alltoallw`", "`MPI_Alltoallw` / messages")
	for n := 8; n <= max(scaled(2048), 8); n *= 4 {
		b, count := usualBlocks, *repeats*max(2048/n, 1)
		b.tile = min(b.tile, n/4)
		all := allMoves(n, b)
		for _, m := range []move{all[0], all[1], all[5]} {
			var messages, alltoallw result
			name, theirs := fmt.Sprintf("%d, %s", n, m.letter), m.forPeers(n, count)
			err := timeInTurns(ctx, trine(&messages, false, redistribution(fmt.Sprintf("%dx%[1]d", n), m.from, m.to, count)...),
				variant{&alltoallw, "alltoallw", theirs, nil}, variant{&alltoallw, "alltoallw", theirs, tuned})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			gain := alltoallw.Seconds / messages.Seconds
			r.row(name, ms(messages), ms(alltoallw), ratio(gain))
			r.atLeast(gain, 1, name+", MPI_Alltoallw / messages")
		}
	}
	return r, nil
}

// pencils has no peer, since those move matrices.
func pencils(ctx context.Context) (*report, error) {
	n := scaled(256)
	r := new(report)
	r.heading("From, to", "Trine", "Messages", "`memcpy`", "Trine / `memcpy`", "Messages / `memcpy`")
	for _, m := range [][2]string{{"(*,BLOCK,BLOCK)", "(BLOCK,*,BLOCK)"}, {"(BLOCK,*,BLOCK)", "(*,BLOCK,BLOCK) ONTO (1,2)"}, {"(*,BLOCK,BLOCK)", "(BLOCK,BLOCK,*) ROW_MAJOR"}} {
		var shared, messages, copied result
		args := redistribution(fmt.Sprintf("%dx%[1]dx%[1]d", n), m[0], m[1], *repeats)
		if err := timeInTurns(ctx, trine(&shared, true, args...), trine(&messages, false, args...), memcpy(&copied, n*n, n, *repeats)); err != nil {
			return nil, err
		}
		r.row("`"+m[0]+"`, `"+m[1]+"`", ms(shared), ms(messages), ms(copied), ratio(shared.Seconds/copied.Seconds), ratio(messages.Seconds/copied.Seconds))
	}
	return r, nil
}

func transposes(ctx context.Context) (*report, error) {
	r := new(report)
	r.heading("Size", "Transpose", "Change of order", "Transpose by messages", "FFTW-MPI", "FFTW / transpose", "FFTW / change of order")
	if err := buildOptional(ctx, "transpose", "FFTW-MPI", "peers"); err != nil {
		return nil, err
	}
	for _, n := range []int{*size, scaled(4000)} {
		var turned, reordered, messages, fftw result
		ours := []string{"transpose", "--size", strconv.Itoa(n), "--repeats", strconv.Itoa(*repeats)}
		theirs := append([]string{"fftw"}, words(n, n, *repeats)...)
		err := timeInTurns(ctx, trine(&turned, true, ours...), variant{&fftw, "transpose", theirs, nil},
			trine(&reordered, true, redistribution(fmt.Sprintf("%dx%[1]d", n), "(BLOCK,*) ROW_MAJOR", allMoves(n, usualBlocks)[1].to, *repeats)...),
			variant{&fftw, "transpose", theirs, tuned}, trine(&messages, false, ours...))
		if err != nil {
			return nil, err
		}
		r.row(strconv.Itoa(n), ms(turned), ms(reordered), ms(messages), ms(fftw), ratio(fftw.Seconds/turned.Seconds), ratio(fftw.Seconds/reordered.Seconds))
		r.atLeast(fftw.Seconds/turned.Seconds, 2, fmt.Sprintf("FFTW / transpose at %d", n))
		r.atLeast(fftw.Seconds/reordered.Seconds, 2, fmt.Sprintf("FFTW / change of order at %d", n))
	}
	return r, nil
}
