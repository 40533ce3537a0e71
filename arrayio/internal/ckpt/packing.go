package ckpt

import (
	"fmt"
	"reflect"
	"strings"
)

// A Packing stores structs without their padding or blank fields, whose bytes are arbitrary.
type Packing struct {
	Type string // the fields, as Go would declare them with no named types
	Size int    // of one packed struct

	stride   int // the size of one in memory
	runs     []run
	booleans []int // their offsets in memory
}

// A run is bytes that lie together in memory.
type run struct{ offset, size int }

// PackingOf returns that of a type without pointers.
func PackingOf(t reflect.Type) Packing {
	p := Packing{Type: spell(t), stride: int(t.Size())}
	p.add(t, 0)
	return p
}

func spell(t reflect.Type) string {
	switch kind := t.Kind(); kind {
	case reflect.Struct:
		var fields []string
		for i := range t.NumField() {
			if f := t.Field(i); f.Name != "_" {
				fields = append(fields, f.Name+" "+spell(f.Type))
			}
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem()))
	case reflect.Int:
		return "int64"
	case reflect.Uint, reflect.Uintptr:
		return "uint64"
	default:
		return kind.String()
	}
}

func (p *Packing) add(t reflect.Type, offset int) {
	switch size := int(t.Size()); t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if f := t.Field(i); f.Name != "_" {
				p.add(f.Type, offset+int(f.Offset))
			}
		}
	case reflect.Array:
		for i := range t.Len() {
			p.add(t.Elem(), offset+i*int(t.Elem().Size()))
		}
	default:
		if t.Kind() == reflect.Bool {
			p.booleans = append(p.booleans, offset)
		}
		if last := len(p.runs) - 1; last >= 0 && p.runs[last].offset+p.runs[last].size == offset {
			p.runs[last].size += size
		} else {
			p.runs = append(p.runs, run{offset, size})
		}
		p.Size += size
	}
}

// Pack returns structs as a file holds them, which may be the same memory.
func (p *Packing) Pack(data []byte) []byte {
	if p.Size == p.stride {
		return data
	}
	packed := make([]byte, 0, len(data)/p.stride*p.Size)
	for ; len(data) > 0; data = data[p.stride:] {
		for _, r := range p.runs {
			packed = append(packed, data[r.offset:][:r.size]...)
		}
	}
	return packed
}

// Unpack spreads out the packed structs at the start of data to fill it, and reports whether their booleans are valid.
func (p *Packing) Unpack(data []byte) bool {
	one := make([]byte, p.Size)
	for i := len(data)/p.stride - 1; i >= 0; i-- { // backwards, so as to overwrite only what has been read
		to := data[i*p.stride:][:p.stride]
		if p.Size < p.stride {
			from := one[:copy(one, data[i*p.Size:])]
			clear(to)
			for _, r := range p.runs {
				from = from[copy(to[r.offset:][:r.size], from):]
			}
		}
		for _, offset := range p.booleans {
			if to[offset] > 1 {
				return false
			}
		}
	}
	return true
}
