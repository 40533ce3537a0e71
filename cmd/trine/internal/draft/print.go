package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
)

// width is where lists are broken.
const width = 88

// lines returns the interface body, with its notes.
func (r *routine) lines() (lines []string) {
	for _, note := range r.notes {
		lines = append(lines, "! "+note)
	}
	language, model := "F77", "SERIAL"
	if r.fortran {
		language = "FORTRAN"
	}
	if r.local || r.replicated {
		model = "LOCAL"
	}
	kind := language + "_" + model
	if r.external != "" && r.label == "" {
		kind = fmt.Sprintf("LANGUAGE='%s', MODEL='%s', EXTERNAL_NAME='%s'", language, model, r.external)
	}
	prefix := "EXTRINSIC(" + kind + ") "
	if r.program {
		return append(lines, prefix+"PROGRAM "+r.name, "END PROGRAM")
	} else if r.elemental && model == "SERIAL" {
		prefix += "ELEMENTAL "
	}
	if strings.Contains(prefix, "=") {
		lines, prefix = append(lines, prefix+"&"), ""
	}
	return append(lines, r.body(prefix, r.uses.lines())...)
}

func prefixed(prefix string, lines []string) []string {
	result := make([]string, len(lines))
	for i, line := range lines {
		result[i] = prefix + line
	}
	return result
}

// wrapList joins items into lines that each start with head.
func wrapList(head string, items []string) (lines []string) {
	for _, item := range items {
		if n := len(lines) - 1; n >= 0 && len(lines[n])+len(item) < width {
			lines[n] += ", " + item
		} else {
			lines = append(lines, head+item)
		}
	}
	return lines
}

// headerLines returns the statement that starts a body.
func headerLines(start string, arguments []string, suffix string) []string {
	items := make([]string, max(len(arguments), 1))
	copy(items, arguments)
	items[0] = start + "(" + items[0]
	items[len(items)-1] += ")" + suffix
	lines := wrapList("    ", items)
	lines[0] = strings.TrimSpace(lines[0])
	for i := range len(lines) - 1 {
		lines[i] += ", &"
	}
	return lines
}

func (r *routine) body(prefix string, uses []string) []string {
	keyword := "SUBROUTINE"
	var result []string
	if a := r.result; a != nil {
		if keyword = "FUNCTION"; len(a.axes) > 0 || a.isDynamic() || a.isDerived() {
			a.name, result = r.name, []string{a.spelling() + a.attributes() + " :: " + r.name + r.shape(a)}
		} else {
			prefix += a.spelling() + " "
		}
	}
	suffix := ""
	if r.label != "" {
		suffix = " BIND(C, NAME='" + r.label + "')"
	}
	var names []string
	for _, a := range r.args {
		names = append(names, a.name)
	}
	lines := headerLines(prefix+keyword+" "+r.name, names, suffix)
	inner := slices.Concat(uses, r.declarations(), result, r.mappings(), r.directives())
	return slices.Concat(lines, prefixed("  ", inner), []string{"END " + keyword})
}

// declarations has a line for each type and intent, in the order of first use.
func (r *routine) declarations() (lines []string) {
	type group struct {
		head    string
		guessed bool
	}
	var order []group
	var callbacks []string
	members := map[group][]string{}
	for _, a := range r.args {
		if a.callback != nil {
			callbacks = append(callbacks, a.procedureLines()...)
			continue
		}
		g := group{a.spelling() + ", INTENT(" + a.intent.String() + ")" + a.attributes(), a.guessed}
		if members[g] == nil {
			order = append(order, g)
		}
		members[g] = append(members[g], a.name+r.shape(a))
	}
	for _, g := range order {
		for _, line := range wrapList(g.head+" :: ", members[g]) {
			if g.guessed {
				line += "  ! intent guessed"
			}
			lines = append(lines, line)
		}
	}
	return append(lines, callbacks...)
}

func (a *argument) spelling() string { return cmp.Or(a.kinded, a.typ) }

func (a *argument) attributes() (text string) {
	for _, attribute := range []string{"VALUE", "OPTIONAL", "CONTIGUOUS", "ALLOCATABLE", "POINTER"} {
		if a.symbol.Is(attribute) && (attribute != "OPTIONAL" || a.optional) {
			text += ", " + attribute
		}
	}
	return text
}

