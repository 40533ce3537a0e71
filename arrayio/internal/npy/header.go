// Package npy reads and writes the header of NumPy's .npy format, and decodes
// its elements. Nothing in it is collective.
//
// The npyio module would link a pickle decoder and text encodings into every
// program, for the sake of a dictionary with three keys.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
)

const (
	magic     = "\x93NUMPY"
	alignment = 64
	// maxHeader is far above the 128 bytes or so that an array of numbers needs.
	maxHeader = 1 << 20
)

// A Header describes the elements that follow it.
type Header struct {
	Type  Type
	Order layout.Order
	Shape []int
}

// Encode returns the header in version 1.0, which every NumPy reads.
func (h Header) Encode() []byte {
	fortran, shape := "False", human.Join(h.Shape, strconv.Itoa, ", ")
	if h.Order == layout.ColumnMajor {
		fortran = "True"
	}
	if len(h.Shape) == 1 {
		shape += ","
	}
	text := fmt.Sprintf("{'descr': '%v', 'fortran_order': %s, 'shape': (%s), }", h.Type, fortran, shape)
	const around = len(magic) + 4 + len("\n")
	text += strings.Repeat(" ", alignment-(around+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
}

// ReadHeader reads the header of a file of the given size, and returns where the
// elements start. It fails unless they fill the rest of the file exactly.
func ReadHeader(r io.Reader, size int64) (h Header, start int64, err error) {
	text, start, err := readText(r)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the file ends inside its header, after %d bytes; it is truncated, so write or copy it again", size)
	}
	if err == nil {
		h, err = parse(text)
	}
	if err != nil {
		return Header{}, 0, err
	}
	need := big.NewInt(int64(h.Type.Size))
	for _, n := range h.Shape {
		need.Mul(need, big.NewInt(int64(n)))
	}
	cause := "the file is truncated, so write or copy it again"
	switch need.Cmp(big.NewInt(size - start)) {
	case 0:
		return h, start, nil
	case -1:
		cause = "save one array in each file"
	}
	return Header{}, 0, fmt.Errorf("the header's shape %s and type '%v' need %v bytes of data, but there are %d; %s",
		human.Shape(h.Shape), h.Type, need, size-start, cause)
}

func readText(r io.Reader) (text string, end int64, err error) {
	var lead [len(magic) + 2]byte
	n, err := io.ReadFull(r, lead[:])
	if found := string(lead[:min(n, len(magic))]); !strings.HasPrefix(magic, found) {
		return "", 0, fmt.Errorf("the file starts with %q, not %q; write it with numpy.save", found, magic)
	}
	if err != nil {
		return "", 0, err
	}
	major, minor := lead[len(magic)], lead[len(magic)+1]
	if major < 1 || major > 3 || minor != 0 {
		return "", 0, fmt.Errorf("the format has version %d.%d; save it as 1.0, 2.0 or 3.0", major, minor)
	}
	var field [4]byte
	width := 2 * int(min(major, 2))
	if _, err := io.ReadFull(r, field[:width]); err != nil {
		return "", 0, err
	}
	length := binary.LittleEndian.Uint32(field[:])
	if length > maxHeader {
		return "", 0, fmt.Errorf("the header claims %d bytes; the limit is %s, so the file is damaged or is not an array of numbers", length, human.Bytes(maxHeader))
	}
	buf := make([]byte, length)
	_, err = io.ReadFull(r, buf)
	return string(buf), int64(len(lead) + width + len(buf)), err
}

// item matches one key of a Python dictionary and its value. A list, which only
// a structured type has, is not followed to its end.
var item = regexp.MustCompile(`^\s*['"](descr|fortran_order|shape)['"]\s*:\s*(?:('[^']*'|"[^"]*"|\w+|\([^()]*\))\s*(?:,|$)|\[)`)

func parse(text string) (h Header, err error) {
	text = strings.TrimSpace(text)
	malformed := fmt.Errorf("the header %q is not a dictionary of descr, fortran_order and shape; write the file with numpy.save", human.Abridge(text))
	rest, opened := strings.CutPrefix(text, "{")
	rest, closed := strings.CutSuffix(rest, "}")
	values := map[string]string{}
	for rest = strings.TrimSpace(rest); rest != ""; {
		m := item.FindStringSubmatch(rest)
		switch {
		case m != nil && m[1] == "descr" && m[2] == "":
			return h, errors.New("the elements are records, not numbers; save each field as its own array")
		case m == nil || m[2] == "" || values[m[1]] != "":
			return h, malformed
		}
		values[m[1]], rest = m[2], rest[len(m[0]):]
	}
	order, known := map[string]layout.Order{"True": layout.ColumnMajor, "False": layout.RowMajor}[values["fortran_order"]]
	if !opened || !closed || !known || values["descr"] == "" || !strings.HasPrefix(values["shape"], "(") {
		return h, malformed
	}
	h.Order = order
	if h.Type, err = parseType(strings.Trim(values["descr"], `'"`)); err == nil {
		h.Shape, err = parseShape(values["shape"])
	}
	return h, err
}

func parseShape(tuple string) ([]int, error) {
	shape := []int{}
	list := strings.TrimSpace(strings.Trim(tuple, "()"))
	if list == "" {
		return shape, nil
	}
	for word := range strings.SplitSeq(strings.TrimSuffix(list, ","), ",") {
		// Python 2 wrote an L after long integers.
		n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(word), "L"))
		if err != nil || n < 0 {
			return nil, fmt.Errorf("the shape %q is not a list of extents from 0 to 2^63-1; write the file with numpy.save", human.Abridge(tuple))
		}
		shape = append(shape, n)
	}
	if len(shape) > layout.MaxAxes {
		return nil, fmt.Errorf("the array has %d axes; the limit is %d, so reshape it", len(shape), layout.MaxAxes)
	}
	return shape, nil
}
