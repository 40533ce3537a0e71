package mtx

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/teamfile"
)

// A File is a Matrix Market file that all ranks of a team have open.
type File struct {
	Header
	team       *team.Team
	name       string
	file       io.ReaderAt
	stream     *io.SectionReader // the file from its start
	size       int64
	compressed bool
	in         *lines
	start      int64 // where the entries begin, in the text
	sizeLine   int
}

// Open reads the header of a file, which is compressed if its name ends in .gz
// or .bz2. A fault in the contents is an [*Error].
//
// Collective, inside an operation of the team. All ranks get the same error.
func Open(in *teamfile.Input) (*File, error) { return OpenDense(in, 0) }

// Stat returns the header of the file at a path.
//
// Collective, inside an operation of t. All ranks get the same error.
func Stat(t *team.Team, path string) (h Header, err error) {
	err = teamfile.Read(t, path, func(in *teamfile.Input) error {
		f, err := Open(in)
		if err == nil {
			h = f.Header
		}
		return err
	})
	return h, err
}

// OpenDense is [Open] for a caller that will allocate that many bytes for every
// element of the matrix. If that dwarfs the file, the entries are checked first.
//
// Collective, inside an operation of the team. All ranks get the same error.
func OpenDense(in *teamfile.Input, elementSize int) (*File, error) {
	const small, growth = 64 << 20, 64
	f, err := openOnAll(in)
	if err != nil {
		return nil, err
	}
	if dense := float64(f.Rows) * float64(f.Cols) * float64(elementSize); f.plausible() && dense <= max(small, growth*float64(f.size)) {
		return f, nil
	}
	// A dry run keeps the caller from allocating what a false header asks for.
	if err := f.Scan(func(int, int) int { return in.Team.Comm().Rank() }, func(Entry) error { return nil }); err != nil {
		return nil, err
	}
	return openOnAll(in)
}

// plausible reports whether the file is large enough for its entries, at two bytes
// or more each. Only bzip2, on very regular text, can make that wrongly false.
func (f *File) plausible() bool {
	const bestDeflate = 1032
	if f.compressed {
		return 2*int64(f.Entries)/bestDeflate <= f.size
	}
	return 2*int64(f.Entries)-1 <= f.size-f.start
}

func openOnAll(in *teamfile.Input) (*File, error) {
	f := &File{team: in.Team, name: filepath.Base(in.Path), file: in, stream: in.Stream(), size: in.Size()}
	err := f.begin(f.stream, in.Path)
	found := fmt.Sprintf("a file with the header %+v", f.Header)
	if err := in.Team.Voter().Vote(agree.Of(found), err, func() string { return found }); err != nil {
		return nil, err
	}
	return f, nil
}

// begin reads the header from a file's bytes.
func (f *File) begin(text io.Reader, path string) (err error) {
	if text, f.compressed, err = teamfile.Decompress(path, text); err != nil {
		return err
	}
	f.in = newLines(text)
	f.Header, err = readHeader(f.in)
	f.start, f.sizeLine = f.in.offset, f.in.number
	return err
}
