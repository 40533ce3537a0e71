package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/debuginfo"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A cRoutine is the interface of a C or C++ function, or of one of its callbacks.
type cRoutine struct {
	*cDrafter
	cFunction
	name, result string
	args         []*cArgument
	notes        []string
	// f77 is set for a function that is written to be called from Fortran, which takes its inputs by pointer.
	f77, local, returnsHandle bool
	unfinished                bool // a callback's extents are left to the user
}

type cArgument struct {
	name, typ, attribute string
	intent               hpf.Intent
	extents              []string
	supply               string
	frees                bool
	callback             *cRoutine
}

func (r *cRoutine) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// build returns the reason that no interface can describe the function, if there is one.
func (r *cRoutine) build() error {
	switch {
	case r.Variadic:
		return errors.New("it takes any number of arguments")
	case !r.Prototyped && !r.defined:
		return errors.New("its declaration does not list its arguments")
	}
	r.nameArguments(r.source.Dummies)
	r.local = r.source.UsesWorld != "" || r.source.Communicates != ""
	if err := r.typeResult(); err != nil {
		return err
	}
	for i, p := range r.Params {
		if err := r.typeArgument(i, p.Type); err != nil {
			return fmt.Errorf("its argument %s %w", r.args[i].name, err)
		}
	}
	for i := range r.args {
		r.supplyExtents(i)
	}
	return nil
}

// nameArguments gives each a Fortran name of its own.
func (r *cRoutine) nameArguments(written []fsource.Dummy) {
	taken := map[string]bool{strings.ToLower(r.name): true}
	for _, p := range append(slices.Clip(r.Params), debuginfo.Param{Type: r.Result}) {
		for t := p.Type; t != nil; t = t.Elem {
			for _, name := range append(strings.FieldsFunc(t.Name, func(c rune) bool { return c == ' ' || c == ':' }), t.Typedefs...) {
				taken[strings.ToLower(name)] = true
			}
		}
	}
	for i, p := range r.Params {
		name := p.Name
		if name == "" && len(written) == len(r.Params) && !isTypeWord(written[i].Name, p.Type) {
			name = written[i].Name
		}
		name = cmp.Or(fortranName(name), fmt.Sprint("arg", i+1))
		for taken[strings.ToLower(name)] {
			name += fmt.Sprint("_", i+1)
		}
		taken[strings.ToLower(name)], r.args = true, append(r.args, &cArgument{name: name, intent: hpf.In})
	}
}

// isTypeWord reports whether the last word of a parameter is part of its type, and so not its name.
func isTypeWord(word string, t *debuginfo.Type) bool {
	if slices.Contains([]string{"const", "restrict", "__restrict", "__restrict__", "_Complex", "_Bool", "unsigned", "signed"}, word) {
		return true
	}
	return t != nil && (slices.Contains(t.Typedefs, word) || isTypeWord(word, t.Elem) ||
		slices.Contains(strings.FieldsFunc(t.Name, func(c rune) bool { return strings.ContainsRune(" :<", c) }), word))
}

// fortranName drops what a Fortran name cannot start with or hold.
func fortranName(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '$' || c > '~' {
			return '_'
		}
		return c
	}, strings.TrimLeftFunc(name, func(c rune) bool { return c < 'A' || c == '_' || c > 'z' }))
}

// numberType returns how an interface writes a number or a bool, or "".
func numberType(t *debuginfo.Type) string {
	if t.Kind == debuginfo.Array && slices.Equal(t.Extents, []int{2}) && t.Elem.Kind == debuginfo.Float && t.Elem.Size <= 8 &&
		strings.Contains(strings.ToLower(strings.Join(t.Typedefs, " ")), "complex") { // as FFTW has it
		return fmt.Sprintf("COMPLEX(%d)", t.Elem.Size)
	}
	switch scalar, ok := t.Scalar(); {
	case !ok:
		return ""
	case t.Kind == debuginfo.Bool:
		return "LOGICAL(c_bool)"
	case scalar.Base == "INTEGER" && t.Size == 4:
		return "INTEGER"
	default:
		return scalar.Base + "(" + scalar.Kind + ")"
	}
}

