package teamfile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
)

// A Text is a file of lines, which is compressed if its name ends in .gz or .bz2.
type Text struct {
	*Input
	// BlockBytes is about the most text that a rank parses at a time. Large teams take less.
	BlockBytes int

	longest int
}

// DefaultBlockBytes is where [Text.BlockBytes] starts. Tests shrink it.
var DefaultBlockBytes = 1 << 20

// Text returns the file as lines of at most longest bytes. Not collective.
func (in *Input) Text(longest int) *Text { return &Text{in, DefaultBlockBytes, longest} }

// A Visitor gets a line's number, from 1, and its text without the line feed or a byte-order mark.
type Visitor func(number int, line []byte) error

// A Block is consecutive whole lines of a [Text].
type Block struct {
	text    []byte
	before  int   // lines of the file
	readErr error // in the line after them
	longest int
}

// Visit shows visit the block's lines up to the first faulty one, whose number it returns. Not collective.
func (b *Block) Visit(visit Visitor) (number int, err error) {
	text, number := b.text, b.before
	if number == 0 {
		text = bytes.TrimPrefix(text, []byte("\ufeff"))
	}
	for line := range bytes.Lines(text) {
		number++
		if len(line) > b.longest {
			return number, fmt.Errorf("the line is longer than the limit of %s; end each line with LF or CR LF", human.Bytes(b.longest))
		}
		if err := visit(number, line[:len(line)-1]); err != nil {
			return number, err
		}
	}
	return number + 1, b.readErr
}

// ErrStop ends [Text.Peek] early.
var ErrStop = errors.New("enough")

// Peek shows visit the lines from the first on, until it returns an error. Not collective.
func (f *Text) Peek(visit Visitor) error {
	r, err := f.newReader()
	if err != nil {
		return err
	}
	for number := 0; ; number++ {
		r.lines.Reset()
		readErr := r.readLines(1)
		if r.lines.Len() == 0 && readErr == nil {
			return nil
		}
		line := Block{text: r.lines.Bytes(), before: number, readErr: readErr, longest: f.longest}
		if faulty, err := line.Visit(visit); errors.Is(err, ErrStop) {
			return nil
		} else if err != nil {
			return &LineError{faulty, err.Error()}
		}
	}
}

// Scan shows each line to visit on one rank, the same in every scan. The first faulty line
// gives a [*LineError] on all. Collective, inside an operation.
func (f *Text) Scan(visit Visitor) error {
	return collective.Attempt(func() {
		f.ScanBlocks(func(b *Block) {
			number, fault := b.Visit(visit)
			if line, err := FirstFault(f.Team, number, fault); err != nil {
				collective.Check(&LineError{line, err.Error()})
			}
		})
	})
}

// ScanBlocks goes through the file in rounds, and returns its number of lines. In each round the
// ranks take the next blocks in rank order, and all call parse. Collective; it stops at an error.
func (f *Text) ScanBlocks(parse func(*Block)) (lines int) {
	r, err := f.newReader()
	if f.Compressed() { // nothing else can have failed
		f.Agree("text", err)
	}
	bar := progress.Start("reading "+filepath.Base(f.Path), f.Size())
	defer bar.Close()
	for more := true; more; {
		block := &Block{longest: f.longest}
		if f.Compressed() {
			more = r.scatterBlocks(block)
		} else {
			more = r.readOwnBlock(block)
		}
		before, all := f.PrefixSum(bytes.Count(block.text, []byte{'\n'}))
		block.before = lines + before
		lines += all
		parse(block)
		bar.Set(r.position)
		if f.Team != nil {
			f.Team.Beat()
		}
	}
	return lines
}

// PrefixSum returns the sum of n over the lower ranks, and over all. Collective, inside an operation.
func (in *Input) PrefixSum(n int) (before, all int) {
	if in.Team == nil {
		return 0, n
	}
	for rank, count := range collective.Must(team.Allgather(in.Team, n)) {
		if rank == in.Rank() {
			before = all
		}
		all += count
	}
	return before, all
}

