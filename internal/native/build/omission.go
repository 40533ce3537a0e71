package build

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/solib"
)

const omissionSection = ".trine.omitted"

// An Omission is a source, a [Unit] or a routine that a build left out.
type Omission struct {
	File    string // or the name of a Unit
	Routine string `json:",omitempty"` // "name" or "module.name"; "" for a whole file
	Symbol  string `json:",omitempty"` // the linker's name for the Routine
	Why     string // a clause, on one line
	// Duplicate is set if the name can still be called, and means another file's routine.
	Duplicate bool `json:",omitempty"`
	// Defines holds the modules and Fortran procedures of a whole file, as far as its text shows them.
	Defines []string `json:",omitempty"`
}

func (o Omission) String() string {
	if o.Routine == "" {
		return o.File + ": " + o.Why
	}
	return fmt.Sprintf("%s in %s: %s", o.Routine, o.File, o.Why)
}

// Omissions returns what was left out of an object that Trine built.
func Omissions(object string) (omitted []Omission) {
	_ = json.Unmarshal(solib.Section(object, omissionSection), &omitted) // a whole build has no such section
	return omitted
}

// OmittedFiles returns those that are left out whole.
func OmittedFiles(omitted []Omission) (files []string) {
	for _, o := range omitted {
		if o.Routine == "" {
			files = append(files, o.File)
		}
	}
	return files
}

func sortOmissions(omitted []Omission) []Omission {
	return slices.SortedFunc(slices.Values(omitted), func(a, b Omission) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Symbol, b.Symbol))
	})
}

var procedureStatement = regexp.MustCompile(`^[\w*(),=]*?(?:subroutine|function|^program|^entry)([a-z]\w*)(?:\(|$)`)

// omit leaves out a whole source.
func (c *compilation) omit(source, why string) {
	o := Omission{File: source, Why: why}
	for _, s := range c.graph.texts[source] {
		if name, _ := definedModule(s); name != "" {
			o.Defines = append(o.Defines, name)
		} else if m := procedureStatement.FindStringSubmatch(s.Text); m != nil && !strings.HasPrefix(s.Text, "end") && !strings.HasPrefix(s.Text, "call") {
			o.Defines = append(o.Defines, m[1])
		}
	}
	c.omitted = append(c.omitted, o)
}

// Definer returns the omitted file that defines a Fortran name, if there is one.
func Definer(omitted []Omission, name string) (Omission, bool) {
	if i := slices.IndexFunc(omitted, func(o Omission) bool { return slices.Contains(o.Defines, name) }); i >= 0 {
		return omitted[i], true
	}
	return Omission{}, false
}

var (
	absentModule  = regexp.MustCompile(`(?:Cannot open module|Can't open module|Module) file '([^']+)\.s?mod'`)
	absentInclude = regexp.MustCompile(`(?:Cannot|Can't) open included file '([^']+)'|(?i:error): (\S+): No such file`)
	diagnostic    = regexp.MustCompile(`(?m)(?:^|: )(?:Fatal Error|Error|fatal error|error|internal compiler error): (.*)`)
	diagnosedLine = regexp.MustCompile(`(?m)^([^\s:][^:\n]*:\d+):`)
	exhaustion    = regexp.MustCompile(`(?i)No space left|quota exceeded|signal terminated|Killed|out of memory|memory exhausted|cannot allocate|cannot execute|unrecognized command.line option`)
)

// missingModule returns the module for want of which the compiler failed, or "".
func missingModule(failure error) string {
	if m := absentModule.FindStringSubmatch(failure.Error()); m != nil {
		return m[1]
	}
	return ""
}

// isSourcesFault tells a compiler that refuses a text from one that could not do its work, which must not be remembered.
func isSourcesFault(failure error) bool {
	var exit *exec.ExitError
	if !errors.As(failure, &exit) || !exit.Exited() {
		return false
	}
	found := diagnostic.FindAllString(failure.Error(), -1)
	return found != nil && !slices.ContainsFunc(found, exhaustion.MatchString)
}

// explain sums up a compiler's diagnostics in a clause. It names the line if the text is the user's.
func (c *compilation) explain(failure error, isUsers bool) string {
	text := failure.Error()
	if module := missingModule(failure); module != "" {
		if o, ok := Definer(c.baseLacks, module); ok {
			return fmt.Sprintf("the module %s is in %s, which is left out: %s", module, o.File, o.Why)
		} else if definers := c.graph.definers[module]; definers != nil {
			return fmt.Sprintf("it uses the module %s of %s, which is left out", module, definers[0])
		}
		return fmt.Sprintf("it uses the module %s, which is not among the sources or in a directory given with -I", module)
	}
	if m := absentInclude.FindStringSubmatch(text); m != nil {
		return fmt.Sprintf("it includes %s, which is not among the sources or in a directory given with -I", m[1]+m[2])
	}
	at := diagnostic.FindStringSubmatchIndex(text)
	message := strings.ReplaceAll(text[at[2]:at[3]], " at (1)", "")
	if lines := diagnosedLine.FindAllStringSubmatch(text[:at[2]], -1); lines != nil && isUsers {
		return fmt.Sprintf("it does not compile: %s: %s", lines[len(lines)-1][1], message)
	}
	return "the compiler says: " + message
}

// routineName returns a symbol as the user knows it.
func routineName(symbol string) string {
	if module, name, ok := strings.Cut(strings.TrimPrefix(symbol, "__"), "_MOD_"); ok {
		return module + "." + name
	}
	for _, prefix := range []string{programPrefix, mainPrefix} {
		symbol = strings.TrimPrefix(symbol, prefix)
	}
	return strings.TrimSuffix(symbol, "_")
}
