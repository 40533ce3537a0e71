package abi

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/ffi"
)

// A C shim takes a struct by pointer where its function takes one by value, and a pointer for a struct
// result after all the arguments. One in C++ also catches exceptions. Otherwise it is called as the function is.

// isCopied reports whether C takes or returns the bytes of a struct, and so only the compiler knows where they go.
func isCopied(d *hpf.Arg) bool { return d.Type == hpf.Record && (d.ByValue || d.IsResult) }

// needsCShim reports whether the interface alone shows that a routine of a C kind has a shim.
func needsCShim(r *hpf.Routine) bool {
	return isC(r) && (strings.Contains(r.External, "::") || slices.ContainsFunc(r.All(), isCopied))
}

func hasCShim(r *hpf.Routine, source signature.Source) bool {
	return source.C() != nil && (source.C().Catches || slices.ContainsFunc(r.All(), isCopied))
}

func isC(r *hpf.Routine) bool { return r.Language == hpf.C }

// sourceOf finds a routine of the file in the shared objects, of which some have summaries.
func (l *Library) sourceOf(r *hpf.Routine, libraries []signature.Library, paths []string) (signature.Source, error) {
	if !isC(r) {
		return signature.Resolve(r, libraries)
	}
	// A binary library alone needs no compiler, unless the interface asks for one.
	return signature.ResolveC(r, libraries, paths, l.build.Sources != nil && len(libraries) > 0 || needsCShim(r))
}

// The shims of each language are one unit, since a compiler takes far longer to start than to compile one.
const cUnit, cxxUnit = "trine_calls.c", "trine_calls.cpp"

func (l *Library) cUnits(resolved *resolution) (units []unit) {
	c, cxx := cShims{structs: map[*hpf.Derived]string{}}, cShims{structs: map[*hpf.Derived]string{}}
	for _, r := range l.file.Routines {
		switch source, err := resolved.of(r); {
		case err != nil || !hasCShim(r, source) || source.Check(r) != nil:
		case source.C().Catches:
			cxx.add(r, source.C())
		default:
			c.add(r, source.C())
		}
	}
	if c.Len() > 0 {
		units = append(units, unit{cUnit, "the calls of C", []string{c.String()}})
	}
	if cxx.Len() > 0 {
		units = append(units, unit{cxxUnit, "the calls of C++", []string{fmt.Sprintf(cxxPreface, thrownBytes, cxx.String())}})
	}
	return units
}

// thrownBytes is the room for the description of an exception.
const thrownBytes = 1024

const cxxPreface = `#include <cxxabi.h>
#include <exception>
#include <stdio.h>
#include <stdlib.h>
#include <string>
#include <typeinfo>

static void trine_describe(char *text, const char *what) {
  const std::type_info *type = abi::__cxa_current_exception_type();
  int failed = 1;
  char *name = type ? abi::__cxa_demangle(type->name(), 0, 0, &failed) : 0;
  snprintf(text, %d, "%%s%%s%%s", failed ? "an exception" : name, *what ? ": " : "", what);
  free(name);
}

static void trine_note(char *text) {
  try { throw; }
  catch (const std::exception &e) { trine_describe(text, e.what()); }
  catch (const std::string &s) { trine_describe(text, s.c_str()); }
  catch (const char *s) { trine_describe(text, s ? s : ""); }
  catch (...) { trine_describe(text, ""); }
}

extern "C" {
%s}
`

// cShims is the text of a source.
type cShims struct {
	strings.Builder
	structs map[*hpf.Derived]string
}

func (s *cShims) line(format string, args ...any) { fmt.Fprintf(&s.Builder, format+"\n", args...) }

var cTypes = map[hpf.Type]string{
	hpf.Int32: "int", hpf.Int64: "long", hpf.Real32: "float", hpf.Real64: "double", hpf.Complex64: "float _Complex",
	hpf.Complex128: "double _Complex", hpf.Logical: "int", hpf.CBool: "unsigned char", hpf.Byte: "unsigned char", hpf.Character: "char",
}

// valueType returns the type of a number or a struct, which it declares on first use.
func (s *cShims) valueType(d *hpf.Arg) string {
	if d.Type != hpf.Record {
		return cTypes[d.Type]
	} else if name := s.structs[d.Derived]; name != "" {
		return name
	}
	var members []string
	for i, f := range d.Derived.Fields {
		members = append(members, fmt.Sprintf("%s m%d[%d];", s.valueType(&f.Arg), i, f.Count()*max(f.Length, 1)))
	}
	name := fmt.Sprint("struct trine_struct", len(s.structs))
	s.structs[d.Derived] = name
	s.line("%s { %s };", name, strings.Join(members, " "))
	return name
}

