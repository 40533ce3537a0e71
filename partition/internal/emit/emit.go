// Package emit writes a plan as Go.
package emit

import (
	"fmt"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/version"
	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/plan"
	"github.com/trine-hpc/trine/partition/internal/source"
	"github.com/trine-hpc/trine/partition/internal/vector"
)

const module = source.Module

type emitter struct {
	*plan.Plan
	*names
	out *strings.Builder

	inWhole     bool // the function in which each rank does all
	inTile      bool
	vectorizing bool
	plainLoops  []plainLoop

	// Go refuses a variable that is never read, so a first pass finds those that are.
	read, wasRead map[*ir.Var]bool

	iterators       affine.Binding        // isl's, if the output counts them in another way
	values          affine.Binding        // of a statement's iterators
	tables          map[*ir.Access]*table // in the current phase
	hoistedAccesses map[*ir.Access]string // what stands for an element within an innermost loop
	hoistedFactors  map[*ir.Piece]string  // and for a factor
	slices          map[*ir.Var]string    // what stands for an array in serial code
}

// paragraph leaves a blank line, unless a block has just opened.
func (e *emitter) paragraph() {
	if !strings.HasSuffix(e.out.String(), "{\n") {
		e.line("")
	}
}

func (e *emitter) line(format string, args ...any) { fmt.Fprintf(e.out, format+"\n", args...) }

// comment writes a paragraph, folded.
func (e *emitter) comment(format string, args ...any) {
	text := "//"
	for word := range strings.FieldsSeq(fmt.Sprintf(format, args...)) {
		if len(text)+len(word) > 96 {
			e.line("%s", text)
			text = "//"
		}
		text += " " + word
	}
	e.line("%s", text)
}

// An Output is a plan's parallel functions.
type Output struct {
	Code            []byte
	Assembly, Apart []byte    // as [vector.File.Files] gives them
	Notes           []ir.Note // on vectorising
}

// Functions writes a plan. Its loops are vectorised unless the options are nil.
func Functions(p *plan.Plan, pkg *source.Package, vectors *vector.Options) (out Output, err error) {
	var e *emitter
	var read, readByWhole map[*ir.Var]bool
	for range 2 {
		e = &emitter{Plan: p, names: newNames(p), out: new(strings.Builder), read: map[*ir.Var]bool{}, wasRead: read, vectorizing: vectors != nil}
		e.line("// If this does not compile, the file is for another version of Trine.")
		e.line("const _ = %s.RerunTrineParallelizeIfUndefinedV1 // run go generate, or trine parallelize, again\n", e.spmd)
		e.dropIn()
		e.distributed()
		e.rankFunction(rankFunctionName(p), "is one rank's share of")
		if read = e.read; p.Whole != nil {
			e.Plan, e.inWhole, e.read, e.wasRead = p.Whole, true, map[*ir.Var]bool{}, readByWhole
			e.rankFunction(wholeFunctionName(p), "has each rank do all of")
			readByWhole = e.read
		}
	}
	if vectors != nil {
		vectors.Prefix = rankFunctionName(p)
		if err := e.vectorize(pkg, *vectors, &out); err != nil {
			return out, err
		}
	}
	if p.Unpacked != nil {
		e.unpacking()
	}
	out.Code, err = e.file().Format(e.out.String())
	return out, err
}

func (e *emitter) file() File {
	return File{version.Header("parallelize"), e.Constraint, e.Package, e.imports}
}

func list[T any](items []T, text func(T) string) string { return human.Join(items, text, ", ") }
