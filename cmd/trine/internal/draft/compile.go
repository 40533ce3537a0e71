package draft

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// isFixed says, for each extension of a Fortran source, whether its form is fixed.
var isFixed = map[string]bool{
	".f": true, ".for": true, ".F": true,
	".f90": false, ".F90": false, ".f95": false, ".f03": false, ".f08": false,
}

// A compiler runs gfortran's front end in a directory that holds the sources.
type compiler struct {
	wrapper, dir string
	flags        []string
}

// dump returns the program units in a source. It accepts what a build accepts.
func (c *compiler) dump(ctx context.Context, source string, lastFlags ...string) ([]*fsource.Unit, error) {
	args := []string{"-fdiagnostics-color=never", "-I.", "-fallow-argument-mismatch", "-fallow-invalid-boz", "-ffree-line-length-none"}
	if isFixed[filepath.Ext(source)] {
		args = append(args, "-std=legacy")
	}
	path := source
	if source[0] == '-' || source[0] == '@' {
		path = "./" + source // neither an option nor a file of options
	}
	cmd := exec.CommandContext(ctx, c.wrapper, slices.Concat(args, c.flags, lastFlags, fsource.DumpFlags, []string{path})...)
	var dump, diagnostics strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, &dump, &diagnostics
	cmd.Env = append(cmd.Environ(), "LC_ALL=C", "TMPDIR="+c.dir)
	if err := cmd.Run(); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("cannot compile %s: %w\n%s", source, err, strings.TrimSpace(diagnostics.String()))
	}
	return fsource.ParseDump(dump.String(), source), nil
}

var missingModule = regexp.MustCompile(`(?:Cannot open module file|Module file) '([^']+)'`)

// dumpAll returns the units of all sources, in their order. A source that lacks
// a module waits until another has written it: unlike a scan of the text, that
// is right whatever the preprocessor does.
func (c *compiler) dumpAll(ctx context.Context, sources []string) ([]*fsource.Unit, error) {
	units, failures, awaited := map[string][]*fsource.Unit{}, map[string]error{}, map[string]string{}
	for progress := true; progress; {
		progress = false
		for _, source := range sources {
			_, done := units[source]
			if done || awaited[source] != "" && !c.has(awaited[source]) {
				continue
			}
			found, err := c.dump(ctx, source)
			if progress, failures[source] = true, err; err == nil {
				units[source] = found
			} else if m := missingModule.FindStringSubmatch(err.Error()); m != nil && m[1] != awaited[source] &&
				!strings.Contains(err.Error(), "\nError:") {
				awaited[source] = m[1]
			} else {
				return nil, err
			}
		}
	}
	var all []*fsource.Unit
	var unmet []string
	for _, source := range sources {
		if all = append(all, units[source]...); failures[source] != nil {
			unmet = append(unmet, failures[source].Error())
		}
	}
	if unmet != nil {
		return nil, fmt.Errorf("%s\nname the source of each module too, or its directory with -I", strings.Join(unmet, "\n"))
	}
	return all, nil
}

func (c *compiler) has(file string) bool {
	_, err := os.Stat(filepath.Join(c.dir, file))
	return err == nil
}

var genericEntry = regexp.MustCompile(`\(\s*'(\w+)'\s+'\w+'\s+\d`)

// exports returns the public names of a module. The dump omits a default of
// PRIVATE, but a module file ends with the list, less the generic names.
func (c *compiler) exports(module string) (map[string]bool, error) {
	packed, err := os.ReadFile(filepath.Join(c.dir, module+".mod"))
	if err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(reader)
	names := map[string]bool{}
	for i, name := range strings.Split(string(text[bytes.LastIndexByte(text, '(')+1:]), "'") {
		if i%2 == 1 {
			names[name] = true
		}
	}
	for _, m := range genericEntry.FindAllSubmatch(text, -1) {
		names[string(m[1])] = true
	}
	return names, err
}
