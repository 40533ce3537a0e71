package teamfile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/infile"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
)

// A LineError is a fault in a file's contents.
type LineError struct {
	Line    int // from 1
	Message string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Locate splits the failure of a file into its line, or 0, and a cause that names no path.
func Locate(err error) (line int, cause error) {
	if fault := (*LineError)(nil); errors.As(err, &fault) {
		return fault.Line, errors.New(fault.Message)
	}
	return 0, infile.WithoutPath(err)
}

// Decompress returns the text in a file's bytes, which are compressed if its name ends in .gz or .bz2.
func Decompress(path string, file io.Reader) (text io.Reader, compressed bool, err error) {
	const buffer = 64 << 10 // the decompressors' own would make many small reads
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		if text, err = gzip.NewReader(bufio.NewReaderSize(file, buffer)); err != nil {
			return nil, true, Unreadable(err)
		}
		return text, true, nil
	case ".bz2":
		return bzip2.NewReader(bufio.NewReaderSize(file, buffer)), true, nil
	}
	return file, false, nil
}

// Unreadable words an error from reading or decompressing.
func Unreadable(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data ends early; the file is truncated, so write or copy it again")
	}
	return fmt.Errorf("the data cannot be read (%w); check that the file is whole and has the right extension", err)
}

// FirstFault returns the error of the rank that has the least key, or nil if none has one.
// Its message is the same on all. Collective, inside an operation.
func FirstFault(t *team.Team, key int, err error) (least int, message string, _ error) {
	c := t.Comm()
	first := []int{math.MaxInt}
	if err != nil {
		first[0], message = key*c.Size()+c.Rank(), err.Error()
	}
	if err := mpi.Allreduce(c, first, mpi.Min); err != nil || first[0] == math.MaxInt {
		return 0, "", err
	}
	message, err = t.Voter().Text(message, first[0]%c.Size())
	return first[0] / c.Size(), message, err
}

// BlockBytes is about the most text that a rank parses at a time. Tests shrink it.
var BlockBytes = 1 << 20

// A Text is a file of lines.
type Text struct {
	*Input
	longest int
}

// Text returns the file as lines of at most longest bytes. Not collective.
func (in *Input) Text(longest int) *Text { return &Text{in, longest} }

// A Visitor gets a line's number, from 1, and its text without the line feed or a byte-order mark.
type Visitor func(number int, line []byte) error

// ErrStop ends [Text.Peek] early.
var ErrStop = errors.New("enough")

// Peek shows visit the lines from the first on, until it returns an error. Not collective.
func (f *Text) Peek(visit Visitor) error {
	text, _, err := Decompress(f.Path, f.Stream())
	if err != nil {
		return err
	}
	var block []byte
	for in, number := bufio.NewReader(text), 0; ; {
		var fault error
		if block, fault = f.readLines(block[:0], in, 1); len(block) == 0 && fault == nil {
			return nil
		}
		if number, err = visitLines(block, number, fault, visit); errors.Is(err, ErrStop) {
			return nil
		} else if err != nil {
			return &LineError{number, err.Error()}
		}
	}
}

// readLines appends whole lines until they have at least so many bytes, or the text ends.
// A fault is in the line after them.
func (f *Text) readLines(block []byte, in *bufio.Reader, least int) ([]byte, error) {
	for end, start := len(block)+least, len(block); start < end; {
		piece, err := in.ReadSlice('\n')
		switch block = append(block, piece...); {
		case len(block)-start > f.longest:
			return block[:start], fmt.Errorf("the line is longer than the limit of %s; end each line with LF or CR LF", human.Bytes(f.longest))
		case err == nil:
			start = len(block)
		case err == io.EOF && len(block) > start:
			return append(block, '\n'), nil
		case err == io.EOF:
			return block, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return block[:start], Unreadable(err)
		}
	}
	return block, nil
}

