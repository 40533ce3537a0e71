package fsource

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A cObject is memory that a function's caller can see: a parameter's, or static data.
type cObject struct {
	parameter int
	static    string
	pointer   bool // the name stands for its address
}

// A cCall is a call, with the objects whose addresses it passes, by position.
type cCall struct {
	name      string
	count     int
	addresses map[int]cObject
}

// A cWalker reads the tokens of a function's body in order.
type cWalker struct {
	*cFunction
	names       map[string]*cObject // nil for a local variable
	stores      map[string]bool
	loads       map[string]bool
	tested      []string     // static data in conditions
	overwritten map[int]bool // the parameters that may be given fresh values
}

func (f *cFunction) readBody() {
	w := cWalker{cFunction: f, names: map[string]*cObject{}, stores: map[string]bool{}, loads: map[string]bool{}, overwritten: map[int]bool{}}
	locals, isExtern := map[string]bool{}, map[int]bool{}
	for _, d := range f.Dummies {
		w.names[d.Name], locals[d.Name] = nil, true
	}
	for name, position := range f.pointers {
		w.names[name] = &cObject{parameter: position, pointer: true}
	}
	for name, position := range f.references {
		w.names[name] = &cObject{parameter: position}
	}
	// By their indices: the names that are being declared, and whether as static; and the names of the function's own variables.
	declared, own, conditionEnd := map[int]bool{}, map[int]bool{}, 0
	for i, t := range f.body {
		if !t.isName() {
			continue
		} else if w.text(i-1) == "." || w.text(i-1) == "->" {
			if f.file.cxx && w.text(i+1) == "(" {
				w.call(i)
			}
			continue
		}
		if strings.Contains("{};", w.text(i-1)) || w.text(i-2) == "for" {
			for _, at := range declarators(f.body[i:]) {
				declared[i+at] = t.text == "static"
				isExtern[i+at] = t.text == "extern"
			}
		}
		isStatic, isNew := declared[i]
		locals[t.text] = locals[t.text] || isNew && !isExtern[i]
		own[i] = locals[t.text]
		switch object := w.object(t.text); {
		case t.text == "if":
			conditionEnd = closing(f.body, i+1)
		case isStatic:
			w.names[t.text] = &cObject{static: "the static variable " + t.text + " of " + f.Name}
		case isNew && w.text(i-1) == "&": // another name for what follows
			if w.names[t.text] = w.object(w.text(i + 2)); w.names[t.text] != nil {
				w.names[t.text] = &cObject{parameter: w.names[t.text].parameter, static: w.names[t.text].static}
			}
		case isNew, w.text(i+1) == "=" && w.text(i+2) != "=" && w.text(i-1) != "*" && (object == nil || object.pointer):
			w.names[t.text] = w.pointedAt(i + 2)
		case object != nil:
			w.access(i, *object)
			if i < conditionEnd {
				w.tested = append(w.tested, object.static)
			}
		case t.qualifier == "std::" && !slices.Contains(writesFirst, t.text):
		case w.text(i+1) == "(":
			w.call(i)
		case f.file.classes[t.text] != nil && w.text(i+1) != "*" && w.text(i+1) != "&":
			w.calls = append(w.calls, cCall{name: t.text})
		}
	}
	w.finish()
	f.file.definitions = append(f.file.definitions, cDefinition{f.key, f.Name, false, f.file.uses(f.body, func(i int) bool { return own[i] })})
}

func (w *cWalker) object(name string) *cObject {
	if object, local := w.names[name]; local || w.file.variables[name] == "" {
		return object
	}
	return &cObject{static: w.file.variables[name]}
}

// pointedAt returns the object whose address starts at i, as in p+1, &p[1] or (T *)p, or nil.
func (w *cWalker) pointedAt(i int) *cObject {
	if w.text(i) == "(" && w.text(closing(w.body, i)-1) == "*" {
		i = closing(w.body, i) + 1
	}
	taken := w.text(i) == "&"
	if taken {
		i++
	}
	object := w.object(w.text(i))
	if object == nil || !taken && !strings.Contains("+-,;)", w.text(i+1)) || taken && object.pointer && w.text(i+1) != "[" {
		return nil
	}
	return &cObject{parameter: object.parameter, static: object.static, pointer: true}
}

