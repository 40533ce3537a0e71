package fsource

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A cxxProgram holds the functions of all C++ sources. Without types, a call may reach any that has its name.
type cxxProgram struct {
	byName  map[string][]*cFunction
	byPlace map[string]bool
	keys    map[string]int // how many functions have had each name
}

// add returns the functions and classes of a file that no earlier one had from the same header.
func (p *cxxProgram) add(file *cFile, functions []*cFunction) (added []*cFunction) {
	for _, class := range slices.Sorted(maps.Keys(file.classes)) {
		functions = append(functions, file.classes[class])
	}
	for _, f := range functions {
		identity := fmt.Sprint(f.Name, " ", f.at.file, " ", f.at.line, " ", len(f.body), " ", f.Dummies)
		if p.byPlace[identity] {
			continue
		}
		// No C function has such a key, and the first that can be called from outside has its plain name.
		p.byPlace[identity], f.key = true, f.Name
		if f.unreachable != "" {
			f.key += "#"
		}
		if p.keys[f.key]++; p.keys[f.key] > 1 {
			f.key += fmt.Sprint("#", p.keys[f.key])
		}
		for _, name := range f.calledAs {
			p.byName[name] = append(p.byName[name], f)
		}
		added = append(added, f)
	}
	return added
}

// callees returns what a name may call. In another source, a static function is out of reach.
func (p *cxxProgram) callees(from *cFile, name string) []*cFunction {
	return slices.DeleteFunc(slices.Clone(p.byName[name]), func(f *cFunction) bool {
		return !from.cxx || f.unreachable == "static" && f.file != from && strings.HasSuffix(f.at.file, f.file.name)
	})
}

// mutators are the methods by which the standard containers and pointers are given new contents.
var mutators = []string{"assign", "clear", "emplace", "emplace_back", "erase", "fill", "insert", "pop_back", "push_back", "reset", "resize", "store", "swap"}

// methodAccess returns what a call of a method does to its object.
func (p *cxxProgram) methodAccess(name string) cAccess {
	assigns := slices.ContainsFunc(p.byName[name], func(f *cFunction) bool {
		return f.unreachable == "a method" && !f.isConst && mentions(f.body, "=") && !mentions(f.body, "return")
	})
	writes := assigns || slices.Contains(mutators, name)
	return cAccess{reads: assigns || !writes, writes: writes}
}

// CXXRoutine returns the C++ function that has a name, with its namespaces, and is defined at a place, or nil.
func (s *Summary) CXXRoutine(name, place string) *Routine {
	for n := 1; ; n++ {
		key := name
		if n > 1 {
			key += fmt.Sprint("#", n)
		}
		if r := s.Routines[key]; r == nil || r.Place == place {
			return r
		}
	}
}

// AnyCXX is the key of a routine that does all that any C++ function does. It stands for one that was not recognised.
const AnyCXX = "#"
