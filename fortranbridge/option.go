package fortranbridge

import (
	"slices"

	"github.com/trine-hpc/trine/internal/native/build"
)

// An Option changes how [Compile] builds a library. Options accumulate, in order.
type Option struct {
	adds build.Options
}

// FortranFlags passes flags, one per string, to the Fortran compiler and the
// linker. They follow the default flags, and so override them. Relative paths
// start at the root of the sources.
//
// Not collective.
func FortranFlags(flags ...string) Option {
	return Option{build.Options{FortranFlags: slices.Clone(flags)}}
}

// CFlags is [FortranFlags] for the C compiler.
//
// Not collective.
func CFlags(flags ...string) Option {
	return Option{build.Options{CFlags: slices.Clone(flags)}}
}

// Link names libraries that the sources call, each as for [Open]. MPI and the
// languages' own libraries need no mention.
//
// Not collective.
func Link(libraries ...string) Option {
	return Option{build.Options{Libraries: slices.Clone(libraries)}}
}

func merge(options []Option) (all build.Options) {
	for _, o := range options {
		all.FortranFlags = append(all.FortranFlags, o.adds.FortranFlags...)
		all.CFlags = append(all.CFlags, o.adds.CFlags...)
		all.Libraries = append(all.Libraries, o.adds.Libraries...)
	}
	return all
}
