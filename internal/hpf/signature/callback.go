package signature

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// Interface returns the interface that the routine's source declares for a procedure argument, or nil.
func (s Source) Interface(arg *hpf.Arg) *fsource.Routine {
	if d := s.dummy(arg); d != nil {
		return d.Interface
	}
	return nil
}

// A side is how a procedure is called, or how it takes its arguments. Nothing but its address is passed,
// so no shim can convert between the two.
type side struct {
	routine
	dummies []fsource.Dummy // or nil
	bindC   bool
	where   string // such as "in its INTERFACE block"
}

func sideOf(r *fsource.Routine, where string) side {
	s := side{routine: routine{fortran: true}, dummies: r.Dummies, bindC: r.BindC, where: where}
	for _, d := range r.Dummies {
		s.params = append(s.params, paramOf(d))
	}
	if r.Result != nil {
		result := paramOf(*r.Result)
		s.result, result.passing = &result, passingUnknown
	}
	return s
}

// declaredSide returns a callback as the interface file has it.
func declaredSide(callback *hpf.Routine) side {
	r := &fsource.Routine{BindC: callback.BindC || callback.Language == hpf.C}
	for _, arg := range callback.All() {
		d := fsource.Dummy{
			Name: arg.Name, Intent: arg.Intent.String(), Optional: arg.Optional, Contiguous: arg.Contiguous, ByValue: arg.ByValue, Class: arg.Class,
			Procedure: arg.Type == hpf.Procedure, Pointer: arg.IsDynamic(), Allocatable: arg.Allocatable, Rank: len(arg.Dims), AssumedShape: arg.Descriptor,
		}
		switch {
		case arg.Derived != nil:
			d.Type, d.Derived = fsource.Type{Base: "DERIVED", Kind: arg.Derived.Name}, &arg.Derived.TypeName
			if arg.Class {
				d.Type.Base = "CLASS"
			}
		case arg.IsComm:
			d.Type = fsource.Type{Base: "DERIVED", Kind: "mpi_comm"}
		case arg.Type == hpf.Character:
			d.Type = fsource.Type{Base: "CHARACTER", Kind: "1", Length: fmt.Sprint(arg.Length)}
		default:
			base, kind, _ := strings.Cut(strings.TrimSuffix(arg.Type.String(), ")"), "(")
			d.Type = fsource.Type{Base: base, Kind: cmp.Or(kind, "4")}
		}
		if arg.IsResult {
			r.Result = &d
		} else {
			r.Dummies = append(r.Dummies, d)
		}
	}
	s := sideOf(r, "in its interface here")
	s.fortran = callback.Language != hpf.C
	return s
}

// calledSide returns a call of a procedure whose interface is not known, which shows only types.
func calledSide(c fsource.Callback, explicit bool) side {
	s := side{routine: routine{fortran: true}, where: "where " + c.In + " calls it"}
	typed := func(t fsource.Type) param {
		p := paramOf(fsource.Dummy{Type: t})
		if p.form, p.passing = scalarOrArray, byReference; explicit {
			p.rank, p.passing = anyRank, passingUnknown
		}
		if t.Kind == "" || t.Kind == "0" {
			p.class = anyType
		}
		return p
	}
	for _, t := range c.Arguments {
		s.params = append(s.params, typed(t))
	}
	if c.Result != nil {
		result := typed(*c.Result)
		s.result, result.passing = &result, passingUnknown
	}
	return s
}

// callers returns the ways in which the routine may call a procedure argument, of which a procedure must fit one:
// old code passes one procedure for several that it may not use. It returns none if nothing shows them.
func (s Source) callers(arg *hpf.Arg, compiled *routine) (sides []side) {
	if d := s.dummy(arg); d != nil && d.Interface != nil {
		return []side{sideOf(d.Interface, "in the interface that "+s.routine.Name+" declares for it")}
	} else if d != nil && s.routine.Typed {
		for _, c := range d.Calls {
			sides = append(sides, calledSide(c, d.Explicit))
		}
	} else if compiled != nil && arg.Index < len(compiled.params) && compiled.params[arg.Index].signature != nil {
		sides = []side{{routine: *compiled.params[arg.Index].signature, bindC: true, where: "in the type of " + arg.Name}}
	}
	return sides
}

// fits returns "" if callee can be called as one of the callers would, and else how it differs from the first.
func (callee side) fits(name string, callers []side) (difference string) {
	for _, caller := range slices.Backward(callers) {
		if difference = callee.differs(name, caller); difference == "" {
			break
		}
	}
	return difference
}

