package emit

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

// testSizes are a size below the number of ranks, and one that they do not divide.
var testSizes = []int{3, 23}

// Test returns a file with a test that compares the drop-in with the original.
func Test(p *plan.Plan) ([]byte, error) {
	e := &emitter{out: new(strings.Builder), Plan: p, names: newNames(p)}
	if p.Unpacked != nil {
		return nil, fmt.Errorf("%s:%d: a test cannot make up the structs or matrices of %s", p.Line.File, p.Line.Number, p.Unpacked.Name)
	}
	for _, v := range p.Parameters {
		if v.Kind != ir.Array && v.Basic&(types.IsNumeric|types.IsBoolean) == 0 {
			return nil, fmt.Errorf("%s:%d: a test cannot make up a value for %s, of type %s", p.Line.File, p.Line.Number, v.Name, v.Type)
		}
	}
	testing, runtest := e.imported(p, "testing", "testing"), e.imported(p, "runtest", module+"/runtime/runtest")
	helpers, t := e.imported(p, "spmdtest", module+"/partition/spmd/spmdtest"), e.fresh("t")
	first, size := utf8.DecodeRuneInString(p.Name)
	e.line("func Test%c%sParallel(%s *%s.T) {", unicode.ToUpper(first), p.Name[size:], t, testing)
	e.line("%s.Run(%s, []int{1, 2, 3, 4, 7}, func(%[2]s *%s.T, %s *%s.Team) {", runtest, t, testing, e.team, e.runtime)
	for _, size := range testSizes {
		e.line("{")
		e.comparison(size, t, helpers)
		e.line("}")
	}
	e.line("})\n}")
	return e.file().Format(e.out.String())
}

// comparison writes one comparison, with every integer parameter at a size.
func (e *emitter) comparison(size int, t, helpers string) {
	defer e.scoped()()
	type pair struct{ name, got, want string }
	var pairs []pair
	var given, kept, got, want []string
	shapes := e.Extents(size)
	for i, v := range e.Parameters {
		value := fmt.Sprintf("%s.Random[%s](%d, %d", helpers, v.Type, i, size)
		shape := shapes[v]
		if v.Flat {
			shape = []int{index.Product(shape)}
		}
		for _, n := range shape {
			value += fmt.Sprint(", ", n)
		}
		value += ")"
		if v.Type == "int" {
			value = fmt.Sprint(size)
		} else if v.Basic&types.IsInteger != 0 && v.Kind != ir.Array {
			value = fmt.Sprintf("%s(%d)", v.Type, size)
		}
		given, kept = append(given, e.name(v)), append(kept, e.name(v))
		e.line("%s := %s", e.name(v), value)
		if v.Kind == ir.Array {
			kept[i] = e.fresh(e.name(v) + "Want")
			pairs = append(pairs, pair{v.Name, given[i], kept[i]})
			e.line("%s := %s", kept[i], value)
		}
	}
	for _, v := range e.Results {
		got, want = append(got, e.fresh(v.Name)), append(want, e.fresh(v.Name+"Want"))
		pairs = append(pairs, pair{v.Name, got[len(got)-1], want[len(want)-1]})
	}
	err := e.fresh("err")
	e.line("%s%s(%s)", strings.Replace(assign(want), "=", ":=", 1), e.Name, strings.Join(kept, ", "))
	e.line("%s := %s(%s)", strings.Join(append(got, err), ", "), Names(e.Program)[0], strings.Join(slices.Insert(given, 0, e.team), ", "))
	e.line("if %s != nil {\n%s.Fatal(%[1]s)\n}", err, t)
	for _, p := range pairs {
		e.line("%s.Compare(%s, %q, %s, %s, %s)", helpers, t, p.name, p.got, p.want, e.tolerance())
	}
}

// tolerance is 0 unless the ranks share a sum, and then suits the coarsest type that they do.
func (e *emitter) tolerance() string {
	tolerance := "0"
	for _, ph := range e.Phases {
		for _, r := range ph.Reduced() {
			single := strings.HasSuffix(r.Var.Type, "32") || strings.HasSuffix(r.Var.Type, "complex64")
			if r.OrderSensitive && single {
				return "1e-3"
			} else if r.OrderSensitive {
				tolerance = "1e-9"
			}
		}
	}
	return tolerance
}
