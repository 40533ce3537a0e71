package draft

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// The dump leaves out interface bodies. So a callback's is cut from the source and
// compiled as a routine of its own.

// A bodyKey names an interface body.
type bodyKey struct {
	host *fsource.Unit
	name string
}

var (
	constant = regexp.MustCompile(`^-?\d+(?:_\d+)?$`)
	word     = regexp.MustCompile(`[a-z]\w*`)
)

// declaredInterface returns the interface of a dummy procedure of u, or nil.
func (d *drafter) declaredInterface(u *fsource.Unit, dummy string) *fsource.Procedure {
	name := dummy
	if named := u.InterfaceName(dummy); named != "" {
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
		if body := host.Interfaces[name]; body != nil {
			key := bodyKey{host, name}
			if _, done := d.bodies[key]; !done {
				d.bodies[key] = d.compileBody(host, name, body)
			}
			return d.bodies[key]
		}
	}
	return nil
}

// compileBody compiles an interface body, with the constants that it imports. The statements have
// no blanks, which only fixed form allows. It returns nil if that fails.
func (d *drafter) compileBody(host *fsource.Unit, name string, body []string) *fsource.Procedure {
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
	const indent = "\n      "
	units, err := d.parser.ParseFixedForm(indent + strings.Join(lines, indent) + "\n")
	if found := fsource.NewProgram(units).ByName[name]; err == nil && found != nil {
		return found[0]
	}
	return nil
}