// procedureLines declares a procedure argument. What the source shows of one that is supplied goes in a comment.
func (a *argument) procedureLines() []string {
	lines := slices.Concat([]string{"INTERFACE"}, prefixed("  ", a.callback.body("", wrapList("IMPORT :: ", a.callback.imports))), []string{"END INTERFACE"})
	if a.role == hpf.Supplied {
		external := "EXTERNAL :: " + a.name
		if result := a.callback.result; result != nil {
			external = result.typ + ", " + external
		}
		if len(a.callback.args) == 0 {
			lines = nil
		}
		lines = append([]string{external}, prefixed("! ", lines)...)
	}
	if a.symbol.Is("PROC-POINTER") {
		lines = append(lines, "POINTER :: "+a.name)
	}
	if a.optional {
		lines = append(lines, "OPTIONAL :: "+a.name)
	}
	return lines
}

func (r *routine) shape(a *argument) string {
	open := ":"
	if r.fortran && !a.assumedShape() && !a.isDynamic() && a != r.result {
		open = "*" // as ":" would ask for a descriptor
	}
	return a.perAxis(",", func(_ int, x axis) string {
		if x.lower != "" && x.extent == "" {
			return x.lower + strings.TrimPrefix(open, ":")
		}
		return x.lower + cmp.Or(x.extent, open)
	})
}

func (a *argument) perAxis(separator string, item func(int, axis) string) string {
	if len(a.axes) == 0 {
		return ""
	}
	items := make([]string, len(a.axes))
	for k, x := range a.axes {
		items[k] = item(k, x)
	}
	return "(" + strings.Join(items, separator) + ")"
}

func (r *routine) mappings() (lines []string) {
	if r.replicated { // or else what the ranks make would be joined
		for _, a := range r.made() {
			lines = append(lines, "!HPF$ DISTRIBUTE "+a.name+a.perAxis(", ", func(int, axis) string { return "*" }))
		}
	}
	lines = append(lines, r.listed("!HPF$ INHERIT ", func(a *argument) bool { return a.inherit })...)
	for _, a := range r.args {
		if !a.distributed() {
			continue
		}
		lines = append(lines, "!HPF$ "+r.mapping(a))
		if slices.ContainsFunc(a.axes, func(x axis) bool { return x.low+x.high > 0 }) {
			lines = append(lines, "!HPF$ SHADOW "+a.name+a.perAxis(", ", func(_ int, x axis) string {
				if x.low == x.high {
					return fmt.Sprint(x.low)
				}
				return fmt.Sprintf("%d:%d", x.low, x.high)
			}))
		}
	}
	return lines
}

// mapping aligns a with the array that all its distributed axes follow, if there is one.
func (r *routine) mapping(a *argument) string {
	var target *argument
	indices := map[int]string{} // by the target's axis
	for k, x := range a.axes {
		if x.format == "" {
			continue
		}
		if x.with == nil || target != nil && target != x.with.array || indices[x.with.axis] != "" {
			return "DISTRIBUTE " + a.name + a.perAxis(", ", func(_ int, x axis) string { return cmp.Or(x.format, "*") })
		}
		index := fmt.Sprint("i", k+1)
		for r.named(index) != nil {
			index += "_"
		}
		target, indices[x.with.axis] = x.with.array, index
	}
	source := a.perAxis(", ", func(_ int, x axis) string {
		if x.with == nil {
			return "*"
		}
		return indices[x.with.axis]
	})
	return "ALIGN " + a.name + source + " WITH " + target.name + target.perAxis(", ", func(k int, _ axis) string { return cmp.Or(indices[k], "*") })
}

func (r *routine) directives() (lines []string) {
	if r.module != "" {
		lines = append(lines, "!TRINE$ MODULE "+r.module)
	}
	var supplies []string
	for _, a := range r.args {
		if a.role == hpf.Supplied {
			supplies = append(supplies, a.name+" = "+a.supply)
		}
	}
	lines = slices.Concat(lines, wrapList("!TRINE$ SUPPLY ", supplies), r.boundsLines(),
		r.listed("!TRINE$ PAIRS ", func(a *argument) bool { return a.pairs }),
		r.listed("!TRINE$ SCRATCH ", func(a *argument) bool { return a.role == hpf.Scratch }),
		r.listed("!TRINE$ PRIVATE ", func(a *argument) bool { return a.role == hpf.Private }))
	for _, a := range r.args {
		if a.status != "" {
			lines = append(lines, "!TRINE$ STATUS "+a.status)
		}
	}
	return lines
}

// listed returns the lines of a directive that names some arguments.
func (r *routine) listed(head string, named func(*argument) bool) []string {
	var names []string
	for _, a := range r.args {
		if named(a) {
			names = append(names, a.name)
		}
	}
	return wrapList(head, names)
}