// access reads the mention of an object at i.
func (w *cWalker) access(i int, object cObject) {
	first, next, reached := i, i+1, !object.pointer
	switch {
	case w.text(i-1) == "*" && w.text(i+1) == w.text(i+2) && strings.Contains("+-", w.text(i+1)): // *p++
		first, next, reached = i-1, i+3, true
	case w.text(i-1) == "*" && w.text(i-2) == "(" && w.text(i+1) == ")" && (i < 3 || !w.body[i-3].isName()): // (*p)
		first, next, reached = i-2, i+2, true
	case w.text(i-1) == "*":
		first, reached = i-1, true
	case w.text(i-1) == "(" && w.text(i-2) == "*" && object.pointer: // *(p + i)
		first, next, reached = i-2, closing(w.body, i-1)+1, true
	}
	for ; w.text(next) == "[" || w.text(next) == "." || w.text(next) == "->"; reached = true {
		if w.text(next) == "[" {
			next = closing(w.body, next) + 1
		} else {
			next += 2
		}
	}
	operator := w.text(next) + w.text(next+1)
	assigns := w.text(next) == "=" && operator != "=="
	// Each sign is a token, so only the token beyond two of them tells x++ from x + +y.
	steps := []string{"++", "--"}
	updates := slices.Contains([]string{"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}, operator) ||
		slices.Contains([]string{"<<=", ">>="}, operator+w.text(next+2)) ||
		slices.Contains(steps, operator) && strings.Contains(";,)]", w.text(next+2)) ||
		slices.Contains(steps, w.text(first-2)+w.text(first-1)) && strings.Contains(";,([{}=", w.text(first-3))
	if assigns {
		updates = w.repeats(w.body[max(first, 0):next], next)
	}
	// Fewer subscripts than axes give an address.
	isRow := object.static == "" && w.Dummies[object.parameter].Rank > 1 && !assigns && !updates && w.text(closing(w.body, i+1)+1) != "["
	escapes := !reached || isRow || w.text(first-1) == "&" || w.text(first-1) == "sizeof" || w.text(first-2) == "sizeof"
	switch {
	case reached && (assigns || updates):
		w.record(object, cAccess{reads: updates, writes: true})
	case object.static != "" && w.file.cxx && w.text(next) == "(" && next > i+1:
		w.record(object, w.file.program.methodAccess(w.text(next-1)))
	case object.static == "" && escapes:
		w.overwritten[object.parameter] = true // by way of its address
	default:
		w.record(object, cAccess{reads: true})
	}
}

// repeats reports whether target comes again in the rest of the statement.
func (w *cWalker) repeats(target []token, from int) bool {
	for i := from; w.text(i) != ";" && i+len(target) <= len(w.body); i++ {
		if slices.EqualFunc(target, w.body[i:i+len(target)], func(a, b token) bool { return a.text == b.text }) {
			return true
		}
	}
	return false
}

type cAccess struct{ reads, writes bool }

func (w *cWalker) record(object cObject, access cAccess) {
	if data := object.static; data != "" {
		w.loads[data] = w.loads[data] || access.reads && !w.stores[data]
		w.stores[data] = w.stores[data] || access.writes
		return
	}
	d := &w.Dummies[object.parameter]
	if access.reads {
		d.ReadsFirst = true
	} else {
		w.overwritten[object.parameter] = true
	}
	if access.writes {
		d.WrittenBy = w.Name
	}
}

func (w *cWalker) call(i int) {
	call, at := cCall{name: w.text(i), addresses: map[int]cObject{}}, i+2
	for position, argument := range commaSeparated(w.body[min(at, len(w.body)):max(min(at, len(w.body)), closing(w.body, i+1))]) {
		if object := w.pointedAt(at); object != nil {
			call.addresses[position] = *object
		}
		call.count, at = position+1, at+len(argument)+1
	}
	w.calls = append(w.calls, call)
}

func (w *cWalker) finish() {
	for position := range w.overwritten {
		w.Dummies[position].ReadsFirst = false
	}
	setUpBy := ""
	if slices.ContainsFunc(w.tested, func(data string) bool { return w.stores[data] }) {
		setUpBy = w.Name
	}
	for _, data := range slices.Sorted(maps.Keys(w.stores)) {
		if w.stores[data] {
			w.Stores = append(w.Stores, Store{Data: data, SetUpBy: setUpBy, Only: setUpBy != ""})
		}
		if w.loads[data] {
			w.Loads = append(w.Loads, data)
		}
	}
}

// writesFirst lists the library functions that write where their first argument points.
var writesFirst = []string{"memcpy", "memmove", "memset", "fread", "qsort", "strcpy", "strncpy", "sprintf", "snprintf"}

// writer returns who writes where an argument of the call points, or "".
func (c cCall) writer(callee *Routine, position int) string {
	var letters string
	switch name := strings.ToLower(c.name); {
	case callee != nil && position < len(callee.Dummies):
		return callee.Dummies[position].WrittenBy
	case slices.Contains(writesFirst, name) && position == 0:
		return name
	case strings.HasPrefix(name, "mpi_"):
		letters = libraryIntents(name, c.count+1) // Fortran's has the error too
	case strings.HasSuffix(name, "_"):
		letters = libraryIntents(strings.TrimSuffix(name, "_"), c.count)
	}
	if position < len(letters) && (letters[position] == 'o' || letters[position] == 'u') {
		return c.name
	}
	return ""
}

// inherit adds what a call does, and reports whether any of it is new. The callee may be nil.
func (f *cFunction) inherit(call cCall, callee *Routine) (changed bool) {
	var stores []Store
	for position, object := range call.addresses {
		writer := call.writer(callee, position)
		if writer != "" && object.static != "" {
			stores = append(stores, Store{Data: object.static})
		} else if writer != "" && f.Dummies[object.parameter].WrittenBy == "" {
			f.Dummies[object.parameter].WrittenBy, changed = writer, true
		}
	}
	if callee != nil {
		stores = append(stores, callee.Stores...)
		for _, data := range slices.Clone(callee.Loads) {
			if i, found := slices.BinarySearch(f.Loads, data); !found {
				f.Loads, changed = slices.Insert(f.Loads, i, data), true
			}
		}
	}
	for _, store := range stores {
		if i, found := slices.BinarySearchFunc(f.Stores, store, func(a, b Store) int { return cmp.Compare(a.Data, b.Data) }); !found {
			f.Stores, changed = slices.Insert(f.Stores, i, store), true
		}
	}
	return changed
}
