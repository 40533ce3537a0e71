package debuginfo

import (
	"debug/dwarf"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// Catalog returns the catalog of scope "": the structs and constants of the objects' C and C++. A name means what it does
// in the first object to have it. It may leave out namespaces, and differ in letter case, where that leaves one meaning.
//
// If an object has no debug information, any name that the others lack is an opaque type.
func Catalog(paths []string) fsource.Catalog {
	c := new(catalog)
	for _, path := range paths {
		c.objects = append(c.objects, sync.OnceValue(func() *index { return newIndex(Open(path, SystemDir)) }))
	}
	return c
}

type catalog struct{ objects []func() *index }

// An index holds an object's names.
type index struct {
	*File
	entries map[string][]*dwarf.Entry // one for each unit that has the name
	loose   map[string][]string       // the names, by their [looseName]
}

func looseName(name string) string {
	if strings.Contains(name, "<") {
		return name
	}
	return strings.ToLower(name[strings.LastIndexByte(name, ':')+1:])
}

func newIndex(f *File) *index {
	x := &index{File: f, entries: map[string][]*dwarf.Entry{}, loose: map[string][]string{}}
	for _, u := range f.units() {
		if u.isC() {
			c := u.contents()
			for _, e := range slices.Concat(c.types, c.constants) {
				x.entries[c.names[e.Offset]] = append(x.entries[c.names[e.Offset]], e)
			}
		}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(x.entries)), slices.Collect(maps.Keys(f.macros()))) {
		x.loose[looseName(name)] = append(x.loose[looseName(name)], name)
	}
	return x
}

func (c *catalog) Lookup(_, name string) (*fsource.Entity, error) {
	allKnown := true
	for _, object := range c.objects {
		if entity, err := object().lookUp(name); entity != nil || err != nil {
			return entity, err
		}
		allKnown = allKnown && object().Data != nil
	}
	if allKnown {
		return nil, nil
	}
	return &fsource.Entity{Type: &fsource.Derived{TypeName: fsource.TypeName{Name: name}, Opaque: true, Sealed: true}}, nil
}

func (x *index) lookUp(name string) (found *fsource.Entity, err error) {
	if found, err = x.exact(name, 0); found != nil || err != nil {
		return found, err
	}
	names := slices.Sorted(slices.Values(x.loose[looseName(name)]))
	sameCase := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.HasSuffix(other, "::"+name) })
	if len(sameCase) > 0 {
		names = sameCase
	}
	first := ""
	for _, other := range names {
		entity, err := x.exact(other, 0)
		switch {
		case err != nil:
			return nil, err
		case found == nil:
			found, first = entity, other
		case entity != nil && !reflect.DeepEqual(entity, found):
			return nil, fmt.Errorf("%s could be %s or %s; write it in the same letter case as the C, or give the one that you mean a name of its own there", name, first, other)
		}
	}
	return found, nil
}

// exact returns the meaning of a name as C spells it, or nil.
func (x *index) exact(name string, depth int) (*fsource.Entity, error) {
	if derived := x.derived(name); derived != nil {
		return &fsource.Entity{Type: derived}, nil
	}
	var values []*fsource.Parameter
	for _, e := range x.entries[name] {
		values = append(values, x.constant(e))
	}
	if len(values) == 0 && depth < MaxDepth {
		for _, text := range x.macros()[name] {
			values = append(values, evaluate(text, depth > 0, func(name string) *fsource.Parameter {
				if entity, _ := x.exact(name, depth+MaxDepth/8); entity != nil { // with two values, it has none
					return entity.Parameter
				}
				return nil
			}))
		}
	}
	for _, value := range values {
		if value == nil {
			return nil, nil
		} else if value.Value != values[0].Value {
			return nil, fmt.Errorf("%s is %s in one place in the C and %s in another; write the number that you mean", name, values[0].Value, value.Value)
		}
	}
	if len(values) == 0 {
		return nil, nil
	}
	return &fsource.Entity{Parameter: values[0]}, nil
}

// derived returns the struct that has a tag, or else that a typedef names or points to. It is opaque if units differ about it.
func (x *index) derived(name string) (found *fsource.Derived) {
	tag := name
	if !slices.ContainsFunc(x.entries[name], isRecord) {
		for _, e := range x.entries[name] {
			if t := x.structOf(e); t != nil {
				tag = t.Name
			}
		}
	}
	entries := x.entries[tag]
	if entries == nil { // one of the standard library
		entries = x.entries[name]
	}
	for _, e := range entries {
		t := x.structOf(e)
		if t == nil || t.Name != tag || found != nil && t.Size == 0 {
			continue
		}
		if derived := t.Derived(); found == nil || found.Size == 0 {
			found = derived
		} else if found.Size != derived.Size || !reflect.DeepEqual(found.Components, derived.Components) {
			return &fsource.Derived{TypeName: found.TypeName, Opaque: true, Sealed: true}
		} else {
			found.HasProcedures = found.HasProcedures || derived.HasProcedures // a unit shows only the implicit ones that it uses
		}
	}
	return found
}

// structOf returns the struct that e is, names or points to, or nil.
func (f *File) structOf(e *dwarf.Entry) *Type {
	t := &Type{file: f}
	if isRecord(e) {
		t.read(e, 0)
	} else if e.Tag == dwarf.TagTypedef {
		t = f.typeOf(e, 0)
	}
	if t.Kind == Pointer {
		t = t.Elem
	}
	if t.Kind != Struct || t.Name == "" {
		return nil
	}
	return t
}

// constant returns the value of an enumerator or a const, or nil if it is not a number.
func (f *File) constant(e *dwarf.Entry) *fsource.Parameter {
	t := f.typeOf(e, 0)
	switch value := e.Val(dwarf.AttrConstValue).(type) {
	case int64:
		if e.Tag == dwarf.TagEnumerator || t.Kind == Integer || t.Kind == Char {
			return integer(value)
		} else if t.Kind == Bool {
			return &fsource.Parameter{Type: fsource.Type{Base: "LOGICAL", Kind: "1"}, Value: strconv.FormatBool(value != 0)}
		}
	case []byte:
		if t.Kind == Float && len(value) == 8 {
			return float(math.Float64frombits(binary.LittleEndian.Uint64(value)))
		} else if t.Kind == Float && len(value) == 4 {
			return float(float64(math.Float32frombits(binary.LittleEndian.Uint32(value))))
		}
	}
	return nil
}

func integer(value int64) *fsource.Parameter {
	kind := "4"
	if int64(int32(value)) != value {
		kind = "8"
	}
	return &fsource.Parameter{Type: fsource.Type{Base: "INTEGER", Kind: kind}, Value: strconv.FormatInt(value, 10)}
}

func float(value float64) *fsource.Parameter {
	return &fsource.Parameter{Type: fsource.Type{Base: "REAL", Kind: "8"}, Value: strconv.FormatFloat(value, 'g', -1, 64)}
}
