package fortranbridge

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/call/abi"
)

// An Option changes how [Compile] builds a library. Options accumulate, in order.
type Option option.Of[abi.Build]

func adding(name string, values []string, list func(*abi.Build) *[]string) Option {
	values = slices.Clone(values)
	return Option(option.New(option.General, name, func(b *abi.Build) { *list(b) = append(*list(b), values...) }))
}

// FortranFlags passes flags, one per string, to the Fortran compiler and the
// linker. They follow the default flags, and so override them. Relative paths
// start at the root of the sources.
//
// Not collective.
func FortranFlags(flags ...string) Option {
	return adding("FortranFlags", flags, func(b *abi.Build) *[]string { return &b.FortranFlags })
}

// CFlags is [FortranFlags] for the C compiler.
//
// Not collective.
func CFlags(flags ...string) Option {
	return adding("CFlags", flags, func(b *abi.Build) *[]string { return &b.CFlags })
}

// Link names libraries that the sources call, each as for [Open]. MPI and the
// languages' own libraries need no mention.
//
// Not collective.
func Link(libraries ...string) Option {
	return adding("Link", libraries, func(b *abi.Build) *[]string { return &b.Libraries })
}
