package signature

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/trine-hpc/trine/internal/hpf"
)

// Go code has fewer ways to describe an argument than an interface file has. So it may pass an
// address as an int64, a structure as a slice and one element as a scalar, and may ignore a result.

const needsInterface = "call it through an interface file, with trine bind"

// InspectPositional is [Source.Inspect] for a Positional routine that is defined in object. Its
// errors speak of Go's types.
func (s Source) InspectPositional(r *hpf.Routine, object string) ([]Dummy, error) {
	c := comparison{declared: scalarsAsArrays(r)}
	dummies := s.dummies(c.declared)
	if s.Known() || hasDebugInfo(object) {
		c.compiled = s.compiled(r, []string{object}, systemDebugDir)
	}
	if c.compiled != nil {
		if err := s.comparePositional(comparison{declared: r, compiled: c.compiled}); err != nil {
			return nil, err
		}
		c.refine(dummies)
		s.place = c.compiled.place
	}
	return dummies, s.checkPositionalIntents(r)
}

// scalarsAsArrays has the bounds checked also where a scalar is passed for an array.
func scalarsAsArrays(r *hpf.Routine) *hpf.Routine {
	arrays := *r
	arrays.Args = nil
	for _, arg := range r.Args {
		copied := *arg
		if arg.Dims == nil && !arg.ByValue && arg.Type != hpf.Character {
			copied.Dims = make([]hpf.Dim, 1)
		}
		arrays.Args = append(arrays.Args, &copied)
	}
	return &arrays
}

// hasDebugInfo spares each routine of a stripped library the reading of its symbols.
func hasDebugInfo(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read
	_, err = os.Stat(separateFile(file, systemDebugDir))
	return err == nil || file.Section(".debug_info") != nil
}

func (s Source) comparePositional(c comparison) error {
	args, params := c.declared.Args, c.compiled.params
	if mistake := (*hpf.Error)(nil); !passesHiddenLengths(args, c.compiled) && errors.As(c.count(), &mistake) {
		return errors.New(mistake.Message)
	}
	if here, there, remedy := c.positionalResult(); remedy != "" {
		return fmt.Errorf("the result is %s here but %s %s; %s", here, there, c.where(), remedy)
	}
	for i, arg := range args[:min(len(args), len(params))] {
		d := s.dummy(arg)
		if d != nil && d.Optional && isAddress(arg) {
			continue // a null one leaves it out
		}
		if here, there, remedy := c.positionalDifference(arg, params[i]); remedy != "" {
			return positionalMistake(arg, here, there+" "+c.where(), remedy)
		}
	}
	return nil
}

func positionalMistake(arg *hpf.Arg, here, there, remedy string) error {
	name := ""
	if arg.Name != "" {
		name = ", " + arg.Name + ","
	}
	return fmt.Errorf("argument %d%s is %s here but %s; %s", arg.Index+1, name, here, there, remedy)
}

// passesHiddenLengths reports whether the surplus arguments can be the lengths of CHARACTER buffers.
func passesHiddenLengths(args []*hpf.Arg, compiled *routine) bool {
	n := len(compiled.params)
	return len(args) > n && len(args) <= n+compiled.hidden &&
		!slices.ContainsFunc(args[n:], func(arg *hpf.Arg) bool { return !arg.ByValue })
}

func isAddress(arg *hpf.Arg) bool { return arg.ByValue && arg.Type == hpf.Int64 }

func (c comparison) positionalResult() (here, there, remedy string) {
	declared, compiled := c.declared.Result, c.compiled.result
	switch {
	case compiled == nil && declared == nil:
	case compiled == nil:
		return goTypes[declared.Type], "there is none", "leave out the Result"
	case compiled.passing == byReference || compiled.communicator:
		if declared != nil && declared.Type != hpf.Int64 && types[declared.Type].size != compiled.size {
			return goTypes[declared.Type], compiled.spelling, "take it as an int64"
		}
	case declared == nil && (compiled.class == other || compiled.class == record):
		return "ignored", compiled.spelling, "call it through a small routine of your own"
	case declared != nil && !c.holds(declared, *compiled):
		return goTypes[declared.Type], compiled.spelling, goRemedy(*compiled)
	}
	return "", "", ""
}

