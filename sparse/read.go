package sparse

import (
	"fmt"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/mtx"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Read returns the matrix in a Matrix Market file, which is compressed if its name ends
// in .gz or .bz2. The mapping is as for [Assemble]; [arrayio.Stat] gives the size that some
// mappings need. Symmetry is expanded, duplicates are summed in the order of the file, and
// the zeros of the array form are dropped. Complex files, NaN and infinities are refused.
//
// Collective: all ranks pass the same mapping and path. A failure to do with the file
// wraps the same [*arrayio.Error] on all.
func Read(t *runtime.Team, m layout.Mapping, path string) (*Matrix, error) {
	a := &Matrix{team: (*team.Team)(t)}
	err := collective.Begin("sparse.Read", a.team).With("of %s as %v", path, m).Run(func() {
		err := teamfile.Read(a.team, path, func(in *teamfile.Input) { a.read(m, in) })
		if err != nil {
			line, cause := teamfile.Locate(err)
			collective.Check(&arrayio.Error{Path: path, Line: line, Err: cause})
		}
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Matrix) read(m layout.Mapping, in *teamfile.Input) {
	f := collective.Must(mtx.Open(in))
	collective.Require(f.Field != mtx.Complex, "it is complex, and sparse matrices are real; use a dense method")
	collective.Check(a.team.Share(a.distribute(m, f.Rows, f.Cols)))
	var entries Triplets
	const lower, upper = 0, 1
	listed := make([]bool, 2)
	collective.Check(f.Scan(a.owner, func(e mtx.Entry) error {
		value := real(e.Value)
		if !finite(value) {
			return fmt.Errorf("entry (%d,%d) is %w; replace it with a finite number", e.Row+1, e.Col+1, ErrNotFinite)
		}
		if e.Mirror {
			listed[lower], listed[upper] = listed[lower] || e.Row < e.Col, listed[upper] || e.Row > e.Col
		}
		if value != 0 || f.Coordinate {
			entries.Add(e.Row, e.Col, value)
		}
		return nil
	}))
	collective.Check(mpi.Allreduce(a.team.Comm(), listed, mpi.Or))
	if listed[lower] && listed[upper] {
		a.checkPairs(in)
	}
	a.assemble(&entries)
}

func (a *Matrix) owner(row, _ int) int { return a.rows.Owner(row) }

// checkPairs refuses a symmetric file that lists an entry and its mirror image. Few files
// use both triangles, so only they pay for a second pass and a table.
func (a *Matrix) checkPairs(in *teamfile.Input) {
	f := collective.Must(mtx.Open(in))
	collective.Check(f.Scan(a.owner, f.Symmetry.PairCheck()))
}
