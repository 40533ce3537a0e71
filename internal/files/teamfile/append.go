package teamfile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
)

// An Appender adds one text from each rank to a file, in the order of their positions.
type Appender struct {
	File     io.WriterAt
	Team     *team.Team
	Position int
	Compress bool

	end    int64
	zip    *gzip.Writer
	zipped bytes.Buffer
	err    error // this rank's, which the others hear of in the next call
}

// Append is collective, and stops if a rank has failed to write.
func (a *Appender) Append(text []byte) {
	if a.Compress && len(text) > 0 {
		text = a.deflate(text)
	}
	lengths := make([]int64, a.Team.Comm().Size())
	lengths[a.Position] = int64(len(text))
	if a.err != nil {
		lengths[a.Position] = -1
	}
	collective.Check(mpi.Allreduce(a.Team.Comm(), lengths, mpi.Sum))
	if slices.Min(lengths) < 0 {
		a.Finish()
	}
	for position, n := range lengths {
		if position == a.Position {
			_, a.err = a.File.WriteAt(text, a.end)
		}
		a.end += n
	}
}

// Finish follows the last Append, and stops if any has failed. Collective.
func (a *Appender) Finish() { Share(a.Team, a.err) }

func (a *Appender) deflate(text []byte) []byte {
	if a.zip == nil {
		// On digits, higher levels take several times as long and save little.
		a.zip, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	}
	a.zipped.Reset()
	a.zip.Reset(&a.zipped)
	_, err := a.zip.Write(text)
	a.err = cmp.Or(a.err, err, a.zip.Close())
	return a.zipped.Bytes()
}
