package signature

import (
	"cmp"
	"debug/elf"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/debuginfo"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A CFunction is the function of C or C++ that an interface stands for.
type CFunction struct {
	Symbol string
	Object string // that defines it, or "" if that is none of the named ones
	// Catches is set if a shim is to catch its exceptions. That also passes the address of each argument in References.
	Catches    bool
	References []*hpf.Arg

	compiled *routine // nil if nothing describes it
}

// C returns the function, or nil for a routine that is not of a C kind or that no interface file declares.
func (s Source) C() *CFunction { return s.c }

// ResolveC is [Resolve] for a routine of a C kind, in the first of paths to define it. The name of a
// C++ function leads to the overload that takes r's arguments. builds says whether a shim can be compiled.
func ResolveC(r *hpf.Routine, libraries []Library, paths []string, builds bool) (Source, error) {
	symbols, object := cSymbols(r.External, paths)
	var all, fitting []Source
	for _, symbol := range symbols {
		s := cSource(r, &CFunction{Symbol: symbol, Object: object}, libraries, paths, builds)
		if all = append(all, s); s.c.compiled == nil || (comparison{declared: r, compiled: s.c.compiled}).run() == nil {
			fitting = append(fitting, s)
		}
	}
	switch {
	case len(all) == 1:
		return all[0], all[0].checkBuffers(r)
	case len(fitting) == 1:
		return fitting[0], fitting[0].checkBuffers(r)
	case len(fitting) == 0:
		return Source{}, mistake(r.Pos, "no overload of %s has the arguments and the result of %s; declare one of these: %s",
			r.External, r.Name, human.Join(all, func(s Source) string { return s.c.form() }, "; "))
	}
	return Source{}, mistake(r.Pos, "%s could be any of %d overloads; choose one by its symbol, in EXTRINSIC(LANGUAGE='C', MODEL=..., EXTERNAL_NAME=...): %s",
		r.Name, len(fitting), human.Join(fitting, func(s Source) string { return strings.TrimSpace("'" + s.c.Symbol + "' " + s.c.form()) }, "; "))
}

// form shows the types of the arguments, if they are known.
func (f *CFunction) form() string {
	if f.compiled == nil {
		return ""
	}
	return "(" + human.Join(f.compiled.params, func(p param) string { return p.spelling }, ", ") + ") at " + f.compiled.place
}

// cSymbols returns those that a name may have, of which there is at least one.
func cSymbols(name string, paths []string) (symbols []string, object string) {
	for _, path := range paths {
		if _, plain := debuginfo.Open(path, systemDebugDir).Symbols[name]; plain {
			return []string{name}, path
		} else if symbols = matchingFunctions(path, name, func(symbol string) bool { return IsMangled(symbol, name) }); symbols != nil {
			return symbols, path
		}
	}
	return []string{name}, ""
}

// IsMangled reports whether a symbol is that of a C++ function with a name, by the Itanium ABI, which all compilers for Linux follow.
func IsMangled(symbol, name string) bool {
	parts := strings.Split(name, "::")
	encoded := human.Join(parts, func(part string) string { return fmt.Sprint(len(part), part) }, "")
	if len(parts) == 1 {
		return strings.HasPrefix(symbol, "_Z"+encoded)
	}
	return regexp.MustCompile(`^_ZNK?` + encoded + `[EIB]`).MatchString(symbol)
}

// matchingFunctions returns the exported C++ functions that contain the last part of a name, and pass a test.
func matchingFunctions(path, name string, passes func(symbol string) bool) (symbols []string) {
	last := lastPart(name)
	for symbol, s := range debuginfo.Open(path, systemDebugDir).Symbols {
		if strings.HasPrefix(symbol, "_Z") && strings.Contains(symbol, last) && elf.ST_TYPE(s.Info) != elf.STT_OBJECT && passes(symbol) {
			symbols = append(symbols, symbol)
		}
	}
	slices.Sort(symbols)
	return symbols
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, ':')+1:] }

func cSource(r *hpf.Routine, f *CFunction, libraries []Library, paths []string, builds bool) Source {
	s := Source{symbol: f.Symbol, c: f}
	f.compiled = definition(f.Symbol, paths, systemDebugDir)
	var fn debuginfo.Function
	if f.compiled != nil && f.compiled.c != nil {
		fn, s.place = *f.compiled.c, f.compiled.place
	}
	isCXX := fn.CXX || strings.HasPrefix(f.Symbol, "_Z")
	for _, l := range libraries {
		if s.routine == nil && isCXX && l.path == f.Object {
			s.routine, s.library = cmp.Or(l.summary.CXXRoutine(fn.Name, fn.Place), l.summary.Routines[fsource.AnyCXX]), l.path
		} else if s.routine == nil && !isCXX {
			s.routine, s.library = l.summary.Routines[f.Symbol], l.path
		}
	}
	if s.routine != nil && s.routine.Typed { // Fortran with BIND(C)
		f.compiled = Source{routine: s.routine}.compiled(r, nil, "")
	}
	f.Catches = isCXX && builds && !fn.Variadic
	for i, p := range fn.Params[:min(len(fn.Params), len(r.Args))] {
		if arg := r.Args[i]; f.Catches && p.Type.Reference && p.Type.Elem.Const && arg.ByValue && arg.Derived == nil {
			f.References, f.compiled.params[i].passing = append(f.References, arg), byValue
		}
	}
	return s
}

// MissingC explains why no library exports r, where more can be said than that. Otherwise it returns nil.
func MissingC(r *hpf.Routine, paths []string) error {
	name := lastPart(r.External)
	nested := regexp.MustCompile(fmt.Sprint(`^_ZN\w+`, len(name), name, "E"))
	for _, path := range paths {
		file := debuginfo.Open(path, systemDebugDir)
		for _, fn := range file.Defined() {
			if _, exported := file.Symbols[fn.Symbol]; exported && (fn.Symbol == name || strings.HasSuffix("::"+fn.Name, "::"+name)) {
				if fn.Symbol == name {
					fn.Name = name
				}
				return mistake(r.Pos, "there is no function %s, but there is %s at %s; write EXTRINSIC(LANGUAGE='C', MODEL=..., EXTERNAL_NAME='%[2]s')", r.External, fn.Name, fn.Place)
			}
		}
		if declared := file.Declared(func(symbol string) bool { return symbol == r.External || IsMangled(symbol, r.External) }); declared != nil {
			return mistake(r.Pos, "%s is declared at %s, but no library defines it; name the one that does with --lib", r.External, declared[0].Place)
		}
		if place := file.Unexported(name); place != "" {
			return mistake(r.Pos, "%s is static, inline or hidden at %s, so its library does not export it; "+
				"take that word off, or call it from a function of your own in that file", r.External, place)
		}
		if symbols := matchingFunctions(path, name, nested.MatchString); symbols != nil {
			return mistake(r.Pos, "there is no function %s, but one in a namespace or a class has that name; "+
				"write its whole name, or else its symbol, as in EXTRINSIC(LANGUAGE='C', MODEL=..., EXTERNAL_NAME='%s')", r.External, symbols[0])
		}
	}
	return nil
}
