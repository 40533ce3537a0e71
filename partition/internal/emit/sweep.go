package emit

import (
	"fmt"
	"go/scanner"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

// sweep writes a phase that runs later, with others.
func (e *emitter) sweep(ph *plan.Phase, name string) {
	var private, kept []*ir.Var
	for _, key := range slices.Sorted(maps.Keys(ph.Statements)) {
		for _, a := range ph.Statements[key].Code.Accesses() {
			if a.Write && a.Var.Kind == ir.Scalar && !slices.Contains(private, a.Var) {
				private = append(private, a.Var)
			}
		}
	}
	bounds := []*affine.Symbol{e.Lo, e.Hi, e.From, e.To}
	for _, s := range bounds {
		e.symbols[s] = e.fresh(s.Name)
	}
	if c := ph.Columns; c != nil {
		e.line("%s.Across(%d, %d)", name, c.Left, c.Right)
	}
	if period := ph.Period(); period != nil {
		e.line("%s.Wraps(%s)", name, e.expr(*period))
	}
	body := e.captured(func() {
		e.declare(private)
		e.nodes(ph, ph.Code)
	})

	// The variables may have changed by the time that it runs.
	mentioned := identifiers(body)
	for v, name := range e.variables {
		if v.Kind == ir.Scalar && !v.Nonlocal && mentioned[name] && !slices.Contains(private, v) && v.Changed {
			kept = append(kept, v)
		}
	}
	names := lists.Map(kept, e.name)
	for _, handle := range e.handles {
		if mentioned[handle] {
			names = append(names, handle)
		}
	}
	if private != nil { // the sweep has its own
		e.line("%s = %s", list(private, func(*ir.Var) string { return "_" }), list(private, e.name))
	}
	if slices.Sort(names); len(names) > 0 {
		e.line("%s := %[1]s", strings.Join(names, ", "))
	}
	e.line("%s.Run(func(%s int) {\n%s})", name, list(bounds, e.symbol), body)
}

func (e *emitter) reach(u *plan.Use) string {
	var fields []string
	for i, n := range []int{u.Below, u.Above, u.Beside.Left, u.Beside.Right} {
		if n > 0 {
			fields = append(fields, fmt.Sprint([]string{"Below: ", "Above: ", "Left: ", "Right: "}[i], n))
		}
	}
	return e.spmd + ".Reach{" + strings.Join(fields, ", ") + "}"
}

// captured returns what a function writes, instead of adding it to the output.
func (e *emitter) captured(write func()) string {
	outer := e.out
	defer func() { e.out = outer }()
	e.out = new(strings.Builder)
	write()
	return e.out.String()
}

// identifiers returns those of some code, but for the names of fields.
func identifiers(code string) map[string]bool {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	found := map[string]bool{}
	for before, kind := token.ILLEGAL, token.ILLEGAL; kind != token.EOF; before = kind {
		var text string
		if _, kind, text = s.Scan(); kind == token.IDENT && before != token.PERIOD {
			found[text] = true
		}
	}
	return found
}
