package signature

import "github.com/trine-hpc/trine/internal/native/fsource"

// UsesWorld returns a clause that says how the routine reaches MPI_COMM_WORLD, such as "it calls sweep,
// which uses MPI_COMM_WORLD at relax.f:12". It returns "" if it does not, other than to abort, or is
// not among the sources. The BLACS routines that start from the world count as uses of it.
func (s Source) UsesWorld() string {
	return s.firstClause(func(r *fsource.Routine) string { return r.UsesWorld })
}

// Communicates is [Source.UsesWorld] for a call of any routine that involves other
// ranks. A routine that names MPI_COMM_SELF is taken to keep to itself.
func (s Source) Communicates() string {
	return s.firstClause(func(r *fsource.Routine) string { return r.Communicates })
}

func (s Source) firstClause(of func(*fsource.Routine) string) string {
	for _, r := range append([]*fsource.Routine{s.routine}, s.candidates...) {
		if r != nil && of(r) != "" {
			return of(r)
		}
	}
	return ""
}
