package fsource

import (
	"path"
	"slices"
	"strings"
)

// Section is the part of a built library that holds its [Summary], as JSON. The number
// changes with the Summary's form or meaning, so that older builds are not used.
const Section = ".trine.summary.9"

// A Summary is what calls are checked against. It is safe for concurrent use.
type Summary struct {
	Routines map[string]*Routine // by the names that the linker knows
	// Names holds what "module.name" can call: one procedure, or those of a generic name.
	Names map[string][]Specific
	Hosts map[string]string // of the internal procedures, such as "program model"
	// Scopes holds the modules and COMMON blocks.
	Scopes Scopes
	// InCommon holds what Stores and Loads call each member of a COMMON block, by "/block/.name" and "module.name".
	InCommon map[string]string `json:",omitempty"`
	// Finalisers says, by "module.type", how freeing a variable of that type or of an extension may involve other ranks.
	Finalisers map[string]string `json:",omitempty"`
}

// A Specific is a procedure as a module presents it.
type Specific struct {
	Symbol   string   // in Routines, or "" if it is not among the sources
	Keywords []string // which an interface body may name differently
}

// A Routine is a procedure or a C function.
type Routine struct {
	Name string
	File string `json:",omitempty"`
	// Bodiless is set if only a module file shows it. It may then do anything, whatever the other fields say.
	Bodiless bool   `json:",omitempty"`
	Place    string `json:",omitempty"` // of its first statement, such as "relax.f:3"
	// Typed is set if Dummies and Result give its whole calling sequence. It is not for C, whose
	// types only the debug information has, nor under -ff2c.
	Typed, Elemental, BindC bool `json:",omitempty"`
	Dummies                 []Dummy
	Result                  *Dummy `json:",omitempty"` // nil for a subroutine without alternate returns
	// UsesWorld says how it reaches MPI_COMM_WORLD, other than to abort, and Communicates how it reaches
	// a routine that involves other ranks, unless it names MPI_COMM_SELF. Each is a clause, or "".
	UsesWorld, Communicates string `json:",omitempty"`
	// Stores is the module, COMMON and SAVE data that it sets, and Loads that whose earlier value it may use.
	Stores []Store  `json:",omitempty"`
	Loads  []string `json:",omitempty"`
	// Holders is the static data of derived types that it uses, in which an object may lie or which may point to one.
	Holders []string `json:",omitempty"`
}

// A Dummy is a dummy argument. Alternate returns are left out.
type Dummy struct {
	Name                 string
	Type                 Type
	Intent               string    `json:",omitempty"`
	Optional, Contiguous bool      `json:",omitempty"`
	Procedure, ByValue   bool      `json:",omitempty"`
	Pointer              bool      `json:",omitempty"`
	Allocatable, Target  bool      `json:",omitempty"`
	Derived              *TypeName `json:",omitempty"` // of TYPE or CLASS, if a module defines it
	Class                bool      `json:",omitempty"`
	Rank                 int       `json:",omitempty"` // -1 for any
	AssumedShape         bool      `json:",omitempty"`
	Axes                 []Axis    `json:",omitempty"` // the fastest in memory first
	Length               *Axis     `json:",omitempty"` // of a string, if that is an expression

	WrittenBy  string `json:",omitempty"` // a procedure that writes it, if the caller can see that
	ReadsFirst bool   `json:",omitempty"`
	// Kept is set if a pointer to it may outlive the call.
	Kept bool `json:",omitempty"`

	// These are of a procedure. Only module files show an explicit interface.
	Calls     []Callback `json:",omitempty"`
	Explicit  bool       `json:",omitempty"`
	Interface *Routine   `json:",omitempty"`
}

// An Axis is the bounds of one axis. Either is nil if it is open, or is more than an [Expr] can say.
type Axis struct {
	Lower, Upper *Expr `json:",omitempty"`
}

// A Callback is one way in which a dummy procedure is called.
type Callback struct {
	In        string
	Result    *Type  `json:",omitempty"` // nil for a subroutine
	Arguments []Type // each is zero if it does not show
}

// Summarize summarises Fortran units and C sources, whose preprocessed texts are given by their names.
// The folders are for [Program.Outside].
func Summarize(units []*Unit, cSources map[string]string, folders ...Folder) *Summary {
	p := NewProgram(units)
	p.Outside = NewModules(folders...)
	s := p.summary()
	cFiles := s.addC(cSources)
	g := graph{byKey: map[vertexKey]*vertex{}}
	g.addFortran(p, units)
	g.addC(cFiles)
	g.noteWorld(s.Routines)
	s.Finalisers = p.communicatingFinalisers(s.Routines)
	return s
}

func newSummary() *Summary {
	return &Summary{Routines: map[string]*Routine{}, Names: map[string][]Specific{}, Hosts: map[string]string{}}
}

func (p *Program) summary() *Summary {
	s := newSummary()
	s.Scopes, s.InCommon = p.Commons(), p.statics.inCommon(p.units)
	for _, proc := range slices.Concat(p.Procedures, p.Mains) {
		if !strings.HasPrefix(proc.Symbol.Name, "_") { // the compiler's own
			s.Routines[proc.linkName()] = p.Routine(proc)
		}
	}
	for name, module := range p.Modules {
		for local, symbol := range module.Symbols {
			if symbol.IsProcedure() && !strings.ContainsAny(local[:1], "@_") && p.Modules[symbol.homeModule()] != nil && name == module.module() {
				s.Names[name+"."+local] = p.specifics(module, local, symbol)
			}
		}
	}
	for _, proc := range p.internal {
		host := proc.Unit.Parent
		kind := "procedure "
		if host.isMain() {
			kind = "program "
		}
		s.Hosts[proc.Symbol.Name] = max(s.Hosts[proc.Symbol.Name], kind+host.fullName()) // the same in every build
	}
	return s
}

