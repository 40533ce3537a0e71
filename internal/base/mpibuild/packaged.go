//go:build !sitempi

package mpibuild

const (
	// Site is whether the MPI is that of the C compiler, which is its wrapper, and not pkg-config's.
	Site = false
	// Tags are the build tags that choose this MPI.
	Tags = Tag
)
