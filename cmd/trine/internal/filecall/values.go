package filecall

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
)

var arrayFile = regexp.MustCompile(`(?i)\.(npy|mtx|gz|bz2)$`)

func isFile(text string) bool { return arrayFile.MatchString(text) }

// A list's commas are those outside parentheses, which hold a complex number.
var listItem = regexp.MustCompile(`\([^()]*\)|[^,]+`)

// parseList reads a scalar or, for an array, values with commas between them.
func parseList(t hpf.Type, text string, array bool) ([]hpf.Value, error) {
	fields := []string{text}
	if array {
		inner := strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(text, ", ", ","), "["), "]")
		if fields = listItem.FindAllString(inner, -1); strings.Join(fields, ",") != inner {
			fields = []string{text}
		}
	}
	values := make([]hpf.Value, len(fields))
	for i, field := range fields {
		var ok bool
		if values[i], ok = parse(t, field); ok {
			continue
		}
		if array {
			return nil, fmt.Errorf("%q is neither a .npy or .mtx file nor values of type %v", text, t)
		}
		return nil, fmt.Errorf("%q is not a value of type %v", text, t)
	}
	return values, nil
}

var fortranExponent = regexp.MustCompile(`([0-9.])[dD]([-+0-9])`)

// parse takes Go's spellings and Fortran's.
func parse(t hpf.Type, text string) (v hpf.Value, ok bool) {
	v = hpf.Value{Type: t, Text: text}
	text = fortranExponent.ReplaceAllString(strings.TrimSpace(text), "${1}e$2")
	bits := 64
	if t == hpf.Int32 || t == hpf.Real32 || t == hpf.Complex64 {
		bits = 32
	}
	var err error
	switch t {
	case hpf.Int32, hpf.Int64:
		var n int64
		n, err = strconv.ParseInt(text, 10, bits)
		v.Int = int(n)
	case hpf.Byte:
		var n int64
		n, err = strconv.ParseInt(text, 10, 9) // signed as Fortran has it, or not
		v.Int = int(n)
	case hpf.Logical, hpf.CBool:
		v.Bool, err = strconv.ParseBool(strings.ToLower(strings.Trim(text, ".")))
	case hpf.Real32, hpf.Real64:
		var x float64
		x, err = strconv.ParseFloat(text, bits)
		v.Complex = complex(x, 0)
	case hpf.Complex64, hpf.Complex128:
		if re, im, pair := strings.Cut(strings.ReplaceAll(text, " ", ""), ","); pair {
			im, closed := strings.CutSuffix(im, ")")
			if text = re + "+" + im + "i"; closed {
				text += ")"
			}
		}
		v.Complex, err = strconv.ParseComplex(text, 2*bits)
	}
	return v, err == nil
}

// An Output is a scalar that the routine set.
type Output struct {
	Name string
	Text string
	JSON json.RawMessage
}

func output(name string, x reflect.Value) Output {
	o := Output{Name: name, Text: fmt.Sprint(x)}
	switch {
	case x.CanFloat():
		o.JSON = json.RawMessage(number(x.Float(), x.Type().Bits()))
	case x.CanComplex():
		z, bits := x.Complex(), x.Type().Bits()/2
		o.JSON = json.RawMessage("[" + number(real(z), bits) + "," + number(imag(z), bits) + "]")
	default:
		o.JSON, _ = json.Marshal(x.Interface()) // an integer, a logical or a string
	}
	return o
}

// number writes NaN and the infinities, which JSON lacks, as strings.
func number(x float64, bits int) string {
	text := strconv.FormatFloat(x, 'g', -1, bits)
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return strconv.Quote(text)
	}
	return text
}
