package mtx

import (
	"compress/bzip2"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/trine-hpc/trine/internal/agree"
	"github.com/trine-hpc/trine/internal/outfile"
	"github.com/trine-hpc/trine/internal/team"
)

// A File is a Matrix Market file that all ranks of a team have open.
type File struct {
	Header
	team       *team.Team
	file       *os.File
	size       int64
	compressed bool
	in         *lines
	start      int64 // where the entries begin, in the text
	sizeLine   int
}

// Open reads the header of a file, which is compressed if its name ends in .gz
// or .bz2. A fault in the contents is an [*Error].
//
// Collective, inside an operation of t. All ranks get the same error.
func Open(t *team.Team, path string) (*File, error) {
	f, err := openOnAll(t, path)
	if err != nil || f.plausible() {
		return f, err
	}
	// A dry run keeps the caller from allocating what a false header asks for.
	defer f.Close()
	if err := f.Scan(func(int, int) int { return t.Comm().Rank() }, func(Entry) error { return nil }); err != nil {
		return nil, err
	}
	return openOnAll(t, path)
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

func openOnAll(t *team.Team, path string) (*File, error) {
	f := &File{team: t}
	err := f.open(path)
	found := fmt.Sprintf("a file of %d bytes with the header %+v", f.size, f.Header)
	if err := t.Voter().Vote(agree.Of(found), err, func() string { return found }); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) open(path string) error {
	// Opening a pipe could wait for ever.
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return outfile.ErrNotRegular
	}
	if f.file, err = os.Open(path); err != nil {
		return err
	}
	var text io.Reader = f.file
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		if text, err = gzip.NewReader(f.file); err != nil {
			return unreadable(err)
		}
		f.compressed = true
	case ".bz2":
		text, f.compressed = bzip2.NewReader(f.file), true
	}
	f.size, f.in = info.Size(), newLines(text)
	f.Header, err = readHeader(f.in)
	f.start, f.sizeLine = f.in.offset, f.in.number
	return err
}

// Close releases the file.
//
// Not collective.
func (f *File) Close() {
	_ = f.file.Close() // it was only read, or never opened
}
