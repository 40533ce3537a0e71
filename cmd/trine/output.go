package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/comm/gather"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
)

// requireFileNames keeps an unset shell variable from passing for a flag's default.
func requireFileNames(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty; name a file, or leave the flag out", name)
		}
	}
	return nil
}

// A fileList holds all the files of one run of a subcommand, so that they can be checked before any work.
type fileList struct {
	inputs, outputs []atomicfile.Named
	arrays          []string // the outputs that arrayio writes
	written         []string // the outputs that must be writable already
}

// A fileLister adds a subcommand's own files to the list. It is nil if there are none.
type fileLister func(f *fileList, args []string)

// reads adds an input. Here and below, role is what messages call the file, and an empty path means none.
func (f *fileList) reads(role, path string) {
	f.inputs = append(f.inputs, atomicfile.Named{Role: role, Path: path})
}

// creates adds an output whose directory may not exist yet, or that others check.
func (f *fileList) creates(role, path string) {
	f.outputs = append(f.outputs, atomicfile.Named{Role: role, Path: path})
}

func (f *fileList) writes(role, path string) {
	if path != "" {
		f.creates(role, path)
		f.written = append(f.written, path)
	}
}

func (f *fileList) writesArray(role, path string) {
	if path != "" {
		f.writes(role, path)
		f.arrays = append(f.arrays, path)
	}
}

// readsCode adds the sources, what they include, and the libraries that are named by a path.
func (f *fileList) readsCode(n *native) {
	for _, path := range n.sources {
		f.reads("--src", path)
	}
	for _, name := range n.libraries {
		if strings.Contains(name, "/") {
			f.reads("--lib", name)
		}
	}
	build, _ := n.build() // the subcommand reports a failure
	if set, ok := build.Sources.(*sourceset.Set); ok {
		for _, name := range set.Names {
			f.reads("an included file", filepath.Join(set.Root, name))
		}
	}
}

// listFiles adds what all subcommands share to the files of one. Only a job writes a profile.
func listFiles(cmd *cobra.Command, own fileLister, args []string, isJob bool) *fileList {
	f := new(fileList)
	if own != nil {
		own(f, args)
	}
	if flag := cmd.Flag("hostfile"); flag != nil {
		f.reads("--hostfile", flag.Value.String())
	}
	if cmd.Flag("profile") != nil {
		f.reads("the machine's profile", os.Getenv(machine.Variable))
	}
	if isJob {
		f.creates("TRINE_PROFILE", gather.Path())
	}
	if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() {
		f.creates("standard output", os.Stdout.Name())
	}
	return f
}

// checkDistinct refuses outputs that would replace each other or an input.
func (f *fileList) checkDistinct() error { return atomicfile.Distinct(f.inputs, f.outputs) }

// checkWritable refuses outputs that this process could not write.
func (f *fileList) checkWritable() error {
	endings := []string{".npy", ".mtx", ".mtx.gz"}
	for _, path := range f.arrays {
		if !slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(path), ending) }) {
			return fmt.Errorf("cannot write %q: its name must end in one of %s", path, strings.Join(endings, ", "))
		}
	}
	for _, path := range f.written {
		if err := atomicfile.Check(path); err != nil {
			return err
		}
	}
	return nil
}
