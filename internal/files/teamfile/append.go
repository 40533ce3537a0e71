package teamfile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"slices"

	"github.com/trine-hpc/trine/mpi"
)

// An Appender adds one text from each rank to a file, in the order of their positions.
type Appender struct {
	File     io.WriterAt
	Comm     *mpi.Comm
	Position int
	Compress bool

	end     int64
	zip     *gzip.Writer
	zipped  bytes.Buffer
	Err     error // this rank's
	Stopped bool  // some rank has failed; the same on all
}

// Append is collective.
func (a *Appender) Append(text []byte) {
	if a.Compress && len(text) > 0 {
		text = a.deflate(text)
	}
	lengths := make([]int64, a.Comm.Size())
	lengths[a.Position] = int64(len(text))
	if a.Err != nil {
		lengths[a.Position] = -1
	}
	if err := mpi.Allreduce(a.Comm, lengths, mpi.Sum); err != nil || slices.Min(lengths) < 0 {
		a.Err, a.Stopped = cmp.Or(a.Err, err), true
		return
	}
	for position, n := range lengths {
		if position == a.Position {
			_, a.Err = a.File.WriteAt(text, a.end)
		}
		a.end += n
	}
}

func (a *Appender) deflate(text []byte) []byte {
	if a.zip == nil {
		// On digits, higher levels take several times as long and save little.
		a.zip, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	}
	a.zipped.Reset()
	a.zip.Reset(&a.zipped)
	_, err := a.zip.Write(text)
	a.Err = cmp.Or(a.Err, err, a.zip.Close())
	return a.zipped.Bytes()
}