func (p *Program) specifics(module *Unit, name string, symbol *Symbol) (found []Specific) {
	names := symbol.specifics
	if names == nil {
		names = []string{name}
	}
	for _, name := range names {
		var specific Specific
		if proc := p.Callee(module, name); proc != nil {
			specific = Specific{proc.linkName(), proc.Symbol.Formals}
		}
		if declared := module.Lookup(name); declared != nil && declared.Formals != nil {
			specific.Keywords = declared.Formals
		}
		found = append(found, specific)
	}
	return found
}

// declared returns what p declares, with the interfaces of its dummy procedures but not of theirs.
func (p *Procedure) declared() *Routine {
	r := p.heading()
	for i, d := range r.Dummies {
		if explicit := p.Interface(d.Name); explicit != nil {
			r.Dummies[i].Interface = explicit.heading()
		}
	}
	return r
}

func (p *Procedure) heading() *Routine {
	r := &Routine{Name: p.Symbol.Name, Elemental: p.Symbol.Is("ELEMENTAL"), BindC: p.Symbol.Is("BIND(C)")}
	if result := p.Result(); result != nil {
		declared := p.declaration(result)
		r.Result, declared.Procedure, declared.Explicit = &declared, false, false
	} else if slices.Contains(p.Symbol.Formals, "*") { // it returns the number of the label
		r.Result = &Dummy{Type: Type{Base: "INTEGER", Kind: "4"}}
	}
	for _, s := range p.dummies() {
		d := p.declaration(s)
		if d.Procedure { // the dump gives it the attributes of its result too
			d.Pointer, d.Allocatable = s.Is("PROC-POINTER"), false
		}
		r.Dummies = append(r.Dummies, d)
	}
	return r
}

// Routine summarises one procedure.
func (p *Program) Routine(proc *Procedure) *Routine {
	r, e := proc.declared(), p.EffectsOf(proc)
	r.File, r.Place, r.Typed, r.Bodiless = proc.Unit.File, path.Base(proc.place()), !proc.Unit.outermost().F2C, proc.Bodiless
	for i, s := range proc.dummies() {
		r.Dummies[i].addEffects(s, e)
	}
	r.Stores, r.Loads = p.statics.summarise(e)
	r.Holders = p.statics.holders(e)
	return r
}

func (p *Procedure) dummies() (dummies []*Symbol) {
	for _, name := range p.Symbol.Formals {
		if s := p.Unit.Symbols[name]; s != nil {
			dummies = append(dummies, s)
		}
	}
	return dummies
}

// dummy returns the argument that n is, with its position, or nil.
func (p *Procedure) dummy(n *Node) (*Symbol, int) {
	s := p.Unit.Variable(n)
	if s == nil || !n.IsWhole() {
		return nil, 0
	}
	if i := slices.Index(p.dummies(), s); i >= 0 {
		return s, i
	}
	return nil, 0
}

// declaration returns what is declared of a dummy argument or a result.
func (p *Procedure) declaration(s *Symbol) Dummy {
	d := Dummy{
		Name: s.Name, Type: s.Type, Intent: s.Intent(), Optional: s.Is("OPTIONAL"), Contiguous: s.Is("CONTIGUOUS"),
		Procedure: s.IsProcedure(), ByValue: s.Is("VALUE"), Pointer: s.Is("POINTER") || s.Is("PROC-POINTER"),
		Rank: len(s.Dims), AssumedShape: s.ArrayKind == "AS_ASSUMED_SHAPE",
		Allocatable: s.Is("ALLOCATABLE"), Target: s.Is("TARGET"), Derived: s.Derived, Class: s.Type.Base == "CLASS",
	}
	if s.ArrayKind != "" && s.Dims == nil {
		d.Rank = -1
	}
	d.Explicit = d.Procedure && s.isDummy() && p.Unit.hasInterface(s)
	for _, b := range s.Dims {
		d.Axes = append(d.Axes, Axis{p.bound(b.Lower), p.bound(b.Upper)})
	}
	if s.Length != nil {
		d.Length = &Axis{Constant(1), p.bound(s.Length)}
	}
	return d
}

func (d *Dummy) addEffects(s *Symbol, e *Effects) {
	u := e.Of(s)
	d.ReadsFirst, d.Kept = u.readsFirst(), u.kept || u.keptIn != nil
	if u.Written && !s.Is("VALUE") {
		d.WrittenBy = u.writer
	}
	for _, c := range e.Calls[s][:min(len(e.Calls[s]), mostCalls)] {
		d.Calls = append(d.Calls, c.describe())
	}
}

func (c Call) describe() Callback {
	described := Callback{In: c.In.fullName()}
	if c.Callee.Is("FUNCTION") {
		described.Result = &c.Callee.Type
	}
	for _, n := range c.Actuals {
		t := c.In.TypeOf(n)
		if s := c.In.Variable(n); s != nil && s.IsProcedure() {
			t = Type{}
		}
		described.Arguments = append(described.Arguments, t)
	}
	return described
}
