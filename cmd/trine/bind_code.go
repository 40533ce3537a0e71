package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/trine-hpc/trine/cmd/trine/internal/bindgen"
	"github.com/trine-hpc/trine/cmd/trine/internal/draft"
	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
)

// This file binds code that has no interface file yet.

// draftPath names the interface file after the first operand.
func (b *binding) draftPath(operands []string) string {
	whole, _ := filepath.Abs(operands[0]) // reading it reports a failure
	name := filepath.Base(whole)
	if info, err := os.Stat(whole); err != nil || !info.IsDir() {
		if isLibrary(name) {
			name = strings.TrimPrefix(name, "lib")
		}
		name, _, _ = strings.Cut(name, ".")
	}
	if name = strings.Trim(name, "./"); name == "" {
		name = "native"
	}
	return filepath.Join(b.dir, name+".hpf")
}

func (b *binding) bindCode(ctx context.Context, operands []string) report {
	path := b.draftPath(operands)
	folder := collective.Must(bindgen.Inspect(b.dir, path))
	old, err := os.ReadFile(path)
	collective.Require(err == nil || errors.Is(err, fs.ErrNotExist), "cannot read the interface file: %w", err)

	code := b.read(operands)
	code.Build = withAbsoluteLibraries(code.Build)
	if code.Sources != nil {
		code.Omitted = collective.Must(code.Omissions())
		code.Set = code.Set.Without(code.Omitted)
		code.Sources = code.Set
	}
	r := &codeReport{Interface: path, Edited: len(old) > 0 && !isUntouched(old), LeftOut: []draft.Omission{}}
	if r.Edited {
		if err := collective.Attempt(func() { r.bindReport = *b.bindAsWritten(path, code.Build) }); err != nil {
			collective.Check(fmt.Errorf("%w (%s has been edited, so it is not drafted again; delete it for a new draft%s)", err, path, omittedFiles(code.Omitted)))
		}
		return r
	}

	d := collective.Must(draft.New(ctx, code))
	library := keepWhatLoads(d, path, code.Build)
	text := signed(d.Text())
	file := collective.Must(hpf.Parse(path, text, code.Catalog()))
	r.bindReport = *b.generate(folder, bindgen.Input{File: file, Text: text, Build: code.Build}, library)
	collective.Check(atomicfile.Write(path, text))
	r.count(d)
	return r
}

func omittedFiles(omitted []build.Omission) (text string) {
	if files := build.OmittedFiles(omitted); files != nil {
		text = "; --draft says why these sources are left out: " + human.Abridge(strings.Join(files, ", "))
	}
	return text
}

// keepWhatLoads leaves out the routines that fail their checks, and returns the library of the rest.
func keepWhatLoads(d *draft.Draft, path string, code abi.Build) *abi.Library {
	catalog := code.Catalog()
	for {
		file := collective.Must(d.Parse(path, catalog))
		collective.Check(d.Check())
		library, failed := interpret.NewLibrary(file, code), false
		collective.Check(library.Load())
		for _, decl := range file.Routines {
			if err := library.Routine(decl).Load(); err != nil {
				failed = d.LeaveOut(decl.Pos.Line, err)
			}
		}
		for _, datum := range file.Data {
			if err := library.Data(datum).Load(); err != nil && datum.Owner == nil {
				failed = d.LeaveOut(datum.Pos.Line, err)
			}
		}
		if !failed {
			return library
		}
	}
}

// A draft's last line holds a digest of the rest, which shows whether anyone has edited it.
const signature = "! trine bind drafts this file again, unless you edit it: "

func signed(text string) []byte {
	return fmt.Appendf(nil, "%s%s%.8x\n", text, signature, sha256.Sum256([]byte(text)))
}

// isUntouched allows for a checkout that has changed the ends of lines.
func isUntouched(file []byte) bool {
	file = bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n"))
	text, _, _ := bytes.Cut(file, []byte(signature))
	return bytes.Equal(signed(string(text)), file)
}

// A codeReport is a [bindReport], with what became of the draft.
type codeReport struct {
	bindReport
	Interface string `json:"interface"`
	// Edited is set if the interface file was bound as the user left it. Nothing is then counted or listed.
	Edited  bool             `json:"edited"`
	Counts  *draftCounts     `json:"counts,omitempty"`
	LeftOut []draft.Omission `json:"left_out"`
}

type draftCounts struct {
	Routines         int `json:"routines"`
	Variables        int `json:"variables"`
	RoutinesLeftOut  int `json:"routines_left_out"`
	VariablesLeftOut int `json:"variables_left_out"`
	SourcesLeftOut   int `json:"sources_left_out"`
}

func (r *codeReport) count(d *draft.Draft) {
	leftOut := map[draft.Kind]int{}
	for _, o := range d.Omissions() {
		r.LeftOut = append(r.LeftOut, o)
		leftOut[o.Kind]++
	}
	r.Counts = &draftCounts{d.Count(draft.Routine), d.Count(draft.Variable), leftOut[draft.Routine], leftOut[draft.Variable], leftOut[draft.Source]}
}

func (r *codeReport) String() string {
	if r.Edited {
		return fmt.Sprintf("kept %s, which has been edited; delete it for a new draft\n%v", r.Interface, &r.bindReport)
	}
	var text strings.Builder
	for _, o := range r.LeftOut {
		fmt.Fprintf(&text, "left out the %s %v\n", o.Kind, o)
	}
	c := r.Counts
	fmt.Fprintf(&text, "wrote %s: %d of %s", r.Interface, c.Routines, human.Count(c.Routines+c.RoutinesLeftOut, "routine", "routines"))
	if all := c.Variables + c.VariablesLeftOut; all > 0 {
		fmt.Fprintf(&text, ", %d of %s", c.Variables, human.Count(all, "variable", "variables"))
	}
	if c.SourcesLeftOut > 0 {
		fmt.Fprintf(&text, ", without %s", human.Count(c.SourcesLeftOut, "source", "sources"))
	}
	fmt.Fprintf(&text, "\n%vto say how work is shared, edit %s and run this command again\n", &r.bindReport, r.Interface)
	return text.String()
}