func (callee side) differs(name string, caller side) string {
	both := func(subject, here, there string) string {
		return fmt.Sprintf("%s %s %s but %s %s", subject, here, callee.where, there, caller.where)
	}
	kinds := map[bool]string{true: "a subroutine", false: "a function"}
	switch n := len(caller.params); {
	case len(callee.params) != n && (callee.fortran || len(callee.params) != n+caller.hiddenLengths()):
		return both(name+" has", human.Count(len(callee.params), "argument", "arguments"), fmt.Sprint(n))
	case (callee.result == nil) != (caller.result == nil) && (callee.fortran || callee.result == nil || callee.result.class != integer):
		return both(name+" is", kinds[callee.result == nil], kinds[caller.result == nil])
	case caller.result != nil:
		if here, there := callee.paramDiffers(*callee.result, caller, *caller.result, true); here != "" {
			return both("the result of "+name+" is", here, there)
		}
	}
	for i, p := range caller.params {
		here, there := callee.paramDiffers(callee.params[i], caller, p, false)
		if here == "" && callee.dummies != nil {
			here, there = callee.dummyDiffers(i, caller)
		}
		if here != "" {
			return both(fmt.Sprintf("argument %d of %s, %s, is", i+1, name, cmp.Or(callee.params[i].name, p.name, "which has no name")), here, there)
		}
	}
	return ""
}

// hiddenLengths counts those that follow the arguments.
func (s side) hiddenLengths() (n int) {
	for _, p := range s.params {
		if p.class == character && !s.bindC {
			n++
		}
	}
	return n
}

func (callee side) paramDiffers(p param, caller side, q param, isResult bool) (here, there string) {
	inC := !callee.fortran || !caller.fortran
	sameSize := p.size == q.size || p.class == character || p.class == procedure || p.class == record
	switch {
	case p.class == anyType || q.class == anyType:
	case p.class == q.class && sameSize && (p.class != record || inC || p.spelling == q.spelling):
	case inC && p.size == q.size && (p.class == logical && q.class == integer || p.class == integer && q.class == logical):
	case inC && p.size == 1 && q.size == 1 && (p.class == character || q.class == character):
	default:
		return p.spelling, q.spelling
	}
	passings := map[passing]string{byValue: "passed by value", byReference: "passed by reference"}
	switch {
	case q.rank == anyRank && q.form != inDescriptor: // a call shows no more
	case p.passing != passingUnknown && q.passing != passingUnknown && p.passing != q.passing,
		p.passing == byValue && q.form == sequence, p.form == sequence && q.passing == byValue:
		return passings[cmp.Or(p.passing, byReference)], passings[cmp.Or(q.passing, byReference)]
	case p.pointer != q.pointer, (p.form == inDescriptor) != (q.form == inDescriptor), (isResult || p.form == inDescriptor) && p.rank != q.rank:
		return p.shape(), q.shape()
	case p.class == character && !inC && callee.bindC != caller.bindC:
		strings := map[bool]string{true: "a BIND(C) string", false: "a string with a hidden length"}
		return strings[callee.bindC], strings[caller.bindC]
	case p.form == inDescriptor && callee.bindC != caller.bindC:
		descriptors := map[bool]string{true: "in the descriptor of BIND(C)", false: "in the compiler's own descriptor"}
		return descriptors[callee.bindC], descriptors[caller.bindC]
	}
	return "", ""
}

func (p param) shape() string {
	switch {
	case p.pointer:
		return fmt.Sprintf("a POINTER or ALLOCATABLE of rank %d", p.rank)
	case p.form == inDescriptor:
		return fmt.Sprintf("assumed-shape of rank %d", p.rank)
	case p.form == sequence:
		return fmt.Sprintf("explicit-shape of rank %d", p.rank)
	case p.form == scalar:
		return "a scalar"
	}
	return "a plain address"
}

// dummyDiffers compares what only Fortran declares.
func (callee side) dummyDiffers(i int, caller side) (here, there string) {
	d := callee.dummies[i]
	if caller.dummies == nil {
		if d.Class && caller.params[i].rank != anyRank {
			return "a CLASS", "a plain address"
		}
		return "", ""
	}
	switch e := caller.dummies[i]; {
	case e.Optional && !d.Optional && caller.fortran:
		return "not OPTIONAL", "OPTIONAL"
	case d.Contiguous && !e.Contiguous:
		return "CONTIGUOUS", "not CONTIGUOUS"
	case e.Intent == "IN" && !e.ByValue && (d.Intent == "OUT" || d.Intent == "INOUT"):
		return "INTENT(" + d.Intent + ")", "INTENT(IN)"
	case e.Intent == "IN" && !e.ByValue && d.WrittenBy != "":
		return "written", "INTENT(IN)"
	}
	return "", ""
}

// checkCallback compares the interface of a procedure argument with the Fortran source of its routine.
func (s Source) checkCallback(arg *hpf.Arg) error {
	if arg.Callback == nil {
		return nil
	}
	declared := declaredSide(arg.Callback)
	declared.where = "here"
	if difference := declared.fits("the callback "+arg.Name, s.callers(arg, nil)); difference != "" {
		return mistake(arg.Callback.Pos, "%s; declare it so", difference)
	}
	if source := s.Interface(arg); source != nil {
		return checkExtents(arg, source)
	}
	return nil
}

