package abi

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// A binary is a library that may be another Fortran compiler's work. It is read when it is first asked about.
type binary struct {
	path      string
	read      bool
	compiler  *solib.Compiler
	functions []string
}

// checkCompiler refuses a routine of another compiler's library unless all compilers call it alike.
func checkCompiler(d *hpf.Routine, binaries []binary) error {
	what := compilersOwn(d)
	complexResult := d.Language != hpf.C && !d.BindC && d.Result != nil && (d.Result.Type == hpf.Complex64 || d.Result.Type == hpf.Complex128)
	if what == "" && !complexResult {
		return nil
	}
	for i := range binaries {
		b := &binaries[i]
		if !b.read {
			if b.read, b.compiler = true, solib.ForeignCompiler(b.path); b.compiler != nil {
				b.functions = solib.Functions(b.path)
			}
		}
		if b.compiler == nil || what == "" && !b.compiler.HidesComplexResult || !slices.ContainsFunc(b.functions, symbolPattern(d).MatchString) {
			continue
		}
		if what == "" {
			what = "returns a COMPLEX value"
		}
		return &hpf.Error{Pos: d.Pos, Message: fmt.Sprintf("%s %s, and %s was built by %s, whose way of calling that is not gfortran's; "+
			"build the library with gfortran, or call it through a BIND(C) routine with explicit-shape arrays", d.Name, what, filepath.Base(b.path), b.compiler.Name)}
	}
	return nil
}

// compilersOwn returns a clause for what each compiler does in its own way in a call of d, or "".
// Even the C descriptors of BIND(C) differ in their layout.
func compilersOwn(d *hpf.Routine) string {
	if d.Language == hpf.C {
		return ""
	} else if d.Module != "" && !d.BindC {
		return "is in a module"
	}
	for _, a := range d.All() {
		switch {
		case a.Descriptor || a.Allocatable || a.Pointer || a.Class || a.Type == hpf.Character && d.BindC && !a.OneCharacter:
			return "takes " + a.Name + " by descriptor"
		case a.IsResult && (a.Dims != nil || a.Type == hpf.Character):
			return "returns an array or text"
		case a.Derived != nil && !d.BindC:
			return "takes the derived type of " + a.Name
		case a.Callback != nil && compilersOwn(a.Callback) != "":
			return "calls " + a.Name + ", which " + compilersOwn(a.Callback)
		}
	}
	return ""
}

// symbolPattern matches a routine's symbol or, since its name may be a generic one, any of its module's.
func symbolPattern(d *hpf.Routine) *regexp.Regexp {
	switch {
	case d.BindC:
		return regexp.MustCompile("^" + regexp.QuoteMeta(d.External) + "$")
	case d.Module != "":
		return regexp.MustCompile(fmt.Sprintf(`^(_QM%[1]s[PS]|%[1]s[_.])|\$%[1]s_$`, regexp.QuoteMeta(d.Module)))
	}
	return regexp.MustCompile("^" + regexp.QuoteMeta(d.External) + "_$")
}
