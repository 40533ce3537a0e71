// Package emit writes a plan as Go.
package emit

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/version"
	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

const module = "github.com/trine-hpc/trine"

type emitter struct {
	*plan.Plan
	*names
	out strings.Builder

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

func (e *emitter) line(format string, args ...any) { fmt.Fprintf(&e.out, format+"\n", args...) }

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

// Functions returns the file with a plan's parallel functions.
func Functions(p *plan.Plan) ([]byte, error) {
	var e *emitter
	read := map[*ir.Var]bool{}
	for range 2 {
		e = &emitter{Plan: p, names: newNames(p), read: map[*ir.Var]bool{}, wasRead: read}
		e.line("// If this does not compile, the file is for another version of Trine.")
		e.line("const _ = %s.RerunTrineParallelizeIfUndefinedV1 // run go generate, or trine parallelize, again\n", e.spmd)
		e.dropIn()
		e.distributed()
		e.rankFunction()
		read = e.read
	}
	return e.file()
}

// file returns what has been written, after a header and the imports that it uses.
func (e *emitter) file() ([]byte, error) {
	start := version.Header("parallelize") + "\n\n"
	if e.Constraint != "" {
		start += e.Constraint + "\n\n"
	}
	start += "package " + e.Package + "\n\n"
	parsed, err := parser.ParseFile(token.NewFileSet(), "", start+e.out.String(), parser.SkipObjectResolution)
	if err != nil {
		return nil, fmt.Errorf("the code for %s does not parse, which is a bug in Trine: %w", e.Name, err)
	}
	used := map[string]bool{}
	for n := range ast.Preorder(parsed) {
		if s, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := s.X.(*ast.Ident); ok && e.imports[id.Name] != "" {
				used[id.Name] = true
			}
		}
	}
	var standard, others string
	for _, name := range slices.Sorted(maps.Keys(used)) {
		spec := strconv.Quote(e.imports[name]) + "\n"
		if name != path.Base(e.imports[name]) {
			spec = name + " " + spec
		}
		if first, _, _ := strings.Cut(e.imports[name], "/"); strings.Contains(first, ".") {
			others += spec
		} else {
			standard += spec
		}
	}
	return format.Source([]byte(start + "import (\n" + standard + "\n" + others + ")\n\n" + e.out.String()))
}

func list[T any](items []T, text func(T) string) string { return human.Join(items, text, ", ") }
