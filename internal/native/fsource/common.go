package fsource

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

// noteBlankCommon reads a COMMON statement, since the dump lists only named blocks.
func (u *Unit) noteBlankCommon(text string) {
	list, ok := strings.CutPrefix(text, "common")
	if !ok || statement.Index(list, "=") >= 0 {
		return
	}
	for block := ""; list != ""; {
		if rest, named := strings.CutPrefix(list, "/"); named {
			block, list, _ = strings.Cut(rest, "/")
		}
		end := statement.Index(list+"/", "/")
		if end < 0 {
			return
		}
		for _, item := range statement.List(list[:end]) {
			name := item[:wordEnd(item, 0)]
			if s := u.Symbols[name]; block == "" && s != nil && s.Is("IN-COMMON") && !slices.Contains(u.commons[""], name) {
				u.commons[""] = append(u.commons[""], name)
			}
		}
		list = list[end:]
	}
}

// members returns a COMMON block as u declares it. The offset of one is -1 if it follows data of an unknown size.
func (u *Unit) members(block string) (members []Variable, size int) {
	symbol := u.blockSymbol(block)
	for _, name := range u.commons[block] {
		s := u.Lookup(name)
		if s == nil || s.argumentOf("USE-ASSOC") != "" { // the module declares it
			return nil, 0
		}
		v := Variable{Name: name, Type: s.Type, Derived: s.Derived, Rank: len(s.Dims), Pointer: s.Is("POINTER"), Target: s.Is("TARGET"), Offset: -1, Symbol: symbol}
		for _, b := range s.Dims {
			lower, hasLower := b.Lower.Integer()
			upper, hasUpper := b.Upper.Integer()
			if hasLower && hasUpper {
				v.Lower, v.Extents = append(v.Lower, lower), append(v.Extents, max(upper-lower+1, 0))
			}
		}
		bytes, alignment := v.layout()
		if size >= 0 && alignment > 0 {
			if !u.outermost().PackedCommon {
				size += (alignment - size%alignment) % alignment
			}
			v.Offset, size = size, size+bytes
		} else {
			size = -1
		}
		members = append(members, v)
	}
	return members, size
}

var bindStatement = regexp.MustCompile(`^bind\(c(,name='')?\)(?:::)?(.*)`)

// blockSymbol returns the name that the linker knows a COMMON block by.
func (u *Unit) blockSymbol(block string) string {
	if block == "" {
		return "__BLNK__"
	}
	for _, s := range u.text {
		if m := bindStatement.FindStringSubmatch(s.Text); m != nil && strings.Contains(m[2], "/"+block+"/") {
			return cmp.Or(strings.TrimSpace(s.Literal), block)
		}
	}
	return block + "_"
}

// layout returns zeros unless v is of an intrinsic type and a fixed size.
func (v Variable) layout() (bytes, alignment int) {
	alignment, err := strconv.Atoi(v.Type.Kind)
	if err != nil || v.Pointer {
		return 0, 0
	} else if alignment == 10 {
		alignment = 16
	}
	switch bytes = alignment; v.Type.Base {
	case "COMPLEX":
		bytes *= 2
	case "CHARACTER":
		length, _ := strconv.Atoi(v.Type.Length) // in COMMON it is a constant
		bytes *= length
	}
	for _, n := range v.Extents {
		bytes *= n
	}
	return bytes, alignment
}

// Commons describes each COMMON block. A name means the same storage in all the units that have it, or
// else nothing. The name "" gives the members as components, from the declaration that shows the most of them.
func (p *Program) Commons() Scopes {
	s, firstIn := Scopes{}, map[[2]string]*Unit{}
	for _, u := range allUnits(p.units) {
		for block := range u.commons {
			members, size := u.members(block)
			if members == nil {
				continue
			}
			name := "/" + block + "/"
			scope := s.of(name)
			if whole := scope.Entities[""]; whole == nil || len(whole.Type.Components) < len(members) {
				scope.Entities[""] = &Entity{Type: &Derived{TypeName: TypeName{Scope: name}, Components: members, Sealed: true, Size: max(size, 0)}}
			}
			scope.Partial = false
			for _, v := range members {
				key := [2]string{block, v.Name}
				if known := scope.Entities[v.Name]; known == nil {
					scope.Entities[v.Name], firstIn[key] = &Entity{Variable: &v}, u
				} else if !sameStorage(*known.Variable, v) && scope.Unclear[v.Name] == "" {
					if scope.Unclear == nil {
						scope.Unclear = map[string]string{}
					}
					scope.Unclear[v.Name] = fmt.Sprintf("has another place, type or shape in %s than in %s; give it a name of its own in one of them", u.fullName(), firstIn[key].fullName())
				}
			}
		}
	}
	return s
}

func sameStorage(v, w Variable) bool {
	v.Target = w.Target
	return reflect.DeepEqual(v, w)
}

func (u *Unit) outermost() *Unit {
	for u.Parent != nil {
		u = u.Parent
	}
	return u
}
