package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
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
	code              *native
	dir               string
	prebuild, noCheck bool
}

func bindCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bind FILE.hpf [--src F]... [--lib L]... [-o DIR]",
		Short: "Write typed Go functions for an interface file",
		Long: `Write typed Go functions for the routines of an interface file.

The code is built and checked against the interface first. The result is
FILE_hpf.go, which carries the interface and the sources: a program compiles them
on first use, unless it finds the library from --prebuild beside itself or in
TRINE_LIBRARY_PATH. A --lib with a slash is recorded as an absolute path.

With --draft, read Fortran sources and print a first interface file instead.`,
		Example: `  trine bind --draft fortran/relax.f > relax.hpf
  trine bind relax.hpf --src fortran/relax.f
  trine bind eigen.hpf --lib lapack -o internal/eigen`,
	}
	b := binding{code: nativeFlags(cmd)}
	cmd.Flags().StringVarP(&b.dir, "out", "o", ".", "the `directory` of the Go package")
	cmd.Flags().BoolVar(&b.prebuild, "prebuild", false, "also write the shared library, for nodes with no compiler")
	cmd.Flags().BoolVar(&b.noCheck, "no-check", false, "do not build the code or check the interface against it")
	drafting := cmd.Flags().Bool("draft", false, "print a first interface file for the Fortran sources named")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if !*drafting {
			return operands(1, 1, "one interface file")(cmd, args)
		}
		for _, name := range []string{"lib", "cflags", "out", "prebuild", "no-check"} {
			if cmd.Flags().Changed(name) {
				return usageError(cmd, fmt.Errorf("--draft prints an interface file, so --%s does not go with it", name))
			}
		}
		return operands(1, many, "Fortran sources after --draft")(cmd, append(args, b.code.sources...))
	}
	return onOneRank(cmd, func(f *fileList, args []string) { b.files(f, args, *drafting) }, func(args []string) (report, error) {
		if *drafting {
			return b.draft(cmd.Context(), args), nil
		}
		return b.bind(args[0]), nil
	})
}

func (b *binding) files(f *fileList, args []string, drafting bool) {
	f.readsCode(b.code)
	if drafting {
		for _, path := range args {
			f.reads("a source", path)
		}
		return
	}
	f.reads("the interface file", args[0])
	if folder, err := bindgen.Inspect(b.dir, args[0]); err == nil { // bind reports a failure
		f.creates("the Go file in -o", filepath.Join(b.dir, folder.FileName))
		if b.prebuild {
			f.creates("the library in -o", filepath.Join(b.dir, prebuiltName(folder)))
		}
	}
}

func prebuiltName(folder *bindgen.Folder) string {
	return "lib" + strings.TrimSuffix(folder.FileName, ".go") + ".so"
}

func (b *binding) draft(ctx context.Context, files []string) report {
	return draftReport{collective.Must(draft.Interface(ctx, append(files, b.code.sources...), words(b.code.fflags)))}
}

func (b *binding) bind(path string) report {
	collective.Require(b.dir != "", "-o is empty; name a directory")
	in := b.read(path)
	folder := collective.Must(bindgen.Inspect(b.dir, path))
	r := &bindReport{File: filepath.Join(b.dir, folder.FileName), Package: folder.Package}
	library := interpret.NewLibrary(in.File, in.Build)
	if !b.noCheck {
		for _, decl := range in.File.Routines {
			collective.Check(library.Routine(decl).Load())
		}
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
			"move %s to a subfolder, and bind again\n", strings.Join(strays, ", "))
	}
	return r
}

func (b *binding) read(path string) bindgen.Input {
	code := collective.Must(b.code.build())
	file, text, err := readInterface(path, code)
	collective.Check(err)
	in := bindgen.Input{File: file, Text: text, Build: code}
	if set, ok := in.Sources.(*sourceset.Set); ok {
		in.Root = set.Root
	}
	for i, name := range in.Libraries {
		if strings.Contains(name, "/") { // the program may start anywhere
			in.Libraries[i] = collective.Must(filepath.Abs(name))
		}
	}
	return in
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
	text := fmt.Sprintf("wrote %s, in package %s: %s\n", r.File, r.Package, strings.Join(r.Functions, ", "))
	if r.Library != "" {
		text += fmt.Sprintf("wrote %s; put it beside the program, or in TRINE_LIBRARY_PATH\n", r.Library)
	}
	return text
}

type draftReport struct {
	Interface string `json:"interface"`
}

func (r draftReport) String() string { return r.Interface }
