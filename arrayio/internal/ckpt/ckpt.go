// Package ckpt reads and writes the header and index of a checkpoint file, as
// docs/checkpoints.md lays them out. Nothing in it is collective.
package ckpt

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
)

// The most bytes in a name and in a string.
const (
	MaxName   = 255
	MaxString = 16 << 20
)

const (
	magic      = "\x89TRINE\r\n"
	version    = 2
	headerSize = 32
	maxIndex   = 16 << 20
)

// ErrDamaged ends the message of a file whose contents cannot be trusted.
var ErrDamaged = errors.New("the checkpoint is damaged, so use another copy or an earlier one")

// Arrays go to and from the file as they lie in memory.
func checkHost() error {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 || math.MaxInt != math.MaxInt64 {
		return errors.New("checkpoints need a little-endian 64-bit processor")
	}
	return nil
}

type header struct {
	Magic       [len(magic)]byte
	Version     uint32
	CRC         uint32 // of the index
	Data, Index uint64 // their lengths
}

// A Record describes the bytes of one item.
type Record struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Shape  []int  `json:"shape"`
	Bytes  int    `json:"bytes"`
	CRC    uint32 `json:"crc32c"`
	Parts  []int  `json:"parts,omitempty"` // of a list of particles: how many each rank had
	Offset int64  `json:"-"`
}

// versionFor returns the earliest version that can hold the records, so that older releases read what they can.
func versionFor(records []Record) uint32 {
	if slices.ContainsFunc(records, func(r Record) bool { return r.Parts != nil }) {
		return 2
	}
	return 1
}

var elementSizes = map[string]int64{
	"float32": 4, "float64": 8, "complex64": 8, "complex128": 16, "int32": 4, "int64": 8, "uint8": 1, "bool": 1,
}

// Place sets the offsets of records, which are sorted by name, and fails if a file
// could not hold them.
func Place(records []Record) error {
	offset := int64(headerSize)
	for k := range records {
		r := &records[k]
		r.Offset, r.CRC, r.Shape = offset, math.MaxUint32, append([]int{}, r.Shape...) // the longest checksum; never null
		offset += int64(r.Bytes)
	}
	index, err := json.Marshal(records)
	if err == nil && len(index) > maxIndex {
		return fmt.Errorf("%d items need an index of %s; the limit is %s, so gather them into arrays",
			len(records), human.Bytes(len(index)), human.Bytes(maxIndex))
	}
	return errors.Join(err, checkHost())
}

// WriteIndex completes a file whose records have been placed and written.
func WriteIndex(w io.WriterAt, records []Record) error {
	index, err := json.Marshal(records)
	if err != nil {
		return err
	}
	h := header{Magic: [len(magic)]byte([]byte(magic)), Version: versionFor(records), CRC: crc32.Checksum(index, castagnoli), Index: uint64(len(index))}
	for _, r := range records {
		h.Data += uint64(r.Bytes)
	}
	if _, err := w.WriteAt(index, int64(headerSize+h.Data)); err != nil {
		return err
	}
	return binary.Write(io.NewOffsetWriter(w, 0), binary.LittleEndian, h)
}

// ReadIndex returns the records of a file of the given size, and the checksum of
// its index. It fails unless they account for the file exactly.
func ReadIndex(r io.ReaderAt, size int64) (records []Record, crc uint32, err error) {
	h, err := readHeader(r, size)
	if err != nil {
		return nil, 0, err
	}
	index := make([]byte, h.Index)
	if _, err := r.ReadAt(index, int64(headerSize+h.Data)); err != nil {
		return nil, 0, err
	}
	if crc32.Checksum(index, castagnoli) != h.CRC {
		return nil, 0, fmt.Errorf("the index does not match its checksum; %w", ErrDamaged)
	}
	if err = json.Unmarshal(index, &records); err == nil {
		err = locate(records, int64(h.Data))
	}
	if err != nil {
		return nil, 0, fmt.Errorf("the index is not valid: %w; %w", err, ErrDamaged)
	}
	return records, h.CRC, checkHost()
}

func readHeader(r io.ReaderAt, size int64) (h header, err error) {
	const truncated = "it is truncated, so use another copy or an earlier one"
	buf := make([]byte, headerSize)
	if _, err := r.ReadAt(buf[:min(size, headerSize)], 0); err != nil {
		return h, err
	}
	if _, err := binary.Decode(buf, binary.LittleEndian, &h); err != nil {
		return h, err
	}
	rest := uint64(size - headerSize)
	switch found := string(buf[:min(size, int64(len(magic)))]); {
	case !strings.HasPrefix(magic, found):
		return h, fmt.Errorf("the file starts with %q, so it is not a checkpoint; name one that arrayio.Save wrote", found)
	case h.Version > version:
		return h, fmt.Errorf("the checkpoint has version %d, but this Trine reads only up to %d; use a newer release", h.Version, version)
	case size < headerSize:
		return h, fmt.Errorf("the file ends inside its header, after %d bytes; %s", size, truncated)
	case h.Version == 0 || h.Index > maxIndex || h.Data > math.MaxInt64:
		return h, fmt.Errorf("the header is not valid; %w", ErrDamaged)
	case h.Data+h.Index > rest:
		return h, fmt.Errorf("the file has %d bytes, but its header promises %d; %s", size, headerSize+h.Data+h.Index, truncated)
	case h.Data+h.Index < rest:
		return h, fmt.Errorf("the file has %d bytes, but its header promises %d; %w", size, headerSize+h.Data+h.Index, ErrDamaged)
	}
	return h, nil
}

// locate sets the offsets of records that must fill that many bytes.
func locate(records []Record, data int64) error {
	var used int64
	for k := range records {
		r := &records[k]
		switch name := human.Abridge(r.Name); {
		case k > 0 && r.Name <= records[k-1].Name:
			return fmt.Errorf("%q is repeated or out of order", name)
		case !r.consistent():
			return fmt.Errorf("the type, shape and length of %q do not fit together", name)
		case int64(r.Bytes) > data-used:
			return fmt.Errorf("%q runs past the end of the data", name)
		}
		r.Offset = headerSize + used
		used += int64(r.Bytes)
	}
	if used != data {
		return fmt.Errorf("it accounts for %d of the data's %d bytes", used, data)
	}
	return nil
}

func (r *Record) consistent() bool {
	if r.Parts != nil {
		return r.isList()
	} else if r.Type == "string" {
		return len(r.Shape) == 0 && r.Bytes >= 0 && r.Bytes <= MaxString
	}
	if elementSizes[r.Type] == 0 || len(r.Shape) > layout.MaxAxes || slices.ContainsFunc(r.Shape, func(n int) bool { return n < 0 }) {
		return false
	}
	need := big.NewInt(elementSizes[r.Type])
	for _, n := range r.Shape {
		need.Mul(need, big.NewInt(int64(n)))
	}
	return need.Cmp(big.NewInt(int64(r.Bytes))) == 0
}

// isList leaves the size of a struct to be checked by the reader that has one of its type.
func (r *Record) isList() bool {
	if !strings.HasPrefix(r.Type, "struct{") || len(r.Shape) != 1 || r.Bytes < 0 {
		return false
	}
	rest := r.Shape[0]
	for _, n := range r.Parts {
		if n < 0 || n > rest {
			return false
		}
		rest -= n
	}
	return rest == 0
}
