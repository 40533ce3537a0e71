package mtx

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/files/teamfile"
)

// maxLine is the most bytes in a line. The standard allows 1,024.
const maxLine = 1 << 20

// An Error is a fault in a file's contents.
type Error = teamfile.LineError

// lines cuts a stream into lines, and counts them and their bytes.
type lines struct {
	in     *bufio.Reader
	number int   // of the latest line
	offset int64 // of the next
	long   []byte
}

func newLines(r io.Reader) *lines { return &lines{in: bufio.NewReaderSize(r, 16<<10)} }

// next returns a line, valid until the next call, or io.EOF after the last.
func (l *lines) next() ([]byte, error) {
	line, err := l.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		l.long = append(l.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) && len(l.long) <= maxLine {
			line, err = l.in.ReadSlice('\n')
			l.long = append(l.long, line...)
		}
		line = l.long
	}
	if err == io.EOF && len(line) == 0 {
		return nil, err
	}
	l.number++
	l.offset += int64(len(line))
	switch {
	case len(line) > maxLine:
		return nil, fmt.Errorf("the line is longer than the limit of %s; end each entry with LF or CR LF", human.Bytes(maxLine))
	case err != nil && err != io.EOF:
		return nil, teamfile.Unreadable(err)
	}
	return line, nil
}

// seek moves to the first line that starts in [lo,hi) of r, or to hi if none
// does. Lines are then counted from there.
func (l *lines) seek(r io.ReaderAt, size, lo, hi int64) error {
	l.number, l.offset = 0, lo-1
	l.in.Reset(io.NewSectionReader(r, l.offset, size-l.offset))
	for l.offset < hi {
		skipped, err := l.in.ReadSlice('\n')
		l.offset += int64(len(skipped))
		if err == nil || errors.Is(err, io.EOF) {
			return nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			l.number++
			return teamfile.Unreadable(err)
		}
	}
	return nil
}

// maxWords is one more than the longest line, the banner, has.
const maxWords = 6

// split appends the words of a line to dst, up to a comment or maxWords.
func split(dst [][]byte, line []byte) [][]byte {
	for i := 0; i < len(line) && len(dst) < maxWords; i++ {
		if line[i] == '%' {
			break
		}
		start := i
		for i < len(line) && !isSpace(line[i]) {
			i++
		}
		if i > start {
			dst = append(dst, line[start:i])
		}
	}
	return dst
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || '\t' <= c && c <= '\r') }
