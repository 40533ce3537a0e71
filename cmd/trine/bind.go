package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/cmd/trine/internal/bindgen"
	"github.com/trine-hpc/trine/cmd/trine/internal/draft"
	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
)

type binding struct {
	code                        *native
	dir                         string
	prebuild, noCheck, drafting bool
}

func bindCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bind (DIR | SOURCE | LIBRARY)... | FILE.hpf [--src F]... [--lib L]... [-o DIR]",
		Short: "Write typed Go functions for Fortran, C and C++",
		Long: `Write typed Go functions for Fortran, C and C++.

Given directories or sources, or a library with its .mod files, it drafts NAME.hpf,
binds all that is safe to call, and lists what it left out. Edit NAME.hpf to say how
work is shared, and run the same command again: an edited file is bound as it is.

Given an interface file, it binds that, with the code that --src and --lib name.

The code is built and checked against the interface first. The result is
NAME_hpf.go, which carries the interface and the sources: a program compiles them
on first use, unless it finds the library from --prebuild beside itself or in
TRINE_LIBRARY_PATH. A library's path is recorded as an absolute one.

With --draft, print the draft, and write nothing.`,
		Example: `  trine bind fortran -o physics
  trine bind --draft fortran/relax.f > relax.hpf
  trine bind relax.hpf --src fortran/relax.f
  trine bind eigen.hpf --lib lapack -o internal/eigen`,
	}
	b := binding{code: nativeFlags(cmd)}
	cmd.Flags().StringVarP(&b.dir, "out", "o", ".", "the `directory` of the Go package")
	cmd.Flags().BoolVar(&b.prebuild, "prebuild", false, "also write the shared library, for nodes with no compiler")
	cmd.Flags().BoolVar(&b.noCheck, "no-check", false, "do not check the interface file against the code")
	cmd.Flags().BoolVar(&b.drafting, "draft", false, "print a first interface file for the code named")
	cmd.Args = func(cmd *cobra.Command, args []string) error { return b.checkArgs(cmd, args) }
	return onOneRank(cmd, func(f *fileList, args []string) { b.files(f, args) }, func(args []string) (report, error) {
		collective.Require(b.dir != "", "-o is empty; name a directory")
		switch {
		case b.drafting:
			return draftReport{collective.Must(draft.New(cmd.Context(), b.read(args))).Text()}, nil
		case isInterfaceFile(args[0]):
			return b.bindFile(args[0]), nil
		default:
			return b.bindCode(cmd.Context(), args), nil
		}
	})
}

func (b *binding) checkArgs(cmd *cobra.Command, args []string) error {
	if b.drafting {
		for _, name := range []string{"out", "prebuild", "no-check"} {
			if cmd.Flags().Changed(name) {
				return usageError(cmd, fmt.Errorf("--draft prints an interface file, so --%s does not go with it", name))
			}
		}
		return operands(1, many, "directories or sources after --draft")(cmd, append(args, b.code.sources...))
	}
	if len(args) > 1 && slices.ContainsFunc(args, isInterfaceFile) {
		return usageError(cmd, errors.New("bind takes one interface file, whose code --src and --lib name, or else only code"))
	} else if len(args) > 0 && b.noCheck && !isInterfaceFile(args[0]) {
		return usageError(cmd, errors.New("--no-check needs an interface file, since the checks decide what a draft leaves out"))
	}
	return operands(1, many, "directories or sources, or one interface file")(cmd, args)
}

func (b *binding) files(f *fileList, args []string) {
	f.readsCode(b.code)
	var interfaceFile string
	if !b.drafting && isInterfaceFile(args[0]) {
		interfaceFile = args[0]
		f.reads("the interface file", interfaceFile)
	} else {
		for _, path := range args {
			f.reads("a source", path)
		}
		if b.drafting {
			return
		}
		interfaceFile = b.draftPath(args)
		f.creates("the interface file in -o", interfaceFile)
	}
	if folder, err := bindgen.Inspect(b.dir, interfaceFile); err == nil { // bind reports a failure
		f.creates("the Go file in -o", filepath.Join(b.dir, folder.FileName))
		if b.prebuild {
			f.creates("the library in -o", filepath.Join(b.dir, prebuiltName(folder)))
		}
	}
}

func prebuiltName(folder *bindgen.Folder) string {
	return "lib" + strings.TrimSuffix(folder.FileName, ".go") + ".so"
}

func (b *binding) bindFile(path string) *bindReport {
	return b.bindAsWritten(path, collective.Must(b.code.build()))
}

// bindAsWritten fails if any routine does.
func (b *binding) bindAsWritten(path string, code abi.Build) *bindReport {
	file, text, err := readInterface(path, code)
	collective.Check(err)
	folder := collective.Must(bindgen.Inspect(b.dir, path))
	code = withAbsoluteLibraries(code)
	library := interpret.NewLibrary(file, code)
	if !b.noCheck {
		for _, decl := range file.Routines {
			collective.Check(library.Routine(decl).Load())
		}
		collective.Check(library.LoadData())
	}
	return b.generate(folder, bindgen.Input{File: file, Text: text, Build: code}, library)
}

// withAbsoluteLibraries is for a program that may start anywhere.
func withAbsoluteLibraries(code abi.Build) abi.Build {
	code.Libraries = slices.Clone(code.Libraries)
	for i, name := range code.Libraries {
		if strings.Contains(name, "/") {
			code.Libraries[i] = collective.Must(filepath.Abs(name))
		}
	}
	return code
}

// generate writes the Go file, and any library.
func (b *binding) generate(folder *bindgen.Folder, in bindgen.Input, library *abi.Library) *bindReport {
	r := &bindReport{File: filepath.Join(b.dir, folder.FileName), Package: folder.Package}
	if set, ok := in.Sources.(*sourceset.Set); ok {
		in.Root = set.Root
	}
	if b.prebuild {
		in.Prebuilt = prebuiltName(folder)
		r.Library = filepath.Join(b.dir, in.Prebuilt)
	}
	out := collective.Must(bindgen.Go(folder, in))
	r.Functions = out.Functions
	r.write(library, out.Text)
	if strays := folder.Strays(); len(strays) > 0 {
		fmt.Fprintf(os.Stderr, "trine: warning: go refuses a package that has C or Fortran in its own folder; "+
			"move %s to a subfolder, or name another folder with -o, and bind again\n", strings.Join(strays, ", "))
	}
	return r
}

type bindReport struct {
	File      string   `json:"file"`
	Package   string   `json:"package"`
	Functions []string `json:"functions"`
	Library   string   `json:"library,omitempty"`
}

// write puts the Go last, so that it never names a library that is not there.
func (r *bindReport) write(library *abi.Library, text []byte) {
	err := os.MkdirAll(filepath.Dir(r.File), 0o777)
	collective.Require(err == nil, "cannot make the directory for -o: %w", err)
	collective.Check(atomicfile.Check(r.File))
	if r.Library != "" {
		collective.Check(library.Save(r.Library))
	}
	collective.Check(atomicfile.Write(r.File, text))
}

func (r *bindReport) String() string {
	const most = 20
	names := strings.Join(r.Functions[:min(len(r.Functions), most)], ", ")
	if more := len(r.Functions) - most; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	text := strings.TrimSuffix(fmt.Sprintf("wrote %s, in package %s: %s", r.File, r.Package, names), ": ") + "\n"
	if r.Library != "" {
		text += fmt.Sprintf("wrote %s; put it beside the program, or in TRINE_LIBRARY_PATH\n", r.Library)
	}
	return text
}

type draftReport struct {
	Interface string `json:"interface"`
}

func (r draftReport) String() string { return r.Interface }
