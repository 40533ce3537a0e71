package draft

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/debuginfo"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A cFunction has its types from the compiler's debug information, and the rest from its text.
type cFunction struct {
	*debuginfo.Function // nil if the library would not export it
	source              fsource.CFunction
	defined             bool // its body is known
	overloaded          bool
}

// external returns the name that leads to the function.
func (f cFunction) external() string {
	if f.overloaded || !strings.HasPrefix(f.Symbol, "_Z") {
		return f.Symbol
	}
	return f.Name
}

type cDrafter struct {
	catalog fsource.Catalog
	objects map[string]bool // the structs that a function makes or frees
	all     []cFunction
}

// addC drafts the functions that the C and C++ sources define or, if there are only headers, that those declare.
func (draft *Draft) addC(ctx context.Context, dir string, code Code, taken map[string]bool) error {
	if !slices.ContainsFunc(code.Set.Given, func(name string) bool { return build.IsC(name) || build.IsCXX(name) || build.IsHeader(name) }) {
		return nil
	}
	tree, err := build.Read(code.Set)
	if err == nil {
		dir, err = os.MkdirTemp(dir, "c")
	}
	if err != nil {
		return err
	}
	view, err := build.ViewC(ctx, tree, code.CFlags, dir)
	if err != nil {
		return err
	}
	d := &cDrafter{catalog: debuginfo.Catalog(view.Objects), objects: map[string]bool{}, all: cFunctions(view)}
	for _, f := range d.all {
		d.noteObjects(f)
	}
	given := map[string]bool{}
	for _, name := range code.Set.Given {
		given[path.Base(name)] = true
	}
	for _, f := range d.all {
		if f.defined || given[path.Base(f.source.Path)] {
			draft.items = append(draft.items, d.item(f, taken))
		}
	}
	return nil
}

// cFunctions joins the two views of each function, in the order of the texts.
func cFunctions(view build.CView) (functions []cFunction) {
	var defined []*debuginfo.Function
	byName := map[string][]*debuginfo.Function{}
	for _, object := range view.Objects {
		file := debuginfo.Open(object, "")
		found := file.Defined()
		if view.OfHeaders {
			found = file.Declared(func(string) bool { return true })
		} else {
			defined = append(defined, found...)
		}
		for _, fn := range found {
			if !slices.ContainsFunc(byName[fn.Name], func(other *debuginfo.Function) bool { return other.Symbol == fn.Symbol }) {
				byName[fn.Name] = append(byName[fn.Name], fn)
			}
		}
	}
	seen := map[string]bool{}
	for _, source := range view.Functions {
		f, overloads := cFunction{source: source, defined: !view.OfHeaders}, byName[source.Name]
		at := slices.IndexFunc(overloads, func(fn *debuginfo.Function) bool { return len(overloads) == 1 || fn.Place == source.Place })
		identity := source.Name + source.Place
		if source.Unreachable == "inline" { // of which the compiler may have left a copy
			seen[source.Name] = true
		}
		switch {
		case source.Name == "main", source.Unreachable == "a class", source.Unreachable == "a method", source.Unreachable == "an operator":
			continue
		case source.Unreachable == "" && at >= 0:
			f.Function, identity = overloads[at], overloads[at].Symbol
			f.overloaded = slices.ContainsFunc(overloads, func(other *debuginfo.Function) bool { return other != f.Function && alike(other, f.Function) })
		case f.defined, source.Unreachable == "" && overloads != nil: // which is the source's own affair, or declared twice
			continue
		}
		if !seen[identity] {
			seen[identity], functions = true, append(functions, f)
		}
	}
	// The compiler may have defined more than the scan of the text could make out.
	for _, fn := range defined {
		if !seen[fn.Symbol] && fn.Name != "main" && !strings.HasPrefix(fn.Name, "_") && !strings.ContainsAny(fn.Name, "< ") && !strings.Contains(fn.Name, "operator") && !seen[fn.Name] {
			file, _, _ := strings.Cut(fn.Place, ":")
			source := fsource.CFunction{Routine: &fsource.Routine{Name: fn.Name, Place: fn.Place}, Path: file}
			seen[fn.Symbol], functions = true, append(functions, cFunction{Function: fn, source: source, overloaded: len(byName[fn.Name]) > 1})
		}
	}
	return functions
}

// owns reports whether the caller can be left to free what f returns: no function keeps such an object, and one frees it if free cannot.
func (d *cDrafter) owns(f cFunction) bool {
	canFree := f.source.Allocator == "malloc"
	for _, other := range d.all {
		for i := 0; other.Function != nil && i < len(other.Params); i++ {
			t, use := other.Params[i].Type, other.source.Pointers[i]
			switch {
			case t.Kind != debuginfo.Pointer:
			case t.Elem.Kind == debuginfo.Pointer && t.Elem.Elem.Name == f.Result.Elem.Name:
				return false
			case t.Elem.Name != f.Result.Elem.Name || t.Elem.Const:
			case use.Freed:
				canFree = canFree || len(other.Params) == 1
			case use.Escapes:
				return false
			}
		}
	}
	return canFree && f.source.Allocator != ""
}

