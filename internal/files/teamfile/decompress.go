package teamfile

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

func (f *Text) extension() string { return strings.ToLower(filepath.Ext(f.Path)) }

// Compressed reports whether the file's name ends in .gz or .bz2. Not collective.
func (f *Text) Compressed() bool { return f.extension() == ".gz" || f.extension() == ".bz2" }

// decompress returns the text in the file's bytes.
func (f *Text) decompress(file io.Reader) (io.Reader, error) {
	const buffer = 64 << 10 // the decompressors' own would make many small reads
	switch f.extension() {
	case ".gz":
		text, err := gzip.NewReader(bufio.NewReaderSize(file, buffer))
		if err != nil {
			return nil, unreadable(err)
		}
		return text, nil
	case ".bz2":
		return bzip2.NewReader(bufio.NewReaderSize(file, buffer)), nil
	}
	return file, nil
}

// unreadable explains an error from reading or decompressing.
func unreadable(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data ends early; the file is truncated, so write or copy it again")
	}
	return fmt.Errorf("the data cannot be read (%w); check that the file is whole and has the right extension", err)
}
