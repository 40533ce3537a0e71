// Package mtx reads and writes Matrix Market text. [Open] and [File.Scan] read a
// file on all ranks of a team and bring each entry to its owner; nothing else in
// the package is collective.
package mtx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/files/teamfile"
)

// maxSize bounds extents and entry counts, so that their arithmetic cannot overflow.
const maxSize = 1 << 56

// A Field is the kind of a file's values.
type Field string

// The fields, as a banner spells them.
const (
	Real    Field = "real"
	Integer Field = "integer"
	Complex Field = "complex"
	Pattern Field = "pattern" // every value is 1
)

// A Symmetry says how the entries that a file leaves out follow from the others.
type Symmetry string

// The symmetries, as a banner spells them.
const (
	General   Symmetry = "general"
	Symmetric Symmetry = "symmetric"
	Skew      Symmetry = "skew-symmetric"
	Hermitian Symmetry = "hermitian"
)

var fields = map[string]Field{
	"real": Real, "integer": Integer, "complex": Complex, "pattern": Pattern,
	"double": Real, "unsigned-integer": Integer,
}

// A Header is what the banner and the size line say.
type Header struct {
	Vector     bool // the vector object, which has one column
	Coordinate bool // each entry has its indices; otherwise they run down the columns
	Field      Field
	Symmetry   Symmetry
	Rows, Cols int
	Entries    int // in the file, without mirror images
}

// Shape returns the extents: one for a vector, two for a matrix.
func (h Header) Shape() []int {
	if h.Vector {
		return []int{h.Rows}
	}
	return []int{h.Rows, h.Cols}
}

// readHeader reads up to the size line. Not collective.
func (f *File) readHeader() error {
	complete := false
	err := f.text.Peek(func(number int, line []byte) error {
		f.headerLines = number
		f.headerBytes += int64(len(line)) + 1
		switch words := split(nil, line); {
		case len(bytes.TrimSpace(line)) == 0:
		case f.Field == "":
			return f.parseBanner(line)
		case len(words) == 0:
			f.parseComment(line)
		default:
			complete = true
			return cmp.Or(f.parseSize(words, line), teamfile.ErrStop)
		}
		return nil
	})
	switch {
	case err != nil || complete:
		return err
	case f.Field == "":
		return &teamfile.LineError{Line: max(f.headerLines, 1), Message: "the file is empty; it needs a banner such as " + sampleBanner}
	}
	return &teamfile.LineError{Line: f.headerLines, Message: "the file ends before its size line; it is truncated, so write or copy it again"}
}

const sampleBanner = `"%%MatrixMarket matrix coordinate real general"`

func (h *Header) parseBanner(line []byte) error {
	words := split(nil, bytes.ToLower(bytes.TrimLeft(line, "% \t")))
	switch {
	case bytes.ContainsRune(bytes.TrimSpace(line), '\r'):
		return errors.New("the lines end in a lone CR; save the file with LF or CR LF")
	case len(words) > 5 && string(words[0]) == "matrixmarket":
		return fmt.Errorf("the banner goes on after its symmetry, in %s; move the rest to a comment line", quote(line))
	case len(words) != 5 || string(words[0]) != "matrixmarket":
		return fmt.Errorf("found %s; the file must be ASCII or UTF-8 text whose first line is a banner such as %s", quote(line), sampleBanner)
	}
	object, format := string(words[1]), string(words[2])
	*h = Header{Vector: object == "vector", Coordinate: format == "coordinate", Field: fields[string(words[3])], Symmetry: Symmetry(words[4])}
	switch {
	case !h.Vector && object != "matrix":
		return fmt.Errorf("the banner's object is %s; it must be matrix or vector", quote(words[1]))
	case !h.Coordinate && format != "array":
		return fmt.Errorf("the banner's format is %s; it must be coordinate or array", quote(words[2]))
	case h.Field == "":
		return fmt.Errorf("the banner's field is %s; it must be real, integer, complex or pattern", quote(words[3]))
	case h.Symmetry != General && h.Symmetry != Symmetric && h.Symmetry != Skew && h.Symmetry != Hermitian:
		return fmt.Errorf("the banner's symmetry is %s; it must be general, symmetric, skew-symmetric or hermitian", quote(words[4]))
	case h.Field == Pattern && !h.Coordinate:
		return errors.New("an array cannot be a pattern; the format must be coordinate")
	case h.Vector && h.Symmetry != General:
		return fmt.Errorf("a vector cannot be %s; the symmetry must be general", h.Symmetry)
	}
	return nil
}

// parseComment uses GraphBLAS's note of the true type, since its files can say
// integer and hold infinities.
func (h *Header) parseComment(line []byte) {
	switch strings.TrimSpace(string(line)) {
	case "%%GraphBLAS type double", "%%GraphBLAS type float":
		if h.Field == Integer {
			h.Field = Real
		}
	}
}

func (h *Header) parseSize(words [][]byte, line []byte) error {
	names, targets := []string{"rows", "columns"}, []*int{&h.Rows, &h.Cols}
	if h.Vector {
		names, targets, h.Cols = []string{"length"}, targets[:1], 1
	}
	if h.Coordinate {
		names, targets = append(names, "entries"), append(targets, &h.Entries)
	}
	if len(words) != len(names) {
		return fmt.Errorf("the size line is %s; this banner needs \"%s\"", quote(line), strings.Join(names, " "))
	}
	for k, word := range words {
		n, err := strconv.Atoi(string(word))
		if err != nil || n < 0 || n > maxSize {
			return fmt.Errorf("the size line has %s for the %s; it needs a whole number from 0 to 2^56", quote(word), names[k])
		}
		*targets[k] = n
	}
	switch {
	case h.Symmetry != General && h.Rows != h.Cols:
		return fmt.Errorf("the matrix is %dx%d, but a %s one must be square; correct the size or make it general", h.Rows, h.Cols, h.Symmetry)
	case h.Coordinate:
	case h.Rows > maxSize/max(h.Cols, 1):
		return fmt.Errorf("the array is %dx%d; the limit is 2^56 elements", h.Rows, h.Cols)
	default:
		h.Entries = h.entriesBefore(h.Cols)
	}
	return nil
}

// firstRow returns the first row that the array form lists in a column.
func (h *Header) firstRow(col int) int {
	switch h.Symmetry {
	case General:
		return 0
	case Skew:
		return col + 1
	}
	return col
}

// entriesBefore counts the entries that the array form lists left of a column.
func (h *Header) entriesBefore(col int) int {
	return col*h.Rows - col*(h.firstRow(0)+h.firstRow(col-1))/2
}

// setIndices gives indices to consecutive entries of the array form, the first of
// which has that many before it.
func (h *Header) setIndices(entries []Entry, first int) {
	col := sort.Search(h.Cols, func(col int) bool { return h.entriesBefore(col+1) > first })
	row := h.firstRow(col) + first - h.entriesBefore(col)
	for k := range entries {
		entries[k].Row, entries[k].Col = row, col
		if row++; row == h.Rows {
			col++
			row = h.firstRow(col)
		}
	}
}

func quote(text []byte) string {
	return strconv.Quote(human.Abridge(string(bytes.TrimSpace(text))))
}