func isOfMPI(t *debuginfo.Type) bool {
	return t != nil && (isOfMPI(t.Elem) || slices.ContainsFunc(t.Typedefs, func(name string) bool {
		return strings.HasPrefix(name, "MPI_") && !slices.Contains([]string{"MPI_Aint", "MPI_Offset", "MPI_Count", "MPI_Fint"}, name)
	}))
}

func (r *cRoutine) typeResult() (err error) {
	t := r.Result
	switch r.result = numberType(t); {
	case isOfMPI(t):
		r.result = ""
	case r.result != "" || t.Kind == debuginfo.Void:
		r.noteEnum("The result", t)
		return nil
	case t.Kind == debuginfo.Struct && t.PassesAsMembers() && !r.objects[t.Name]:
		r.result, err = r.structType(t)
	case t.Kind != debuginfo.Pointer:
	case t.Elem.IsText() && !t.Reference:
		if r.result = "CHARACTER(*)"; !t.Elem.Const {
			r.note("The text that it returns is copied, and not freed.")
		}
	case t.Elem.Kind == debuginfo.Void:
		r.result, r.local = "TYPE(C_PTR)", true
	case t.Elem.Kind == debuginfo.Struct:
		r.result, err = r.structType(t.Elem, t.Typedefs...)
		r.returnsHandle, r.local = true, true
	}
	if err != nil || r.result == "" {
		return fmt.Errorf("its result %w", cmp.Or(err, r.unsupported(t)))
	}
	return nil
}

// unsupported says what a type is that no interface has.
func (r *cRoutine) unsupported(t *debuginfo.Type) error {
	why := "for which an interface has no type"
	switch {
	case isOfMPI(t):
		why = "a handle of MPI's that Trine does not supply"
	case t.Kind == debuginfo.Struct && t.PassesAsMembers():
		why = "by value, which other functions hold as an object"
	case t.Kind == debuginfo.Struct:
		why = "by value, which is not a struct of numbers with the usual layout"
	case t.Kind == debuginfo.Pointer && t.Elem.Kind == debuginfo.Pointer:
		why = "a pointer to pointers"
	case t.Kind == debuginfo.Pointer && t.Elem.Kind == debuginfo.Func:
		return errors.New("is a pointer to a function")
	case t.Kind == debuginfo.Pointer && numberType(t.Elem) != "":
		why = "with nothing to show its length or its owner"
	}
	return fmt.Errorf("is %v, %s", t, why)
}

func (r *cRoutine) noteEnum(name string, t *debuginfo.Type) {
	const most = 8
	if list := t.Enumerators(); len(list) > most {
		r.note("%s is one of %s and %d more.", name, strings.Join(list[:most], ", "), len(list)-most)
	} else if list != nil {
		r.note("%s is one of %s.", name, strings.Join(list, ", "))
	}
}

func (r *cRoutine) typeArgument(i int, t *debuginfo.Type) (err error) {
	a := r.args[i]
	switch {
	case t.IsCommunicator():
		a.typ, a.supply, r.local = "INTEGER", "COMM()", true
	case isOfMPI(t):
	case t.Kind == debuginfo.Pointer:
		return r.typePointer(i, t)
	case t.Kind == debuginfo.Struct && t.PassesAsMembers() && !r.objects[t.Name]:
		a.attribute = "VALUE"
		a.typ, err = r.structType(t)
		return err
	case !r.Prototyped && t.Kind == debuginfo.Float && t.Size < 8:
		a.typ = "REAL(8)" // as an old-style definition takes it
	default:
		if a.typ = numberType(t); t.IsText() {
			r.note("An INTEGER(1) that is a char in C is the character's code.")
		}
		r.noteEnum(a.name, t)
	}
	if a.typ == "" {
		return r.unsupported(t)
	}
	return nil
}

