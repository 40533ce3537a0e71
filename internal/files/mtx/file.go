package mtx

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/infile"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/teamfile"
)

const (
	maxLine = 1 << 20 // bytes; the standard allows 1,024
	// blockBytes is small because an Entry is many times the size of its line.
	blockBytes = 256 << 10
)

// A File is a Matrix Market file that all ranks of a team have open.
type File struct {
	Header
	text        *teamfile.Text
	headerLines int // the last is the size line
	headerBytes int64
}

// Open reads the header of a file, which is compressed if its name ends in .gz
// or .bz2. A fault in the contents is a [*teamfile.LineError].
//
// Collective, inside an operation of the team. All ranks get the same error.
func Open(in *teamfile.Input) (*File, error) {
	f := &File{text: in.Text(maxLine)}
	f.text.BlockBytes = min(f.text.BlockBytes, blockBytes)
	err := f.readHeader()
	return f, collective.Attempt(func() { in.Agree(fmt.Sprintf("a file with the header %+v", f.Header), err) })
}

// Stat returns the header of the file at a path.
//
// Collective, inside an operation of t. All ranks get the same error.
func Stat(t *team.Team, path string) (h Header, err error) {
	err = teamfile.Read(t, path, func(in *teamfile.Input) { h = collective.Must(Open(in)).Header })
	return h, err
}

// Read is [Open] and [File.Scan] for one process, which needs no MPI. It shows the header
// to accept before any entry goes to take.
func Read(file *infile.File, accept func(Header) error, take func(Entry) error) error {
	f, err := Open(teamfile.Serial(file))
	if err != nil {
		return err
	}
	if err := accept(f.Header); err != nil {
		return err
	}
	return f.Scan(nil, take)
}

// CheckBeforeExpanding is for a caller that will allocate that many bytes for every element
// of the matrix. If that is far more than the file's size, it checks the entries first, so that
// the caller does not allocate what a false header asks for.
//
// Collective, inside an operation of the team. All ranks get the same error.
func (f *File) CheckBeforeExpanding(elementSize int) error {
	const small, growth = 64 << 20, 64
	denseBytes := float64(f.Rows) * float64(f.Cols) * float64(elementSize)
	if f.canHoldEntries() && denseBytes <= max(small, growth*float64(f.text.Size())) {
		return nil
	}
	return f.Scan(nil, func(Entry) error { return nil })
}

// canHoldEntries reports whether the file is large enough for its entries, at two bytes
// or more each. Only bzip2, on very regular text, can make that wrongly false.
func (f *File) canHoldEntries() bool {
	const bestDeflate = 1032
	if f.text.Compressed() {
		return 2*int64(f.Entries)/bestDeflate <= f.text.Size()
	}
	return 2*int64(f.Entries)-1 <= f.text.Size()-f.headerBytes
}
