package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
)

// native holds the flags that say where a routine's code is.
type native struct{ sources, libraries, fflags, cflags []string }

func nativeFlags(cmd *cobra.Command) *native {
	n := new(native)
	cmd.Flags().StringArrayVar(&n.sources, "src", nil, "the `path` of Fortran, C or C++ sources, or of a directory of them; repeat for more, in any order")
	cmd.Flags().StringArrayVar(&n.libraries, "lib", nil, "a `library`: a path, a build directory, or a name such as lapack or scalapack")
	cmd.Flags().StringArrayVar(&n.fflags, "fflags", nil, "`flags` for the Fortran compiler, such as '-Iinclude -fdefault-real-8'")
	cmd.Flags().StringArrayVar(&n.cflags, "cflags", nil, "`flags` for the C and C++ compilers")
	return n
}

// spreadSources lets one --src take several files, as a shell's pattern gives them. No other
// operand of bind or call ends as a source does.
func spreadSources(args []string) (spread []string) {
	if len(args) == 0 || args[0] != "bind" && args[0] != "call" && !strings.HasPrefix(args[0], "--"+launchedFlag) {
		return args
	}
	inList := false
	for i, arg := range args {
		follows := i > 0 && args[i-1] == "--src"
		if inList = inList && !strings.HasPrefix(arg, "-") && (build.IsSource(arg) || build.IsHeader(arg)); inList {
			spread = append(spread, "--src")
		}
		spread, inList = append(spread, arg), inList || follows || strings.HasPrefix(arg, "--src=")
	}
	return spread
}

func words(flags []string) []string { return strings.Fields(strings.Join(flags, " ")) }

// build reads the sources. If there are any, its Sources is a *sourceset.Set.
func (n *native) build() (abi.Build, error) {
	if len(n.sources)+len(n.libraries) == 0 {
		return abi.Build{}, fmt.Errorf("say where the code is, with --src FILE or --lib NAME")
	}
	fflags, cflags := words(n.fflags), words(n.cflags)
	set, err := sourceset.Collect(n.sources, slices.Concat(fflags, cflags))
	if err != nil {
		return abi.Build{}, err
	}
	libraries, moduleFlags, err := sourceset.Libraries(n.libraries)
	if err != nil {
		return abi.Build{}, err
	}
	b := abi.Build{Libraries: libraries, FortranFlags: append(set.FortranFlags(fflags), moduleFlags...), CFlags: set.Flags(cflags)}
	if len(n.sources) > 0 {
		b.Sources = set
	}
	return b, nil
}

func readInterface(path string, code abi.Build) (file *hpf.File, text []byte, err error) {
	if text, err = os.ReadFile(path); err != nil {
		return nil, nil, fmt.Errorf("cannot read the interface file: %w", err)
	}
	file, err = hpf.Parse(path, text, code.Catalog())
	return file, text, err
}

// checkFlag adds --check, which sets the variable for this process and the ranks that it starts.
func checkFlag(cmd *cobra.Command) {
	cmd.Flags().BoolFunc("check", "catch overruns, misused arguments and stray messages, at a cost (as TRINE_CHECK=1)", func(text string) error {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return err
		}
		if on {
			return os.Setenv(team.CheckVariable, "1")
		}
		return os.Unsetenv(team.CheckVariable)
	})
}
