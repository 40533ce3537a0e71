package abi

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/internal/native/loader"
)

// supplied passes the native procedure that SUPPLY names, with no Go between.
type supplied struct {
	frame *ffi.Frame
	entry *loader.Routine
}

func newSupplied(p *param, host signature.Source) (passer, error) {
	r, n := p.routine, p.SuppliedProcedure()
	sources, _ := r.library.resolved() // it has succeeded
	source, symbols, err := signature.Supplied(n, r.decl, sources.libraries)
	if err != nil {
		return nil, err
	}
	code := &r.library.code
	for _, symbol := range symbols {
		if entry := code.C(symbol); entry.Load() == nil {
			if err := host.CheckSupplied(r.decl, p.Arg, source, symbol, code.Paths()); err != nil {
				return nil, err
			}
			return &supplied{p.frame, entry}, nil
		}
	}
	return nil, &hpf.Error{Pos: n.At, Message: fmt.Sprintf("no procedure %v is in the sources or libraries; correct the name, add its source or library, "+
		"or USE the module that has it. A C function must not be static, and one in C++ needs extern \"C\"", n)}
}

func (s *supplied) pass([]Value) error {
	s.frame.AddWord(uintptr(s.entry.Address()))
	return nil
}

// objects returns those that define the routine and the procedures that it is supplied with.
func (r *Routine) objects() []string {
	objects := []string{r.object}
	for _, p := range r.params {
		if s, ok := p.passer.(*supplied); ok {
			objects = append(objects, s.entry.Object())
		}
	}
	return objects
}
