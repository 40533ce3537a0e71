package build

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

// This file settles which of several sources that define one name is meant.

const standsInForMPI = "it stands in for MPI, and the real one is used"

// rivalry is a clause for a name that nothing settles.
func rivalry(name string, sources []string) string {
	return fmt.Sprintf("%s is defined in each of %s; name the one that you mean with a --src of its own", name, strings.Join(sources, ", "))
}

// omitRivalModules leaves one source of each module in a directory, and leaves out the users of the others.
func (c *compilation) omitRivalModules() {
	g, t := c.graph, c.graph.tree
	if t.layout == nil {
		return
	}
	why := map[string]string{}
	omit := func(source, reason string) {
		if t.mayOmit(source) && why[source] == "" {
			why[source] = reason
			c.omit(source, reason)
		}
	}
	hasProgram := func(source string) bool { return g.programName(source) != "" }
	for _, module := range slices.Sorted(maps.Keys(g.definers)) {
		isMPI := module == "mpi" || module == "mpi_f08"
		if len(g.definers[module]) < 2 && !isMPI {
			continue
		}
		definers := slices.DeleteFunc(slices.Clone(g.definers[module]), func(source string) bool {
			return g.included[source] || !c.reallyDefines(source, module)
		})
		if len(definers) == 0 {
			continue
		}
		best := t.choose(definers, "", hasProgram)
		g.definers[module] = best[:1]
		for _, source := range definers {
			if isMPI {
				omit(source, standsInForMPI)
			} else if len(best) > 1 {
				omit(source, rivalry("the module "+module, best))
			} else if source != best[0] {
				omit(source, fmt.Sprintf("the module %s is taken from %s", module, best[0]))
			}
		}
		for _, user := range t.sources {
			if slices.Contains(g.needs[user], module) && !g.included[user] && !isMPI && len(best) == 1 {
				if meant := t.choose(definers, user, hasProgram); !slices.ContainsFunc(meant, func(source string) bool { return t.sameText(source, best[0]) }) {
					omit(user, fmt.Sprintf("it uses the module %s of %s, which is left out", module, meant[0]))
				}
			}
		}
	}
}

var conditional = regexp.MustCompile(`^#\s*if`)

// reallyDefines reports whether the preprocessor leaves a module in a source. A statement such as
// "module procedure x" looks like a module without its blanks, but nothing ends it as one.
func (c *compilation) reallyDefines(source, module string) bool {
	statements := c.graph.texts[source]
	if slices.ContainsFunc(statements, func(s statement.Statement) bool { return conditional.MatchString(s.Directive) }) {
		wrapper, flags := c.command(source)
		if printed, err := c.output(wrapper, slices.Concat(flags, []string{"-E", "-P", asOperand(source)})); err == nil {
			statements = statement.Split(printed.out, c.graph.formOf(source))
		}
	}
	previous := "end"
	for _, s := range statements {
		if name, _ := definedModule(s); name == module && strings.HasPrefix(previous, "end") && !innerEnd.MatchString(previous+" "+name) {
			return true
		} else if s.Text != "" {
			previous = s.Text
		}
	}
	return false
}

// innerEnd matches the end of a procedure, followed by what is the start of another rather than a module's name.
var innerEnd = regexp.MustCompile(`^end(procedure|subroutine|function)\w* (procedure|subroutine|function)`)

// separateRivals gives each definition of a symbol that several objects define a name of its own, but for
// the one that callers from outside get, and points each use at the definition that it means. Two
// sources that the user named, neither with a program, are left for the linker to refuse.
func (c *compilation) separateRivals(objects []*object) []*object {
	t := c.graph.tree
	objects = c.without(objects, func(o *object) string {
		if o.optional && (slices.Contains(o.defines, "mpi_init_") || slices.Contains(o.defines, "MPI_Init")) {
			return standsInForMPI
		}
		return ""
	})
	definers, users, bySource := map[string][]string{}, map[string][]*object{}, map[string]*object{}
	for _, o := range objects {
		bySource[o.source] = o
		for _, symbol := range o.defines {
			definers[symbol] = append(definers[symbol], o.source)
		}
		for _, symbol := range o.needs {
			users[symbol] = append(users[symbol], o)
		}
	}
	hasProgram := func(source string) bool { return bySource[source].program != "" }
	lost, wanted := map[*object][]Omission{}, map[*object]bool{}
	for _, symbol := range slices.Sorted(maps.Keys(definers)) {
		sources := definers[symbol]
		if len(sources) < 2 || len(slices.DeleteFunc(slices.Clone(sources), func(s string) bool { return bySource[s].lenient() })) > 1 {
			continue
		}
		private := func(source string) string {
			return fmt.Sprintf("%s%s%d", symbol, privateMark, slices.Index(sources, source))
		}
		best, name := t.choose(sources, "", hasProgram), routineName(symbol)
		for _, source := range sources {
			if len(best) == 1 && source == best[0] {
				continue
			}
			o := bySource[source]
			omission := Omission{File: source, Routine: name, Symbol: entrySymbol(symbol), Why: name + " is taken from " + best[0], Duplicate: true}
			if len(best) > 1 {
				omission.Why, omission.Duplicate, wanted[o] = rivalry(name, best), false, true
			}
			lost[o] = append(lost[o], omission)
			o.rename(symbol, private(source))
			o.units = slices.DeleteFunc(o.units, func(u *fsource.Unit) bool { return u.Name == name })
		}
		for _, user := range users[symbol] {
			if meant := t.choose(sources, user.source, hasProgram); len(meant) > 1 {
				user.rename(symbol, symbol+privateMark)
				c.unsettled[symbol+privateMark] = rivalry(name, meant)
			} else if !slices.Equal(meant, best) {
				user.rename(symbol, private(meant[0]))
				wanted[bySource[meant[0]]] = true
			}
		}
	}
	return c.without(objects, func(o *object) string {
		if len(lost[o]) == len(o.defines) && len(o.defines) > 0 && o.optional && !wanted[o] && !c.graph.definesModule(o.source) {
			return lost[o][0].Why
		}
		c.omitted = append(c.omitted, lost[o]...)
		return ""
	})
}

// privateMark is in the new name of a rival, and in no name that a compiler makes.
const privateMark = ".rival."

// without leaves out the source of each object for which why gives a reason.
func (c *compilation) without(objects []*object, why func(*object) string) []*object {
	return slices.DeleteFunc(objects, func(o *object) bool {
		reason := why(o)
		if reason != "" {
			c.omit(o.source, reason)
		}
		return reason != ""
	})
}

func (g *graph) definesModule(source string) bool {
	return slices.ContainsFunc(g.texts[source], func(s statement.Statement) bool { name, _ := definedModule(s); return name != "" })
}