// nativeType returns the type in which the function takes or returns d.
func (s *cShims) nativeType(d *hpf.Arg) string {
	switch {
	case d == nil:
		return "void"
	case isCopied(d), (d.ByValue || d.IsResult) && d.Derived == nil && d.Type != hpf.Character && d.Inquiry() != "COMM":
		return s.valueType(d)
	}
	return "void *"
}

func cShimName(r *hpf.Routine) string { return "trine_c_" + shimName(r) }

func (s *cShims) add(r *hpf.Routine, f *signature.CFunction) {
	var takes, dummies, actuals []string
	for i, d := range r.Args {
		taken, name := s.nativeType(d), fmt.Sprint("a", i)
		dummy, actual := taken+" "+name, name
		if isCopied(d) {
			dummy, actual = taken+" *"+name, "*"+name
		} else if slices.Contains(f.References, d) {
			taken, actual = "void *", "&"+name
		}
		takes, dummies, actuals = append(takes, taken), append(dummies, dummy), append(actuals, actual)
	}
	name, result := cShimName(r), s.nativeType(r.Result)
	s.line("%s %s_callee(%s) __asm__(%q);", result, name, cmp.Or(strings.Join(takes, ", "), "void"), f.Symbol)
	call := fmt.Sprintf("%s_callee(%s);", name, strings.Join(actuals, ", "))
	if r.Result != nil && isCopied(r.Result) {
		dummies, result, call = append(dummies, result+" *value"), "void", "*value = "+call
	} else if r.Result != nil {
		call = "return " + call
	}
	if f.Catches {
		// A loop in native code goes on after an exception, so the first one stops further calls.
		s.line("static char %s_text[%d];\nchar *%[1]s_thrown(void) { return %[1]s_text; }", name, thrownBytes)
		call = fmt.Sprintf("if (!%s_text[0]) try { %s } catch (...) { trine_note(%[1]s_text); }%[3]s", name, call, when(result != "void", " return 0;"))
	}
	s.line("%s %s(%s) { %s }", result, name, cmp.Or(strings.Join(dummies, ", "), "void"), call)
}

// findC finds a routine of a C kind, or its shim.
func (r *Routine) findC(source signature.Source) ([]signature.Dummy, error) {
	code, d, f := &r.library.code, r.decl, source.C()
	native := code.C(f.Symbol)
	if err := native.Load(); err != nil {
		return nil, cmp.Or(signature.MissingC(d, code.Paths()), r.library.omittedC(d), err)
	}
	r.entry, r.object = native, native.Object()
	dummies, err := inspect(d, source, r.object, code.Paths())
	if err != nil || !hasCShim(d, source) {
		return dummies, err
	}
	if !f.Catches {
		r.entry, err = r.library.unitEntry(cUnit, cShimName(d))
	} else if r.entry, err = r.library.unitEntry(cxxUnit, cShimName(d)); err == nil {
		err = r.findException()
	}
	return dummies, err
}

// omittedC explains a function's absence by a source of C or C++ that the build has left out, or returns nil.
func (l *Library) omittedC(d *hpf.Routine) error {
	for _, o := range l.omitted {
		if o.Routine == "" && (build.IsC(o.File) || build.IsCXX(o.File)) && o.File != cUnit && o.File != cxxUnit {
			return fmt.Errorf("there is no function %s in what was built, which leaves out %v; if the source needs flags, give them with --cflags", d.External, o)
		} else if o.Symbol != "" && !o.Duplicate && (o.Symbol == d.External || signature.IsMangled(o.Symbol, d.External)) {
			return fmt.Errorf("cannot call %v", o)
		}
	}
	return nil
}

// findException asks the shim where it describes an exception.
func (r *Routine) findException() error {
	ask := r.library.code.C(cShimName(r.decl) + "_thrown")
	if err := ask.Load(); err != nil {
		return err
	}
	image := ask.Image()
	if err := image.Lock(); err != nil {
		return err
	}
	defer image.Unlock()
	image.Frame.Reset()
	r.exception = *(*exception)(unsafe.Pointer(ask.Run(ffi.Int64)))
	return nil
}

// An exception is a shim's description of what a function has thrown, which ends in NUL. It is nil if nothing catches.
type exception *[thrownBytes]byte

// thrown returns, once, what has been thrown since the last time. The caller holds the library's lock.
func (r *Routine) thrown() error {
	if r.exception == nil || r.exception[0] == 0 {
		return nil
	}
	return r.takeException()
}

func (r *Routine) takeException() error {
	text, _, _ := bytes.Cut(r.exception[:], []byte{0})
	err := fmt.Errorf("it threw %s", strings.ToValidUTF8(string(text), "?"))
	r.exception[0] = 0
	return err
}
