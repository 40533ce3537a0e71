package emit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// unpacking writes the drop-in for the user's own function, and the plain copies on which it stands.
func (e *emitter) unpacking() {
	u := e.Unpacked
	inputs, receiver := lists.Map(u.Inputs, func(v [2]string) string { return v[0] + " " + v[1] }), ""
	if u.IsMethod {
		receiver, inputs = "("+inputs[0]+") ", inputs[1:]
	}
	own := e.Results[:len(e.Results)-len(u.Outcomes)]
	results := lists.Map(own, func(v *ir.Var) string { return e.fresh(v.Name) })
	var declared string
	for i, v := range own {
		declared += results[i] + " " + v.Type + ", "
	}
	err, i := e.fresh("err"), e.fresh("i")
	e.comment("%sParallel is %[1]s on all ranks of a team. Its arrays are whole on every rank, before and after.", u.Name)
	e.line("//\n// Collective: all ranks pass the same values.")
	e.line("func %s%sParallel(%s) (%s%s error) {", receiver, u.Name, strings.Join(slices.Insert(inputs, 0, e.team+" *"+e.runtime+".Team"), ", "), declared, err)
	e.requireApart(err)

	args, back := []string{e.team}, map[string]string{}
	var sources []string
	copying := map[string]string{}
	for k, p := range u.Parts {
		if p.Packing == ir.Plain {
			args = append(args, p.Source)
			continue
		}
		name, length := e.fresh(p.Name), "len("+p.Source+")"
		switch args = append(args, name); p.Packing {
		case ir.Dense:
			length = p.Source + ".RawMatrix().Rows"
			copying[length] += fmt.Sprintf("%s[%s] = %s.RawRowView(%[2]s)\n", name, i, p.Source)
		case ir.Rows:
			copying[length] += fmt.Sprintf("%s[%s] = %s[%[2]s][:]\n", name, i, p.Source)
		default:
			copying[length] += fmt.Sprintf("%s[%s] = %s[%[2]s].%[4]s\n", name, i, p.Source, p.Field)
			if e.Parameters[k].Changed {
				back[length] += fmt.Sprintf("%s[%s].%s = %s[%[2]s]\n", p.Source, i, p.Field, name)
			}
		}
		if e.line("%s := make(%s, %s)", name, p.Type, length); !slices.Contains(sources, length) {
			sources = append(sources, length)
		}
	}
	for _, length := range sources {
		e.line("for %s := range %s {\n%s}", i, length, copying[length])
	}
	assign := "="
	if u.Outcomes != nil {
		assign = ":="
	}
	e.line("%s %s %s(%s)", strings.Join(slices.Concat(results, u.Outcomes, []string{err}), ", "), assign, Names(e.Program)[0], strings.Join(args, ", "))
	for _, length := range slices.Sorted(maps.Keys(back)) {
		e.line("for %s := 0; %s == nil && %[1]s < %[3]s; %[1]s++ {\n%[4]s}", i, err, length, back[length])
	}
	if u.Outcomes != nil {
		e.line("if %s == nil {\n%s\n}", err, u.WriteBack)
	}
	e.line("return\n}\n%s", u.Code)
}

// requireApart writes the checks that no struct is in two places of the slices, if that would matter to their copies.
func (e *emitter) requireApart(err string) {
	checked := map[[2]string]bool{}
	for k, p := range e.Unpacked.Parts {
		for m, q := range e.Unpacked.Parts {
			pair := [2]string{min(p.Source, q.Source), max(p.Source, q.Source)}
			if k == m && !p.Indirect || p.Field == "" || p.Field != q.Field || p.Record != q.Record || checked[pair] ||
				!e.Parameters[k].Changed || !e.Parameters[m].Changed && !e.Parameters[m].MayRead {
				continue
			}
			checked[pair] = true
			names, other := p.Source+" and "+q.Source, q.Source
			if k == m {
				names, other = p.Source, "nil"
			}
			e.line("if %s = %s.Apart(%s, %q, %s, %s); %[1]s != nil {\nreturn\n}", err, e.spmd, e.team, names, p.Source, other)
		}
	}
}
