package npy

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
)

func file(version byte, header string, data int) []byte {
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(header)))
	if version == 1 {
		length = length[:2]
	}
	return bytes.Join([][]byte{[]byte(magic), {version, 0}, length, []byte(header), make([]byte, data)}, nil)
}

func dict(descr, shape string) string {
	return "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n"
}

func read(b []byte) (Header, int64, error) { return ReadHeader(bytes.NewReader(b), int64(len(b))) }

func TestHeadersAreRead(t *testing.T) {
	for _, c := range []struct {
		text string
		data int
		want Header
	}{
		{dict("'<f8'", "(2, 3)"), 48, Header{Type{'f', 8, false}, layout.RowMajor, []int{2, 3}}},
		{dict("'>c16'", "()"), 16, Header{Type{'c', 16, true}, layout.RowMajor, []int{}}},
		{dict("'>u1'", "(5L,)"), 5, Header{Type{'u', 1, false}, layout.RowMajor, []int{5}}},
		{`{"shape":(0,9),"fortran_order":True,"descr":"|b1"}`, 0, Header{Type{'b', 1, false}, layout.ColumnMajor, []int{0, 9}}},
	} {
		for version := byte(1); version <= 3; version++ {
			b := file(version, c.text, c.data)
			h, start, err := read(b)
			require.NoError(t, err, c.text)
			assert.Equal(t, c.want, h)
			assert.EqualValues(t, len(b)-c.data, start)
		}
	}
}

func TestBadHeadersAreRefused(t *testing.T) {
	for want, b := range map[string][]byte{
		"after 0 bytes":                     nil,
		"after 20 bytes":                    file(1, dict("'<f8'", "(2,)"), 16)[:20],
		"starts with \"PK":                  []byte("PK\x03\x04 an archive"),
		"version 4.0":                       file(4, dict("'<f8'", "(2,)"), 16),
		"claims 4294967295 bytes":           []byte(magic + "\x02\x00\xff\xff\xff\xff"),
		"16 bytes of data, but there are 9": file(1, dict("'<f8'", "(2,)"), 9),
		"one array in each file":            file(1, dict("'<f8'", "(2,)"), 24),
		"need 147573952589676412928 bytes":  file(1, dict("'<f8'", "(4294967296, 4294967296)"), 0),
		"not a list of extents":             file(1, dict("'<f8'", "(-1, -1)"), 8),
		"8 axes; the limit is 7":            file(1, dict("'<f8'", "(1,1,1,1,1,1,1,1)"), 8),
		"records":                           file(1, dict("[('x', '<f8')]", "(1,)"), 8),
		`type "|O"`:                         file(1, dict("'|O'", "(1,)"), 8),
		`type "<f16"`:                       file(1, dict("'<f16'", "(1,)"), 16),
		"not a dictionary":                  file(1, "{'descr': '<f8', 'shape': (1,)}", 8),
	} {
		_, _, err := read(b)
		assert.ErrorContains(t, err, want)
	}
}

func TestEncodeMatchesNumPy(t *testing.T) {
	text := "{'descr': '<i4', 'fortran_order': False, 'shape': (7,), }"
	want := "\x93NUMPY\x01\x00v\x00" + text + strings.Repeat(" ", 117-len(text)) + "\n"
	assert.Equal(t, want, string(Header{Type{'i', 4, false}, layout.RowMajor, []int{7}}.Encode()))
}

func TestElementsAreDecoded(t *testing.T) {
	for _, c := range []struct {
		descr, bytes, holder string
		want                 complex128
		exact                bool
	}{
		{"|b1", "\x07", "bool", 1, true},
		{"|i1", "\xfe", "int32", -2, true},
		{"|u1", "\xfe", "uint8", 254, true},
		{">i2", "\xff\x00", "int32", -256, true},
		{"<u2", "\x00\xff", "int32", 65280, true},
		{"<i4", "\x00\x00\x00\x80", "int32", -1 << 31, true},
		{">u4", "\x80\x00\x00\x00", "int64", 1 << 31, true},
		{">i8", "\xff\xff\xff\xff\xff\xff\xff\xfd", "int64", -3, true},
		{"<u8", "\x00\x00\x00\x00\x00\x00\x00\x80", "int64", 1 << 63, false},
		{"<f2", "\x00\xc1", "float32", -2.5, false},
		{">f2", "\x7b\xff", "float32", 65504, false},
		{">f2", "\x00\x01", "float32", 0x1p-24, false},
		{">f2", "\xfc\x00", "float32", complex(math.Inf(-1), 0), false},
		{">c8", "\x3f\x80\x00\x00\xc0\x00\x00\x00", "complex64", 1 - 2i, false},
		{"<f8", "\x00\x00\x00\x00\x00\x00\xf8\x3f", "float64", 1.5, false},
	} {
		typ, err := parseType(c.descr)
		require.NoError(t, err)
		assert.Equal(t, c.holder, typ.GoType(), c.descr)
		assert.Equal(t, c.want, typ.Float([]byte(c.bytes)), c.descr)
		if n, exact := typ.Int([]byte(c.bytes)); assert.Equal(t, c.exact, exact, c.descr) && exact {
			assert.Equal(t, int64(real(c.want)), n, c.descr)
		}
	}
	assert.True(t, math.IsNaN(half(0x7e00)))
}

func FuzzReadHeader(f *testing.F) {
	f.Add(file(1, dict("'<f8'", "(2, 3)"), 48))
	f.Add(file(3, dict("'>i2'", "()"), 2))
	f.Add(file(2, dict("[('x', '<f8')]", "(0,)"), 0))
	f.Fuzz(func(t *testing.T, b []byte) {
		h, start, err := read(b)
		if err != nil {
			return
		}
		size := h.Type.Size
		for _, n := range h.Shape {
			size *= n
		}
		require.Len(t, b[start:], size)
		again, _, err := read(append(h.Encode(), b[start:]...))
		require.NoError(t, err)
		require.Equal(t, h, again)
	})
}
