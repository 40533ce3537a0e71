package mtx

import (
	"io"
	"path/filepath"

	"github.com/trine-hpc/trine/internal/base/infile"
	"github.com/trine-hpc/trine/internal/comm/progress"
)

// Read is [Open] and [File.Scan] for one process, which needs no MPI. It shows the header
// to accept before any entry goes to take.
func Read(file *infile.File, accept func(Header) error, take func(Entry) error) (err error) {
	path := file.Name()
	f := &File{size: file.Size, stream: io.NewSectionReader(file, 0, file.Size)}
	if err := f.begin(f.stream, path); err != nil {
		return err
	}
	if err := accept(f.Header); err != nil {
		return err
	}
	bar := progress.Start("reading "+filepath.Base(path), f.size)
	defer bar.Close()
	s := scan{File: f, parser: newParser(&f.Header)}
	for more := true; more; bar.Set(f.position()) {
		s.entries = s.entries[:0]
		more, err = s.parseUpTo(s.in.offset + maxChunk)
		s.settle(0, s.seen, err)
		for _, e := range s.entries {
			if err = take(e); err == nil && s.Symmetry != General && e.Row != e.Col {
				err = take(s.mirror(e))
			}
			if err != nil {
				return &Error{Line: e.Line, Message: err.Error()}
			}
		}
		if s.fault != nil {
			return &Error{Line: s.at / 2, Message: s.fault.Error()}
		}
		s.line, s.seen = s.in.number, s.seen+len(s.entries)
	}
	return s.finish()
}
