// Package draft writes a first interface file for existing code, from what the
// compilers make of it. A draft says less rather than guess wrongly.
package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
)

const preface = `! A draft. The types are the compiler's; the kinds, the global shapes and all
! directives are guesses, so check them against what each routine does.
`

// Code is what a draft is made from.
type Code struct {
	abi.Build
	Set     *sourceset.Set // the Build's sources
	Modules []string       // those of the libraries, whose files the flags lead to
	// Omitted is what a build has left out. Set lacks those files.
	Omitted []build.Omission
}

// A Draft is an interface file, from which more can still be left out.
type Draft struct {
	items  []*item
	byLine []*item // of the last text, from 0
}

// A Kind says what sort of thing is left out.
type Kind string

// The kinds.
const (
	Source   Kind = "source"
	Routine  Kind = "routine"
	Variable Kind = "variable"
)

// An Omission is something that a draft leaves out.
type Omission struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	Place  string `json:"place,omitempty"` // such as "relax.f:3", or "module grid"
	Reason string `json:"reason"`
}

// An item is a routine, a variable or a source. It is left out if it has a Reason.
type item struct {
	Omission
	lines []string // not indented

	routine *routine // if it is Fortran's
	uses    []string // the lines that a variable needs in its block
}

// New drafts all that the code makes public. It is an error if nothing can be drafted.
func New(ctx context.Context, code Code) (*Draft, error) {
	dir, err := os.MkdirTemp("", "trine-draft-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the draft is good all the same
	d, taken := new(Draft), map[string]bool{}
	if code.Omitted == nil {
		code.Omitted = code.Set.Skipped()
	}
	d.addSources(code.Omitted)
	err = d.addFortran(ctx, dir, code, taken)
	if err == nil {
		err = d.addC(ctx, dir, code, taken)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return d, d.Check()
}

func (d *Draft) addSources(omitted []build.Omission) {
	for _, o := range omitted {
		if o.Routine == "" {
			d.items = append(d.items, &item{Omission: Omission{Kind: Source, Name: o.File, Reason: oneLine(o.Why)}})
		}
	}
}

// Check returns an error if the draft has nothing left in it.
func (d *Draft) Check() error {
	if d.Count(Routine)+d.Count(Variable) > 0 {
		return nil
	} else if len(d.items) == 0 {
		return errors.New("the sources have no subroutine or function that can be called from outside; name the files that define them, or move an internal procedure into a module")
	}
	const most = 5
	all := d.Omissions()
	reasons := human.Join(all[:min(len(all), most)], Omission.String, "; ")
	if len(all) > most {
		reasons += fmt.Sprintf("; and %d more", len(all)-most)
	}
	return errors.New("nothing can be bound, since all is left out: " + reasons)
}

// Count returns how many things of a kind the draft holds.
func (d *Draft) Count(kind Kind) int { return len(d.kept(kind)) }

func (d *Draft) kept(kind Kind) []*item {
	return slices.DeleteFunc(slices.Clone(d.items), func(i *item) bool { return i.Kind != kind || i.Reason != "" })
}

// Omissions returns what is left out, in the order of the text.
func (d *Draft) Omissions() (all []Omission) {
	for _, i := range d.items {
		if i.Reason != "" {
			all = append(all, i.Omission)
		}
	}
	return all
}

func (o Omission) String() string {
	if o.Place == "" {
		return o.Name + ": " + o.Reason
	}
	return fmt.Sprintf("%s (%s): %s", o.Name, o.Place, o.Reason)
}

// LeaveOut removes the routine or variable that is on a line of the last [Draft.Text].
// It reports whether one is there.
func (d *Draft) LeaveOut(line int, why error) bool {
	if line < 1 || line > len(d.byLine) || d.byLine[line-1] == nil {
		return false
	}
	i := d.byLine[line-1]
	i.Reason, i.lines = reasonOf(why), nil
	return true
}

// oneLine keeps a compiler's message, or a file's name, inside a comment.
func oneLine(text string) string {
	return strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ".")
}

// Text returns the interface file.
func (d *Draft) Text() string {
	var text strings.Builder
	d.byLine = nil
	add := func(owner *item, lines ...string) {
		for _, line := range lines {
			text.WriteString(line + "\n")
			d.byLine = append(d.byLine, owner)
		}
	}
	add(nil, strings.Split(strings.TrimSpace(preface), "\n")...)
	for _, section := range d.sections() {
		head, end := "INTERFACE", "END INTERFACE"
		switch first := section[0]; first.Kind {
		case Source:
			head = ""
		case Variable:
			head, end = first.block()
			add(nil, "")
		}
		indent := ""
		if head != "" && slices.ContainsFunc(section, func(i *item) bool { return i.Reason == "" }) {
			indent = "  "
			add(nil, head)
			add(nil, prefixed(indent, usesOf(section))...)
		}
		for k, i := range section {
			if k > 0 && i.Kind == Routine {
				add(nil, "")
			}
			if i.Reason == "" {
				add(i, prefixed(indent, i.lines)...)
				continue
			}
			add(nil, fmt.Sprintf("%s! Left out %s: %s.", indent, oneLine(i.Name), i.Reason))
			add(nil, prefixed(indent+"! ", i.lines)...)
		}
		if indent != "" {
			add(nil, end)
		}
	}
	return text.String()
}

// sections groups the sources, the routines, and the variables of each module or COMMON block.
func (d *Draft) sections() (sections [][]*item) {
	for _, kind := range []Kind{Source, Routine, Variable} {
		var last *item
		for _, i := range d.items {
			if i.Kind != kind {
				continue
			}
			if last == nil || kind == Variable && i.Place != last.Place {
				sections = append(sections, nil)
			}
			sections[len(sections)-1], last = append(sections[len(sections)-1], i), i
		}
	}
	return sections
}