// alike reports whether an interface may fit two overloads.
func alike(a, b *debuginfo.Function) bool {
	return slices.EqualFunc(a.Params, b.Params, func(p, q debuginfo.Param) bool {
		x, y := p.Type, q.Type
		for x.Elem != nil {
			x = x.Elem
		}
		for y.Elem != nil {
			y = y.Elem
		}
		return x.Size == y.Size && (x.Kind == debuginfo.Float) == (y.Kind == debuginfo.Float) || x.Size*y.Size == 0 ||
			x.Kind == debuginfo.Complex || y.Kind == debuginfo.Complex
	})
}

// noteObjects finds the structs that live in the library's own memory.
func (d *cDrafter) noteObjects(f cFunction) {
	if f.Function == nil {
		return
	}
	note := func(t *debuginfo.Type) {
		if t.Kind == debuginfo.Pointer && t.Elem.Kind == debuginfo.Struct {
			d.objects[t.Elem.Name] = true
		}
	}
	note(f.Result)
	for i, p := range f.Params {
		if use := f.source.Pointers[i]; use.Freed {
			note(p.Type)
		} else if p.Type.Kind == debuginfo.Pointer && !use.Indexed {
			note(p.Type.Elem)
		}
	}
}

func (d *cDrafter) isObject(t *debuginfo.Type) bool {
	derived := t.Derived()
	return d.objects[t.Name] || derived.Opaque || derived.HasProcedures
}

// structType returns how an interface writes a struct: by the first of its names that leads back to it.
func (d *cDrafter) structType(t *debuginfo.Type, pointerNames ...string) (string, error) {
	if strings.HasPrefix(t.Name, "std::") || t.Name == "_IO_FILE" || t.Name == "__va_list_tag" {
		return "", fmt.Errorf("is %v, which Go cannot make", t)
	}
	for _, name := range slices.Concat(t.Typedefs, pointerNames, []string{t.Name}) {
		if name == "" || name != fortranName(name) || strings.Contains(name, "<") {
			continue
		}
		if e, err := d.catalog.Lookup("", name); err == nil && e != nil && e.Type != nil && e.Type.Name == t.Name {
			return "TYPE(" + name + ")", nil
		}
	}
	return "", fmt.Errorf("is %v, which has no name that an interface can write", t)
}

func (d *cDrafter) item(f cFunction, taken map[string]bool) *item {
	name := f.source.Name[strings.LastIndexByte(f.source.Name, ':')+1:]
	it := &item{Omission: Omission{Kind: Routine, Name: f.source.Name, Place: f.source.Place}}
	if f.Function == nil && f.source.Unreachable != "" {
		it.Reason = "it is " + f.source.Unreachable + ", so no library exports it"
		return it
	} else if f.Function == nil {
		it.Reason = "the compiler does not describe it as a function"
		return it
	}
	r := &cRoutine{cDrafter: d, cFunction: f, name: fortranName(name)}
	if r.f77 = isForFortran(f); r.f77 {
		r.name = strings.TrimSuffix(r.name, "_")
	}
	for base, n := r.name, 2; taken[strings.ToLower(r.name)]; n++ {
		r.name = fmt.Sprint(base, "_", n)
	}
	err := r.build()
	if err == nil && r.name == "" {
		err = errors.New("its name has no letter")
	}
	if err != nil {
		it.Reason = err.Error()
		return it
	}
	if data := d.sharedData(f); data != "" && !r.local {
		r.local = true
		r.note("It is LOCAL, so that every rank gets what it sets, such as %s.", data)
	}
	if r.unfinished {
		it.Reason = "nothing shows the extents of its callback's pointers; write one for each ?, or none for a single value"
	} else {
		taken[strings.ToLower(r.name)], it.Name = true, r.name
	}
	it.lines = r.lines()
	return it
}

// isForFortran reports whether a function has a Fortran routine's symbol, and takes only numbers, all by pointer.
func isForFortran(f cFunction) bool {
	return f.defined && !f.CXX && strings.HasSuffix(f.Symbol, "_") && f.Symbol == strings.ToLower(fortranName(f.Symbol)) &&
		(f.Result.Kind == debuginfo.Void || numberType(f.Result) != "") &&
		!slices.ContainsFunc(f.Params, func(p debuginfo.Param) bool {
			return p.Type.Kind != debuginfo.Pointer || numberType(p.Type.Elem) == "" || p.Type.Elem.Kind == debuginfo.Char
		})
}

// sharedData returns static data that f sets and that another call may read, or "".
func (d *cDrafter) sharedData(f cFunction) string {
	for _, other := range d.all {
		if data := fsource.Conflict(f.source.Routine, other.source.Routine); data != "" {
			return data
		}
	}
	return ""
}