// Supplied returns the procedure that SUPPLY names, if it is among the sources, and the symbols that it may have.
func Supplied(n *hpf.NativeProcedure, host *hpf.Routine, libraries []Library) (_ Source, symbols []string, err error) {
	lower := strings.ToLower(n.Name)
	switch {
	case n.Module != "":
		symbols = []string{"__" + n.Module + "_MOD_" + lower}
	case host.Language == hpf.C:
		symbols = slices.Compact([]string{n.Name, lower, lower + "_"})
	default:
		symbols = slices.Compact([]string{lower + "_", n.Name, lower})
	}
	for _, l := range libraries {
		sought := symbols
		if specifics := l.summary.Names[n.Module+"."+lower]; len(specifics) > 1 {
			return Source{}, nil, mistake(n.At, "%v is a generic name; supply one of its specific procedures", n)
		} else if len(specifics) == 1 {
			sought = []string{specifics[0].Symbol}
		}
		for _, symbol := range sought {
			if routine := l.summary.Routines[symbol]; routine != nil {
				return Source{routine: routine, library: l.path, symbol: symbol}, []string{symbol}, nil
			}
		}
	}
	for _, l := range libraries {
		var modules []string
		for name := range l.summary.Names {
			if module, ok := strings.CutSuffix(name, "."+lower); ok && n.Module == "" {
				modules = append(modules, module)
			}
		}
		if modules != nil {
			return Source{}, nil, mistake(n.At, "%v is in a module; make it public there, and add USE %s above this line", n, slices.Min(modules))
		}
	}
	return Source{}, symbols, nil
}

// CheckSupplied compares the procedure that is supplied for arg, which has that source and symbol, with arg's
// interface, or else with how r calls it. Debug information in the libraries serves where there is no source.
func (s Source) CheckSupplied(r *hpf.Routine, arg *hpf.Arg, supplied Source, symbol string, libraries []string) error {
	var callee side
	if known := supplied.routine; known != nil && known.Typed {
		callee = sideOf(known, "at "+known.Place)
	} else if compiled := definition(symbol, libraries, systemDebugDir); compiled != nil {
		callee = side{routine: *compiled, bindC: !compiled.fortran || symbol == arg.SuppliedProcedure().Name, where: comparison{compiled: compiled}.where()}
	} else {
		return nil
	}
	var callers []side
	if arg.Callback != nil {
		callers = []side{declaredSide(arg.Callback)}
	} else {
		callers = s.callers(arg, s.compiled(r, libraries, systemDebugDir))
	}
	if difference := callee.fits(arg.Supply.String(), callers); difference != "" {
		return mistake(arg.Supply.Pos(), "%s; supply a procedure that fits %s", difference, arg.Name)
	}
	return nil
}

// WithSupplied returns a Source that does all that s and the procedures that are supplied to r do, to static data
// and to other ranks. It describes no arguments.
func (s Source) WithSupplied(r *hpf.Routine, libraries []Library) Source {
	for _, arg := range r.Args {
		n := arg.SuppliedProcedure()
		if n == nil {
			continue
		}
		other, _, err := Supplied(n, r, libraries)
		if err != nil || !other.Known() {
			continue // loading reports it
		}
		var both fsource.Routine
		if s.Known() {
			both = *s.routine
		}
		both.Stores = slices.Concat(both.Stores, other.routine.Stores)
		both.Loads = slices.Compact(slices.Sorted(slices.Values(slices.Concat(both.Loads, other.routine.Loads))))
		reached := func(clause string) string {
			if clause == "" {
				return ""
			}
			return fmt.Sprintf("it is supplied with %v, which %s", n, strings.TrimPrefix(clause, "it "))
		}
		both.UsesWorld = cmp.Or(both.UsesWorld, reached(other.routine.UsesWorld))
		both.Communicates = cmp.Or(both.Communicates, reached(other.routine.Communicates))
		s.routine, s.library, s.symbol = &both, cmp.Or(s.library, other.library), cmp.Or(s.symbol, symbol(r))+" "+other.symbol
	}
	return s
}

// ResultOf returns the type, as Fortran, that the source gives a procedure argument, or "".
func (s Source) ResultOf(arg *hpf.Arg) string {
	if d := s.dummy(arg); d != nil && hpf.Intrinsic(d.Type.Base, d.Type.Kind) != 0 {
		return d.Type.Base + "(" + d.Type.Kind + ")"
	}
	return ""
}

// pointerDifference tells a procedure from a pointer to one, whose address is passed in its place.
func pointerDifference(arg *hpf.Arg, p param) (declared, compiled, remedy string) {
	switch {
	case p.pointer && !arg.Pointer:
		return "a procedure", "a POINTER", "add POINTER, with a FORTRAN kind"
	case arg.Pointer && !p.pointer:
		return "a POINTER", "a procedure", "drop POINTER"
	}
	return "", "", ""
}
