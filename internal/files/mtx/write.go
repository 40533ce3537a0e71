package mtx

import (
	"fmt"
	"strconv"

	"github.com/trine-hpc/trine/storage"
)

// ArrayHeader returns the banner and size line of a dense matrix of T.
func ArrayHeader[T storage.Element](rows, cols int) []byte {
	field := Integer
	switch any(*new(T)).(type) {
	case float32, float64:
		field = Real
	case complex64, complex128:
		field = Complex
	}
	return fmt.Appendf(nil, "%%%%MatrixMarket matrix array %s %s\n%d %d\n", field, General, rows, cols)
}

// AppendValues appends a line for each value. Single precision is written as
// double, so that a reader of either gets the very same number.
func AppendValues[T storage.Element](text []byte, values []T) []byte {
	for _, value := range values {
		switch v := any(value).(type) {
		case float32:
			text = appendFloat(text, float64(v))
		case float64:
			text = appendFloat(text, v)
		case complex64:
			text = appendComplex(text, complex128(v))
		case complex128:
			text = appendComplex(text, v)
		case int32:
			text = strconv.AppendInt(text, int64(v), 10)
		case int64:
			text = strconv.AppendInt(text, v, 10)
		case uint8:
			text = strconv.AppendInt(text, int64(v), 10)
		case bool:
			digit := byte('0')
			if v {
				digit = '1'
			}
			text = append(text, digit)
		}
		text = append(text, '\n')
	}
	return text
}

func appendFloat(text []byte, x float64) []byte { return strconv.AppendFloat(text, x, 'g', -1, 64) }

func appendComplex(text []byte, z complex128) []byte {
	return appendFloat(append(appendFloat(text, real(z)), ' '), imag(z))
}
