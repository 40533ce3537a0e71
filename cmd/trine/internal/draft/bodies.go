package draft

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

// The dump leaves out interface bodies. So a callback's is cut from the source and
// compiled as a routine of its own.

// bodies is what the sources' text says of dummy procedures.
type bodies struct {
	text     map[scoped][]string // the statements of each interface body
	named    map[scoped]string   // for PROCEDURE(name) :: dummy
	included map[string]bool
	order    map[scoped]int // of the procedures in the text; the dump has callees first
}

// scoped is a name within a procedure or a module.
type scoped struct{ file, scope, name string }

var (
	header             = regexp.MustCompile(`^[\w*(),=.]*?(?:subroutine|function)(\w+)(?:\(|$)`)
	moduleStatement    = regexp.MustCompile(`^module(\w+)$`)
	interfaceStatement = regexp.MustCompile(`^(?:abstract)?interface\w*(?:\([^)]*\))?$`)
	endStatement       = regexp.MustCompile(`^end(?:(?:subroutine|function)\w*)?$`)
	procedureStatement = regexp.MustCompile(`^procedure\((\w+)\)(?:.*::)?([\w,]+)$`)
	constant           = regexp.MustCompile(`^-?\d+(?:_\d+)?$`)
	word               = regexp.MustCompile(`[a-z]\w*`)
)

// statements returns a source's statements, with those of the files that it includes.
func (b *bodies) statements(files fs.FS, all []string, name string, fixed bool, within []string) (texts []string) {
	content, _ := fs.ReadFile(files, name) // a snapshot in memory
	within = append(within, name)
	for _, s := range statement.Split(string(content), fixed) {
		include := s.Include()
		if include == "" {
			if s.Text != "" {
				texts = append(texts, s.Text)
			}
			continue
		}
		i := slices.Index(all, path.Join(path.Dir(name), include))
		if i < 0 {
			i = slices.IndexFunc(all, func(file string) bool { return path.Base(file) == path.Base(include) })
		}
		if i >= 0 && !slices.Contains(within, all[i]) {
			b.included[all[i]] = true
			texts = append(texts, b.statements(files, all, all[i], fixed, within)...)
		}
	}
	return texts
}

func (b *bodies) scan(file string, statements []string) {
	var scope string
	var body *scoped
	depth := 0
	for _, s := range statements {
		if body != nil {
			b.text[*body] = append(b.text[*body], s)
		}
		start := header.FindStringSubmatch(s)
		switch {
		case interfaceStatement.MatchString(s):
			depth++
		case strings.HasPrefix(s, "endinterface"):
			depth--
		case endStatement.MatchString(s):
			if depth == 1 {
				body = nil
			}
		case depth == 1 && body == nil && start != nil:
			body = &scoped{file, scope, start[1]}
			b.text[*body] = []string{s}
		case depth > 0:
		case start != nil && (statement.Statement{Text: s}).Index("=") < 0 && !strings.HasPrefix(s, "call"):
			scope = start[1]
			b.order[scoped{file: file, name: scope}] = len(b.order) + 1
		case moduleStatement.MatchString(s):
			scope = strings.TrimPrefix(s, "module")
		default:
			if m := procedureStatement.FindStringSubmatch(s); m != nil {
				for dummy := range strings.SplitSeq(m[2], ",") {
					b.named[scoped{file, scope, dummy}] = m[1]
				}
			}
		}
	}
}

// sort puts the procedures of each source in the order of its text.
func (b *bodies) sort(procedures []*fsource.Procedure) {
	last, place := 0, map[*fsource.Procedure]int{}
	for _, p := range procedures {
		last = cmp.Or(b.order[scoped{file: p.Unit.File, name: p.Symbol.Name}], last) // an ENTRY follows its routine
		place[p] = last
	}
	slices.SortStableFunc(procedures, func(p, q *fsource.Procedure) int { return place[p] - place[q] })
}

// declaredInterface returns the interface of a dummy procedure of u, or nil.
func (d *drafter) declaredInterface(ctx context.Context, u *fsource.Unit, dummy string) *fsource.Procedure {
	name := dummy
	if named := d.bodies.named[scoped{u.File, u.Name, dummy}]; named != "" {
		name = named
		if model := d.Callee(u, name); model != nil {
			return model
		}
	}
	hosts := []*fsource.Unit{u, u.Parent}
	if s := u.Lookup(name); s != nil {
		for module, host := range d.Modules {
			if s.Is("USE-ASSOC(" + module + ")") {
				hosts = []*fsource.Unit{host}
			}
		}
	}
	for _, host := range hosts {
		if host == nil || name == dummy && host != u {
			continue
		}
		key := scoped{host.File, host.Name, name}
		if body := d.bodies.text[key]; body != nil {
			if _, done := d.probes[key]; !done {
				d.probes[key] = d.probe(ctx, host, name, body)
			}
			return d.probes[key]
		}
	}
	return nil
}

// probe compiles a body, with the constants that it imports. The statements have
// no blanks, which only fixed form allows. It returns nil if that fails.
func (d *drafter) probe(ctx context.Context, host *fsource.Unit, name string, body []string) *fsource.Procedure {
	lines := []string{"module trine_host"}
	seen := map[string]bool{}
	for _, w := range word.FindAllString(strings.Join(body, " "), -1) {
		s := host.Lookup(w)
		if s != nil && !seen[w] && s.Is("PARAMETER") && s.IsInteger() && constant.MatchString(s.Value) {
			lines = append(lines, fmt.Sprintf("integer(%s), parameter :: %s = %s", s.Type.Kind, w, s.Value))
		}
		seen[w] = true
	}
	lines = append(lines, "contains")
	for _, s := range body[:len(body)-1] {
		if !strings.HasPrefix(s, "import") {
			lines = append(lines, s)
		}
	}
	lines = append(lines, "end", "end module")
	const source, indent = "trine-interface.f", "\n      "
	if os.WriteFile(filepath.Join(d.compiler.dir, source), []byte(indent+strings.Join(lines, indent)+"\n"), 0o600) != nil {
		return nil
	}
	units, err := d.compiler.dump(ctx, source, "-ffixed-form", "-ffixed-line-length-none")
	if found := fsource.NewProgram(units).ByName[name]; err == nil && found != nil {
		return found[0]
	}
	return nil
}