// A reader is one rank's pass through a [Text].
type reader struct {
	*Text
	stream   *io.SectionReader
	in       *bufio.Reader
	lines    bytes.Buffer // read in this round
	received []byte       // from rank 0, in this round
	position int64        // in the file, after the rounds so far
}

func (f *Text) newReader() (*reader, error) {
	stream := f.Stream()
	text, err := f.decompress(stream)
	return &reader{Text: f, stream: stream, in: bufio.NewReaderSize(text, 16<<10)}, err
}

// blockBytes falls as the team grows, since one rank may have to hold a whole round.
func (r *reader) blockBytes() int {
	return min(r.BlockBytes, max(16*r.BlockBytes/r.Ranks(), r.BlockBytes/64))
}

// readLines adds the lines that start in the next n bytes, each with a line feed. It cuts
// short a line that is over the limit, and leaves out one that an error interrupts.
func (r *reader) readLines(n int) error {
	_, err := io.CopyN(&r.lines, r.in, int64(n-1))
	wholeLines := bytes.LastIndexByte(r.lines.Bytes(), '\n') + 1
	for ended := false; err == nil && !ended; {
		var piece []byte
		piece, err = r.in.ReadSlice('\n')
		r.lines.Write(piece)
		if err == nil {
			return nil
		} else if errors.Is(err, bufio.ErrBufferFull) {
			err, ended = nil, r.lines.Len()-wholeLines > r.longest
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		r.lines.Truncate(wholeLines)
		return unreadable(err)
	}
	if r.lines.Len() > wholeLines {
		r.lines.WriteByte('\n')
	}
	return nil
}

// readOwnBlock reads the lines of a plain file that start in this rank's range of the next round.
func (r *reader) readOwnBlock(b *Block) (more bool) {
	ranks := int64(r.Ranks())
	length := min(int64(r.blockBytes()), r.Size()/ranks+1)
	start := r.position + int64(r.Rank())*length
	end := start + length
	r.position += ranks * length
	r.lines.Reset()
	if start, b.readErr = r.seekLine(start, end); b.readErr == nil && start < end {
		b.readErr = r.readLines(int(end - start))
	}
	b.text = r.lines.Bytes()
	return r.position < r.Size()
}

// seekLine moves to the first line that starts at or after an offset, and returns where that is.
// It gives up at end.
func (r *reader) seekLine(offset, end int64) (int64, error) {
	at := max(offset-1, 0)
	r.in.Reset(io.NewSectionReader(r, at, max(r.Size()-at, 0)))
	for offset > 0 && at < end {
		skipped, err := r.in.ReadSlice('\n')
		at += int64(len(skipped))
		if err == nil || err == io.EOF {
			break
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return at, unreadable(err)
		}
	}
	return at, nil
}

// scatterBlocks has rank 0 decompress a block for each rank, and send it. Collective.
func (r *reader) scatterBlocks(b *Block) (more bool) {
	r.lines.Reset()
	counts := make([]int, r.Ranks())
	for rank := 0; r.Rank() == 0 && rank < r.Ranks() && b.readErr == nil; rank++ {
		start := r.lines.Len()
		b.readErr = r.readLines(r.blockBytes())
		counts[rank] = r.lines.Len() - start
	}
	r.position, _ = r.stream.Seek(0, io.SeekCurrent) // it cannot fail
	if r.Ranks() == 1 {
		b.text = r.lines.Bytes()
		return len(b.text) > 0
	}
	// An error follows all the blocks, so it goes to the last rank.
	if _, b.readErr = FirstFault(r.Team, 0, b.readErr); r.Rank() < r.Ranks()-1 {
		b.readErr = nil
	}
	r.received = exchange.Send(exchange.ByCounts(r.Team.Exchange(), counts), r.received, r.lines.Bytes())
	b.text = r.received
	_, all := r.PrefixSum(len(b.text))
	return all > 0
}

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