func (r *cRoutine) typePointer(i int, t *debuginfo.Type) (err error) {
	a, target, use := r.args[i], t.Elem, r.source.Pointers[i]
	single := t.Reference && target.Kind != debuginfo.Array || use.Single
	if !target.Const && (!r.f77 || !use.Single || r.dummy(i).WrittenBy != "") {
		a.intent = hpf.InOut
	}
	if a.typ = numberType(target); a.typ == "" && target.Kind == debuginfo.Array {
		for _, extent := range target.Extents {
			a.extents = append(a.extents, openIfZero(extent))
		}
		target = target.Elem
		a.typ = numberType(target)
	}
	switch {
	case target.Kind == debuginfo.Func:
		return r.typeCallback(i, target.Function)
	case target.Kind == debuginfo.Void:
		a.typ, a.intent, a.frees = "TYPE(C_PTR)", hpf.In, use.Freed
		r.note("A TYPE(C_PTR) is a void * in C. If it is an array, declare it as one.")
	case target.IsText() && a.extents == nil && !single && use.Length == "":
		a.typ = "CHARACTER(*)"
	case target.Kind == debuginfo.Pointer && !use.Indexed && target.Elem.Kind == debuginfo.Void:
		a.typ, a.intent, r.local = "TYPE(C_PTR)", hpf.InOut, true
	case target.Kind == debuginfo.Pointer && !use.Indexed && target.Elem.Kind == debuginfo.Struct && !target.Const:
		a.attribute, a.intent, r.local = "POINTER", hpf.InOut, true
		a.typ, err = r.structType(target.Elem, target.Typedefs...)
	case target.Kind == debuginfo.Struct:
		isObject := r.isObject(target)
		if a.frees = use.Freed; use.Indexed && isObject {
			return fmt.Errorf("is an array of %v, which is more than a struct of numbers", target)
		} else if use.Indexed || a.extents != nil {
			a.extents = slices.Insert(a.extents, 0, ":")
		}
		r.local = r.local || isObject && a.intent != hpf.In
		a.typ, err = r.structType(target, t.Typedefs...)
	case a.typ == "":
	case single && a.extents == nil:
		// A C kind passes an input by value, which only a shim of C++ makes into a reference.
		if a.intent == hpf.In && !r.f77 && !t.Reference {
			a.intent = hpf.InOut
			r.note("%s is only read, but C gets a pointer to a scalar only if that is INOUT or OUT.", a.name)
		} else if a.intent == hpf.InOut && use.Single && use.SetFirst {
			a.intent = hpf.Out
		}
	case !t.Reference:
		a.extents = slices.Insert(a.extents, 0, ":")
	}
	if a.typ == "" && err == nil {
		return r.unsupported(t)
	}
	return err
}

func openIfZero(extent int) string {
	if extent == 0 {
		return ":"
	}
	return strconv.Itoa(extent)
}

// dummy returns what the text shows of an argument.
func (r *cRoutine) dummy(i int) fsource.Dummy {
	if len(r.source.Dummies) != len(r.Params) {
		return fsource.Dummy{}
	}
	return r.source.Dummies[i]
}

// supplyExtents writes the extents that an array's declaration or its loops show.
func (r *cRoutine) supplyExtents(i int) {
	a, axes := r.args[i], r.dummy(i).Axes
	for k := range a.extents {
		position := slices.IndexFunc(r.source.Dummies, func(d fsource.Dummy) bool { return k == 0 && d.Name == r.source.Pointers[i].Length })
		if len(axes) == len(a.extents) && axes[len(axes)-1-k].Upper != nil {
			var isArgument bool
			axis := axes[len(axes)-1-k]
			if n, fixed := axis.FixedExtent(); fixed && n > 1 {
				a.extents[k] = strconv.Itoa(n)
			}
			if position, isArgument = axis.Upper.Argument(); !isArgument {
				continue
			}
		}
		if position < 0 || position >= len(r.args) || r.Params[position].Type.Kind != debuginfo.Integer {
			continue
		}
		switch length := r.args[position]; {
		case length.supply != "" || strings.HasPrefix(a.typ, "TYPE"):
			a.extents[k] = length.name
		case len(a.extents) == 1:
			length.supply = "SIZE(" + a.name + ")"
		default:
			length.supply = fmt.Sprintf("SIZE(%s,%d)", a.name, k+1)
		}
	}
}