// visitLines numbers a block's lines from after number, and returns the last or the faulty one.
func visitLines(block []byte, number int, fault error, visit Visitor) (int, error) {
	if number == 0 {
		block = bytes.TrimPrefix(block, []byte("\ufeff"))
	}
	for line := range bytes.Lines(block) {
		number++
		if err := visit(number, line[:len(line)-1]); err != nil {
			return number, err
		}
	}
	if fault != nil {
		number++
	}
	return number, fault
}

// Scan shows each line to visit on one rank, the same in every scan. The first faulty line
// gives a [*LineError] on all. Collective, inside an operation.
func (f *Text) Scan(visit Visitor) error {
	c, size := f.Team.Comm(), f.Size()
	stream := f.Stream()
	text, compressed, err := Decompress(f.Path, stream)
	if err := f.Team.Share(err); err != nil {
		return err
	}
	bar := progress.Start("reading "+filepath.Base(f.Path), size)
	defer bar.Close()
	in := bufio.NewReaderSize(text, 64<<10)
	// Rank 0 holds a whole round of a compressed file.
	chunk := min(BlockBytes, max(32*BlockBytes/c.Size(), BlockBytes/64))
	var block []byte
	var fault error
	for round, before, more := int64(0), 0, true; more; round++ {
		if compressed {
			block, fault, err = f.deal(in, chunk)
			at, _ := stream.Seek(0, io.SeekCurrent) // it cannot fail
			bar.Set(at)
		} else {
			stride := min(int64(chunk), size/int64(c.Size())+1)
			block, fault = f.cut(block[:0], in, (round*int64(c.Size())+int64(c.Rank()))*stride, stride)
			more = (round+1)*int64(c.Size())*stride < size
			bar.Set(round * int64(c.Size()) * stride)
		}
		counts := make([]int, c.Size())
		if err == nil {
			err = mpi.Allgather(c, []int{bytes.Count(block, []byte{'\n'})}, counts)
		}
		if err != nil {
			return err
		}
		number, fault := visitLines(block, before+sum(counts[:c.Rank()]), fault, visit)
		if line, message, err := FirstFault(f.Team, number, fault); err != nil {
			return err
		} else if message != "" {
			return &LineError{line, message}
		}
		if before += sum(counts); compressed {
			more = slices.Max(counts) > 0
		}
		f.Team.Beat()
	}
	return nil
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// cut appends the lines of a plain file that start in a stretch of it.
func (f *Text) cut(block []byte, in *bufio.Reader, lo, length int64) ([]byte, error) {
	at := max(lo-1, 0)
	in.Reset(io.NewSectionReader(f, at, max(f.Size()-at, 0)))
	for skipping := lo > 0; skipping && at < lo+length; {
		skipped, err := in.ReadSlice('\n')
		if at += int64(len(skipped)); errors.Is(err, io.EOF) {
			return block, nil
		} else if skipping = errors.Is(err, bufio.ErrBufferFull); err != nil && !skipping {
			return block, Unreadable(err)
		}
	}
	return f.readLines(block, in, int(lo+length-at))
}

// deal has rank 0 read a block for each rank. A fault goes to the last rank, as it follows them all.
func (f *Text) deal(in *bufio.Reader, chunk int) (block []byte, fault, err error) {
	c := f.Team.Comm()
	counts, message := make([]int, c.Size()), ""
	for rank := 0; c.Rank() == 0 && rank < c.Size() && message == ""; rank++ {
		start := len(block)
		if block, fault = f.readLines(block, in, chunk); fault != nil {
			message = fault.Error()
		}
		counts[rank] = len(block) - start
	}
	if message, err = f.Team.Voter().Text(message, 0); err != nil {
		return nil, nil, err
	}
	if fault = nil; message != "" && c.Rank() == c.Size()-1 {
		fault = errors.New(message)
	}
	block, _, err = mpi.Alltoallv(c, block, counts)
	return block, fault, err
}