func (c comparison) positionalDifference(arg *hpf.Arg, p param) (here, there, remedy string) {
	isBare := arg.Role == hpf.Private // an argument of fortranbridge.Routine.Call
	isData := p.form == scalar && p.class != procedure && p.class != anyType && !p.communicator
	switch {
	case p.form == inDescriptor && arg.Type != hpf.Byte || p.pointer:
		return "passed by address", "assumed-shape, POINTER or ALLOCATABLE", needsInterface
	case isAddress(arg) && !isData:
	case p.communicator && p.passing == byValue && p.size != types[arg.Type].size:
		return goTypes[arg.Type], "an MPI_Comm", "let the routine take an MPI_Fint and call MPI_Comm_f2c, or " + needsInterface
	case arg.ByValue && p.passing == byReference || arg.ByValue && p.form == sequence:
		remedy = "C gets a pointer only to an array, or to an InOut or Out scalar"
		if isBare {
			remedy = "pass it with Const, Ref or Slice"
		}
		return "passed by value", "by reference", remedy
	case !arg.ByValue && p.passing == byValue:
		if isBare {
			remedy = "pass it with Value"
		} else if remedy = needsInterface; c.declared.Language == hpf.C {
			remedy = "declare it an In scalar"
		}
		return "passed by reference", "by value", remedy
	case !c.holds(arg, p):
		return goTypes[arg.Type], p.spelling, goRemedy(p)
	}
	return "", "", ""
}

// holds reports whether the argument's type can stand for p's.
func (c comparison) holds(arg *hpf.Arg, p param) bool {
	size, isArray := types[arg.Type].size, arg.Dims != nil
	if arg.Type == hpf.Byte {
		size = 1
	}
	isWhole := arg.Type == hpf.Byte || types[arg.Type].class == integer || types[arg.Type].class == logical
	takesWhole := p.class == integer || p.class == logical || p.class == character && (p.size == 1 || !c.compiled.fortran)
	if c.compiled.oldStyle && p.passing == byValue && p.class == float {
		p.size = max(p.size, 8)
	}
	switch {
	case p.communicator, p.class == record && p.passing != byValue && arg != c.declared.Result:
		return true
	case p.class == record:
		return size == p.size
	case p.class == address:
		return arg.Type == hpf.Int64 || arg.Type == hpf.Byte
	case arg.Type == hpf.Byte && isArray, !c.compiled.fortran && p.class == character && p.passing == byReference:
		return true // untyped memory, as is C's char *
	case isWhole && takesWhole && arg.ByValue:
		return size <= max(p.size, 4) // it fills a register, and C has no constants narrower than an int
	case isWhole && takesWhole && (arg.Type != hpf.Logical || !c.compiled.fortran):
		return size == p.size
	case isArray && types[arg.Type].class == complexFloat && p.class == float:
		return size == 2*p.size // pairs, as FFTPACK declares them
	}
	return c.sameType(arg.Type, p)
}

var goTypes = map[hpf.Type]string{
	hpf.Int32: "int32", hpf.Int64: "int64", hpf.Real32: "float32", hpf.Real64: "float64", hpf.Complex64: "complex64",
	hpf.Complex128: "complex128", hpf.Logical: "a four-byte LOGICAL", hpf.CBool: "a one-byte bool", hpf.Character: "a string", hpf.Byte: "uint8",
}

func goRemedy(p param) string {
	for t, known := range types {
		if known.spelling == p.suggestion() && t != hpf.Procedure {
			return "use " + goTypes[t]
		}
	}
	return needsInterface
}

// checkPositionalIntents refuses only what the routine is seen to do, whatever its INTENT allows.
func (s Source) checkPositionalIntents(r *hpf.Routine) error {
	for _, arg := range r.Args {
		switch d := s.dummy(arg); {
		case d == nil || arg.Role != hpf.Given || arg.ByValue || arg.Type == hpf.Character:
		case arg.Intent == hpf.In && d.WrittenBy != "":
			return positionalMistake(arg, "In", s.written(d)+" "+s.where(), "declare it InOut, or InCopy to keep the caller's values")
		case arg.Intent == hpf.In && d.Intent == "OUT", arg.Intent == hpf.Out && d.Intent == "IN":
			inGo := map[string]string{"IN": "In", "OUT": "Out"}
			return positionalMistake(arg, inGo[arg.Intent.String()], "INTENT("+d.Intent+") "+s.where(), "declare it "+inGo[d.Intent])
		case arg.Intent == hpf.Out && arg.Dims != nil && d.Intent != "OUT" && d.ReadsFirst:
			return positionalMistake(arg, "Out", "is read before it is set "+s.where(), "declare it InOut")
		}
	}
	return nil
}