// typeCallback leaves off a last void *, which is the caller's own data.
func (r *cRoutine) typeCallback(i int, fn *debuginfo.Function) error {
	a := r.args[i]
	if !fn.Prototyped || fn.Variadic {
		return errors.New("is a function whose arguments are not listed")
	}
	c := &cRoutine{cDrafter: r.cDrafter, cFunction: cFunction{Function: fn}, name: a.name, result: numberType(fn.Result)}
	if c.result == "" && fn.Result.Kind != debuginfo.Void {
		return fmt.Errorf("is a function that returns %v, where a callback returns only a number", fn.Result)
	}
	written := r.source.Callbacks[i]
	c.nameArguments(written)
	for k, p := range fn.Params {
		arg, t := c.args[k], p.Type
		switch arg.typ = numberType(t); {
		case arg.typ != "":
		case t.Kind == debuginfo.Pointer && t.Elem.Kind == debuginfo.Void && !t.Elem.Const && k == len(fn.Params)-1:
			c.args = c.args[:k]
		case t.Kind == debuginfo.Pointer && numberType(t.Elem) != "" && !t.Elem.IsText():
			if arg.typ = numberType(t.Elem); !t.Elem.Const || t.Reference {
				arg.intent = hpf.InOut
			}
			if !t.Reference {
				arg.extents = []string{c.callbackExtent(written, k)}
				r.unfinished = r.unfinished || arg.extents[0] == "?"
			}
		default:
			return fmt.Errorf("is a function that takes %v, where a callback takes only numbers", t)
		}
	}
	a.callback, a.intent = c, hpf.In
	return nil
}

// callbackExtent returns the extent that a callback's array is declared with, or "?".
func (r *cRoutine) callbackExtent(written []fsource.Dummy, k int) string {
	if len(written) != len(r.Params) || len(written[k].Axes) != 1 {
		return "?"
	} else if n, fixed := written[k].Axes[0].FixedExtent(); fixed {
		return strconv.Itoa(n)
	} else if position, ok := written[k].Axes[0].Upper.Argument(); ok && position < len(r.args) {
		return r.args[position].name
	}
	return "?"
}

// lines returns the interface body, with its notes.
func (r *cRoutine) lines() []string {
	language, model, external := "C", "SERIAL", r.external()
	if r.f77 {
		language, external = "F77", strings.TrimSuffix(external, "_")
	}
	if r.local {
		model = "LOCAL"
	}
	kind := language + "_" + model
	if external != r.name {
		kind = fmt.Sprintf("LANGUAGE='%s', MODEL='%s', EXTERNAL_NAME='%s'", language, model, external)
	}
	return append(prefixed("! ", r.notes), r.body("EXTRINSIC("+kind+") ")...)
}

func (r *cRoutine) body(prefix string) []string {
	keyword := "SUBROUTINE"
	if r.result != "" {
		keyword = "FUNCTION"
	}
	var names, heads, inner, supplied, freed []string
	members := map[string][]string{}
	for _, a := range r.args {
		if names = append(names, a.name); a.callback != nil {
			inner = slices.Concat(inner, []string{"INTERFACE"}, prefixed("  ", a.callback.body("")), []string{"END INTERFACE"})
			continue
		}
		head, item := strings.TrimSuffix(a.typ+", INTENT("+a.intent.String()+"), "+a.attribute, ", ")+" :: ", a.name
		if a.extents != nil {
			item += "(" + strings.Join(a.extents, ",") + ")"
		}
		if members[head] = append(members[head], item); !slices.Contains(heads, head) {
			heads = append(heads, head)
		}
		if a.supply != "" {
			supplied = append(supplied, a.name+" = "+a.supply)
		} else if a.frees {
			freed = append(freed, a.name)
		}
	}
	var declarations []string
	if r.returnsHandle {
		if declarations = append(declarations, r.result+", POINTER :: "+r.name); r.owns(r.cFunction) {
			inner = append(inner, "!TRINE$ CREATES "+r.name)
		}
	} else if r.result != "" {
		prefix += r.result + " "
	}
	for _, head := range heads {
		declarations = append(declarations, wrapList(head, members[head])...)
	}
	inner = slices.Concat(declarations, inner, wrapList("!TRINE$ SUPPLY ", supplied), wrapList("!TRINE$ FREES ", freed))
	return slices.Concat(headerLines(prefix+keyword+" "+r.name, names, ""), prefixed("  ", inner), []string{"END " + keyword})
}
