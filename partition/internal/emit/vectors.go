package emit

import (
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/plan"
	"github.com/trine-hpc/trine/partition/internal/source"
	"github.com/trine-hpc/trine/partition/internal/vector"
)

// The vectoriser reads Go. So the innermost loops are first written plainly, and afterwards each is replaced.

// A plainLoop is what can replace one.
type plainLoop struct {
	line    ir.Line // zero if the report leaves it out
	name    string
	tuned   string // the whole loop, with its invariants hoisted
	resumed string // the same, from a count on
}

const (
	loopMark  = "/*\x01%d*/"
	nextCount = "\x00" // in a resumed loop
)

// plain writes an innermost loop for the vectoriser, and keeps its tuned forms.
func (e *emitter) plain(ph *plan.Phase, l *isl.For, first, end affine.Expr, step int) {
	tuned := func(first affine.Expr) string {
		defer e.scoped()()
		defer func(outer affine.Binding) { e.iterators = outer }(maps.Clone(e.iterators))
		return strings.TrimSpace(e.captured(func() { e.tunedLoop(ph, l, first, end, step) }))
	}
	next := &affine.Symbol{ID: -12}
	e.symbols[next] = nextCount
	name, _ := e.sourceIterator(ph, l)
	s := ph.Statements[calls(l.Body)[0].Name]
	p := plainLoop{s.Line, name, tuned(first), tuned(affine.Of(next))}
	for _, loop := range s.Loops {
		if loop.Iterator.Name == name {
			p.line = loop.Line
		}
	}
	if e.inWhole {
		p.line = ir.Line{}
	}
	fmt.Fprintf(e.out, loopMark, len(e.plainLoops))
	e.plainLoops = append(e.plainLoops, p)
	e.loopHeader(l.Iterator, first, end, step)
	e.nodes(ph, l.Body)
	e.line("}")
}

// vectorize replaces the plain loops, and those within statements that have kernels.
func (e *emitter) vectorize(pkg *source.Package, o vector.Options, out *Output) error {
	text, err := e.file().text(e.out.String())
	if err != nil {
		return err
	}
	s, err := pkg.With([]byte(text))
	if err != nil {
		return err
	}
	f := vector.NewFile(s, o)
	note := func(line ir.Line, text string) {
		if n := (ir.Note{Line: line, Text: text}); line.Number > 0 && !slices.Contains(out.Notes, n) {
			out.Notes = append(out.Notes, n)
		}
	}
	var b strings.Builder
	at := s.File.FileEnd - token.Pos(e.out.Len())
	ast.PreorderStack(s.File, nil, func(n ast.Node, stack []ast.Node) bool {
		if !vector.IsLoop(n) {
			return true
		}
		before, number := s.Text(at, n.Pos()), -1
		if i := strings.LastIndex(before, loopMark[:3]); i >= 0 && strings.HasSuffix(before, "*/") {
			_, _ = fmt.Sscanf(before[i:], loopMark, &number) // plain wrote it
			before = before[:i]
		}
		l, obstacle := f.Loop(n.(ast.Stmt), stack)
		var code string
		switch {
		case number >= 0 && l != nil:
			p := e.plainLoops[number]
			next, _ := l.Names()
			if code = strings.ReplaceAll(p.resumed, nextCount, next); l.InStretches() {
				code = l.Original()
			}
			code = l.Code(code)
			note(p.line, "loop "+p.name+" "+l.Summary())
		case number >= 0:
			p := e.plainLoops[number]
			if code = p.tuned; obstacle != "" {
				note(p.line, "loop "+p.name+" is not vectorised: "+obstacle)
			}
		case l != nil:
			code = l.Code(l.Original())
		default:
			return true
		}
		b.WriteString(before + code)
		at = n.End()
		return false
	})
	e.out.Reset()
	e.out.WriteString(b.String() + s.Text(at, s.File.FileEnd) + f.Declarations())
	maps.Copy(e.imports, f.Imports())
	out.Assembly, out.Apart, err = f.Files()
	return err
}
