package signature

import (
	"fmt"
	"io/fs"

	"github.com/trine-hpc/trine/internal/hpf"
)

// Sources are the declarations in a library's Fortran. They are safe for concurrent use.
type Sources struct{ symbols map[string]*entity }

// ReadSources scans the files, which may be nil.
func ReadSources(files fs.FS) Sources {
	if files == nil {
		return Sources{}
	}
	return Sources{readProgram(files).symbols}
}

// declared returns the attributes of arg's dummy, or nil if the sources leave any doubt.
func (s Sources) declared(r *hpf.Routine, arg *hpf.Arg) *attributes {
	e := s.symbols[symbol(r)]
	if e == nil || e.ambiguous || len(e.headers[symbol(r)]) != len(r.Args) {
		return nil
	}
	a := &e.headers[symbol(r)][arg.Index].attributes
	if a.obscure || e.preprocessed && !a.typed {
		return nil
	}
	return a
}

// TakesStrides reports whether the sources show that arg's dummy is not CONTIGUOUS.
func (s Sources) TakesStrides(r *hpf.Routine, arg *hpf.Arg) bool {
	a := s.declared(r, arg)
	return a != nil && a.typed && !a.contiguous
}

// Check returns an *hpf.Error for the first intent, OPTIONAL or CONTIGUOUS on which r
// and its source disagree in a way that does harm.
func (s Sources) Check(r *hpf.Routine) error {
	for i, arg := range r.Args {
		a := s.declared(r, arg)
		if a == nil {
			continue
		}
		here, there, remedy := a.difference(r, arg)
		if remedy == "" {
			continue
		}
		where := "in its source"
		if a.file != "" {
			where = fmt.Sprintf("at %s:%d", a.file, a.line)
		}
		return mistake(arg.Pos, "argument %d of %s, %s, is %s here but %s %s; %s", i+1, r.Name, arg.Name, here, there, where, remedy)
	}
	return nil
}

func (a *attributes) difference(r *hpf.Routine, arg *hpf.Arg) (here, there, remedy string) {
	// Other arguments are always present and dense, and have no values to move between ranks.
	given := arg.Role == hpf.Given
	there = "INTENT(" + a.intent + ")"
	switch {
	case arg.Optional && !a.optional && (given || arg.Role == hpf.Private):
		return "OPTIONAL", "not OPTIONAL", "remove OPTIONAL"
	case given && a.contiguous && arg.Descriptor && !arg.Contiguous && r.Module == "" && !r.BindC:
		return "not CONTIGUOUS", "CONTIGUOUS", "add CONTIGUOUS"
	case a.intent == "", arg.Type == hpf.Character: // a string can only be IN, and is copied
	case arg.Intent == hpf.In && a.intent != "IN" && given:
		return "INTENT(IN)", there, "declare it " + there
	case arg.Intent == hpf.Out && (a.intent != "OUT" && given || a.intent == "IN" && arg.Role == hpf.Status):
		return "INTENT(OUT)", there, "declare it " + there
	}
	return "", "", ""
}
