package signature

import "strings"

// An entity is something with a name: a procedure, a variable or a macro.
type entity struct {
	name       string
	scope      *scope // in which its references are looked up
	references []reference
	procedure  bool
	defined    bool   // here, so that it cannot be an external function with a type
	dummy      bool   // its meaning comes from the caller
	symbol     string // that it stands for, if it is known to be external
}

// A reference is one mention of a name.
type reference struct {
	name   string
	called bool // or subscripted
	file   string
	line   int
}

// A scope is a Fortran program unit or procedure, or a C file, function or macro.
type scope struct {
	parent   *scope
	c        bool
	entities map[string]*entity
	imports  []imported
	private  bool            // by default
	public   map[string]bool // the exceptions to the default, either way
	found    map[string]*entity
}

// An imported is a USE statement, or C's #include.
type imported struct {
	module  string
	only    bool
	host    bool              // of a submodule, which sees private names too
	renames map[string]string // the module's name, by the local one
}

func newScope(parent *scope, c bool) *scope {
	return &scope{parent: parent, c: c, entities: map[string]*entity{}, public: map[string]bool{}, found: map[string]*entity{}}
}

func (p *program) declare(s *scope, name string) *entity {
	if s.entities[name] == nil {
		s.entities[name] = &entity{name: name, scope: s}
		p.shared[name] = true
	}
	return s.entities[name]
}

func isWorld(name string, c bool) bool {
	return c && name == "MPI_COMM_WORLD" || !c && name == "mpi_comm_world"
}

// resolve returns what a reference in s means, or nil if the sources do not say.
func (p *program) resolve(s *scope, ref reference) *entity {
	var e *entity
	for at := s; at != nil && e == nil; at = at.parent {
		e = p.visible(at, ref.name)
	}
	switch {
	case e != nil && e.dummy:
		return nil
	case isWorld(ref.name, s.c):
		return p.world // even if the sources hold a copy of MPI's header
	case e != nil && e.symbol != "":
		return p.symbols[e.symbol]
	case e != nil && (e.defined || !ref.called || e == p.world):
		return e
	case s.c:
		return p.symbols[ref.name]
	case ref.called:
		return p.symbols[ref.name+"_"]
	default:
		return nil
	}
}

// visible looks in s and in what it imports.
func (p *program) visible(s *scope, name string) *entity {
	if e := s.entities[name]; e != nil || !p.shared[name] {
		return e
	}
	if e, ok := s.found[name]; ok {
		return e
	}
	s.found[name] = nil // ends a cycle
	// A type's bindings come with the type, whatever the ONLY list says.
	binding := strings.HasPrefix(name, "%")
	for _, use := range s.imports {
		remote, listed := use.renames[name]
		if !listed {
			remote = name
		}
		if listed && isWorld(remote, false) {
			s.found[name] = p.world
			break
		}
		module := p.modules[use.module]
		if module == nil || !binding && (use.only && !listed || !use.host && !module.exports(remote)) {
			continue
		}
		if e := p.visible(module, remote); e != nil {
			s.found[name] = e
			break
		}
	}
	return s.found[name]
}

func (s *scope) exports(name string) bool {
	if public, ok := s.public[name]; ok {
		return public
	}
	return !s.private
}
